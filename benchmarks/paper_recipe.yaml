# The AI Economist's first phase of 25 million ticks, and the first quarter of its second phase,
# with its schedules at their full length.
preset: world-paper-recipe
total_timesteps: 1_260_000
curriculum:
  schedule: {kind: linear, warmup: -0.03, slope: 3.36}
hyperparameters:
  first_phase: {share: 0.2}
  planner:
    ent_coef: {kind: linear, warmup: 0, slope: 2, start: 2.0, end: 0.125, clock: progress}
evaluation:
  n_evaluations: 50
