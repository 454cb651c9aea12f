"""What is kept on disk: files that are written whole, checkpoints and the run folder."""
