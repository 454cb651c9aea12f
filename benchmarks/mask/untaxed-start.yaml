# Our PPO baseline with every rate open, whose untrained actor finds no tax likeliest.
baseline: ppo
curriculum: {schedule: null}
hyperparameters: {untaxed_start: true}
