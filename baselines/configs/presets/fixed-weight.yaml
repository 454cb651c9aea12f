# The objective for which optimal-tax theory is exact, so that Saez is on its own ground.
preset: maskable-ppo
env:
  welfare: fixed_weight_utility
