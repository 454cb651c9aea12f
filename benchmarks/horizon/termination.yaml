# The planner sees the end coming, and learns that nothing follows it.
preset: maskable-ppo
env_id: DynamicTaxEconomy-v0
env: {at_horizon: terminate, time_feature: true}
total_timesteps: 256_000
hyperparameters:
  gamma: 0.87
  gae_lambda: 0.901
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0011, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.053, end: 0, clock: progress}
evaluation: {n_evaluations: 1}
