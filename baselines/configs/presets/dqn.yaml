# Double DQN on one flat rate, for a population whose best rate is known on paper: 0.361.
env_id: FlatTaxEconomy-v0
env:
  # 100 quantiles of a lognormal with median 20 and log spread 0.6.
  skills: [
    4.26, 5.44, 6.17, 6.74, 7.23, 7.67, 8.06, 8.43, 8.78, 9.11, 9.43, 9.73, 10.03, 10.32, 10.6,
    10.88, 11.15, 11.42, 11.68, 11.94, 12.2, 12.46, 12.71, 12.96, 13.22, 13.47, 13.72, 13.97,
    14.22, 14.48, 14.73, 14.98, 15.23, 15.49, 15.74, 16.0, 16.26, 16.52, 16.78, 17.05, 17.31,
    17.58, 17.85, 18.13, 18.41, 18.69, 18.97, 19.26, 19.55, 19.85, 20.15, 20.46, 20.77, 21.08,
    21.4, 21.73, 22.06, 22.4, 22.75, 23.1, 23.47, 23.84, 24.21, 24.6, 25.0, 25.41, 25.83, 26.26,
    26.7, 27.16, 27.63, 28.12, 28.63, 29.15, 29.7, 30.26, 30.85, 31.47, 32.11, 32.79, 33.5,
    34.25, 35.04, 35.88, 36.78, 37.74, 38.77, 39.88, 41.1, 42.43, 43.91, 45.56, 47.44, 49.61,
    52.18, 55.31, 59.32, 64.83, 73.54, 93.81
  ]
algo: dqn
total_timesteps: 64_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 0.5  # 0 would do, since rates do not affect later periods
  buffer_size: 20_000
  tau: 0.02
  priority_exponent: 0.6
  importance: {kind: linear, warmup: 0, slope: 1.25, start: 0.4, end: 1, clock: progress}
  exploration_rate: {kind: linear, warmup: 0.1, slope: 2, start: 1, end: 0.2, clock: progress}
  learning_rate:
    {kind: exponential, warmup: 0.3, slope: 1.5, start: 0.002, end: 0.00005, clock: progress}
