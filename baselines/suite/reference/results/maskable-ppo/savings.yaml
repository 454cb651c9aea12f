format_version: 3
env_id: SavingsEconomy-v0
env:
  skill_spread: [0.1, 0.7]
  risk_aversion: [0.5, 2]
  n_drawn_values: 3
  n_skills: 21
  n_assets: 40
algo: maskable-ppo
seed: 0
total_timesteps: 384000
n_envs: 32
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.0, slope: 7.1}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.5, slope: 2.0, start: 0.0046, end: 0.0001, clock: progress}
  gamma: 0.97
  batch_size: 800
  net_arch: [64, 64]
  flat_rate: true
  n_steps: 100
  n_epochs: 4
  gae_lambda: 0.99
  clip_range: 0.2
  ent_coef: {kind: linear, warmup: 0.0, slope: 1.2, start: 0.0024, end: 0.0, clock: progress}
  vf_coef: 0.5
  max_grad_norm: 0.5
  activation: relu
  smooth_head: true
  steady_rates: false
  untaxed_start: false
evaluation: {n_evaluations: 50, n_episodes: 32, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
