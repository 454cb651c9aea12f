"""Social welfare, for one population at a time.

    equality = 1 - Gini * N / (N - 1), which is 1 when all have nothing
    equality_productivity = equality * mean coin
    inverse_income_utility = mean utility, weighted by 1 / max(income, income_floor)
    isoelastic_utility = the power mean of utility, of order 1 - aversion, made linear under a floor
    rawlsian = the least utility

With coin c in ascending order, i = 0..N-1, equality = sum(2 (N - 1 - i) c_i) / ((N - 1) sum(c)).
"""

import math

import numpy as np

from econ_env.core.jit import inlined, kernel, vector_kernel
from econ_env.economics.brackets import Floats

WELFARE_NAMES = (
    *("equality_productivity", "inverse_income_utility", "fixed_weight_utility"),
    *("isoelastic_utility", "rawlsian"),
)
EQUALITY_PRODUCTIVITY, INVERSE_INCOME_UTILITY, FIXED_WEIGHT_UTILITY = range(3)
ISOELASTIC_UTILITY, RAWLSIAN, CUSTOM = range(3, 6)


def welfare_code(welfare: object) -> int:
    """The number by which kernels know a welfare function."""
    return WELFARE_NAMES.index(welfare) if welfare in WELFARE_NAMES else CUSTOM


@vector_kernel
def _is_ascending(values: Floats) -> bool:
    n_descents = 0
    for i in range(len(values) - 1):
        n_descents += values[i] - values[i + 1] > 1e-13 * abs(values[i])  # beyond rounding
    return n_descents == 0


@vector_kernel
def least(values: Floats) -> float:
    lowest = values[0]
    for i in range(len(values)):
        lowest = min(lowest, values[i])
    return lowest


@kernel
def ascending(values: Floats, scratch: Floats) -> Floats:
    """`values` if they are in ascending order already, or else `scratch` holding them sorted."""
    if _is_ascending(values):
        return values
    # Often they are in order but for those who stay at home, who all have the lowest value.
    lowest, n_left = least(values), len(values)
    for i in range(len(values) - 1, -1, -1):
        scratch[n_left - 1] = values[i]
        n_left -= values[i] != lowest
    for i in range(n_left):
        scratch[i] = lowest
    gap = 2 if _is_ascending(scratch) else len(values)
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
    equality = (2 * weighted) / ((n - 1) * total) if total != 0 else 1.0
    return (equality if total >= 0 else 2 - equality), total  # Gini divides by the total's size


@inlined
def equality_times_mean(equality: float, total: float, n: int) -> float:
    """The mean, less its size times the Gini index, so that inequality costs under a levy too."""
    return (equality if total >= 0 else 2 - equality) * total / n


@vector_kernel
def weighted_utility(utilities: Floats, incomes: Floats, floor: float) -> float:
    """Mean utility with weights 1 / max(income, floor), scaled to sum to 1."""
    total = weighted = 0.0
    for i in range(len(utilities)):
        weight = 1 / max(incomes[i], floor)
        total += weight
        weighted += weight * utilities[i]
    return weighted / total


@kernel
def power_mean(utilities: Floats, floor: float, order: float) -> float:
    """The power mean of the utilities, Atkinson's (1970) equally distributed equivalent.

    A power has no value below 0, so under `floor` it is continued by its tangent. A coin that is
    lost there costs as much as one that is lost at the floor, and so every loss lowers the mean.
    """
    floored = _floored_power_mean(utilities, floor, order)
    shortfall = _mean_shortfall(utilities, floor)
    if shortfall == 0:
        return floored
    # In units of the floor, x is worth (x ** order - 1) / order above 1, and x - 1 below.
    log_mean = math.log(floored / floor)
    worth = math.expm1(order * log_mean) / order if order else log_mean
    worth -= shortfall / floor
    if worth <= 0:
        return floor * (1 + worth)
    log_mean = math.log1p(order * worth) / order if order else worth
    return floor * math.exp(log_mean)


@vector_kernel
def _mean_shortfall(values: Floats, floor: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += max(floor - values[i], 0.0)
    return total / len(values)


@inlined
def _floored_power_mean(utilities: Floats, floor: float, order: float) -> float:
    """The power mean of max(utility, floor)."""
    n, total = len(utilities), 0.0
    unit = max(least(utilities), floor)  # in which no power overflows
    if abs(order) > 1e-4:
        for i in range(n):
            total += (max(utilities[i], floor) / unit) ** order
        return unit * (total / n) ** (1 / order)
    if order:  # each power is so near 1 that rounding would lose what it adds to that
        for i in range(n):
            total += math.expm1(order * math.log(max(utilities[i], floor) / unit))
        return unit * math.exp(math.log1p(total / n) / order)
    product = 1.0
    for i in range(n):  # a logarithm for each worker would take most of a period's time
        product *= max(utilities[i], floor) / unit
        if product > 1e200:
            total, product = total + math.log(product), 1.0
    return unit * math.exp((total + math.log(product)) / n)


@inlined
def utility_welfare(
    welfare: int, utilities: Floats, incomes: Floats, floor: float, aversion: float
) -> float:
    """Any of the objectives that judge utility. Those with weights take them from `incomes`."""
    if welfare == ISOELASTIC_UTILITY:
        return power_mean(utilities, floor, 1 - aversion)
    if welfare == RAWLSIAN:
        return least(utilities)
    return weighted_utility(utilities, incomes, floor)
