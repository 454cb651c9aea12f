# PPO. It cannot read masks, so the env moves its rates to within the cap.
env_id: TaxEconomy-v0
algo: ppo
total_timesteps: 512_000
n_envs: 256
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 0  # rates do not affect later periods
  n_steps: 10
  batch_size: 640
  n_epochs: 3
  activation: relu
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.002, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.06, end: 0, clock: progress}
