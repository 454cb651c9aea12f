# The search behind `td3`.
preset: td3
total_timesteps: 256_000
evaluation:
  n_evaluations: 1
  n_episodes: 200
tuning:
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: [0.01]
    slope: [10]
    hyperparameters.learning_rate.start: {low: 0.0005, high: 0.003, log: true}
    hyperparameters.action_noise.start: {low: 0.2, high: 0.8, log: true}
    hyperparameters.action_noise.end: {low: 0.05, high: 0.3, log: true}
