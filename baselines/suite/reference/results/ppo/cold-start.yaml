format_version: 3
env_id: ColdStartGatherTradeBuild-v0
env: {welfare: inverse_income_utility}
algo: ppo
seed: 0
total_timesteps: 64000
n_envs: 32
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.15, slope: 2.0}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: 0.001
  gamma: 0.99
  batch_size: 320
  net_arch: [64, 64]
  flat_rate: true
  n_steps: 10
  n_epochs: 10
  gae_lambda: 0.95
  clip_range: 0.2
  ent_coef: 0.0
  vf_coef: 0.5
  max_grad_norm: 0.5
  activation: tanh
  smooth_head: true
  steady_rates: true
  untaxed_start: false
evaluation: {n_evaluations: 20, n_episodes: 16, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
