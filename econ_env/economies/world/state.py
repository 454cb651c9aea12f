"""The world's arrays, and the view of one replica that every rule is given."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import MEASURES, outcome_record
from econ_env.core import streams
from econ_env.core.jit import accessor, inlined, record
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import summary_names
from econ_env.economics.welfare import welfare_code
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.terrain import N_RESOURCES, Cells, Terrain, n_cells

MAX_BATCH_BYTES = 4_000_000_000
N_PRICES = 11  # 0 to 10 coin
MAX_ORDERS = 5  # per worker and resource
BID, ASK = range(2)

WORKER = record(
    [
        ("cell", "i8"),
        ("payment", "f8"),  # for a house
        ("bonus", "f8"),  # the chance of a second unit
        ("coin", "f8"),  # outside escrow
        ("escrow", "f8"),
        ("goods", "i8", N_RESOURCES),  # outside escrow
        ("n_orders", "i4", (N_RESOURCES, 2)),  # open bids and asks; each ask escrows a unit
        ("labor", "f8"),
        ("coin_at_rebate", "f8"),
        ("valued_coin", "f8"),  # the coin that `coin_utility` was last worked out for
        ("coin_utility", "f8"),
        ("utility", "f8"),
        ("income", "f8"),  # of the last period
        # Totals for the episode:
        ("gathered", "i8", N_RESOURCES),
        ("bought", "i8", N_RESOURCES),
        ("sold", "i8", N_RESOURCES),
        ("built", "i8"),
        ("sales", "f8"),
        ("purchases", "f8"),
        ("tax", "f8"),
        ("transfer", "f8"),
        # A scripted worker's plan:
        ("route", "i8"),
        ("rest", "i8"),
    ]
)
ORDER = record([("worker", "u2"), ("price", "u1"), ("age", "u1")])
LEDGER = record(
    [
        ("tick", "i8"),  # within the period
        ("period", "i8"),
        ("until_regrowth", "f8"),  # how many sources miss their chance before the next restocks
        ("depth", "i8", (N_RESOURCES, 2)),  # the number of orders in each book
        ("price", "f8", N_RESOURCES),  # the mean over `volume`
        ("volume", "f4", (N_RESOURCES, N_PRICES)),  # trades at each price, fading with time
    ]
)


class Params(NamedTuple):
    """The keywords that the rules read."""

    period_length: int
    n_periods: int
    regrowth_scale: float  # of the exponential whose floor is the gap between two restockings
    build_labor: float
    move_labor: float
    gather_labor: float
    order_labor: float
    eta: float
    labor_cost: float
    income_floor: float
    inequality_aversion: float
    welfare: int

    @classmethod
    def of(cls, config: WorldConfig) -> "Params":
        chance = max(config.regen_prob, 1e-300)
        scale = -1 / math.log1p(-chance) if chance < 1 else 0.0
        labors = config.build_labor, config.move_labor, config.gather_labor, config.order_labor
        eta = 1.0 if config.eta > 1 - 1e-6 else config.eta  # where the formula would be 0 / 0
        tastes = eta, config.labor_cost, config.income_floor, config.inequality_aversion
        welfare = welfare_code(config.welfare)
        return cls(config.period_length, config.n_periods, scale, *labors, *tastes, welfare)


class State(NamedTuple):
    """Everything that changes, with the replicas on the first axis."""

    cells: Cells
    workers: NDArray[Any]
    books: NDArray[Any]  # (B, resources, sides, orders), the best order first
    ledger: NDArray[Any]
    streams: streams.Streams
    outcome: NDArray[Any]
    summary: NDArray[np.float32]
    scratch: Floats  # (B, 3, N)
    hoards: NDArray[np.int64]  # (B, N): pairs of goods, which only workers with `habits` put by


def allocate(config: WorldConfig, n_envs: int, bytes_per_worker: int = 0) -> State:
    """Zeroed arrays. The limit also counts the `bytes_per_worker` that the caller will add."""
    n = config.n_workers
    parts: dict[str, tuple[tuple[int, ...], Any]] = {
        "cells": ((n_cells(config.layout),), np.uint16),
        "workers": ((n,), WORKER),
        "books": ((N_RESOURCES, 2, MAX_ORDERS * n), ORDER),
        "ledger": ((), LEDGER),
        "outcome": ((), outcome_record(MEASURES)),
        "summary": ((2 * len(summary_names("", config.n_brackets)),), np.float32),
        "scratch": ((3, n), np.float64),
        "hoards": ((n,), np.int64),
    }
    each = sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in parts.values())
    each += n * bytes_per_worker
    if n_envs * each > MAX_BATCH_BYTES:
        raise ValueError(
            f"{n_envs:,} envs of this world need {n_envs * each / 1e9:.1f} GB, over the limit of "
            f"{MAX_BATCH_BYTES / 1e9:g} GB: use at most {MAX_BATCH_BYTES // each:,} envs"
        )
    arrays = {name: np.zeros((n_envs, *shape), kind) for name, (shape, kind) in parts.items()}
    return State(streams=streams.unseeded(n_envs), **arrays)


class World(NamedTuple):
    """The arrays of one replica."""

    params: Params
    terrain: Terrain
    cutoffs: Floats
    rates: Floats
    cells: Cells
    workers: NDArray[Any]
    books: NDArray[Any]
    ledger: Any
    stream: streams.Streams  # of length 1
    outcome: Any
    summary: NDArray[np.float32]
    scratch: Floats
    hoards: NDArray[np.int64]


@accessor
def replica(arrays: tuple, rates: Floats, b: int) -> World:
    """Replica `b` of `(params, terrain, cutoffs, state)`: plain tuples, which pass faster."""
    params, terrain, cutoffs, state = arrays
    cells, workers, books, ledger, streams, outcome, summary, scratch, hoards = state
    return World(
        Params(*params),
        Terrain(*terrain),
        cutoffs,
        rates[b],
        cells[b],
        workers[b],
        books[b],
        ledger[b],
        streams[b : b + 1],
        outcome[b],
        summary[b],
        scratch[b],
        hoards[b],
    )


@inlined
def chance(world: World) -> float:
    """A draw from [0, 1)."""
    return streams.uniform(world.stream, 0)


@inlined
def wealth(worker: Any) -> float:
    """A worker's coin, with what its open bids hold in escrow."""
    return worker.coin + worker.escrow
