# MaskablePPO where households save, with a tax on capital. The suite adds its task's draws.
env_id: SavingsEconomy-v0
algo: maskable-ppo
total_timesteps: 384_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0, slope: 7.1}
hyperparameters:
  gamma: 0.97
  gae_lambda: 0.99
  n_steps: 100
  batch_size: 800
  n_epochs: 4
  activation: relu
  flat_rate: true  # with a rate for each bracket, it learns far too slowly
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0046, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.0024, end: 0, clock: progress}
evaluation:
  n_episodes: 32
  n_final_episodes: 100
