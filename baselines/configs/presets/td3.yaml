# TD3 on continuous rates.
env_id: TaxEconomyContinuous-v0
algo: td3
total_timesteps: 256_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 0  # rates do not affect later periods
  buffer_size: 30_000
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0011, end: 0.0003, clock: progress}
  action_noise: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.77, end: 0.16, clock: progress}
