preset: learning-ppo
seed: 1000
algo: maskable-ppo
evaluation: {n_evaluations: 1, n_episodes: 4, n_final_episodes: 100}
tuning:
  search: random
  n_seeds: 1
  n_verdict_seeds: 2
  space:
    warmup: {low: 0.05, high: 0.2}
    slope: {low: 1.5, high: 4, log: true}
    hyperparameters.learning_rate: {low: 0.0002, high: 0.001, log: true}
    hyperparameters.gamma: [0.9, 0.99]
    hyperparameters.smooth_head: [false, true]
