# `learning-sac` in worlds whose pay is drawn.
preset: learning-sac
env:
  build_payments: drawn
hyperparameters:
  steady_rates: [coin_equality]  # which tells of the pay, and little of the time
