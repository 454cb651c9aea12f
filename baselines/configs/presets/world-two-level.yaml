# Workers learn the world with no tax and then under random rates. A planner then learns beside them.
env_id: GatherTradeBuild-v0
env:
  welfare: inverse_income_utility
algo: two-level
total_timesteps: 332_800
n_envs: 64
curriculum:
  clock: progress
hyperparameters:
  first_phase:
    share: 0.7692307  # 256,000 steps
    tax: {kind: linear, warmup: 0.5, slope: 8, end: 0.7, clock: progress}
    labor_cost: {kind: linear, warmup: 0, slope: 6, start: 0.3, clock: progress}
    learning_rate:
      {kind: linear, warmup: 0.3, slope: 1.43, start: 0.003, end: 0.0002, clock: progress}
    ent_coef: {kind: linear, warmup: 0.3, slope: 1.6, start: 0.08, end: 0.025, clock: progress}
  random_share: 0.125
  workers:
    learning_rate: 0.0007
    ent_coef: 0.025
    gamma: 0.993
    gae_lambda: 0.8
    vf_coef: 5
    value_scale: 10
  planner:
    method: evolution
    spread: 0.12
    learning_rate: {kind: linear, warmup: 0.3, slope: 1.5, start: 0.03, end: 0.004, clock: progress}
evaluation:
  n_evaluations: 10
  n_episodes: 32
  n_final_episodes: 100
