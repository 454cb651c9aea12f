# The planner sees the end coming, but learns as if time went on.
preset: maskable-ppo
env_id: DynamicTaxEconomy-v0
env: {at_horizon: truncate, time_feature: true}
total_timesteps: 256_000
hyperparameters:
  gamma: 0.76
  gae_lambda: 0.41
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.004, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.035, end: 0, clock: progress}
evaluation: {n_evaluations: 1}
