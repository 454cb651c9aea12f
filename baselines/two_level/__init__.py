"""Planners who learn beside the workers by a method of our own, or who stay as they are."""
