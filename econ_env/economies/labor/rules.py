"""What the workers of one replica choose. `budget` has the rules that follow their choice.

A worker with skill w works l hours, earns z = w l, and has utility

    z - tax(z) + rebate - c l^x - q      c: labor_cost, x: labor_exponent, e = 1 / (x - 1)

where q is its participation cost if l > 0. Under a marginal rate t the best income is
`potential * (1 - t)^e`, and costs z (1 - t) / x in effort. So a period takes no power per worker:
only two per bracket and type.

The keyword `elasticity` sets another x. Each worker then has a c of its own, at which it keeps its
potential.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from econ_env.core import simd
from econ_env.core.jit import inlined
from econ_env.core.streams import Streams, fill_normal, uniform
from econ_env.economics.brackets import Floats, bracket_top
from econ_env.economies.labor.hours import TAIL_SHARE, TAIL_START
from econ_env.economies.labor.state import Params, SkillLaw, WorkerArrays, workers_from, workers_of

HUGE = 1e300  # stands in for infinity wherever it could meet a zero
_SKIP = 8  # workers skipped at a time: whole SIMD registers
_TIE = 1 + 1e-12  # a job must pay its cost this many times, so that rounding cannot break a tie


class _Bracket(NamedTuple):
    """What depends on the exponent is one number for all, or an array with one for each."""

    bottom: float
    top: float
    bottom_power: Any  # bottom ** x
    top_power: Any
    keep: float  # 1 - its rate
    response: Any  # keep ** e
    kept_below: float  # what is left of an income at its bottom


class Powers(NamedTuple):
    """Every power that a period on the rate grid takes, with the workers on the last axis."""

    exponents: Floats
    of_cutoffs: Floats  # cutoff ** x, and a last row for infinity
    responses: Floats  # (1 - rate) ** e, for each rate on the grid


@inlined
def draw_skills(law: SkillLaw, normals: Floats, streams: Streams, b: int, skill: Floats) -> None:
    """Fill `skill` with a new population, at these standard normal values or else at drawn ones."""
    spread = law.spread_low + (law.spread_high - law.spread_low) * uniform(streams, b)
    if not len(normals):
        fill_normal(streams, b, skill)
    for i in range(len(normals)):
        skill[i] = normals[i]
    for i in range(len(skill)):
        log_skill = spread * skill[i]
        if law.pareto_tail and skill[i] > TAIL_START:
            share_above = math.erfc(skill[i] / math.sqrt(2)) / 2
            log_skill = spread * TAIL_START + math.log(TAIL_SHARE / share_above) / law.pareto_tail
        skill[i] = log_skill
    for i in range(len(skill)):
        skill[i] = law.median * simd.exp(skill[i])


@inlined
def prepare(params: Params, block: Floats) -> float:
    """Work out what follows from the skills. Returns mean untaxed income.

    Where nobody works with no tax, it returns the mean that they would earn if they did.
    """
    workers = workers_of(block)
    for kind in params.kinds:
        cost, x = kind.labor_cost, kind.labor_exponent
        max_effort = cost * params.max_hours**x
        for i in range(np.uintp(kind.start), np.uintp(kind.stop)):
            price_labor(workers, i, cost, x)
            workers.max_effort[i] = max_effort
    if params.has_elasticity:
        _price_response(params, workers)
    total = 0.0
    for i in range(len(workers.skill)):
        workers.untaxed_income[i] = min(workers.potential[i], workers.skill[i] * params.max_hours)
        total += workers.untaxed_income[i]
    earned = _leave_out_the_idle(params, workers) if len(params.participation_costs) else 0.0
    return max((earned if earned > 0 else total) / len(workers.skill), 1 / HUGE)


@inlined
def _price_response(params: Params, workers: WorkerArrays) -> None:
    """Those who were held at `max_hours` now want just that much, so that they respond too."""
    for kind in params.kinds:
        x = kind.exponent
        for i in range(kind.start, kind.stop):
            most = workers.skill[i] * params.max_hours
            p = params.potentials[i] if len(params.potentials) else min(workers.potential[i], most)
            log_scale = (1 - x) * simd.log(p)
            workers.potential[i], workers.cost_scale[i] = p, min(simd.exp(log_scale) / x, HUGE)
            workers.max_effort[i] = simd.exp(log_scale + x * simd.log(most)) / x


@inlined
def _leave_out_the_idle(params: Params, workers: WorkerArrays) -> float:
    """Those who stay at home with no tax have no untaxed income. Returns that of the others."""
    total = 0.0
    for kind in params.kinds:
        for i in range(kind.start, kind.stop):
            effort = min(workers.potential[i] / kind.exponent, workers.max_effort[i])
            if workers.untaxed_income[i] - effort <= params.participation_costs[i] * _TIE:
                workers.untaxed_income[i] = 0.0
            total += workers.untaxed_income[i]
    return total


@inlined
def price_labor(workers: WorkerArrays, i: int, labor_cost: float, x: float) -> None:
    skill = workers.skill[i]
    log_skill = simd.log(skill)
    hours = simd.exp((log_skill - simd.log(labor_cost * x)) * (1 / (x - 1)))
    workers.potential[i] = min(skill * hours, HUGE)
    workers.cost_scale[i] = min(labor_cost * simd.exp(-x * log_skill), HUGE)


@inlined
def _power(base: float, x: float) -> float:
    """The usual exponents are multiples of a half, and those need no call of the slow `pow`."""
    whole = int(x)
    if x == whole + 0.5:
        return base**whole * math.sqrt(base)
    return base**whole if x == whole else base**x


@inlined
def choose_hours(params: Params, block: Floats, cutoffs: Floats, rates: Floats) -> None:
    """Everyone's exact best response."""
    for kind in params.kinds:
        workers = workers_from(block, kind.start, kind.stop)
        respond(workers, kind.exponent, params.max_hours, cutoffs, rates, True)
    _take_jobs(workers_of(block), params.participation_costs)


