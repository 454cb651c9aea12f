"""A global search over the rate grid.

Welfare has many local optima: when a rate falls, a top earner may jump to a distant bracket, and
that often pays only if several rates move together. So a pool of good tax schedules is bred by
splicing and mutation, and the best are then polished one bracket at a time.

With many brackets the optima are too many for that. Small pools are then bred apart and merged,
and a mutation shifts a run of neighbouring rates, often taking the tax back just above them.
"""

from collections.abc import Callable
from functools import partial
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

# Beyond this many brackets there is one search, whatever the effort: any two would disagree, and
# the rates of one would then score above 1 against the other.
FEW_BRACKETS = 7
_APART = Effort(n_pools=8, pool_size=40, n_children=300, n_generations=1)  # generations a bracket
_MERGED = Effort(n_pools=1, pool_size=320, n_children=400, n_generations=4)
_NEARBY = Effort(n_pools=1, pool_size=30, n_children=200, n_generations=12)


def search(objective: Objective, n_levels: int, n_brackets: int, effort: Effort) -> Indices:
    """The best candidate found. The same arguments give the same result."""
    rng = np.random.default_rng(0)
    if n_brackets > FEW_BRACKETS:
        return polish(objective, _breed_apart(objective, n_levels, n_brackets, rng)[-3:], n_levels)
    pools = [_breed(objective, n_levels, n_brackets, effort, rng) for _ in range(effort.n_pools)]
    return polish(objective, np.vstack([pool[-3:] for pool in pools]), n_levels)


def refine(objective: Objective, start: Indices, n_levels: int) -> Indices:
    """The best found near `start`, which is the best for a similar objective."""
    mate = partial(_shift, n_levels=n_levels, rng=np.random.default_rng(0))
    return polish(objective, _evolve(objective, start[None], _NEARBY, mate)[-1:], n_levels)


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
    founders = _founders(n_levels, n_brackets, 2 * effort.n_children, rng)
    return _evolve(objective, founders, effort, partial(_scatter, n_levels=n_levels, rng=rng))


def _breed_apart(
    objective: Objective, n_levels: int, n_brackets: int, rng: np.random.Generator
) -> Indices:
    def evolve(founders: Indices, effort: Effort) -> Indices:
        scaled = effort._replace(n_generations=effort.n_generations * n_brackets)
        return _evolve(objective, founders, scaled, partial(_shift, n_levels=n_levels, rng=rng))

    pools = [
        evolve(_founders(n_levels, n_brackets, _APART.n_children, rng), _APART)
        for _ in range(_APART.n_pools)
    ]
    return evolve(np.vstack(pools), _MERGED)


def _founders(n_levels: int, n_brackets: int, n_random: int, rng: np.random.Generator) -> Indices:
    flat = np.repeat(np.arange(n_levels)[:, None], n_brackets, axis=1)
    return np.vstack([flat, rng.integers(n_levels, size=(n_random, n_brackets))])


def _evolve(
    objective: Objective, children: Indices, effort: Effort, mate: Callable[[Indices, int], Indices]
) -> Indices:
    """A pool of candidates with distinct values, from worst to best."""
    pool, values = children[:0], np.empty(0)
    for _ in range(effort.n_generations):
        values = np.append(values, objective(children))
        kept = np.unique(values, return_index=True)[1][-effort.pool_size :]
        pool, values = np.vstack([pool, children])[kept], values[kept]
        children = mate(pool, effort.n_children)
    return pool


def _scatter(pool: Indices, n: int, n_levels: int, rng: np.random.Generator) -> Indices:
    """Children with one parent's low brackets and another's high ones, and some rates changed."""
    shape = (n, n_brackets := pool.shape[1])
    low, high = (pool[rng.integers(len(pool), size=n)] for _ in range(2))
    spliced = np.where(np.arange(n_brackets) < rng.integers(n_brackets + 1, size=(n, 1)), low, high)
    chance = rng.random(shape)
    nudged = (spliced + rng.choice([-2, -1, -1, 1, 1, 2], shape)).clip(0, n_levels - 1)
    children = np.where(chance < 0.4, nudged, spliced)
    return np.where(chance < 0.15, rng.integers(n_levels, size=shape), children)


def _shift(pool: Indices, n: int, n_levels: int, rng: np.random.Generator) -> Indices:
    """Children with one parent's stretch of brackets in another, and one or two runs shifted."""
    brackets, each = np.arange(pool.shape[1]), (n, 1)
    inner, outer = pool[rng.integers(len(pool), size=(2, n))]
    low, high = np.sort(rng.integers(len(brackets) + 1, size=(2, *each)), axis=0)
    children = np.where((low <= brackets) & (brackets < high), inner, outer)
    for chance in (1, 0.3):
        start, length = rng.integers(len(brackets), size=each), rng.geometric(0.5, each)
        step = rng.geometric(0.3, each) * rng.choice([-1, 1], each) * (rng.random(each) < chance)
        run = (start <= brackets) & (brackets < start + length)
        above = brackets == start + length - 1 + rng.geometric(0.6, each)
        takes_back = above & (rng.random(each) < 0.5)
        children = (children + step * (run - length * takes_back)).clip(0, n_levels - 1)
    return children
