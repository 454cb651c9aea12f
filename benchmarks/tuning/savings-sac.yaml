preset: savings-sac
seed: 1000
evaluation: {n_evaluations: 1, n_episodes: 500, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: [-0.05]
    slope: {low: 4, high: 20, log: true}
    hyperparameters.learning_rate.start: {low: 0.001, high: 0.004, log: true}
    hyperparameters.ent_coef.start: {low: 0.01, high: 0.06, log: true}
    hyperparameters.n_steps: [3, 10]
