"""Bracket taxes. Rate k is marginal, on the income from cutoff k up to cutoff k + 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined, vector_kernel

Floats = NDArray[np.float64]

# The US single-filer brackets of tax year 2019, in thousands of dollars, as in the AI Economist.
US_CUTOFFS = (0.0, 9.7, 39.475, 84.2, 160.725, 204.1, 510.3)
US_RATES = (0.10, 0.12, 0.22, 0.24, 0.32, 0.35, 0.37)


@inlined
def bracket_top(cutoffs: Floats, bracket: int) -> float:
    """Where a bracket ends. The last one does not."""
    return cutoffs[bracket + 1] if bracket + 1 < len(cutoffs) else np.inf


@vector_kernel
def fill_taxes(incomes: Floats, cutoffs: Floats, rates: Floats, taxes: Floats) -> float:
    """Write the tax due on each income, and return the total. A loss pays nothing."""
    for i in range(len(incomes)):
        taxes[i] = 0.0
    for k in range(len(cutoffs)):
        bottom, width, rate = cutoffs[k], bracket_top(cutoffs, k) - cutoffs[k], rates[k]
        for i in range(len(incomes)):
            taxes[i] += rate * min(max(incomes[i] - bottom, 0.0), width)
    total = 0.0
    for i in range(len(incomes)):
        total += taxes[i]
    return total


def bracket_labels(cutoffs: Sequence[float]) -> list[str]:
    """Names such as "9.7-39.5" and "510+"."""
    edges = [f"{cutoff:,.0f}" if cutoff >= 100 else f"{cutoff:.3g}" for cutoff in cutoffs]
    return [f"{edges[k]}-{edges[k + 1]}" for k in range(len(edges) - 1)] + [f"{edges[-1]}+"]
