"""Finds a scripted worker's way around water, workers and other people's houses.

A route is an integer: two bits for each step, the first step lowest, under a leading 1.
"""

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined
from econ_env.economies.world.state import World
from econ_env.economies.world.terrain import (
    N_RESOURCES,
    SOURCE,
    STOCKED,
    STONE,
    WOOD,
    is_blocked,
    is_plot,
    neighbor,
    resource_of,
)

Search = NDArray[np.int64]
Worths = tuple[float, float, float]  # in steps: of stocked stone, of stocked wood, and of a plot

MAX_STEPS = 31
ARRIVED = 1  # the route of no steps
_QUEUE, _STEPS, _DISTANCE = range(3)


def new_search(n_cells: int) -> Search:
    """Working memory for one thread."""
    return np.zeros((3, n_cells), np.int64)


@inlined
def _is_newcomer(world: World, i: int) -> bool:
    """Whether a worker has yet to gather anything, and so is looking for a place to live."""
    gathered = world.workers[i].gathered
    return bool(gathered[STONE] + gathered[WOOD] == 0)


@inlined
def farthest_worthwhile(world: World, i: int, worths: Worths, reach: int) -> int:
    """How far a search for sources need go, even if no house or worker were in the way."""
    nearest = world.terrain.nearest[world.workers[i].cell]
    while True:
        total, farthest = 0.0, 0
        for resource in range(N_RESOURCES):
            for source in nearest[resource]:
                if not source.cell or source.distance > reach or worths[resource] <= 1:
                    break
                if world.cells[source.cell] & STOCKED:
                    total, farthest = total + worths[resource] - 1, max(farthest, source.distance)
                    if not _is_newcomer(world, i):
                        break
        if not farthest:
            return 0
        if total >= reach - 1:
            return reach
        reach = int(total) + 1


@inlined
def find_route(world: World, i: int, worths: Worths, reach: int, search: Search) -> int:
    """The route to the nearest cell worth a visit, or `ARRIVED` if none repays the walk.

    Worths add up as a breadth-first search meets them. A trip must pay by the nearest source of
    each good, since the others cost trips of their own. Only a newcomer counts them all, as its
    one long walk brings it near them for good.
    """
    queue, steps, distance = search[_QUEUE], search[_STEPS], search[_DISTANCE]
    queue[0], steps[0], distance[world.workers[i].cell] = world.workers[i].cell, 0, 1
    head, tail, route, total = 0, 1, ARRIVED, 0.0
    is_newcomer, counted = _is_newcomer(world, i), 0  # a flag for each kind of source
    while head < tail and distance[queue[head]] <= reach:
        cell, n_steps = queue[head], distance[queue[head]]
        for direction in range(4):
            beside = neighbor(cell, direction, world.terrain.stride)
            content = world.cells[beside]
            if distance[beside] or is_blocked(content, i):
                continue
            queue[tail], distance[beside] = beside, n_steps + 1
            steps[tail] = steps[head] | direction << 2 * (n_steps - 1)
            worth = worths[-1] if is_plot(content) else 0.0
            if content & STOCKED and (is_newcomer or not content & counted):
                worth = worths[resource_of(content)]
                counted |= content & SOURCE
            if worth > 1:
                route = steps[tail] | 1 << 2 * n_steps if route == ARRIVED else route
                total += worth - 1  # one step, at least, leads on to each
            tail += 1
        if total > n_steps - 1:
            break
        head += 1
    else:
        route = ARRIVED
    for visited in queue[:tail]:
        distance[visited] = 0
    return route
