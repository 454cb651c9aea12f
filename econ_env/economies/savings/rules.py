"""How households save, for one replica.

A household with assets a and skill s consumes c, net of the cost of work, and saves a' >= 0:

    c + a' = payoff * a + net income(s)        u'(c) = discount * payoff' * E[u'(c')] if a' > 0

Carroll's (2006) endogenous grid method solves the second equation for c at each a' on the grid. The
population is a distribution on that grid, and moves by Young's (2010) lottery between neighbours.
"""

import math
from typing import Any

from econ_env.core.jit import inlined, kernel, vector_kernel
from econ_env.economics.brackets import Floats
from econ_env.economies.savings import market
from econ_env.economies.savings.state import (
    CONSUMPTION,
    MASS,
    MORE_SCRATCH,
    NET,
    SAVINGS,
    SCRATCH,
    Params,
)
from econ_env.economies.savings.utility import utility_of

_NOBODY = 1e-30  # a smaller mass is dropped, before it becomes slow to compute with


@kernel
def play(p: Params, rates: Floats, households: Floats, earnings: Floats, prices: Any) -> float:
    """A period in which households take today's rates and prices as lasting. Returns mean utility.

    Afterwards the consumption is still this period's plan, and the mass is the next period's.
    """
    market.clear(p, rates, mean_assets(p, households[MASS]), earnings, prices)
    for _ in range(p.planning_steps):
        plan(p, households, earnings[NET], prices.payoff, prices.payoff)
    utility = mean_utility(p, households[MASS], households[CONSUMPTION])
    move(p, households)
    return utility


@kernel
def plan(p: Params, households: Floats, net: Floats, payoff: float, next_payoff: float) -> None:
    """Replace the consumption, taken as the next period's, with the best for the period before."""
    consumption, savings = households[CONSUMPTION], households[SAVINGS]
    marginal, cash_needed = households[SCRATCH], households[MORE_SCRATCH]
    for s in range(len(consumption)):
        _power(consumption[s], -p.risk_aversion, marginal[s])
    _mix(p.transition, p.discount * next_payoff, marginal, cash_needed)
    for s in range(len(consumption)):
        _power(cash_needed[s], -1 / p.risk_aversion, cash_needed[s])
        _save(p, cash_needed[s], payoff, net[s], savings[s], consumption[s])


@inlined
def _save(
    p: Params, needed: Floats, payoff: float, net: float, savings: Floats, consumption: Floats
) -> None:
    """`needed` comes as the consumption at which each grid point is the best to save."""
    assets, last = p.assets, len(p.assets) - 1
    for i in range(last + 1):
        needed[i] += assets[i]
    j = 0
    for i in range(last + 1):
        cash = payoff * assets[i] + net
        while j < last - 1 and needed[j + 1] < cash:
            j += 1
        along = min(max((cash - needed[j]) / (needed[j + 1] - needed[j]), 0.0), 1.0)
        saved = min(assets[j] + along * (assets[j + 1] - assets[j]), cash - p.min_consumption)
        savings[i], consumption[i] = saved, cash - saved


@kernel
def move(p: Params, households: Floats) -> None:
    """Carry the mass into the next period: first to its savings, and then to new skills."""
    mass, savings, moved = households[MASS], households[SAVINGS], households[SCRATCH]
    assets = p.assets
    for s in range(len(mass)):
        for i in range(len(assets)):
            moved[s, i] = 0.0
        j = 0
        for i in range(len(assets)):
            if mass[s, i] > _NOBODY:
                while j < len(assets) - 2 and assets[j + 1] < savings[s, i]:
                    j += 1
                up = mass[s, i] * (savings[s, i] - assets[j]) / (assets[j + 1] - assets[j])
                moved[s, j] += mass[s, i] - up
                moved[s, j + 1] += up
    _mix(p.transition.T, 1.0, moved, mass)


@vector_kernel
def mean_assets(p: Params, mass: Floats) -> float:
    total = 0.0
    for s in range(len(mass)):
        for i in range(len(p.assets)):
            total += mass[s, i] * p.assets[i]
    return total


@vector_kernel
def mean_utility(p: Params, mass: Floats, consumption: Floats) -> float:
    total, order = 0.0, 1 - p.risk_aversion
    for s in range(len(mass)):
        if order == -1:
            for i in range(len(p.assets)):
                total -= mass[s, i] / consumption[s, i]
        else:
            for i in range(len(p.assets)):
                total += mass[s, i] * utility_of(consumption[s, i], order)
    return total


@vector_kernel
def _mix(weights: Floats, scale: float, rows: Floats, out: Floats) -> None:
    """`out = scale * weights @ rows`."""
    for s in range(len(rows)):
        mixed = out[s]
        for i in range(len(mixed)):
            mixed[i] = 0.0
        for other in range(len(rows)):
            weight, row = scale * weights[s, other], rows[other]
            for i in range(len(mixed)):
                mixed[i] += weight * row[i]


@vector_kernel
def _power(values: Floats, exponent: float, out: Floats) -> None:
    """The powers of a risk aversion of 1 or 2 need no call of `pow`, which is ten times slower."""
    if exponent == -0.5:
        for i in range(len(values)):
            out[i] = 1 / math.sqrt(values[i])
    elif exponent == -1 or exponent == -2:
        for i in range(len(values)):
            out[i] = 1 / (values[i] * (values[i] if exponent == -2 else 1.0))
    else:
        for i in range(len(values)):
            out[i] = values[i] ** exponent
