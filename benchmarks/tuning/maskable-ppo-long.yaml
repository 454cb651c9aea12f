# The search behind `maskable-ppo-long`, at a fraction of its budget.
preset: maskable-ppo
total_timesteps: 2_048_000
n_envs: 512
hyperparameters:
  net_arch: [128, 128, 128]
  batch_size: 1280
  n_epochs: 2
  learning_rate: {kind: linear, warmup: 0.1, slope: 1.12, start: 0.002, end: 0.0001, clock: progress}
evaluation:
  n_evaluations: 1
  n_episodes: 200
tuning:
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: [0.01]
    slope: [10]
    hyperparameters.learning_rate.start: {low: 0.001, high: 0.006, log: true}
    hyperparameters.ent_coef.start: {low: 0.03, high: 0.2, log: true}
    hyperparameters.vf_coef: {low: 0.5, high: 50, log: true}
