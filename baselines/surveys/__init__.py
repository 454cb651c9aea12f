"""Reads columns of amounts from a survey file, as its publisher ships it: see `survey.py`."""
