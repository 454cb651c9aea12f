# SAC over workers who feel the whole cost of labor from the start. With an open mask they give up.
preset: learning-sac
env_id: ColdStartGatherTradeBuildContinuous-v0
curriculum:
  schedule: {warmup: 0.15, slope: 2}
hyperparameters:
  gamma: 0.9
  ent_coef: 0.3  # this mask opens later, and a bonus that falls meanwhile leaves the actor at no tax
