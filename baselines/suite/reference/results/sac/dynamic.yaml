format_version: 3
env_id: DynamicTaxEconomyContinuous-v0
env: {at_horizon: truncate}
algo: sac
seed: 0
total_timesteps: 512000
n_envs: 128
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.01, slope: 10.0}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0022, end: 0.0003, clock: progress}
  gamma: 0.78
  batch_size: 256
  net_arch: [64, 64]
  flat_rate: false
  buffer_size: 300000
  learning_starts: 1000
  train_freq: 1
  gradient_steps: 1
  tau: 0.076
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.0093, end: 0.0001, clock: progress}
  n_steps: 1
  steady_rates: false
evaluation: {n_evaluations: 25, n_episodes: 50, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
