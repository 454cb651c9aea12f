format_version: 3
env_id: LearningTaxEconomy-v0
env: {}
algo: ppo
seed: 0
total_timesteps: 256000
n_envs: 32
n_threads: 1
curriculum:
  schedule: {kind: linear, warmup: 0.038, slope: 7.4}
  clock: progress
  budget: null
hyperparameters:
  learning_rate: {kind: linear, warmup: 0.5, slope: 2.0, start: 0.0017, end: 0.0001, clock: progress}
  gamma: 0.0
  batch_size: 160
  net_arch: [128, 128]
  flat_rate: false
  n_steps: 10
  n_epochs: 3
  gae_lambda: 0.95
  clip_range: 0.2
  ent_coef: {kind: linear, warmup: 0.0, slope: 1.2, start: 0.12, end: 0.0, clock: progress}
  vf_coef: 3.4
  max_grad_norm: 0.5
  activation: relu
  smooth_head: true
  steady_rates: false
  untaxed_start: false
evaluation: {n_evaluations: 50, n_episodes: 50, n_final_episodes: 100, adapt_steps: null, adapt_rounds: 4}
stopper: none
