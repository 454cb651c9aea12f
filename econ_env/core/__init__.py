"""What every economy stands on: compiled kernels, random streams, validation, saved state."""
