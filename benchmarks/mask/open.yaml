# Our PPO baseline, with every rate open from the start.
baseline: ppo
curriculum: {schedule: null}
