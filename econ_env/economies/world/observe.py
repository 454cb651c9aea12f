"""What a worker observes: a flat vector, in a compact or a full form.

Both begin with the worker's own affairs, the prices and the rates. The compact form adds the way
to the nearest stocked sources and a 5 x 5 window. The full form adds the order books and the AI
Economist's 11 x 11 map channels. Each writer below follows the order of its list of names.
"""

import math

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined
from econ_env.economies.world import market
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.state import ASK, BID, MAX_ORDERS, N_PRICES, World, wealth
from econ_env.economies.world.terrain import (
    HOUSE,
    MARGIN,
    N_RESOURCES,
    OCCUPIED,
    OUTSIDE,
    OWNER_SHIFT,
    RESOURCES,
    STOCKED,
    STONE,
    STONE_SOURCE,
    WATER,
    WOOD,
    WOOD_SOURCE,
)

Vector = NDArray[np.float32]

LOW, HIGH = -1.0, 10.0  # most entries lie from 0 to 1

_OWN = ("stone", "wood", "coin", "income", "build_payment", "gather_bonus", "row", "column")
_TIMES = ("marginal_rate", "period_left", "time_left")
_QUOTES = ("best_bid", "best_ask", "price", "own_bids", "own_asks")
_WAY = ("down", "right", "nearness")
_BOOKS = ("own_bids", "own_asks", "other_bids", "other_asks", "trades")
_OWN_BOOK, _OTHER_BOOK, _TRADES = map(_BOOKS.index, ("own_bids", "other_bids", "trades"))

_REACH = 2  # of the compact window
_WINDOW = ("obstacle", "stone", "wood")
_MY_HOUSE = 1 << OWNER_SHIFT  # takes the place of the owner, in a cell as one worker sees it
_SIDE = 2 * MARGIN + 1
_CHANNELS = {  # each is 1 where a cell's bits under the mask equal the value
    "in_bounds": (OUTSIDE, 0),
    "water": (WATER, WATER),
    "stone_source": (STONE_SOURCE, STONE_SOURCE),
    "wood_source": (WOOD_SOURCE, WOOD_SOURCE),
    "stone": (STONE_SOURCE | STOCKED, STONE_SOURCE | STOCKED),
    "wood": (WOOD_SOURCE | STOCKED, WOOD_SOURCE | STOCKED),
    "own_house": (_MY_HOUSE, _MY_HOUSE),
    "other_house": (HOUSE | _MY_HOUSE, HOUSE),
    "worker": (OCCUPIED, OCCUPIED),
}
_CHANNEL_BITS = np.array(list(_CHANNELS.values()), np.int32)


def _window_values(seen: int) -> tuple[float, float, float]:
    """A half marks what is there but idle: one's own house, or an empty source."""
    blocked = seen & (WATER | OUTSIDE | OCCUPIED) or seen & (HOUSE | _MY_HOUSE) == HOUSE
    source = 1.0 if seen & STOCKED else 0.5
    obstacle = 1.0 if blocked else 0.5 * bool(seen & _MY_HOUSE)
    return obstacle, source * bool(seen & STONE_SOURCE), source * bool(seen & WOOD_SOURCE)


_WINDOW_VALUES = np.array([_window_values(seen) for seen in range(2 * _MY_HOUSE)], np.float32)


def observation_names(config: WorldConfig) -> list[str]:
    names = [*_OWN, *_TIMES, *(f"{r}_{name}" for r in RESOURCES for name in _QUOTES)]
    names += [f"rate_{k}" for k in range(config.n_brackets)]
    if config.worker_view == "compact":
        names += [f"nearest_{r}_{name}" for r in RESOURCES for name in _WAY]
        return names + [f"{name}{at}" for at in _offsets(_REACH) for name in _WINDOW]
    names += [f"{r}_{name}_at_{p}" for r in RESOURCES for name in _BOOKS for p in range(N_PRICES)]
    return names + [f"{name}{at}" for name in _CHANNELS for at in _offsets(MARGIN)]


def _offsets(reach: int) -> list[str]:
    steps = range(-reach, reach + 1)
    return [f"[{down},{right}]" for down in steps for right in steps]


@inlined
def compact(world: World, out: Vector) -> None:
    """Fill `out`, of shape (workers, entries)."""
    at = _common(world, out)
    for i in range(len(out)):
        _ways(world, i, out[i][at:])
        _window(world, i, out[i][at + N_RESOURCES * len(_WAY) :])


@inlined
def full(world: World, out: Vector) -> None:
    at, per_resource = _common(world, out), len(_BOOKS) * N_PRICES
    for resource in range(N_RESOURCES):
        _books(world, resource, out, at + resource * per_resource)
    for i in range(len(out)):
        _channels(world, i, out[i][at + N_RESOURCES * per_resource :])


@inlined
def marginal_rate(world: World, income: float) -> float:
    """The rate on the next coin of this period's income. A loss pays nothing."""
    rate = 0.0
    for k in range(len(world.cutoffs)):
        rate = world.rates[k] if income >= world.cutoffs[k] else rate
    return rate


@inlined
def _put(out: Vector, at: int, values: tuple) -> int:
    for k in range(len(values)):
        out[at + k] = values[k]
    return at + len(values)


@inlined
def _root(amount: float, unit: float) -> float:
    return min(math.sqrt(np.float32(max(amount, 0.0) * (1 / unit))), HIGH)


