preset: maskable-ppo
total_timesteps: 1_024_000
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
    hyperparameters.ent_coef.start: {low: 0.04, high: 0.15, log: true}
    hyperparameters.vf_coef: {low: 1, high: 10, log: true}
    hyperparameters.net_arch: [[128, 128], [128, 128, 128]]
