# MaskablePPO where today's rates matter tomorrow, and the elasticity must be inferred.
preset: maskable-ppo
env_id: DynamicTaxEconomy-v0
env:
  at_horizon: truncate
total_timesteps: 512_000
hyperparameters:
  net_arch: [128, 128]
  activation: tanh
  gamma: 0.7
  gae_lambda: 0.7
  vf_coef: 1.9
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.003, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.034, end: 0, clock: progress}
evaluation:
  n_evaluations: 25
