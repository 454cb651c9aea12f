"""Single-planner trainers on Stable-Baselines3. All torch code lives here."""
