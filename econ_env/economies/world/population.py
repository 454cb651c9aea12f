"""What each worker is paid for a house, by default or by a draw, and where each starts."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from econ_env.core.jit import inlined
from econ_env.core.streams import Streams, uniform
from econ_env.economics.brackets import Floats
from econ_env.economies.world.layouts import WATER, Layout

Position = tuple[int, int]

DRAWN = "drawn"
_MEAN_PAYMENT, _SCATTER, _LARGEST_LEAD = 16.0, 0.1, 4.0  # of drawn payments


@functools.cache
def default_payments(n_workers: int) -> tuple[float, ...]:
    """The mean order statistics of `10 min(3, 1 + 2 Lomax(4))`, ascending, to a hundredth.

    The k-th smallest draw exceeds y when fewer than k draws lie below y. Its mean is the integral
    of that binomial chance, over the Lomax values from 0 to 1 that the minimum leaves alone.
    """
    y = (np.arange(2000) + 0.5) / 2000
    above = (1 + y) ** -4.0
    k = np.arange(n_workers)[:, None]
    log_ways = np.array([[math.log(math.comb(n_workers, i))] for i in range(n_workers)])
    exactly = np.exp(log_ways + k * np.log1p(-above) + (n_workers - k) * np.log(above))
    return tuple((10 + 20 * exactly.cumsum(axis=0).mean(axis=1)).round(2).tolist())


@inlined
def draw_payments(stream: Streams, out: Floats) -> None:
    """Fill `out` with ascending payments whose mean is 16.

    All but the last lie within 10% of each other. The last is from 1.1 to 4 times their mean, and
    its logarithm is uniform.
    """
    n_others, total = len(out) - 1, 0.0
    for i in range(n_others):
        out[i] = 1 + _SCATTER * (i + uniform(stream, 0)) / n_others
        total += out[i]
    least = 1 + _SCATTER
    out[n_others] = total / n_others * least * (_LARGEST_LEAD / least) ** uniform(stream, 0)
    scale = _MEAN_PAYMENT * len(out) / (total + out[n_others])
    for i in range(len(out)):
        out[i] *= scale


def default_starts(layout: Layout, payments: Sequence[float]) -> tuple[Position, ...]:
    """A corner for each quarter of the workers, and there the nearest dry cell that is free.

    From the lowest payments to the highest: top right, bottom left, top left, bottom right.
    """
    bottom, right = len(layout) - 1, len(layout[0]) - 1
    corners = np.array([(0, right), (bottom, 0), (0, 0), (bottom, right)])
    free = np.argwhere(np.array([list(row) for row in layout]) != WATER)
    distances = np.abs(free - corners[:, None]).sum(axis=2, dtype=float)
    starts = {}
    for rank, worker in enumerate(np.argsort(payments, kind="stable")):
        nearest = distances[len(corners) * rank // len(payments)].argmin()
        distances[:, nearest] = np.inf
        starts[worker] = tuple(free[nearest].tolist())
    return tuple(starts[worker] for worker in range(len(payments)))


def check_room(layout: Layout, n_workers: int) -> None:
    n_dry = sum(len(row) - row.count(WATER) for row in layout)
    if n_dry < n_workers:
        raise ValueError(
            f"layout has no room for {n_workers} workers: its {len(layout)} rows and "
            f"{len(layout[0])} columns hold {n_dry} dry cells; use a larger map or fewer workers"
        )


def check_starts(layout: Layout, starts: Sequence[Position]) -> None:
    for worker, (row, column) in enumerate(starts):
        where = f"start_positions: worker {worker} starts at row {row}, column {column}"
        if not (0 <= row < len(layout) and 0 <= column < len(layout[0])):
            raise ValueError(f"{where}, outside the {len(layout)} x {len(layout[0])} map")
        if layout[row][column] == WATER:
            raise ValueError(f"{where}, which is water: choose a dry cell")
        if (first := starts.index((row, column))) != worker:
            raise ValueError(f"{where}, as worker {first} does: a cell holds one worker")
