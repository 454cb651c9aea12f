"""A summary of an income or wealth distribution, whose size does not depend on the population."""

import math

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined, kernel
from econ_env.economics.brackets import Floats, bracket_top
from econ_env.economics.welfare import equality_and_total

SUMMARY_HIGH = 10.0  # every entry lies from 0 to this; most stay below 3
_PERCENTILES = (10, 25, 50, 75, 90, 95, 98, 100)


def summary_names(what: str, n_brackets: int) -> list[str]:
    """Names for the entries that `summarize` writes."""
    return [
        *(f"{what}_worker_share_{k}" for k in range(n_brackets)),
        *(f"{what}_base_share_{k}" for k in range(n_brackets)),
        *(f"{what}_p{percentile}" for percentile in _PERCENTILES),
        f"{what}_mean",
        f"{what}_equality",
    ]


def group_means(by_rank: Floats) -> list[float]:
    """The values, or the means of ten equal groups if there are more."""
    return [float(part.mean()) for part in np.array_split(by_rank, min(10, len(by_rank)))]


@kernel
def summarize(ranked: Floats, cutoffs: Floats, out: NDArray[np.float32]) -> None:
    """Summarise amounts that are in ascending order and not negative.

    For each bracket: the share of workers who end in it, and the share of the total that it
    taxes. Then percentiles and the mean on a log scale, and the equality.
    """
    equality, total = equality_and_total(ranked)
    n, n_brackets = len(ranked), len(cutoffs)
    i = 0
    for k in range(n_brackets):
        first, top, base = i, bracket_top(cutoffs, k), 0.0
        while i < n and ranked[i] <= top:
            base += ranked[i] - cutoffs[k]
            i += 1
        if i < n:
            base += (n - i) * (top - cutoffs[k])
        out[k] = (i - first) / n
        out[n_brackets + k] = min(max(base / total, 0.0), 1.0) if total > 0 else 0.0
    unit = cutoffs[1] if n_brackets > 1 else 10.0
    slot = 2 * n_brackets
    for percentile in _PERCENTILES:
        out[slot] = _log_scale(ranked[((n - 1) * percentile + 50) // 100] / unit)
        slot += 1
    out[slot] = _log_scale(total / n / unit)
    out[slot + 1] = equality


@inlined
def _log_scale(amount: float) -> float:
    return min(math.log(1 + max(amount, 0.0)) / 2, SUMMARY_HIGH)
