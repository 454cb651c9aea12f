# SAC where households save, with a tax on capital. The suite adds its task's draws.
env_id: SavingsEconomyContinuous-v0
algo: sac
total_timesteps: 384_000
n_envs: 64
curriculum:
  clock: progress
  # It starts partly open, since SAC learns nothing of rates beyond the cap. It ends at 70%, since
  # the losses under rates near 100% are so large that they can ruin the critics.
  schedule: {kind: linear, warmup: -0.05, slope: 7.1, end: 0.7}
hyperparameters:
  gamma: 0.97
  n_steps: 20
  flat_rate: true  # with a rate for each bracket, it learns far too slowly
  tau: 0.076
  buffer_size: 100_000
  learning_rate: {kind: linear, warmup: 0.5, slope: 2, start: 0.0028, end: 0.0001, clock: progress}
  # With a small bonus from the start, the actor seeks out the critics' errors.
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.011, end: 0.004, clock: progress}
evaluation:
  n_episodes: 32
  n_final_episodes: 100
