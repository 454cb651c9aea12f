# `td3` with twice the budget, and more noise to explore with.
preset: td3
total_timesteps: 256_000
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0011, end: 0.0003, clock: progress}
  action_noise: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.77, end: 0.16, clock: progress}
