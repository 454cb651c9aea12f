"""Searches for the best rates, by the audit's gains or by the env's return.

Gains are sought on the fine chain. On the env's few skill levels, a search puts a high rate in a
bracket where no level ends up, which costs nothing there and much in any real population. The
return is what a learner is paid, so its searches are on the env's own levels all the same.

Each search gives grid levels of shape (periods, instruments), and the last period's are held.
"""

import functools
import math
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.search.grid import Indices
from econ_env.economies.savings.audit import audit
from econ_env.economies.savings.config import OneEconomy
from econ_env.economies.savings.paths import Start, env_start, fine_start

_ROUGH_ASSETS, _PATHS_AT_ONCE = 30, 256
_LEAST_GAIN = 1e-5  # in equivalent consumption
_LITTLE_WEIGHT = 0.1  # of a period, against the first
_ON_WORK, _ON_CAPITAL = slice(0, -1), slice(-1, None)
_N_KEPT = 64  # results of each search: more than the most economies that an env can draw

_Objective = Callable[[Indices], Floats]  # from paths of grid levels to what each is worth


class _Move(NamedTuple):
    """Raises or lowers some instruments over some periods, by any of these numbers of levels."""

    periods: slice
    instruments: int | slice
    steps: Sequence[int]


@functools.lru_cache(_N_KEPT)
def best_constant(*economies: OneEconomy) -> Indices:
    """The best rates to hold for ever in all these economies, when households foresee them.

    The search starts at the best flat rate, and climbs by three measures, each slower and more
    exact than the last.
    """
    config, n_levels = economies[0], len(economies[0].rate_grid)
    fine = [fine_start(each) for each in economies]
    rough = [_rough_start(each) for each in economies]
    weights = [each.net_share for each in fine]  # as tables add up the economies' gains
    short = rough[0].n_tail_periods // 3
    roughly = _mean(
        [functools.partial(_surprised, each, n_periods=short) for each in rough], weights
    )
    found, stride = _best_flat(roughly, config), max(2, n_levels // 7)
    for objective, steps in (
        (roughly, [1, stride]),
        (_mean([_foreseen(each) for each in rough], weights), [1]),
        (_mean([_foreseen(each) for each in fine], weights), [1]),
    ):
        moves = [_Move(slice(0, 1), k, steps) for k in range(config.n_instruments)]
        found = _climb(objective, found, moves, n_levels)
    return found


@functools.lru_cache(_N_KEPT)
def best_path(config: OneEconomy, changes: tuple[int, ...]) -> Indices:
    """The best path found for households who foresee it, (periods, instruments).

    Rates may change at the periods `changes`. An audit is slow, so those on work move together, and
    none changes once periods have little weight.
    """
    stretches = _stretches([t for t in changes if config.discount**t > _LITTLE_WEIGHT])
    held = np.repeat(best_constant(config), stretches[-1].stop, axis=0)
    moves = [_Move(periods, _ON_CAPITAL, [1, 6]) for periods in stretches]
    moves += [_Move(periods, _ON_WORK, [1]) for periods in stretches]
    found = _climb(_foreseen(_rough_start(config)), held, moves, len(config.rate_grid))
    both = np.stack([held, found])  # the rough grid may have misled the search
    return both[np.argmax(_foreseen(fine_start(config))(both))]


@functools.lru_cache(_N_KEPT)
def best_surprising_path(config: OneEconomy, changes: tuple[int, ...]) -> Indices:
    """The best path found for households who are surprised, as they are by a learning planner."""
    stretches = _stretches(changes)
    held = np.repeat(best_constant(config), stretches[-1].stop, axis=0)
    rough, start = _rough_start(config), fine_start(config)
    moves = [_Move(each, k, [1, 6]) for each in stretches for k in range(config.n_instruments)]
    objective = functools.partial(_surprised, rough, n_periods=rough.n_tail_periods * 2 // 3)
    both = np.stack([held, _climb(objective, held, moves, len(config.rate_grid))])
    return both[_surprised(start, both, start.n_tail_periods).argmax()]


@functools.lru_cache(_N_KEPT)
def best_constant_by_return(*economies: OneEconomy, n_periods: int) -> Indices:
    """The rates, held in every period, that earn the highest mean return in these economies."""
    config, n_levels = economies[0], len(economies[0].rate_grid)
    objective = _mean([_returns(env_start(each), n_periods) for each in economies])
    steps = _doubling_steps(n_levels)
    moves = [_Move(slice(0, 1), k, steps) for k in range(config.n_instruments)]
    moves.append(_Move(slice(0, 1), _ON_WORK, [1]))
    return _climb(objective, _best_flat(objective, config), moves, n_levels)


@functools.lru_cache(_N_KEPT)
def best_path_by_return(config: OneEconomy, changes: tuple[int, ...], n_periods: int) -> Indices:
    """The path that earns the highest return. Each rate may change at the periods `changes`."""
    stretches = _stretches(changes)
    constant = best_constant_by_return(config, n_periods=n_periods)
    held = np.repeat(constant, stretches[-1].stop, axis=0)
    moves = [_Move(each, k, [1, 6]) for each in stretches for k in range(config.n_instruments)]
    return _climb(_returns(env_start(config), n_periods), held, moves, len(config.rate_grid))


def _best_flat(objective: _Objective, config: OneEconomy) -> Indices:
    flat = np.tile(np.arange(len(config.rate_grid))[:, None, None], config.n_instruments)
    return flat[objective(flat).argmax()]


def _doubling_steps(n_levels: int) -> list[int]:
    """Long steps leap over the poor rates that may lie between two good ones."""
    return [2**power for power in range(n_levels.bit_length())]


def _stretches(changes: Sequence[int]) -> list[slice]:
    """The periods from each change to the next. The last is one period, whose rates are held."""
    return [slice(*ends) for ends in pairwise([*changes, changes[-1] + 1])]


def _rough_start(config: OneEconomy) -> Start:
    return fine_start(config, n_assets=min(config.n_assets, _ROUGH_ASSETS))


def _surprised(start: Start, paths: Indices, n_periods: int) -> Floats:
    """The gain of each path of grid levels."""
    return start.gain(_utilities(start, paths, n_periods) @ start.weights(n_periods))


def _returns(start: Start, n_periods: int) -> _Objective:
    """The env's return under each path, times 1 less the discount, so that it reads as a gain."""
    discount = start.config.discount
    n_counted = min(n_periods, start.n_tail_periods)
    weights = (1 - discount) * discount ** np.arange(n_counted) / start.unit
    return lambda paths: (_utilities(start, paths, n_counted) - start.utility) @ weights


def _utilities(start: Start, paths: Indices, n_periods: int) -> Floats:
    """The mean utility of surprised households under each path, (paths, periods)."""
    rates = start.config.rate_grid[paths]
    parts = np.array_split(rates, math.ceil(len(rates) / _PATHS_AT_ONCE))
    return np.vstack([start.surprised(part, n_periods)[0] for part in parts])


def _mean(objectives: Sequence[_Objective], weights: Sequence[float] | None = None) -> _Objective:
    return lambda paths: np.average([each(paths) for each in objectives], axis=0, weights=weights)


def _foreseen(start: Start) -> _Objective:
    """The gain of each path of grid levels, which is audited only once."""

    @functools.cache
    def gain(*levels: int) -> float:
        path = np.reshape(levels, (-1, start.config.n_instruments))
        with warnings.catch_warnings(action="ignore"):  # about rates that nobody will play
            found = audit(start, start.config.rate_grid[path])
        return np.nan_to_num(found.foreseen, nan=-1)

    return lambda paths: np.array([gain(*path.flat) for path in paths])


def _climb(objective: _Objective, path: Indices, moves: Sequence[_Move], n_levels: int) -> Indices:
    """Make one of the moves at a time, until none of them gains."""
    value, n_idle, turn = objective(path[None])[0], 0, 0
    while n_idle < len(moves):
        periods, instruments, steps = moves[turn]
        shifts = [*steps, *(-step for step in steps)]
        tried = np.repeat(path[None], len(shifts), axis=0)
        for each, shift in zip(tried, shifts, strict=True):
            each[periods, instruments] += shift
        tried = tried.clip(0, n_levels - 1)
        values = objective(tried)
        if values.max() > value + _LEAST_GAIN:
            path, value, n_idle = tried[values.argmax()], values.max(), 0
        else:
            n_idle, turn = n_idle + 1, (turn + 1) % len(moves)
    return path
