preset: dynamic-ppo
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
    hyperparameters.ent_coef.start: {low: 0.02, high: 0.1, log: true}
    hyperparameters.vf_coef: {low: 0.5, high: 10, log: true}
    hyperparameters.gamma: {low: 0.6, high: 0.9}
