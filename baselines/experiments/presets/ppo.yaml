# PPO, which cannot read masks: the env moves its rates within the cap. Rates do not affect later periods: no discount.
env_id: TaxEconomy-v0
algo: ppo
total_timesteps: 320_000
n_envs: 256
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 0
  n_steps: 10
  batch_size: 640
  n_epochs: 3
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.002, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.03, end: 0, clock: progress}
