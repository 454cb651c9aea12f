"""The rate that each action stands for, in a table that kernels can read.

It has a row for each instrument: its number of levels, its units per unit of cap, and its grid.
"""

from collections.abc import Sequence

import numpy as np

from econ_env.base.instruments import Instrument
from econ_env.core.jit import inlined
from econ_env.economics.brackets import Floats

N_LEVELS, SCALE, FIRST_LEVEL = range(3)


def table_of(instruments: Sequence[Instrument], largest_rate: float) -> Floats:
    grids = [each.grid for each in instruments]
    table = np.full((len(grids), FIRST_LEVEL + max(map(len, grids))), np.inf)
    for row, instrument, grid in zip(table, instruments, grids, strict=True):
        row[: FIRST_LEVEL + len(grid)] = len(grid), instrument.magnitude / largest_rate, *grid
    return table


@inlined
def wanted_rate(action: float, table: Floats, k: int, continuous: bool) -> float:
    """The rate that an action asks of instrument k, whatever the cap."""
    if continuous:
        low, high = table[k, FIRST_LEVEL], table[k, FIRST_LEVEL + int(table[k, N_LEVELS]) - 1]
        return min(max(low + (action + 1) / 2 * (high - low), low), high)
    return table[k, FIRST_LEVEL + int(action)]
