preset: labor-learners-sac
seed: 1000
evaluation: {n_evaluations: 1, n_episodes: 16, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: {low: 0, high: 0.1}
    slope: {low: 4, high: 20, log: true}
    hyperparameters.learning_rate.start: {low: 0.001, high: 0.005, log: true}
    hyperparameters.ent_coef.start: {low: 0.001, high: 0.006, log: true}
    hyperparameters.buffer_size: [10_000, 30_000]
