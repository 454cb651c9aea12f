# PPO where people also choose whether to work at all, and rates may be subsidies.
preset: labor-ppo
env:
  participation_cost: [0, 5, 20, 60]
  rate_min: -0.5
