# MaskablePPO where today's rates matter tomorrow, and the elasticity must be inferred.
preset: maskable-ppo
env_id: DynamicTaxEconomy-v0
env:
  at_horizon: terminate
total_timesteps: 256_000
hyperparameters:
  gamma: 0.95
  gae_lambda: 0.6
evaluation:
  n_evaluations: 25
