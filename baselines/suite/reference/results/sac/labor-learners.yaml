format_version: 3
env_id: LearningTaxEconomyContinuous-v0
env: {}
algo: sac
seed: 0
total_timesteps: 256000
n_envs: 64
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.009, slope: 19.0}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0025, end: 0.0003, clock: progress}
  gamma: 0.0
  batch_size: 256
  net_arch: [64, 64]
  flat_rate: false
  buffer_size: 10000
  learning_starts: 1000
  train_freq: 1
  gradient_steps: 1
  tau: 0.005
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.02, end: 0.002, clock: progress}
  n_steps: 1
  steady_rates: false
evaluation: {n_evaluations: 50, n_episodes: 50, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
