# `ppo` with a larger network, more exploration, and twice the budget.
preset: ppo
total_timesteps: 1_024_000
hyperparameters:
  net_arch: [128, 128]
  vf_coef: 3.6
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0022, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.14, end: 0, clock: progress}
