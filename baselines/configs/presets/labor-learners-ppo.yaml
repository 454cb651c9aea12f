# PPO over workers who learn their hours from nothing.
preset: ppo
env_id: LearningTaxEconomy-v0
total_timesteps: 64_000
n_envs: 32
curriculum:
  schedule: {kind: linear, warmup: 0.02, slope: 10}
hyperparameters:
  batch_size: 160
