"""Social welfare, for one population at a time.

    equality = 1 - Gini * N / (N - 1), which is 1 when all have nothing
    equality_productivity = equality * mean coin
    inverse_income_utility = mean utility, weighted by 1 / max(income, income_floor)

With coin c in ascending order, i = 0..N-1, equality = sum(2 (N - 1 - i) c_i) / ((N - 1) sum(c)).
"""

import numpy as np

from econ_env.core.jit import kernel, vector_kernel
from econ_env.economics.brackets import Floats

WELFARE_NAMES = ("equality_productivity", "inverse_income_utility", "fixed_weight_utility")
EQUALITY_PRODUCTIVITY, INVERSE_INCOME_UTILITY, FIXED_WEIGHT_UTILITY, CUSTOM = range(4)


def welfare_code(welfare: object) -> int:
    """The number by which kernels know a welfare function."""
    return WELFARE_NAMES.index(welfare) if welfare in WELFARE_NAMES else CUSTOM


@vector_kernel
def _is_ascending(values: Floats) -> bool:
    n_descents = 0
    for i in range(len(values) - 1):
        n_descents += values[i] - values[i + 1] > 1e-13 * abs(values[i])  # beyond rounding
    return n_descents == 0


@kernel
def ascending(values: Floats, scratch: Floats) -> Floats:
    """`values` if they are in ascending order already, or else `scratch` holding them sorted."""
    if _is_ascending(values):
        return values
    for i in range(len(values)):
        scratch[i] = values[i]
    gap = len(values)
    while gap > 1:  # Shell sort, because numba's own sort allocates
        gap = max(1, gap * 5 // 11)
        for i in range(gap, len(values)):
            value, j = scratch[i], i
            while j >= gap and scratch[j - gap] > value:
                scratch[j] = scratch[j - gap]
                j -= gap
            scratch[j] = value
    return scratch


@vector_kernel
def equality_and_total(ranked: Floats) -> tuple[float, float]:
    """The equality and the sum of values that are in ascending order."""
    n = len(ranked)
    total = weighted = 0.0
    for i in range(n):
        total += ranked[i]
        weighted += np.int32(n - 1 - i) * ranked[i]
    return (2 * weighted / ((n - 1) * total) if total > 0 else 1.0), total


@vector_kernel
def weighted_utility(utilities: Floats, incomes: Floats, floor: float) -> float:
    """Mean utility with weights 1 / max(income, floor), scaled to sum to 1."""
    total = weighted = 0.0
    for i in range(len(utilities)):
        weight = 1 / max(incomes[i], floor)
        total += weight
        weighted += weight * utilities[i]
    return weighted / total
