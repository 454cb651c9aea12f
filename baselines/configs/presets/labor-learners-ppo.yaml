# PPO over workers who learn their hours from nothing.
preset: ppo
env_id: LearningTaxEconomy-v0
total_timesteps: 256_000
n_envs: 32
curriculum:
  schedule: {kind: linear, warmup: 0.038, slope: 7.4}
hyperparameters:
  net_arch: [128, 128]
  batch_size: 160
  vf_coef: 3.4
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0017, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.12, end: 0, clock: progress}
