"""Finds a period's wage, interest rate and rebate, given its capital and its rates.

At a wage w, firms with capital K want to pay K (1 - a)^(1 / a) w^(1 - 1 / a) for labor in all,
which falls with w. What households choose to earn rises with w, but may jump when a skill group
moves to another bracket. So the two cross once. The wage is narrowed down from both sides, and the
two outcomes are mixed so that the market clears: at a jump, that is the group splitting.
"""

import math
from typing import Any

from econ_env.core.jit import inlined, kernel
from econ_env.economics.brackets import Floats
from econ_env.economies.savings.state import EFFORT, INCOME, NET, TAX, Params

_ABOVE, _RESPONSE = 4, 7  # rows of the earnings: the first three at the higher wage, and (1 - t)^e
_FIRST_STEP, _MAX_STEP = 0.002, 0.5  # in the log wage
_CLOSE, _JUMP = 1e-4, 1e-11  # in excess supply, which mixing squares; and in the log wage


@kernel
def clear(p: Params, rates: Floats, capital: float, earnings: Floats, prices: Any) -> None:
    """Fill `earnings` and `prices`. The search starts from the wage that is there."""
    alpha, capital = p.capital_share, max(capital, p.min_capital)
    for k in range(len(p.cutoffs) - 1):
        earnings[_RESPONSE, k] = (1 - rates[k]) ** (1 / (p.exponent - 1))
    demand = capital * (1 - alpha) ** (1 / alpha)
    low, high = _narrow(p, rates, demand, earnings, math.log(prices.wage))
    below = _excess(p, rates, demand, earnings, low, INCOME)
    above = _excess(p, rates, demand, earnings, high, _ABOVE)
    mixed = below / (below - above) if above > below else 0.0
    for row in (INCOME, TAX, EFFORT):
        for s in range(len(p.skills)):
            earnings[row, s] += mixed * (earnings[_ABOVE + row, s] - earnings[row, s])
    prices.wage = wage = math.exp(low + mixed * (high - low))
    prices.capital, prices.output = capital, demand * wage ** (1 - 1 / alpha) / (1 - alpha)
    prices.interest_rate = rate = alpha * prices.output / capital - p.depreciation
    taken = rates[-1] * max(rate, 0.0)
    prices.payoff, prices.revenue = 1 + rate - taken, taken * capital
    for s in range(len(p.skills)):
        prices.revenue += p.shares[s] * earnings[TAX, s]
    for s in range(len(p.skills)):
        kept = earnings[INCOME, s] - earnings[TAX, s] - earnings[EFFORT, s] - p.fixed_efforts[s]
        earnings[NET, s] = max(kept + prices.revenue, p.min_consumption)


@kernel
def _narrow(
    p: Params, rates: Floats, demand: float, earnings: Floats, start: float
) -> tuple[float, float]:
    """Two close log wages, with too little labor offered at one and too much at the other."""
    low = high = start
    below = above = _excess(p, rates, demand, earnings, start, INCOME)
    step = _FIRST_STEP
    while below > 0 or above < 0 or (above - below > _CLOSE and high - low > _JUMP):
        tried = low - step if below > 0 else high + step if above < 0 else (low + high) / 2
        excess, step = _excess(p, rates, demand, earnings, tried, INCOME), min(4 * step, _MAX_STEP)
        if tried < low:
            low, below, high, above = tried, excess, low, below
        elif tried > high:
            low, below, high, above = high, above, tried, excess
        elif excess < 0:
            low, below = tried, excess
        else:
            high, above = tried, excess
    return low, high


@kernel
def _excess(
    p: Params, rates: Floats, demand: float, earnings: Floats, log_wage: float, row: int
) -> float:
    """How far earnings exceed what firms want to pay, as a share. Writes them from `row` on."""
    wage, x, supply = math.exp(log_wage), p.exponent, 0.0
    more_income, less_cost = math.exp(log_wage * x / (x - 1)), math.exp(-log_wage * x)
    for s in range(len(p.skills)):
        potential, cost_scale = p.potentials[s] * more_income, p.cost_scales[s] * less_cost
        income, tax, effort = _best_response(p, rates, earnings, s, potential, cost_scale, wage)
        earnings[row + INCOME, s], earnings[row + TAX, s] = income, tax
        earnings[row + EFFORT, s] = effort
        supply += p.shares[s] * income
    wanted = demand * math.exp(log_wage * (1 - 1 / p.capital_share))
    return max(supply, wage * p.min_labor) / wanted - 1


@inlined
def _best_response(
    p: Params,
    rates: Floats,
    earnings: Floats,
    s: int,
    potential: float,
    cost_scale: float,
    wage: float,
) -> tuple[float, float, float]:
    """The income, tax and effort at the best of all brackets' best points, as in `labor.rules`."""
    best = income = tax = effort = tax_below = 0.0
    most, max_effort = wage * p.skills[s] * p.max_hours, p.max_efforts[s]
    for k in range(len(p.cutoffs) - 1):
        bottom, top, wanted = p.cutoffs[k], p.cutoffs[k + 1], potential * earnings[_RESPONSE, k]
        if bottom >= min(potential, most):
            break
        z = min(min(max(wanted, bottom), top), most)
        cost = max(wanted * (1 - rates[k]) / p.exponent, cost_scale * p.cutoff_powers[k])
        cost = min(min(cost, cost_scale * p.cutoff_powers[k + 1]), max_effort)
        due = tax_below + rates[k] * (z - bottom)
        if z - due - cost > best:
            best, income, tax, effort = z - due - cost, z, due, cost
        tax_below += rates[k] * (top - bottom)
    return income, tax, effort
