"""The seeds of one run. Each purpose has a range of its own, so no episode serves two."""

import numpy as np

from curricula import checks

TRAINING, SELECTION, CONFIRMATION, FINAL, DEVIATION = range(5)
_SPAN = 2**40


def seeds_for(purpose: int, run_seed: int, count: int, skip: int = 0) -> range:
    """`count` consecutive episode seeds. They stay below 2**53, so that JSON readers keep them."""
    base = int(np.random.SeedSequence(run_seed).generate_state(1, np.uint64)[0]) >> 12
    first = base + purpose * _SPAN + skip
    return range(first, first + count)


def first_training_episode(seed: int) -> int:
    """Where a seed's training episodes begin. Two seeds share none, and none meets a test's."""
    return seeds_for(TRAINING, checks.integer("seed", seed), 1).start
