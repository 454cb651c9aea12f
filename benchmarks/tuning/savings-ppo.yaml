preset: savings-ppo
seed: 1000
evaluation: {n_evaluations: 1, n_episodes: 500, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: [0]
    slope: {low: 4, high: 20, log: true}
    hyperparameters.learning_rate.start: {low: 0.002, high: 0.006, log: true}
    hyperparameters.ent_coef.start: {low: 0.002, high: 0.02, log: true}
    hyperparameters.batch_size: [400, 800]
