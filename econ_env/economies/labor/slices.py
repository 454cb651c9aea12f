"""Checks the columns of a survey, and sums its people up in equal slices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from econ_env.economics.brackets import Floats


def amounts(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a list of numbers, got {values!r:.80}") from None
    if array.ndim != 1:
        raise ValueError(f"{name} must be one list of numbers, got shape {array.shape}")
    if len(bad := np.flatnonzero(~(np.isfinite(array) & (array >= 0)))):
        raise ValueError(
            f"{name} must be finite and not negative: entry {bad[0]} is {array[bad[0]]}"
        )
    return array


def for_each(name: str, values: Any, n: int, low: float, high: float) -> Floats:
    """One number for all of `n` people, or a list with one for each."""
    if np.ndim(values) == 0:
        return np.full(n, checks.number(name, values, low, high))
    if len(array := amounts(name, values)) != n:
        raise ValueError(
            f"{name} lists {len(array):,} values for {n:,} incomes: give one, or one for each"
        )
    if len(bad := np.flatnonzero((array < low) | (array > high))):
        raise ValueError(
            f"{name} must be from {low:g} to {high:g}: entry {bad[0]} is {array[bad[0]]}"
        )
    return array


def slice_means(
    incomes: Floats, traits: dict[str, Floats], weights: ArrayLike | None, n_workers: int | None
) -> tuple[Floats, dict[str, Floats]]:
    """The mean income and traits of equal slices of the people, from poor to rich.

    Means keep total income, and with it the tax base, where single quantiles cut the top.
    """
    mass = np.ones(len(incomes)) if weights is None else amounts("weights", weights)
    if mass.shape != incomes.shape or not mass.any():
        raise ValueError(f"weights must list {len(incomes):,} numbers, not all 0")
    n = len(incomes) if n_workers is None else checks.integer("n_workers", n_workers, 2, 10**7)
    order = incomes.argsort()
    people = np.append(0, mass[order].cumsum())
    edges = np.linspace(0, people[-1], n + 1)

    def means(values: Floats) -> Floats:
        totals = np.interp(edges, people, np.append(0, (mass * values)[order].cumsum()))
        return (np.diff(totals) * (n / people[-1])).clip(0)

    def trait_means(values: Floats) -> Floats:
        """Rounded, so that equal people stay of one type."""
        if not np.ptp(values):
            return np.full(n, values[0])
        return means(values).round(8).clip(values.min(), values.max())

    earned = means(incomes)
    earned[edges[1:] <= mass[incomes == 0].sum() * (1 + 1e-9)] = 0  # rounding gives nobody a job
    return earned, {name: trait_means(values) for name, values in traits.items()}
