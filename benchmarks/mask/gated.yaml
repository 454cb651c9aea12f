# Our PPO baseline, with the gate in place of its schedule.
baseline: ppo
curriculum:
  schedule: {kind: gated}
