"""The map as kernels see it: a flat array of cells, with a margin so that no step leaves it.

A cell is 16 bits: the flags below, and above them the index of the house's owner.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined, kernel, record
from econ_env.economies.world import layouts

Cells = NDArray[np.uint16]

STONE, WOOD = range(2)
RESOURCES = ("stone", "wood")
N_RESOURCES = len(RESOURCES)

STONE_SOURCE, WOOD_SOURCE, STOCKED, WATER, OUTSIDE, OCCUPIED, HOUSE = (1 << k for k in range(7))
SOURCE = STONE_SOURCE | WOOD_SOURCE
FIXED = SOURCE | WATER | OUTSIDE
OWNER_SHIFT = 7

MARGIN = 5  # the farthest that a worker sees
N_NEAREST = 32
NEARBY = record([("cell", "u2"), ("distance", "u2"), ("down", "i2"), ("right", "i2")])


class Terrain(NamedTuple):
    """What never changes, and all replicas share."""

    cells: Cells  # as an episode finds them, without workers
    stride: int  # from a cell to the one below
    sources: NDArray[np.int64]
    # (cells, resources, N_NEAREST + 1): the sources nearest on foot. Cell 0 ends each list.
    nearest: NDArray[Any]

    def cell_at(self, positions: Any) -> NDArray[np.int64]:
        rows, columns = np.transpose(positions) + MARGIN
        return rows * self.stride + columns

    def position_of(self, cells: NDArray[Any]) -> NDArray[np.int64]:
        return np.stack(np.divmod(cells.astype(np.int64), self.stride), axis=-1) - MARGIN

    def grid(self, cells: Cells) -> Cells:
        """One replica's cells as rows and columns, without the margin."""
        return cells.reshape(-1, self.stride)[MARGIN:-MARGIN, MARGIN:-MARGIN]


def n_cells(layout: layouts.Layout) -> int:
    return (len(layout) + 2 * MARGIN) * (len(layout[0]) + 2 * MARGIN)


@functools.lru_cache(maxsize=4)
def survey(layout: layouts.Layout) -> Terrain:
    flags = {
        layouts.LAND: 0,
        layouts.WATER: WATER,
        layouts.STONE: STONE_SOURCE | STOCKED,
        layouts.WOOD: WOOD_SOURCE | STOCKED,
    }
    grid = np.array([[flags[symbol] for symbol in row] for row in layout], np.uint16)
    grid = np.pad(grid, MARGIN, constant_values=OUTSIDE)
    cells, stride = grid.ravel(), grid.shape[1]
    nearest = np.zeros((len(cells), N_RESOURCES, N_NEAREST + 1), NEARBY)
    for resource in range(N_RESOURCES):
        queue = np.empty((len(cells) * N_NEAREST, 2), np.int32)
        _list_nearest(cells, stride, STONE_SOURCE << resource, nearest[:, resource], queue)
    return Terrain(cells, stride, np.flatnonzero(cells & SOURCE), nearest)


@inlined
def neighbor(cell: int, direction: int, stride: int) -> int:
    """The cell to the left, to the right, above or below, for directions 0 to 3."""
    return cell + (2 * (direction & 1) - 1) * (stride if direction >= 2 else 1)


@inlined
def is_blocked(content: int, worker: int) -> bool:
    """Whether water, the edge, a worker or another's house keeps `worker` out of a cell."""
    foreign = ((content & HOUSE) != 0) & (content >> OWNER_SHIFT != worker)
    return ((content & (WATER | OUTSIDE | OCCUPIED)) != 0) | foreign


@inlined
def is_plot(content: int) -> bool:
    """Whether a worker in this cell may build on it."""
    return (content & (SOURCE | HOUSE)) == 0


@inlined
def resource_of(content: int) -> int:
    return WOOD if content & WOOD_SOURCE else STONE


@kernel
def _list_nearest(
    cells: Cells, stride: int, flag: int, nearest: NDArray[Any], queue: NDArray[np.int32]
) -> None:
    """A breadth-first search from all sources at once. Each cell notes the first to arrive."""
    head = tail = 0
    for cell in range(len(cells)):
        if cells[cell] & flag:
            nearest[cell, 0].cell = cell
            queue[tail, 0], queue[tail, 1] = cell, 0
            tail += 1
    while head < tail:
        cell, arrival = queue[head, 0], nearest[queue[head, 0], queue[head, 1]]
        head += 1
        for direction in range(4):
            beside, slot = neighbor(cell, direction, stride), 0
            while nearest[beside, slot].cell not in (np.uint16(0), arrival.cell):
                slot += 1
            entry = nearest[beside, slot]
            if slot < N_NEAREST and not entry.cell and not cells[beside] & (WATER | OUTSIDE):
                entry.cell, entry.distance = arrival.cell, arrival.distance + 1
                entry.down = arrival.cell // stride - beside // stride
                entry.right = arrival.cell % stride - beside % stride
                queue[tail, 0], queue[tail, 1] = beside, slot
                tail += 1
