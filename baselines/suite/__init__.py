"""The benchmark: fixed tasks, a way to enter them, and our own results."""
