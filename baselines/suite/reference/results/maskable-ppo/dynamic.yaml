format_version: 3
env_id: DynamicTaxEconomy-v0
env: {at_horizon: truncate}
algo: maskable-ppo
seed: 0
total_timesteps: 512000
n_envs: 256
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.01, slope: 10.0}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.5, slope: 2.0, start: 0.003, end: 0.0001, clock: progress}
  gamma: 0.7
  batch_size: 640
  net_arch: [128, 128]
  flat_rate: false
  n_steps: 10
  n_epochs: 3
  gae_lambda: 0.7
  clip_range: 0.2
  ent_coef: {kind: linear, warmup: 0.0, slope: 1.2, start: 0.034, end: 0.0, clock: progress}
  vf_coef: 1.9
  max_grad_norm: 0.5
  activation: tanh
  smooth_head: true
  steady_rates: false
  untaxed_start: false
evaluation: {n_evaluations: 25, n_episodes: 50, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
