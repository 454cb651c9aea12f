# MaskablePPO where households save, in economies that differ between episodes.
env_id: SavingsEconomy-v0
env:
  skill_spread: [0.1, 0.7]
  risk_aversion: [0.5, 2]
  n_drawn_values: 3
  n_skills: 21
  n_assets: 40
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
