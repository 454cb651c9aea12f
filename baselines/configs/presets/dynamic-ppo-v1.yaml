# `dynamic-ppo` with the env's own way to end an episode, and tuned for that.
preset: dynamic-ppo
env:
  at_horizon: truncate
hyperparameters:
  gamma: 0.76
  gae_lambda: 0.41
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.004, end: 0.0001, clock: progress}
  ent_coef: {kind: linear, warmup: 0, slope: 1.2, start: 0.035, end: 0, clock: progress}
