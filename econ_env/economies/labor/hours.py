"""The hours that a config's workers want, and the limit on hours that follows from them.

The limit is also the range of a worker's action in the game. So it must not lie so low that it
stops the response to a tax, nor so high that workers who learn cannot find their hours in it.
"""

import math
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.supply import potentials_of

if TYPE_CHECKING:
    from econ_env.economies.labor.config import LaborConfig

USUAL_LIMIT, HIGHEST_LIMIT = 100.0, 1e30
STEEPEST_COST = 1e17  # times a worker's income; beyond it, a learner's gradients overflow
TAIL_SHARE, TAIL_START = 0.1, 1.2815515655446004  # the top tenth of a standard normal

_SHARES_ABOVE = np.array([0.5, 5e-4, 3e-6])  # of drawn workers, for each field of `Wanted`
_NORMALS = np.array([-NormalDist().inv_cdf(share) for share in _SHARES_ABOVE.tolist()])
_WIDE = 300  # times the typical hours


class Wanted(NamedTuple):
    """Hours with no limit. The last two are under the largest subsidy, and after lucky drift."""

    typical: Floats  # of the median worker of each type, with no tax
    rare: float
    rarest: float
    exponents: Floats  # of each type's cost of work

    @classmethod
    def of(cls, config: "LaborConfig") -> "Wanted":
        x = np.atleast_1d(config.response_exponent)
        with np.errstate(over="ignore"):
            subsidised = (1 - min((config.rate_min, *(config.status_quo or ())))) ** (1 / (x - 1))
        drift = _NORMALS[1:] * config.drift_spread / (x.min() - 1)  # of log hours
        if config.skills is not None:
            hours = _hours_of_each(config)
            most = (hours * np.resize(subsidised, len(hours))).max() * np.exp(drift)
            return cls(np.median(hours[config.skills > 0], keepdims=True), most[0], most[1], x)
        n_types = math.lcm(*map(np.size, (config.labor_cost, config.labor_exponent, x)))
        traits = (np.resize(each, n_types) for each in (config.labor_cost, config.labor_exponent))
        skills = np.maximum(_drawn_skills(config), 1e-100)[:, None]
        logs = np.log(np.maximum(potentials_of(skills, *traits) / skills, 1e-100))
        highest = (logs[0] + np.hypot(logs[1:] - logs[0], drift[:, None])).clip(max=200)
        most = (np.exp(highest) * np.resize(subsidised, n_types)).max(axis=1)
        return cls(np.exp(logs[0]), most[0], most[1], np.resize(x, n_types))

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


def _hours_of_each(config: "LaborConfig") -> Floats:
    skills = np.asarray(config.skills)
    supply = config.supply(skills)
    if (tax := config.fitted_tax) is not None and config.elasticity is not None:
        supply = supply.with_exponents(np.resize(config.response_exponent, len(skills)), tax)
    return np.minimum(supply.potentials / np.maximum(skills, 1e-100), 1e100)


def _drawn_skills(config: "LaborConfig") -> Floats:
    """The skills that these shares of the draws exceed, in the most unequal population."""
    if (distribution := config.skill_distribution) is None:
        spread, tail = config.skill_spread[1], config.pareto_tail
        logs = spread * _NORMALS
        if tail:
            logs[1:] = spread * TAIL_START + np.log(TAIL_SHARE / _SHARES_ABOVE[1:]) / tail
        return config.skill_median * np.exp(logs)
    if not callable(distribution):
        sample = np.array(distribution)
        return np.array([np.median(sample[sample > 0]), sample[-1], sample[-1]])
    ends = np.array([_SHARES_ABOVE, 1 - _SHARES_ABOVE])  # a function may fall as well as rise
    found = np.asarray(distribution(ends), dtype=np.float64)
    if found.shape != ends.shape:  # the first reset reports it
        return np.ones(len(_SHARES_ABOVE))
    skills = np.nan_to_num(found, posinf=1e9).max(axis=0)
    return np.where(skills > 0, skills, skills.max() / 10)  # most may have no skill
