"""The hours that workers want, and the limit on hours that follows from them.

The limit is also the range of a worker's action in the game. So it must not lie so low that it
stops the response to a tax, nor so high that workers who learn cannot find their hours in it.
"""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.supply import potentials_of

USUAL_LIMIT, HIGHEST_LIMIT = 100.0, 1e30
STEEPEST_COST = 1e17  # times a worker's income; beyond it, a learner's gradients overflow
TAIL_SHARE, TAIL_START = 0.1, 1.2815515655446004  # the top tenth of a standard normal

_SHARES_ABOVE = np.array([0.5, 5e-4, 3e-6])  # of drawn workers, for each field of `Wanted`
_NORMALS = np.array([-NormalDist().inv_cdf(share) for share in _SHARES_ABOVE.tolist()])
_WIDE = 300  # times the typical hours


class Response(NamedTuple):
    """What can lift a worker's hours above those that it wants with no tax."""

    exponents: Floats  # of each type's cost of work
    lowest_rate: float
    drift_spread: float  # of log skill, over an episode

    @property
    def subsidised(self) -> Floats:
        """The factor by which the lowest rate raises each type's hours."""
        with np.errstate(over="ignore"):
            return (1 - self.lowest_rate) ** (1 / (self.exponents - 1))

    @property
    def drift(self) -> Floats:
        """What a rare and a rarest drift add to log hours."""
        return _NORMALS[1:] * self.drift_spread / (self.exponents.min() - 1)


class Wanted(NamedTuple):
    """Hours with no limit. The last two are under the largest subsidy, and after lucky drift."""

    typical: Floats  # of the median worker of each type, with no tax
    rare: float
    rarest: float
    exponents: Floats  # of each type's cost of work

    @classmethod
    def by_listed(cls, skills: Floats, potentials: Floats, response: Response) -> "Wanted":
        """The hours of workers with these skills, who would earn `potentials` with no tax."""
        hours = np.minimum(potentials / np.maximum(skills, 1e-100), 1e100)
        most = (hours * np.resize(response.subsidised, len(hours))).max()
        rare, rarest = most * np.exp(response.drift)
        return cls(np.median(hours[skills > 0], keepdims=True), rare, rarest, response.exponents)

    @classmethod
    def by_drawn(
        cls, skills: Floats, labor_cost: ArrayLike, labor_exponent: ArrayLike, response: Response
    ) -> "Wanted":
        """The hours of workers who are drawn with this typical, rare and rarest skill."""
        n_types = math.lcm(*map(np.size, (labor_cost, labor_exponent, response.exponents)))
        traits = np.resize(labor_cost, n_types), np.resize(labor_exponent, n_types)
        skills = np.maximum(skills, 1e-100)[:, None]
        logs = np.log(np.maximum(potentials_of(skills, *traits) / skills, 1e-100))
        highest = (logs[0] + np.hypot(logs[1:] - logs[0], response.drift[:, None])).clip(max=200)
        rare, rarest = (np.exp(highest) * np.resize(response.subsidised, n_types)).max(axis=1)
        return cls(np.exp(logs[0]), rare, rarest, np.resize(response.exponents, n_types))

    def limit(self) -> float:
        """The usual limit where it suits, and else a little more than anybody wants."""
        is_slack = self.rare <= USUAL_LIMIT and self.rarest <= 2 * USUAL_LIMIT
        if is_slack and self._suits_learners(USUAL_LIMIT):
            return USUAL_LIMIT
        if not self.rarest < HIGHEST_LIMIT / 2:
            raise ValueError(
                f"with this labor_exponent and labor_cost, some would work over {HIGHEST_LIMIT:g} "
                "hours. Give elasticity instead, which leaves the hours as they are, or max_hours"
            )
        fitted = float(f"{1.2 * max(self.rarest, 1e-30):.2g}")
        return min(fitted, USUAL_LIMIT) if is_slack else fitted

    def width(self, limit: float) -> float:
        """This limit, as a multiple of the typical hours."""
        return float(limit / max(self.typical.min(), 1e-100))

    def _suits_learners(self, limit: float) -> bool:
        log_costs = self.exponents * np.log(limit / np.maximum(self.typical, 1e-100))
        return self.width(limit) <= _WIDE and log_costs.max() <= math.log(STEEPEST_COST)


def lognormal_skills(median: float, spread: float, pareto_tail: float | None) -> Floats:
    """A typical, a rare and a rarest skill of a lognormal population."""
    logs = spread * _NORMALS
    if pareto_tail:
        logs[1:] = spread * TAIL_START + np.log(TAIL_SHARE / _SHARES_ABOVE[1:]) / pareto_tail
    return median * np.exp(logs)


def distributed_skills(distribution: Sequence[float] | Callable[[Floats], ArrayLike]) -> Floats:
    """A typical, a rare and a rarest skill of a sorted sample or of a quantile function."""
    if not callable(distribution):
        sample = np.array(distribution)
        return np.array([np.median(sample[sample > 0]), sample[-1], sample[-1]])
    ends = np.array([_SHARES_ABOVE, 1 - _SHARES_ABOVE])  # a function may fall as well as rise
    found = np.asarray(distribution(ends), dtype=np.float64)
    if found.shape != ends.shape:  # the first reset reports it
        return np.ones(len(_SHARES_ABOVE))
    skills = np.nan_to_num(found, posinf=1e9).max(axis=0)
    return np.where(skills > 0, skills, skills.max() / 10)  # most may have no skill
