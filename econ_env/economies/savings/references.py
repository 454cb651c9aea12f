"""The savings economy's rows of the ladder, three of which a search finds.

They are sought on the fine chain. On the env's few skill levels, a search would put a high rate in
a bracket where no level ends up, which costs nothing there and much in any real population.
"""

import functools
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from econ_env.economics.brackets import US_RATES, Floats
from econ_env.economies.labor.search.grid import Indices
from econ_env.economies.savings.audit import audit
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.paths import Start, fine_start
from econ_env.evaluation.ladder import STATUS_QUO
from econ_env.planners import Planner, USFederal

_US_CAPITAL_RATE = 0.2
_ROUGH_ASSETS, _PATHS_AT_ONCE = 30, 256
_LEAST_GAIN = 1e-5  # in equivalent consumption
_CHANGES = (0, 1, 2, 4, 8, 16, 32, 64)  # the periods at which a searched path may change
_LITTLE_WEIGHT = 0.1  # of a period, against the first
_ON_WORK, _ON_CAPITAL = slice(0, -1), slice(-1, None)


class _Move(NamedTuple):
    """Raises or lowers some instruments over some periods, by any of these numbers of levels."""

    periods: slice
    instruments: int | slice
    steps: Sequence[int]


def references(config: SavingsConfig) -> dict[str, Any]:
    rows: dict[str, Any] = {}
    if config.status_quo is not None:
        rows[STATUS_QUO] = config.first_rates
    if USFederal.applies(config):
        rows["US federal, 20% on capital"] = [*US_RATES, _US_CAPITAL_RATE]
    rules, changes = config.rules(), tuple(t for t in _CHANGES if t < config.n_periods)
    return rows | {
        "Best constant": _Searched(best_constant, rules),
        "Best path": _Searched(best_path, rules, changes),
        "Best path if surprised": _Searched(best_surprising_path, rules, changes),
    }


class _Searched(Planner):
    """Plays the path that `find` gives for these arguments, and then holds its last rates."""

    is_slow = True

    def __init__(self, find: Callable[..., Indices], *arguments: Any) -> None:
        self._find = functools.partial(find, *arguments)

    def reset(self, economy: Any) -> None:
        super().reset(economy)
        self._left = list(self.config.rate_grid[self._find()])

    def act(self, incomes: Floats) -> Floats:
        return self._left.pop(0) if len(self._left) > 1 else self._left[0]


@functools.lru_cache(maxsize=16)
def best_constant(config: SavingsConfig) -> Indices:
    """The best grid rates to hold for ever when households foresee them, (1, instruments).

    The search starts at the best flat rate, and climbs by three measures, each slower and more
    exact than the last.
    """
    start, rough, n_levels = fine_start(config), _rough_start(config), len(config.rate_grid)
    roughly = functools.partial(_surprised, rough, n_periods=rough.n_tail_periods // 3)
    flat = np.tile(np.arange(n_levels)[:, None, None], config.n_instruments)
    found, stride = flat[roughly(flat).argmax()], max(2, n_levels // 7)
    for objective, steps in (
        (roughly, [1, stride]),
        (_foreseen(rough), [1]),
        (_foreseen(start), [1]),
    ):
        moves = [_Move(slice(0, 1), k, steps) for k in range(config.n_instruments)]
        found = _climb(objective, found, moves, n_levels)
    return found


@functools.lru_cache(maxsize=16)
def best_path(config: SavingsConfig, changes: tuple[int, ...]) -> Indices:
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


@functools.lru_cache(maxsize=16)
def best_surprising_path(config: SavingsConfig, changes: tuple[int, ...]) -> Indices:
    """The best path found for households who are surprised, as they are by a learning planner."""
    stretches = _stretches(changes)
    held = np.repeat(best_constant(config), stretches[-1].stop, axis=0)
    rough, start = _rough_start(config), fine_start(config)
    moves = [_Move(each, k, [1, 6]) for each in stretches for k in range(config.n_instruments)]
    objective = functools.partial(_surprised, rough, n_periods=rough.n_tail_periods * 2 // 3)
    both = np.stack([held, _climb(objective, held, moves, len(config.rate_grid))])
    return both[_surprised(start, both, start.n_tail_periods).argmax()]


def _stretches(changes: Sequence[int]) -> list[slice]:
    """The periods from each change to the next. The last is one period, whose rates are held."""
    return [slice(*ends) for ends in pairwise([*changes, changes[-1] + 1])]


def _rough_start(config: SavingsConfig) -> Start:
    return fine_start(config, n_assets=min(config.n_assets, _ROUGH_ASSETS))


def _surprised(start: Start, paths: Indices, n_periods: int) -> Floats:
    """The gain of each path of grid levels."""
    rates, weights = start.config.rate_grid[paths], start.weights(n_periods)
    parts = np.array_split(rates, -(-len(rates) // _PATHS_AT_ONCE))
    return start.gain(np.hstack([start.surprised(part, n_periods)[0] @ weights for part in parts]))


def _foreseen(start: Start) -> Callable[[Indices], Any]:
    """The gain of each path of grid levels, which is audited only once."""

    @functools.cache
    def gain(*levels: int) -> float:
        path = np.reshape(levels, (-1, start.config.n_instruments))
        with warnings.catch_warnings(action="ignore"):  # about rates that nobody will play
            found = audit(start, start.config.rate_grid[path])
        return np.nan_to_num(found.foreseen, nan=-1)

    return lambda paths: [gain(*path.flat) for path in paths]


def _climb(
    objective: Callable[[Indices], Any], path: Indices, moves: Sequence[_Move], n_levels: int
) -> Indices:
    """Make one of the moves at a time, until none of them gains."""
    value, n_idle, turn = objective(path[None])[0], 0, 0
    while n_idle < len(moves):
        periods, instruments, steps = moves[turn]
        shifts = [*steps, *(-step for step in steps)]
        tried = np.repeat(path[None], len(shifts), axis=0)
        for each, shift in zip(tried, shifts, strict=True):
            each[periods, instruments] += shift
        tried = tried.clip(0, n_levels - 1)
        values = np.asarray(objective(tried))
        if values.max() > value + _LEAST_GAIN:
            path, value, n_idle = tried[values.argmax()], values.max(), 0
        else:
            n_idle, turn = n_idle + 1, (turn + 1) % len(moves)
    return path
