preset: learning-sac
seed: 1000
evaluation: {n_evaluations: 1, n_episodes: 4, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: {low: 0.05, high: 0.2}
    slope: {low: 1.5, high: 4, log: true}
    hyperparameters.ent_coef: {low: 0.02, high: 0.3, log: true}
    hyperparameters.gamma: [0.9, 0.99]
    hyperparameters.learning_rate: {low: 0.0003, high: 0.002, log: true}
