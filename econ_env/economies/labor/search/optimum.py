"""Ground truth in the labor economy: the best tax schedule, the best flat rate, and a bound."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from econ_env.economics.brackets import Floats
from econ_env.economics.saez import inverse_income_weights
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.search.grid import THOROUGH, Effort, Indices
from econ_env.economies.labor.search.levels import best_levels
from econ_env.economies.labor.search.rate_tester import RateTester
from econ_env.economies.labor.search.requirement import check_requirement
from econ_env.economies.labor.supply import skills_of


@dataclass(frozen=True)
class Optimum:
    """A tax schedule and its welfare, beside the untaxed outcome of the same population.

    Attributes:
        rates: The marginal rate in each bracket.
        welfare: The objective's value under those rates.
        untaxed_welfare: Its value with no tax.
        mean_untaxed_income: The mean income with no tax, which is the unit of the reward.
    """

    rates: Floats
    welfare: float
    untaxed_welfare: float
    mean_untaxed_income: float

    @property
    def gain(self) -> float:
        """The reward that these rates earn in each period."""
        return (self.welfare - self.untaxed_welfare) / self.mean_untaxed_income


def optimal_tax(skills: ArrayLike, **economy_keywords: Any) -> Optimum:
    """Search the rate grid for the best tax schedule for a population.

    Args:
        skills: Each worker's pay for an hour.
        **economy_keywords: The other keywords of `TaxEconomy-v0`.

    Returns:
        The best rates that were found, and their welfare. They are not proved to be the best.
    """
    given = {"skills": np.asarray(skills), "skill_distribution": None}
    config = LaborConfig.parse({**economy_keywords, **given})
    trial = RateTester(config, np.asarray(config.skills))
    check_requirement(config, trial.skills)
    best = best_on_grid(trial)
    warn_of_floor(config, share_under_floor(trial, best.rates))
    return best


def best_on_grid(trial: RateTester, effort: Effort = THOROUGH) -> Optimum:
    levels = _lowest_among_ties(trial, best_levels(trial, effort))
    return _outcome(trial, trial.config.rate_grid[levels])


def share_under_floor(trial: RateTester, rates: Floats) -> float:
    """The share of workers whose utility lies where the isoelastic objective is linear."""
    if trial.config.welfare != "isoelastic_utility":
        return 0.0
    return float(np.mean(trial.utilities(rates) < trial.config.least_utility))


def warn_of_floor(config: LaborConfig, share: float) -> None:
    if share:
        floor = "utility_floor" if config.utility_floor else "income_floor"
        warnings.warn(
            f"the optimum leaves {100 * share:.3g}% of the workers with a utility under "
            f"{floor}={config.least_utility:g}. The isoelastic objective gives them no more "
            f"weight than those who have that much: lower {floor}, or the revenue_requirement if "
            "there is one",
            stacklevel=3,
        )


def best_flat_rate(trial: RateTester) -> float:
    """The best single rate, off the grid, to within 1e-7."""
    low, high = trial.config.rate_min, trial.config.rate_max
    rates = np.linspace(low, high, 101)
    while True:
        welfare = trial.welfare(np.repeat(rates[:, None], trial.config.n_brackets, axis=1))
        best, spacing = float(rates[welfare.argmax()]), rates[1] - rates[0]
        if spacing < 1e-7:
            return best
        rates = np.linspace(max(low, best - spacing), min(high, best + spacing), 17)


def mirrlees_bound(config: LaborConfig, skills: Floats) -> float:
    """An upper bound on fixed-weight welfare under any tax schedule at all (Mirrlees, 1971).

    The planner assigns each worker an income and a consumption, subject only to this: nobody
    prefers the bundle of the next worker down. With weights g of mean 1, and x the exponent,

        t_i / (1 - t_i) = sum_{j > i}(1 - g_j) * (1 - (w_i / w_{i+1})^x)

    is worker i's marginal rate. A tax schedule attains the bound only if these incomes ascend.
    It holds for workers of one type, with no participation cost and no public spending.
    """
    w, most = np.sort(skills), np.full(len(skills), config.hours_limit)
    cost, x = np.ravel(config.labor_cost)[0], np.ravel(config.response_exponent)[0]
    if config.elasticity is not None:  # the same workers, in hours that cost all of them the same
        paid, w = w * most, skills_of(RateTester(config, w).potentials, cost, x)
        most = paid / np.maximum(w, 1e-300)

    def hours_at(wage: Floats) -> Floats:
        return np.minimum((wage / (cost * x)) ** (1 / (x - 1)), most)

    weights = inverse_income_weights(w * hours_at(w), config.income_floor)
    surplus_above = np.cumsum((1 - weights / weights.mean())[::-1])[::-1][1:]
    ratio = np.divide(w[:-1], w[1:], out=np.ones(len(w) - 1), where=w[1:] > 0)
    # Each unit of worker i's effort forces a rent on everyone above, which `wedge` prices.
    wedge = np.append(surplus_above * (1 - ratio**x), 0.0).clip(0)
    hours = hours_at(w / (1 + wedge))
    return float(np.mean(w * hours - (1 + wedge) * cost * hours**x)) - config.revenue_requirement


def _lowest_among_ties(trial: RateTester, best: Indices) -> Indices:
    """Move each rate as near to 0 as it can go at no loss, as where nobody earns that much."""
    grid = trial.config.rate_grid
    by_magnitude = np.abs(grid).argsort(kind="stable")
    for bracket in reversed(range(len(best))):
        line = np.repeat(best[None], len(grid), axis=0)
        line[:, bracket] = by_magnitude
        best = line[trial.welfare_on_grid(line).argmax()]
    return best


def _outcome(trial: RateTester, rates: Floats) -> Optimum:
    welfare, untaxed = trial.welfare(np.stack([rates, np.zeros_like(rates)])).tolist()
    return Optimum(rates, welfare, untaxed, trial.mean_untaxed_income)
