"""Tunes annealing schedules. It sees only a function from parameters and a seed to a curve."""
