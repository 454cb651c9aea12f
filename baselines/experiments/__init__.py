"""Configs, presets, and what turns one into a trained planner."""
