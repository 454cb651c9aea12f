# SAC over workers who feel the whole cost of labor from the start.
preset: learning-sac
env_id: ColdStartGatherTradeBuildContinuous-v0
curriculum:
  schedule: {warmup: 0.15, slope: 2}
