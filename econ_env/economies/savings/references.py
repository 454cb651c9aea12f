"""The savings economy's rows of the ladder, two of which a search finds.

Both are sought on the fine chain. On the env's few skill levels, a search would put a high rate in
a bracket where no level ends up, which costs nothing there and much in any real population.
"""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from econ_env.economics.brackets import US_RATES, Floats
from econ_env.economies.labor.search.grid import Indices
from econ_env.economies.savings.audit import audit
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.paths import Start, fine_start
from econ_env.planners import Planner, USFederal

_US_CAPITAL_RATE = 0.2
_ROUGH_ASSETS, _PATHS_AT_ONCE = 30, 256
_LEAST_GAIN = 1e-5  # in equivalent consumption
_STRETCHES = (0, 1, 2, 4, 8, 16, 32, 64)  # the periods at which a searched path may change


def references(config: SavingsConfig) -> dict[str, Any]:
    us = {"US federal, 20% on capital": [*US_RATES, _US_CAPITAL_RATE]}
    searched = {"Best constant": _Searched(best_constant), "Best path": _Searched(best_path)}
    return (us if USFederal.applies(config) else {}) | searched


class _Searched(Planner):
    """Plays the path that `find` gives for the env's keywords, and then holds its last rates."""

    is_slow = True

    def __init__(self, find: Callable[[SavingsConfig], Indices]) -> None:
        self._find = find

    def reset(self, economy: Any) -> None:
        super().reset(economy)
        self._left = list(self.config.rate_grid[self._find(self.config.rules())])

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
        found = _climb(objective, found, [slice(0, 1)], n_levels, steps)
    return found


@functools.lru_cache(maxsize=16)
def best_path(config: SavingsConfig) -> Indices:
    """The best path found for households who are surprised, as they are by a learning planner."""
    rough, edges = _rough_start(config), [*_STRETCHES, _STRETCHES[-1] + 1]
    path = np.repeat(best_constant(config), edges[-1], axis=0)
    stretches = [slice(*ends) for ends in pairwise(edges)]
    objective = functools.partial(_surprised, rough, n_periods=rough.n_tail_periods * 2 // 3)
    both = np.stack([path, _climb(objective, path, stretches, len(config.rate_grid), [1, 6])])
    start = fine_start(config)  # the rough grid may have misled the search
    return both[_surprised(start, both, start.n_tail_periods).argmax()]


def _rough_start(config: SavingsConfig) -> Start:
    return fine_start(config, n_assets=min(config.n_assets, _ROUGH_ASSETS))


def _surprised(start: Start, paths: Indices, n_periods: int) -> Floats:
    """The gain of each path of grid levels."""
    rates, weights = start.config.rate_grid[paths], start.weights(n_periods)
    parts = np.array_split(rates, -(-len(rates) // _PATHS_AT_ONCE))
    return start.gain(np.hstack([start.surprised(part, n_periods)[0] @ weights for part in parts]))


def _foreseen(start: Start) -> Callable[[Indices], Any]:
    """The gain of each set of constant rates, which is audited only once."""

    @functools.cache
    def gain(*levels: int) -> float:
        found = audit(start, start.config.rate_grid[None, list(levels)])
        return np.nan_to_num(found.foreseen, nan=-1)

    return lambda paths: [gain(*path[0]) for path in paths]


def _climb(
    objective: Callable[[Indices], Any],
    path: Indices,
    stretches: list[slice],
    n_levels: int,
    steps: list[int],
) -> Indices:
    """Move one instrument over one stretch of periods at a time, until no such move gains."""
    moves = [(periods, k) for periods in stretches for k in range(path.shape[1])]
    value, n_idle, turn = objective(path[None])[0], 0, 0
    while n_idle < len(moves):
        periods, k = moves[turn]
        tried = np.repeat(path[None], 2 * len(steps), axis=0)
        tried[:, periods, k] += np.c_[[*steps, *(-step for step in steps)]]
        values = np.asarray(objective(tried := tried.clip(0, n_levels - 1)))
        if values.max() > value + _LEAST_GAIN:
            path, value, n_idle = tried[values.argmax()], values.max(), 0
        else:
            n_idle, turn = n_idle + 1, (turn + 1) % len(moves)
    return path
