"""Workers who learn: a small PPO on numpy and numba."""
