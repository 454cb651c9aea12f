format_version: 3
env_id: SavingsEconomyContinuous-v0
env:
  skill_spread: [0.1, 0.7]
  risk_aversion: [0.5, 2]
  n_drawn_values: 3
  n_skills: 21
  n_assets: 40
algo: sac
seed: 0
total_timesteps: 384000
n_envs: 64
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: -0.05, slope: 7.1, end: 0.7}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.5, slope: 2.0, start: 0.0028, end: 0.0001, clock: progress}
  gamma: 0.97
  batch_size: 256
  net_arch: [64, 64]
  flat_rate: true
  buffer_size: 100000
  learning_starts: 1000
  train_freq: 1
  gradient_steps: 1
  tau: 0.076
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.011, end: 0.004, clock: progress}
  n_steps: 20
  steady_rates: false
evaluation: {n_evaluations: 50, n_episodes: 32, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
