# `world-two-level` with workers who produce more. They learn their trades before any tax, lean
# more on their value estimates, and end with little noise in their actions.
preset: world-two-level
total_timesteps: 332_800
hyperparameters:
  first_phase:
    share: 0.7692307  # 256,000 steps
    tax: {kind: linear, warmup: 0.5, slope: 8, end: 0.7, clock: progress}
    labor_cost: {kind: linear, warmup: 0, slope: 6, start: 0.3, clock: progress}
    learning_rate:
      {kind: linear, warmup: 0.3, slope: 1.43, start: 0.003, end: 0.0002, clock: progress}
    ent_coef: {kind: linear, warmup: 0.3, slope: 1.6, start: 0.08, end: 0.025, clock: progress}
  workers:
    ent_coef: 0.025
    gae_lambda: 0.8
    vf_coef: 5
evaluation:
  n_evaluations: 10
