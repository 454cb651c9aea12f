# PPO over workers who learn the world from nothing.
env_id: LearningGatherTradeBuild-v0
env:
  welfare: inverse_income_utility
algo: ppo
total_timesteps: 64_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {warmup: 0.1, slope: 3.1}
hyperparameters:
  gamma: 0.99
  n_steps: 10
  batch_size: 320
  n_epochs: 10
  learning_rate: 0.001
  steady_rates: true  # or it learns a rate that falls, which workers could wait for
  flat_rate: true  # or workers gain by bunching their income
evaluation:
  n_evaluations: 20
  n_episodes: 16
  n_final_episodes: 100
