"""Reads and validates a config: everything that decides a run's result."""
