# SAC over workers who learn their hours from nothing.
preset: sac
env_id: LearningTaxEconomyContinuous-v0
total_timesteps: 64_000
n_envs: 32
curriculum:
  schedule: {kind: linear, warmup: 0.02, slope: 10}
hyperparameters:
  buffer_size: 20_000  # older steps show workers who have since changed
