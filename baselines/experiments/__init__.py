"""Builds a run from its config, and judges and publishes what it learned."""
