# SAC over workers who learn the world from nothing.
env_id: LearningGatherTradeBuildContinuous-v0
env:
  welfare: inverse_income_utility
algo: sac
total_timesteps: 64_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {warmup: 0.06, slope: 2.1}
hyperparameters:
  gamma: 0.97
  # If the bonus is small while the mask opens, the actor can stay at no tax.
  ent_coef: {kind: exponential, warmup: 0.6, slope: 3, start: 0.8, end: 0.05, clock: progress}
  learning_rate: 0.0008
  buffer_size: 20_000  # older steps show workers who have since changed
  steady_rates: true
  flat_rate: true
evaluation:
  n_evaluations: 20
  n_episodes: 16
  n_final_episodes: 100