@inlined
def _common(world: World, out: Vector) -> int:
    """Write what both forms begin with, and return how many entries that is."""
    ledger, params, stride = world.ledger, world.params, world.terrain.stride
    period_left = 1 - ledger.tick / params.period_length
    time_left = max(1 - (ledger.period + 1 - period_left) / params.n_periods, 0.0)
    per_row, per_column, at = stride / len(world.cells), 1 / stride, 0
    for i, worker in enumerate(world.workers):
        own, income = out[i], wealth(worker) - worker.coin_at_rebate
        goods = _root(worker.goods[STONE], 4), _root(worker.goods[WOOD], 4)
        coin = _root(wealth(worker), 500), _root(income, 100)
        skill = min(worker.payment * (1 / 20), HIGH), worker.bonus
        row, column = divmod(np.uint32(worker.cell), np.uint32(stride))
        at = _put(own, 0, (*goods, *coin, *skill, row * per_row, column * per_column))
        at = _put(own, at, (marginal_rate(world, income), period_left, time_left))
        at = _put(own, at, _quotes(world, i, STONE))
        at = _put(own, at, _quotes(world, i, WOOD))
        for k in range(len(world.rates)):
            own[at + k] = world.rates[k]
    return at + len(world.rates)


@inlined
def _quotes(world: World, i: int, resource: int) -> tuple[float, ...]:
    """Others' best prices are counted from 1, so that 0 means no order."""
    n_orders = world.workers[i].n_orders
    return (
        (market.best_price(world, i, resource, BID) + 1) * (1 / N_PRICES),
        (market.best_price(world, i, resource, ASK) + 1) * (1 / N_PRICES),
        world.ledger.price[resource] * (1 / (N_PRICES - 1)),
        n_orders[resource, BID] * (1 / MAX_ORDERS),
        n_orders[resource, ASK] * (1 / MAX_ORDERS),
    )


@inlined
def _ways(world: World, i: int, out: Vector) -> None:
    """The offset and the walking distance to the nearest stocked source; all 0 for none."""
    for resource in range(N_RESOURCES):
        nearest, k = world.terrain.nearest[world.workers[i].cell, resource], 0
        while nearest[k].cell and not world.cells[nearest[k].cell] & STOCKED:
            k += 1
        down, right, found = nearest[k].down, nearest[k].right, nearest[k].cell != 0
        way = down / (abs(down) + 4), right / (abs(right) + 4)
        _put(out, resource * len(_WAY), (*way, 4 * found / (nearest[k].distance + 4)))


@inlined
def _as_seen(content: int | np.int32, i: int) -> np.int32:
    """HOUSE is the bit just below the owner. The casts keep SIMD from widening to 64 bits."""
    mine = np.int32(content >> (OWNER_SHIFT - 1)) == np.int32(2 * i + 1)
    return np.int32(content & (_MY_HOUSE - 1) | mine * _MY_HOUSE)


@inlined
def _window(world: World, i: int, out: Vector) -> None:
    stride, side = world.terrain.stride, 2 * _REACH + 1
    corner = world.workers[i].cell - _REACH * (stride + 1)
    for row in range(side):
        cells = world.cells[corner + row * stride :]
        for column in range(side):
            seen = _as_seen(cells[column], i)
            if row == _REACH and column == _REACH:
                seen = np.int32(seen ^ OCCUPIED)  # a worker is no obstacle to itself
            for k in range(len(_WINDOW)):
                out[(row * side + column) * len(_WINDOW) + k] = _WINDOW_VALUES[np.uintp(seen), k]


@inlined
def _channels(world: World, i: int, out: Vector) -> None:
    """The cells are first copied to where their first channel goes, so that the rest is SIMD."""
    stride, area = world.terrain.stride, _SIDE * _SIDE
    corner = world.workers[i].cell - MARGIN * (stride + 1)
    for row in range(_SIDE):
        start = np.uintp(corner + row * stride)
        for column in range(_SIDE):
            out[row * _SIDE + column] = world.cells[start + np.uintp(column)]
    for j in range(area):
        seen = _as_seen(np.int32(out[j]), i)
        for k in range(len(_CHANNEL_BITS)):
            is_set = np.int32(seen & _CHANNEL_BITS[k, 0]) == _CHANNEL_BITS[k, 1]
            out[k * area + j] = np.float32(1) if is_set else np.float32(0)


@inlined
def _books(world: World, resource: int, out: Vector, at: int) -> None:
    """Orders at each price, as a share of the most there could be, and the recent trades."""
    n_workers, own, other = len(out), _OWN_BOOK * N_PRICES, _OTHER_BOOK * N_PRICES
    per_other = 1 / (MAX_ORDERS * (n_workers - 1))
    first = out[0][at:]  # it holds what all workers share, and so is finished last
    for i in range(n_workers):
        books = out[i][at:]
        for j in range(_TRADES * N_PRICES):
            books[j] = 0
    for price in range(N_PRICES):
        first[_TRADES * N_PRICES + price] = _root(world.ledger.volume[resource, price], n_workers)
    for side in (BID, ASK):
        for order in market.orders(world, resource, side):
            j = side * N_PRICES + order.price
            out[order.worker, np.uintp(at + own + j)] += 1
            first[np.uintp(other + j)] += 1
    for i in range(n_workers - 1, -1, -1):
        books = out[i][at:]
        for j in range(other, len(_BOOKS) * N_PRICES):
            books[j] = first[j]
        for j in range(2 * N_PRICES):
            books[other + j] = (books[other + j] - books[own + j]) * per_other
        for j in range(2 * N_PRICES):
            books[own + j] *= 1 / MAX_ORDERS
