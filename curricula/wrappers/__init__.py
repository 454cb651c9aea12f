"""Gymnasium wrappers for any environment."""
