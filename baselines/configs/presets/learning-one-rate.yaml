# `learning-ppo` with one rate on all income.
preset: learning-ppo
env:
  bracket_cutoffs: [0]
