preset: labor-learners-ppo
seed: 1000
algo: maskable-ppo
evaluation: {n_evaluations: 1, n_episodes: 16, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: {low: 0, high: 0.1}
    slope: {low: 4, high: 20, log: true}
    hyperparameters.learning_rate.start: {low: 0.0007, high: 0.004, log: true}
    hyperparameters.ent_coef.start: {low: 0.02, high: 0.1, log: true}
    hyperparameters.vf_coef: {low: 0.5, high: 10, log: true}
