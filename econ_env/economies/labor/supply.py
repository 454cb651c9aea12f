"""From incomes under a tax to the workers who would choose them, and back, for one population.

A worker's potential p is what it earns with no tax. With the exponent x = 1 + 1 / e, earning z
costs it p (z / p)^x / x in effort, so under a marginal rate t it earns z = p (1 - t)^e.

At a kink, where rates rise, a range of potentials earns the cutoff, and we take its middle. In a
gap, where rates fall, none earns the income, and we take the one that comes nearest.

Configs are checked with this, so it compiles nothing. Periods are played by `rules`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.economics.brackets import Floats

MAX_COST = 1e12
_ROUNDING, _TINY, _HUGE = 1e-9, 1e-300, 1e300


class Tax(NamedTuple):
    cutoffs: Floats
    rates: Floats

    def rates_around(self, incomes: Floats) -> Floats:
        """The marginal rates just below and just above each income, (2, workers)."""
        nudged = incomes * np.array([[1 - _ROUNDING], [1 + _ROUNDING]])
        return self.rates[np.searchsorted(self.cutoffs[1:], nudged)]


class Supply(NamedTuple):
    """Each field has an entry for each worker, or is one number for all."""

    potentials: Floats
    exponents: Any
    participation_costs: Any = 0.0

    def best_jobs(self, tax: Tax, most: Any = np.inf) -> tuple[Floats, Floats]:
        """The best income up to `most`, and its gain before any participation cost."""
        p, x = np.maximum(self.potentials, _TINY), self.exponents
        incomes, gains, kept_below = np.zeros(len(p)), np.zeros(len(p)), 0.0
        tops = [*tax.cutoffs[1:], _HUGE]
        for bottom, top, keep in zip(tax.cutoffs, tops, 1 - tax.rates, strict=True):
            with np.errstate(over="ignore", invalid="ignore"):
                z = np.minimum(np.clip(self.potentials * keep ** (1 / (x - 1)), bottom, top), most)
                gain = kept_below + keep * (z - bottom) - p * (z / p) ** x / x
            better = (gain > gains) & (z >= bottom)
            incomes, gains = np.where(better, z, incomes), np.where(better, gain, gains)
            kept_below += keep * (top - bottom)
        return incomes, gains

    def incomes(self, tax: Tax, most: Any = np.inf) -> Floats:
        incomes, gains = self.best_jobs(tax, most)
        return incomes * (gains > self.participation_costs)

    def with_exponents(self, exponents: Any, tax: Tax) -> "Supply":
        """Workers who respond by these exponents, but earn what the present ones do under `tax`.

        Participation costs are moved so that the same people work, and employment keeps its
        elasticity: see `participation`.
        """
        incomes, gains = self.best_jobs(tax)
        guess = incomes * self.kept(incomes) ** (-1 / (exponents - 1))
        new = Supply(earning(incomes, exponents, tax, guess)[0], exponents)
        if not np.any(self.participation_costs):
            return new
        old_gains, new_gains = np.maximum([gains, new.best_jobs(tax)[1]], _TINY)
        with np.errstate(over="ignore"):
            costs = new_gains * (self.participation_costs / old_gains) ** (old_gains / new_gains)
        return new._replace(participation_costs=np.minimum(costs, MAX_COST))

    def kept(self, incomes: Floats) -> Floats:
        """The share of each further coin that the workers must keep, to choose these incomes."""
        ratios = np.divide(incomes, self.potentials, out=np.ones(len(incomes)), where=incomes > 0)
        return ratios ** (self.exponents - 1)


def potentials_of(skills: Floats, labor_cost: Any, x: Any) -> Floats:
    with np.errstate(over="ignore"):
        return np.minimum(skills * (skills / (labor_cost * x)) ** (1 / (x - 1)), _HUGE)


def skills_of(potentials: Floats, labor_cost: Any, x: Any) -> Floats:
    return potentials ** (1 - 1 / x) * (labor_cost * x) ** (1 / x)


def earning(
    incomes: Floats, x: Any, tax: Tax, guess: Floats | None = None
) -> tuple[Floats, NDArray[np.bool_]]:
    """The potentials that earn these incomes, and flags on the incomes that lie in a gap."""
    if guess is None:
        guess = incomes * (1 - tax.rates_around(incomes)).prod(axis=0) ** (-0.5 / (x - 1))
    missed = np.abs(Supply(guess, x).incomes(tax) - incomes) > 1e-6 * incomes
    potentials = guess.copy()
    if missed.any():
        potentials[missed] = _nearest(incomes[missed], np.resize(x, len(incomes))[missed], tax)
    return potentials, missed


def _nearest(targets: Floats, x: Floats, tax: Tax) -> Floats:
    """Income rises with potential, so bisection finds the jump, and the nearer side of it."""
    keeps = 1 - tax.rates.min(), 1 - tax.rates.max()
    low, high = (targets * keep ** (-1 / (x - 1)) for keep in keeps)
    for _ in range(45):
        middle = np.sqrt(low) * np.sqrt(high)
        under = Supply(middle, x).incomes(tax) < targets
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    low, high = low * (1 - 1e-7), high * (1 + 1e-7)  # so that rounding cannot cross the jump
    below, above = (np.abs(Supply(end, x).incomes(tax) - targets) for end in (low, high))
    return np.where(below <= above, low, high)
