# The planner does not see the end coming, and learns as if time went on.
preset: maskable-ppo
env_id: DynamicTaxEconomy-v0
env: {at_horizon: truncate, time_feature: false}
total_timesteps: 256_000
hyperparameters:
  gamma: 0.83
  gae_lambda: 0.76
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0013, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.028, end: 0, clock: progress}
evaluation: {n_evaluations: 1}
