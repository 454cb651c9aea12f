"""Habits of waiting, which a worker can keep on top of its own policy or script.

While a worker waits, each pair of wood and stone that it holds goes into a hoard. It does not see
the hoard, so it goes on gathering and buying as if it had built. When it stops waiting, the pairs
come back into its hands as fast as it builds. A worker who waits still builds enough to pay for
what it buys, since a period's loss is not refunded.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined, kernel
from econ_env.economics.brackets import Floats
from econ_env.economies.world.game import WorldGame
from econ_env.economies.world.observe import marginal_rate
from econ_env.economies.world.scripted import mean_rate
from econ_env.economies.world.state import N_PRICES, World, replica, wealth
from econ_env.economies.world.terrain import N_RESOURCES, STONE, WOOD

_NEVER, _ALWAYS = -1.0, math.inf
_N_HOUSES = 10  # a worker judges a period by the mean rate on the pay for this many
_PAIRS_IN_HAND = 2
_WAITS, _BUNCHES, _CEILINGS = (0.5, 0.7, 0.8, 0.9), (2, 3, 5), (0.1, 0.35, 0.65)
_SAME_RATE, _MOST_STOPS = 0.01, 3


class Habit(NamedTuple):
    """A worker builds only while both its mean and its marginal rate are low enough."""

    name: str
    ceilings: tuple[float, ...]  # on the mean rate, for each period
    stop: float = _ALWAYS  # on the marginal rate

    @classmethod
    def none(cls, n_periods: int) -> "Habit":
        return cls("none", (_ALWAYS,) * n_periods)


def habits_for(payment: float, rates: Floats, cutoffs: Sequence[float]) -> list[Habit]:
    """The habits on offer to a worker who has seen these rates, (episodes, periods, brackets)."""
    n_periods, income = rates.shape[1], _N_HOUSES * max(payment, 1)
    shares = np.diff(np.minimum([*cutoffs, income], income)) / income
    none, periods = Habit.none(n_periods), np.arange(n_periods)
    offered = [none, *_for_low_rates(rates @ shares)]
    for first in (int(share * n_periods) for share in _WAITS):
        offered.append(_only_in(periods >= first, f"waits for period {first + 1}"))
    for k in _BUNCHES:
        offered.append(_only_in(periods[::-1] % k == 0, f"builds in one period of {k}"))
    highest_so_far = np.maximum.accumulate(rates.mean(axis=(0, 1)))
    for level in highest_so_far[:-1][np.diff(highest_so_far) > 2 * _SAME_RATE][-_MOST_STOPS:]:
        name = f"stops at a marginal rate over {level:.0%}"
        offered.append(Habit(name, none.ceilings, level + _SAME_RATE))
    return list({habit[1:]: habit for habit in reversed(offered)}.values())[::-1]


def _only_in(periods: NDArray[np.bool_], name: str) -> Habit:
    return Habit(name, tuple(np.where(periods, _ALWAYS, _NEVER).tolist()))


def _for_low_rates(mean_rates: Floats) -> Iterator[Habit]:
    """Nobody waits beyond the last period that is likely to be low."""
    low, high = np.quantile(mean_rates, [0.02, 0.98])
    n_periods = mean_rates.shape[1]
    for share in _CEILINGS if high - low > 2 * _SAME_RATE else ():
        level = float(low + share * (high - low))
        likely = np.flatnonzero((mean_rates <= level).mean(axis=0) >= share / 2)
        last = likely[-1] if len(likely) else n_periods - 1
        ceilings = (level,) * last + (_ALWAYS,) * (n_periods - last)
        yield Habit(f"builds only at rates up to {level:.0%}", ceilings)


def impose(game: WorldGame, habits: Sequence[Sequence[Habit]]) -> None:
    """Give each worker of each replica its habit, in a game whose episodes have just begun."""
    ceilings = np.array([[habit.ceilings for habit in each] for each in habits])
    stops = np.array([[habit.stop for habit in each] for each in habits])
    game.after_tick = partial(_keep, game.kernel_arrays, ceilings, stops)


@kernel
def _keep(
    arrays: tuple, ceilings: Floats, stops: Floats, rates: Floats, start: int, stop: int
) -> None:
    for b in range(start, stop):
        world = replica(arrays, rates, b)
        period = min(world.ledger.period, world.params.n_periods - 1)
        for i, worker in enumerate(world.workers):
            n_pairs = min(worker.goods[STONE], worker.goods[WOOD])
            if not _waits(world, worker, ceilings[b, i, period], stops[b, i]):
                n_taken = min(max(_PAIRS_IN_HAND - n_pairs, 0), world.hoards[i])
            elif wealth(worker) < worker.coin_at_rebate or worker.coin < N_PRICES - 1:
                n_taken = min(1 - n_pairs, world.hoards[i])
            else:
                n_taken = -n_pairs
            world.hoards[i] -= n_taken
            for resource in range(N_RESOURCES):
                worker.goods[resource] += n_taken


@inlined
def _waits(world: World, worker: Any, ceiling: float, stop: float) -> bool:
    income = max(wealth(worker) - worker.coin_at_rebate, 0.0)
    is_dear = mean_rate(world, 0.0, _N_HOUSES * max(worker.payment, 1.0)) > ceiling
    return is_dear or marginal_rate(world, income) > stop