@inlined
def choose_hours_on_grid(
    params: Params,
    workers: WorkerArrays,
    cutoffs: Floats,
    rates: Floats,
    levels: NDArray[np.int64],
    powers: Powers,
) -> None:
    """`choose_hours` for rates at these levels of the grid. Many types do not slow it down."""
    _stay_home(workers)
    kept_below = 0.0
    for k in range(len(cutoffs)):
        bottom, top, keep = cutoffs[k], bracket_top(cutoffs, k), 1 - rates[k]
        low, high = powers.of_cutoffs[k], powers.of_cutoffs[k + 1]
        bracket = _Bracket(bottom, top, low, high, keep, powers.responses[levels[k]], kept_below)
        _consider(workers, powers.exponents, params.max_hours, bracket, 0, len(workers.skill))
        kept_below += keep * (top - bottom)
    _count_hours(workers, params.max_hours)
    _take_jobs(workers, params.participation_costs)


@inlined
def respond(
    workers: WorkerArrays, x: float, max_hours: float, cutoffs: Floats, rates: Floats, ascend: bool
) -> None:
    """The best of the best points of all brackets, for workers who share the exponent `x`."""
    _stay_home(workers)
    kept_below = bottom_power = 0.0
    first, stop = 0, 0 if ascend else len(workers.skill)
    upcoming = (1 - rates[0]) ** (1 / (x - 1))
    for k in range(len(cutoffs)):
        bottom, top, keep = cutoffs[k], bracket_top(cutoffs, k), 1 - rates[k]
        response, top_power = upcoming, _power(top, x)
        if k + 1 < len(cutoffs):  # a power is slow, so it starts a bracket early
            upcoming = (1 - rates[k + 1]) ** (1 / (x - 1))
        bracket = _Bracket(bottom, top, bottom_power, top_power, keep, response, kept_below)
        if ascend:
            first, stop = _candidates(workers, max_hours, bracket, stop)
        _consider(workers, x, max_hours, bracket, first, stop)
        kept_below, bottom_power = kept_below + keep * (top - bottom), top_power
    _count_hours(workers, max_hours)


