"""The labor economy's rules, for one replica.

A worker with skill w works l hours, earns z = w l, and has utility

    z - tax(z) + rebate - c l^x          c: labor_cost, x: labor_exponent, e = 1 / (x - 1)

Under a marginal rate t the best income is `potential * (1 - t)^e`, and costs z (1 - t) / x in
effort. So a period takes no power per worker: only two per bracket.
"""

import math
from typing import NamedTuple

from econ_env.core.jit import inlined, kernel
from econ_env.core.streams import Streams, fill_normal, uniform
from econ_env.economics.brackets import Floats, bracket_top, fill_taxes
from econ_env.economics.welfare import (
    FIXED_WEIGHT_UTILITY,
    INVERSE_INCOME_UTILITY,
    ascending,
    equality_and_total,
    weighted_utility,
)
from econ_env.labor.state import Params, SkillLaw, Workers

_HUGE = 1e300  # stands in for infinity wherever it could meet a zero
_TAIL_SHARE, _TAIL_START = 0.1, 1.2815515655446004  # the top tenth of a standard normal
_SKIP = 4  # workers skipped at a time: one SIMD register


class _Bracket(NamedTuple):
    bottom: float
    top: float
    bottom_power: float  # bottom ** x
    top_power: float
    keep: float  # 1 - its rate
    response: float  # keep ** e
    kept_below: float  # what is left of an income at its bottom


@kernel
def draw_skills(law: SkillLaw, streams: Streams, b: int, skill: Floats) -> None:
    """Fill `skill` with a new population, from the stream of replica `b`."""
    spread = law.spread_low + (law.spread_high - law.spread_low) * uniform(streams, b)
    fill_normal(streams, b, skill)
    for i in range(len(skill)):
        log_skill = spread * skill[i]
        if law.pareto_tail and skill[i] > _TAIL_START:
            share_above = math.erfc(skill[i] / math.sqrt(2)) / 2
            log_skill = spread * _TAIL_START + math.log(_TAIL_SHARE / share_above) / law.pareto_tail
        skill[i] = law.median * math.exp(log_skill)


@kernel
def prepare(params: Params, workers: Workers) -> float:
    """Work out from the skills what stays fixed for the episode. Returns mean untaxed income."""
    x, total = params.exponent, 0.0
    for i in range(len(workers.skill)):
        skill = workers.skill[i]
        potential = min(skill * (skill / (params.labor_cost * x)) ** (1 / (x - 1)), _HUGE)
        workers.potential[i] = potential
        workers.cost_scale[i] = min(params.labor_cost * skill**-x, _HUGE)
        workers.untaxed_income[i] = min(potential, skill * params.max_hours)
        total += workers.untaxed_income[i]
    return max(total / len(workers.skill), 1 / _HUGE)


@kernel
def choose_hours(params: Params, workers: Workers, cutoffs: Floats, rates: Floats) -> None:
    """Each worker's exact best response: the best of the best points of all brackets."""
    n, x = len(workers.skill), params.exponent
    for i in range(n):
        workers.income[i] = workers.effort[i] = workers.scratch[i] = 0.0
    kept_below = bottom_power = 0.0
    for k in range(len(cutoffs)):
        bottom, top, keep = cutoffs[k], bracket_top(cutoffs, k), 1 - rates[k]
        response, top_power, first = keep ** (1 / (x - 1)), top**x, 0
        # Those who want less than the bottom gain nothing here. Skills ascend, so they come first.
        while first + _SKIP <= n and workers.potential[first + _SKIP - 1] * response <= bottom:
            first += _SKIP
        bracket = _Bracket(bottom, top, bottom_power, top_power, keep, response, kept_below)
        _consider(params, workers, bracket, first)
        kept_below, bottom_power = kept_below + keep * (top - bottom), top_power
    for i in range(n):
        hours = workers.income[i] / max(workers.skill[i], 1 / _HUGE)
        workers.hours[i] = min(hours, params.max_hours)


@inlined
def _consider(params: Params, workers: Workers, bracket: _Bracket, first: int) -> None:
    """Move each worker from `first` on to the bracket's best point, if it beats the best so far."""
    skill, potential = workers.skill[first:], workers.potential[first:]
    cost_scale, best = workers.cost_scale[first:], workers.scratch[first:]
    income, effort = workers.income[first:], workers.effort[first:]
    cost_per_coin = bracket.keep / params.exponent
    for i in range(len(skill)):
        wanted, most = potential[i] * bracket.response, skill[i] * params.max_hours
        z = min(min(max(wanted, bracket.bottom), bracket.top), most)
        # Effort rises with income, so clipping the one is clipping the other.
        cost = max(wanted * cost_per_coin, cost_scale[i] * bracket.bottom_power)
        cost = min(min(cost, cost_scale[i] * bracket.top_power), params.max_effort)
        value = bracket.kept_below + bracket.keep * (z - bracket.bottom) - cost
        better = (value > best[i] * (1 + 1e-14)) & (most >= bracket.bottom)  # a tie stays lower
        new = 1.0 if better else 0.0  # blending is three times as fast as a masked store
        income[i] = new * z + (1 - new) * income[i]
        effort[i] = new * cost + (1 - new) * effort[i]
        best[i] = new * value + (1 - new) * best[i]


@kernel
def settle(
    params: Params, workers: Workers, cutoffs: Floats, rates: Floats
) -> tuple[float, float, float]:
    """Tax and rebate the incomes. Returns welfare, equality and productivity."""
    income, effort = workers.income, workers.effort
    tax, coin, utility = workers.tax, workers.coin, workers.utility
    rebate = fill_taxes(income, cutoffs, rates, tax) / len(income)
    for i in range(len(income)):
        coin[i] = income[i] - tax[i] + rebate
        utility[i] = coin[i] - effort[i]
    equality, productivity = equality_and_total(ascending(coin, workers.scratch))
    if params.welfare == INVERSE_INCOME_UTILITY:
        welfare = weighted_utility(utility, income)
    elif params.welfare == FIXED_WEIGHT_UTILITY:
        welfare = weighted_utility(utility, workers.untaxed_income)
    else:  # the caller replaces this under a custom function
        welfare = equality * productivity / len(income)
    return welfare, equality, productivity
