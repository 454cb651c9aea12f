"""The searches for the best rates, against which planners are scored."""
