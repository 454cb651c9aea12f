# SAC where today's rates matter tomorrow.
preset: sac
env_id: DynamicTaxEconomyContinuous-v0
env:
  at_horizon: truncate
total_timesteps: 512_000
n_envs: 128
hyperparameters:
  gamma: 0.78
  buffer_size: 300_000
  tau: 0.076
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0022, end: 0.0003, clock: progress}
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.0093, end: 0.0001, clock: progress}
evaluation:
  n_evaluations: 25
