"""Stable-Baselines3 plays the planner, and the env plays the workers. All torch code is here."""
