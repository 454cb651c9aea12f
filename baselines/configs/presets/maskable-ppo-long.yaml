# `maskable-ppo` with a larger network, more exploration, and 16 times the budget.
preset: maskable-ppo
total_timesteps: 8_192_000
n_envs: 512
hyperparameters:
  net_arch: [128, 128, 128]
  batch_size: 1280
  n_epochs: 2
  vf_coef: 3.3
  learning_rate: {kind: linear, warmup: 0.1, slope: 1.12, start: 0.0045, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.15, end: 0, clock: progress}
