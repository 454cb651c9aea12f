# The economy of `labor-two-level`, in 90 rounds of best responses to the other side's average.
env_id: TaxEconomy-v0
env:
  # 50 quantiles of a lognormal with median 3 and log spread 0.8: the middle of the defaults.
  skills: [
    0.47, 0.67, 0.8, 0.92, 1.03, 1.12, 1.22, 1.31, 1.4, 1.49, 1.57, 1.66, 1.75, 1.84, 1.93,
    2.02, 2.11, 2.2, 2.3, 2.4, 2.5, 2.61, 2.71, 2.82, 2.94, 3.06, 3.19, 3.32, 3.45, 3.6, 3.75,
    3.91, 4.08, 4.27, 4.46, 4.67, 4.9, 5.15, 5.42, 5.72, 6.06, 6.44, 6.87, 7.39, 8.0, 8.77,
    9.77, 11.18, 13.51, 19.29
  ]
algo: fictitious-play
total_timesteps: 576_000
n_envs: 64
curriculum:
  clock: progress
hyperparameters:
  n_episodes: 5
  mixing_rate: 0.3
  max_members: 8
  random_share: 0.5
  workers:
    gamma: 0
    n_steps: 1
    batch_size: 400
    normalize_advantage: false
    learning_rate:
      {kind: exponential, warmup: 0, slope: 1, start: 0.003, end: 0.001, clock: progress}
    ent_coef: {kind: exponential, warmup: 0, slope: 3, start: 0.03, end: 0.005, clock: progress}
  planner:
    gamma: 0
    batch_size: 280
    n_epochs: 2
    learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0007, end: 0.0001, clock: progress}
    # With a smaller bonus, it can get stuck at a rate so high that nobody enters the bracket.
    ent_coef: {kind: linear, warmup: 0, slope: 1, start: 0.15, end: 0.02, clock: progress}
evaluation:
  n_evaluations: 30
  n_episodes: 2  # with a fixed population, all episodes are alike
  n_final_episodes: 2
