"""The labor economy: workers choose their hours, given the rates."""
