# SAC over workers who learn the world from nothing, under a gate.
env_id: LearningGatherTradeBuildContinuous-v0
env:
  welfare: inverse_income_utility
algo: sac
total_timesteps: 64_000
n_envs: 32
curriculum:
  clock: progress
  schedule: {kind: gated}
hyperparameters:
  gamma: 0.99
  ent_coef: 0.2
  buffer_size: 20_000  # older steps show workers who have since changed
evaluation:
  n_evaluations: 20
  n_episodes: 16
  n_final_episodes: 100
