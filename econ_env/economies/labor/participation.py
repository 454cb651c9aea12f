"""Finds the participation costs that give an employment rate and a participation elasticity.

The elasticity is eta = d log(employment) / d log(pay after tax), as in Saez (2002). A job gains its
worker s: the pay after tax, less the cost of the hours. A coin more of pay is a coin more of s. So
if a share p of those who could have a job take it, and their costs q are spread as

    P(cost < q) = p (q / s)^k        k = eta s / pay

then the elasticity is eta, until all of them work.

Nobody sees the skills of people who earn nothing. We give each the job of somebody who works, in
proportion to the workers' elasticities: where nobody responds, nobody is waiting to enter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.supply import MAX_COST

_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Jobs(NamedTuple):
    """For each person, the job that it has or could have."""

    incomes: Floats
    elasticities: Floats
    ranks: Floats  # of its cost, over p: under 1 for those who work


def offer_jobs(incomes: Floats, elasticities: Floats) -> Jobs:
    """Some who earn must have an elasticity above 0."""
    idle, order = np.flatnonzero(incomes == 0), incomes.argsort(kind="stable")
    working = order[len(idle) :]
    up_to = elasticities[working].cumsum()
    twins: NDArray[np.intp] = np.arange(len(incomes))
    twins[idle] = working[
        np.searchsorted(up_to, (np.arange(len(idle)) + 0.5) / max(len(idle), 1) * up_to[-1])
    ]
    ranks, idle_per_worker = np.empty(len(incomes)), elasticities[twins] * len(idle) / up_to[-1]
    ranks[working] = _mixed_quantiles(len(working))
    ranks[idle] = 1 + _mixed_quantiles(len(idle)) * idle_per_worker[idle]
    return Jobs(incomes[twins], elasticities[twins], ranks)


def participation_costs(jobs: Jobs, pay: Floats, effort: Floats) -> Floats:
    """The cost of taking each job, given its pay after tax and the effort of its hours."""
    gain = pay - effort
    with np.errstate(divide="ignore", over="ignore"):
        costs = gain * jobs.ranks ** (pay / (jobs.elasticities * gain))
    return np.minimum(costs, MAX_COST)


def _mixed_quantiles(n: int) -> Floats:
    """The quantiles (i + 0.5) / n, in an order in which any run of them is spread evenly."""
    return (((np.arange(n) + 0.5) * _GOLDEN_RATIO % 1).argsort().argsort() + 0.5) / max(n, 1)
