# SAC where today's rates matter tomorrow.
preset: sac
env_id: DynamicTaxEconomyContinuous-v0
env:
  at_horizon: terminate
total_timesteps: 96_000
hyperparameters:
  gamma: 0.95
  tau: 0.02
evaluation:
  n_evaluations: 25
