# The AI Economist's published PPO settings, on a budget of minutes. It is here for comparison.
# Schedules are scaled from a second phase of 400 million ticks over 30 replicas.
env_id: GatherTradeBuild-v0
algo: two-level
total_timesteps: 240_000
n_envs: 30
curriculum:
  clock: progress
  schedule: {kind: linear, warmup: -0.0075, slope: 13.33}
hyperparameters:
  first_phase:
    share: 0.5
    tax: 0
    labor_cost: {kind: linear, warmup: 0, slope: 2, clock: progress}
  workers:
    learning_rate: 0.0003
    ent_coef: 0.025
    gamma: 0.998
    gae_lambda: 0.98
    n_steps: 200
    batch_size: 1500
    clip_range: 0.3
    max_grad_norm: 10
    value_scale: 10
  planner:
    learning_rate: 0.0001
    ent_coef: {kind: linear, warmup: 0, slope: 8, start: 2.0, end: 0.125, clock: progress}
    gamma: 0.82  # 0.998 a tick
    gae_lambda: 0.13  # 0.98 a tick
    n_steps: 2
    batch_size: 15  # one planner decision in 100 ticks
    clip_range: 0.3
    max_grad_norm: 10
    value_scale: 100
evaluation:
  n_evaluations: 25
  n_episodes: 32
  n_final_episodes: 100
