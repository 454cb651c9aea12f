"""Plays and scores any planner."""
