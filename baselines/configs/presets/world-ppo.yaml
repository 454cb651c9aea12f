# `learning-ppo` in worlds whose pay is drawn.
preset: learning-ppo
env:
  build_payments: drawn
