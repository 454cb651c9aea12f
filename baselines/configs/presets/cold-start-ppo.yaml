# PPO over workers who feel the whole cost of labor from the start.
preset: learning-ppo
env_id: ColdStartGatherTradeBuild-v0
curriculum:
  schedule: {warmup: 0.15, slope: 2}
