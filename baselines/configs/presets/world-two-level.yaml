# Workers learn the world under random rates, and then a planner learns alongside them.
env_id: GatherTradeBuild-v0
env:
  welfare: inverse_income_utility
algo: two-level
total_timesteps: 358_400
n_envs: 64
curriculum:
  clock: progress
hyperparameters:
  first_phase:
    share: 0.7142857  # 256,000 steps
    tax: {kind: linear, warmup: 0.2, slope: 5, clock: progress}
    learning_rate:
      {kind: linear, warmup: 0.3, slope: 1.5, start: 0.003, end: 0.0004, clock: progress}
  random_share: 0.125
  workers:
    learning_rate: 0.0007
    ent_coef: 0.07
    gamma: 0.993
    gae_lambda: 0.93
    vf_coef: 2
    value_scale: 10
  planner:
    method: evolution
    spread: 0.12
    learning_rate: {kind: linear, warmup: 0.3, slope: 1.5, start: 0.03, end: 0.004, clock: progress}
evaluation:
  n_evaluations: 25
  n_episodes: 32
  n_final_episodes: 100
