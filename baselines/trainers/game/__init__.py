"""Trainers who play the workers themselves, beside a planner who learns by a method of our own."""
