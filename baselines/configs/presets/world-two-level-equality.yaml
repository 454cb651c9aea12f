# The same as `world-two-level`, for the AI Economist's first objective.
preset: world-two-level
env:
  welfare: equality_productivity
