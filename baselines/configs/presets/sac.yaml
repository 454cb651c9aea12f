# SAC on continuous rates.
env_id: TaxEconomyContinuous-v0
algo: sac
total_timesteps: 128_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 0  # rates do not affect later periods
  buffer_size: 30_000
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.003, end: 0.0003, clock: progress}
  # Good tax schedules differ by thousandths of a reward, so the bonus must be smaller still.
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.002, end: 0.0001, clock: progress}
