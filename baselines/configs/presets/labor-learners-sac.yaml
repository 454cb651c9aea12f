# SAC over workers who learn their hours from nothing.
preset: sac
env_id: LearningTaxEconomyContinuous-v0
total_timesteps: 256_000
n_envs: 64
curriculum:
  schedule: {kind: linear, warmup: 0.009, slope: 19}
hyperparameters:
  buffer_size: 10_000  # older steps show workers who have since changed
  learning_rate: {kind: linear, warmup: 0.4, slope: 1.67, start: 0.0025, end: 0.0003, clock: progress}
  # With a smaller bonus, the actor settles on rates that suit only these workers' mistakes.
  ent_coef: {kind: exponential, warmup: 0.1, slope: 1.2, start: 0.02, end: 0.002, clock: progress}
