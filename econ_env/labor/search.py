"""A global search over the rate grid.

Welfare has many local optima: when a rate falls, a top earner may jump to a distant bracket, and
that often pays only if several rates move together. So a pool of good tax schedules is bred by
splicing and mutation, and the best are then polished one bracket at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]  # (candidates, brackets), into the rate grid
Objective = Callable[[Indices], NDArray[np.float64]]


class Effort(NamedTuple):
    n_pools: int
    pool_size: int
    n_children: int
    n_generations: int


THOROUGH = Effort(n_pools=3, pool_size=300, n_children=800, n_generations=30)
QUICK = Effort(n_pools=1, pool_size=60, n_children=300, n_generations=14)


def search(objective: Objective, n_levels: int, n_brackets: int, effort: Effort) -> Indices:
    """The best candidate found. The same arguments give the same result."""
    rng = np.random.default_rng(0)
    pools = [_breed(objective, n_levels, n_brackets, effort, rng) for _ in range(effort.n_pools)]
    return polish(objective, np.vstack([pool[-3:] for pool in pools]), n_levels)


def polish(objective: Objective, starts: Indices, n_levels: int) -> Indices:
    """Climb from each start until no single rate can improve it, and return the best."""
    points, values = starts.copy(), objective(starts)
    n_brackets, n_idle, bracket = points.shape[1], 0, 0
    while n_idle < n_brackets:
        lines = np.repeat(points[:, None], n_levels, axis=1)
        lines[:, :, bracket] = np.arange(n_levels)
        along = objective(lines.reshape(-1, n_brackets)).reshape(-1, n_levels)
        better = along.max(axis=1) > values
        points[better, bracket] = along.argmax(axis=1)[better]
        values = np.maximum(values, along.max(axis=1))
        n_idle, bracket = (1 if better.any() else n_idle + 1), (bracket + 1) % n_brackets
    return points[values.argmax()]


def _breed(
    objective: Objective, n_levels: int, n_brackets: int, effort: Effort, rng: np.random.Generator
) -> Indices:
    """A pool of candidates with distinct values, from worst to best."""
    shape = (effort.n_children, n_brackets)
    flat = np.repeat(np.arange(n_levels)[:, None], n_brackets, axis=1)
    children = np.vstack([flat, rng.integers(n_levels, size=(2 * shape[0], n_brackets))])
    pool, values = children[:0], np.empty(0)
    share_changed = min(1.0, 7 / n_brackets)
    for _ in range(effort.n_generations * max(1, n_brackets // 7)):
        values = np.append(values, objective(children))
        kept = np.unique(values, return_index=True)[1][-effort.pool_size :]
        pool, values = np.vstack([pool, children])[kept], values[kept]
        low, high = (pool[rng.integers(len(pool), size=shape[0])] for _ in range(2))
        cuts = rng.integers(n_brackets + 1, size=(shape[0], 1))
        spliced = np.where(np.arange(n_brackets) < cuts, low, high)
        chance = rng.random(shape) / share_changed
        nudged = (spliced + rng.choice([-2, -1, -1, 1, 1, 2], shape)).clip(0, n_levels - 1)
        children = np.where(chance < 0.4, nudged, spliced)
        children = np.where(chance < 0.15, rng.integers(n_levels, size=shape), children)
    return pool
