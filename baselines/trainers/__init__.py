"""The ways of training. A run knows them only as a `Trainer`."""
