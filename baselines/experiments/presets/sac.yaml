# SAC on continuous rates. Rates do not affect later periods: no discount.
env_id: TaxEconomyContinuous-v0
algo: sac
total_timesteps: 128_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 0
  net_arch: [64, 64]
  buffer_size: 30_000
  batch_size: 256
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.003, end: 0.0003, clock: progress}
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.01, end: 0.0002, clock: progress}
