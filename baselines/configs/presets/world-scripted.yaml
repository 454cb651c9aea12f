# A planner over scripted workers in the world, on the objective where taxing helps them.
env_id: GatherTradeBuild-v0
env:
  welfare: inverse_income_utility
algo: maskable-ppo
total_timesteps: 384_000
n_envs: 128
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: 0.01, slope: 10}
hyperparameters:
  gamma: 1  # the rewards add up to the final welfare, and the episode terminates
  gae_lambda: 0.8
  n_steps: 10
  batch_size: 640
  n_epochs: 3
  activation: relu
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.002, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.02, end: 0, clock: progress}
evaluation:
  n_evaluations: 25
  n_episodes: 100
  n_final_episodes: 200
