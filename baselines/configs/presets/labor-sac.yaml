# `sac` with a larger network, and eight times the budget.
preset: sac
total_timesteps: 1_024_000
n_envs: 128
hyperparameters:
  net_arch: [96, 96, 96]
  buffer_size: 100_000
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0016, end: 0.0003, clock: progress}
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.0028, end: 0.0001, clock: progress}
