format_version: 3
env_id: LearningGatherTradeBuildContinuous-v0
env: {welfare: inverse_income_utility, build_payments: drawn}
algo: sac
seed: 0
total_timesteps: 64000
n_envs: 32
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.06, slope: 2.1}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: 0.0008
  gamma: 0.97
  batch_size: 256
  net_arch: [64, 64]
  flat_rate: true
  buffer_size: 20000
  learning_starts: 1000
  train_freq: 1
  gradient_steps: 1
  tau: 0.005
  ent_coef: {kind: exponential, warmup: 0.6, slope: 3.0, start: 0.8, end: 0.05, clock: progress}
  n_steps: 1
  steady_rates: [coin_equality]
evaluation: {n_evaluations: 20, n_episodes: 16, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
