# `labor-fictitious-play` in 90 short rounds, with averages that forget old answers.
preset: labor-fictitious-play
total_timesteps: 576_000
hyperparameters:
  n_episodes: 5
  mixing_rate: 0.3
  max_members: 8
  random_share: 0.5
  workers:
    learning_rate:
      {kind: exponential, warmup: 0, slope: 1, start: 0.003, end: 0.001, clock: progress}
    ent_coef: {kind: exponential, warmup: 0, slope: 3, start: 0.03, end: 0.005, clock: progress}
  planner:
    n_epochs: 2
    learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0007, end: 0.0001, clock: progress}
    # With a smaller bonus, it can get stuck at a rate so high that nobody enters the bracket.
    ent_coef: {kind: linear, warmup: 0, slope: 1, start: 0.15, end: 0.02, clock: progress}
evaluation:
  n_evaluations: 30
