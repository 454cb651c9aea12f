preset: dynamic-sac
seed: 1000
evaluation: {n_evaluations: 1, n_episodes: 500, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: [0.01]
    slope: [10]
    hyperparameters.learning_rate.start: {low: 0.002, high: 0.006, log: true}
    hyperparameters.ent_coef.start: {low: 0.002, high: 0.01, log: true}
    hyperparameters.buffer_size: [100_000, 300_000]
    hyperparameters.gamma: {low: 0.6, high: 0.9}
