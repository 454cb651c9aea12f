# SAC where households save, with a tax on capital.
env_id: SavingsEconomyContinuous-v0
algo: sac
total_timesteps: 384_000
n_envs: 64
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: -0.05, slope: 7.1}  # SAC learns nothing of rates beyond the cap
hyperparameters:
  gamma: 0.96  # the economy's own discount
  n_steps: 10
  flat_rate: true  # or it fits the gaps between the skill levels, which the audit takes away
  steady_rates: true
  tau: 0.076
  buffer_size: 100_000
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0028, end: 0.0001, clock: progress}
  # With a small bonus from the start, the actor seeks out the critics' errors.
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.011, end: 0.004, clock: progress}
evaluation:  # all episodes are the same, but for the ladder's random rates
  n_episodes: 1
  n_final_episodes: 10