@inlined
def _candidates(
    workers: WorkerArrays, max_hours: float, bracket: _Bracket, passed_on: int
) -> tuple[int, int]:
    """The range of workers, in order of skill, who may end in this bracket.

    Those who want more than its top are left to the next bracket, whose bottom is the same point.
    Those who want less than its bottom gain nothing here, unless the last one left them to it.
    """
    potential, first, stop = workers.potential, passed_on, passed_on
    while first > 0 and potential[first - 1] * bracket.response > bracket.bottom:
        first = max(first - _SKIP, 0)
    while stop < len(potential):
        if min(potential[stop] * bracket.response, workers.skill[stop] * max_hours) > bracket.top:
            break
        stop = min(stop + _SKIP, len(potential))
    return first, stop


@inlined
def _stay_home(workers: WorkerArrays) -> None:
    """`scratch` holds what each worker's best point so far gains over staying at home."""
    for i in range(len(workers.skill)):
        workers.income[i] = workers.effort[i] = workers.scratch[i] = 0.0


@inlined
def _count_hours(workers: WorkerArrays, max_hours: float) -> None:
    for i in range(len(workers.skill)):
        workers.hours[i] = min(workers.income[i] / max(workers.skill[i], 1 / HUGE), max_hours)


@inlined
def _take_jobs(workers: WorkerArrays, costs: Floats) -> None:
    """Those whose best point does not pay for their participation cost stay at home."""
    for i in range(len(costs)):
        works = 1.0 if workers.scratch[i] > costs[i] * _TIE else 0.0
        workers.hours[i] *= works
        workers.income[i] *= works
        workers.effort[i] = works * (workers.effort[i] + costs[i])


def _own(values: Any, i: int) -> float:
    """Worker i's value, of one for all or one for each."""
    return values[i] if np.ndim(values) else values


@numba.extending.overload(_own, jit_options={"forceinline": True, "_nrt": False})
def _compile_own(values, i):  # type: ignore[no-untyped-def]  # numba compares the signatures
    is_array = isinstance(values, numba.types.Array)
    return (lambda values, i: values[i]) if is_array else (lambda values, i: values)


@inlined
def _consider(
    workers: WorkerArrays, x: Any, max_hours: float, bracket: _Bracket, first: int, stop: int
) -> None:
    """Move each worker in this range to the bracket's best point, if it beats the best so far."""
    skill, potential, cost_scale = workers.skill, workers.potential, workers.cost_scale
    income, effort, best = workers.income, workers.effort, workers.scratch
    for i in range(np.uintp(first), np.uintp(stop)):  # an index that may be negative rules out SIMD
        wanted, most = potential[i] * _own(bracket.response, i), skill[i] * max_hours
        z = min(min(max(wanted, bracket.bottom), bracket.top), most)
        # Effort rises with income, so clipping the one is clipping the other.
        cost = wanted * (bracket.keep / _own(x, i))
        cost = max(cost, cost_scale[i] * _own(bracket.bottom_power, i))
        cost = min(min(cost, cost_scale[i] * _own(bracket.top_power, i)), workers.max_effort[i])
        value = bracket.kept_below + bracket.keep * (z - bracket.bottom) - cost
        better = (value > best[i] * (1 + 1e-14)) & (most >= bracket.bottom)  # a tie stays lower
        new = 1.0 if better else 0.0  # blending is three times as fast as a masked store
        income[i] = new * z + (1 - new) * income[i]
        effort[i] = new * cost + (1 - new) * effort[i]
        best[i] = new * value + (1 - new) * best[i]
