"""Checks the keywords that take one number, or several."""

from typing import Any

import numpy as np


def numbers_within(low: float, high: float, value: Any) -> float | tuple[float, ...]:
    """A user's number or list of numbers, each of which must be from `low` to `high`."""
    try:
        numbers = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if isinstance(value, bool | np.bool_) or numbers.ndim > 1 or not numbers.size:
        raise ValueError(f"must be a number or a list of numbers, got {value!r:.80}")
    if not ((numbers >= low) & (numbers <= high)).all():
        raise ValueError(f"must be from {low:g} to {high:g}, got {value!r:.80}")
    return tuple(numbers.tolist()) if numbers.ndim else numbers.item()


def range_within(low: float, high: float, value: Any) -> tuple[float, float]:
    """The two ends of a user's range. One number is both of them."""
    ends = np.atleast_1d(numbers_within(low, high, value)).tolist()
    if len(ends) > 2 or ends[0] > ends[-1]:
        raise ValueError(f"must be one number, or a low and a high one, got {value!r:.80}")
    return ends[0], ends[-1]
