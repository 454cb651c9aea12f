# `learning-sac` in worlds whose pay is drawn.
preset: learning-sac
env:
  build_payments: drawn
