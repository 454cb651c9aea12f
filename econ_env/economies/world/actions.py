"""A worker's 50 actions, and which of them it may take."""

from typing import Any

from econ_env.base.economy import Flags
from econ_env.core.jit import inlined
from econ_env.economies.world.state import ASK, BID, MAX_ORDERS, N_PRICES, World
from econ_env.economies.world.terrain import (
    N_RESOURCES,
    RESOURCES,
    STONE,
    WOOD,
    is_blocked,
    is_plot,
    neighbor,
)

ACTION_NAMES = (
    "wait",
    "build",
    *(
        f"{side}_{resource}_{price}"
        for resource in RESOURCES
        for side in ("bid", "ask")
        for price in range(N_PRICES)
    ),
    *("left", "right", "up", "down"),
)
WAIT, BUILD, FIRST_ORDER, FIRST_MOVE = map(
    ACTION_NAMES.index, ("wait", "build", "bid_stone_0", "left")
)
N_ACTIONS = len(ACTION_NAMES)


@inlined
def order_action(resource: int, side: int, price: int) -> int:
    return FIRST_ORDER + (2 * resource + side) * N_PRICES + price


@inlined
def order_of(action: int) -> tuple[int, int, int]:
    """The resource, side and price of an order."""
    book, price = divmod(action - FIRST_ORDER, N_PRICES)
    return book >> 1, book & 1, price


@inlined
def can_build(world: World, worker: Any) -> bool:
    has_goods = (worker.goods[STONE] > 0) & (worker.goods[WOOD] > 0)
    return has_goods & is_plot(world.cells[worker.cell])


@inlined
def n_open_prices(worker: Any, resource: int, side: int) -> int:
    """The worker may place this order at any price below the number returned."""
    has_slot = worker.n_orders[resource, BID] + worker.n_orders[resource, ASK] < MAX_ORDERS
    if side == BID:
        return has_slot * int(min(worker.coin, N_PRICES - 1.0)) + has_slot
    return (has_slot & (worker.goods[resource] > 0)) * N_PRICES


@inlined
def can_move(world: World, i: int, direction: int) -> bool:
    target = neighbor(world.workers[i].cell, direction, world.terrain.stride)
    return not is_blocked(world.cells[target], i)


@inlined
def fill_masks(world: World, masks: Flags) -> None:
    for i, worker in enumerate(world.workers):
        mask = masks[i]
        mask[WAIT], mask[BUILD] = True, can_build(world, worker)
        for resource in range(N_RESOURCES):
            for side in (BID, ASK):
                n_open = n_open_prices(worker, resource, side)
                for price in range(N_PRICES):
                    mask[order_action(resource, side, price)] = price < n_open
        for direction in range(4):
            mask[FIRST_MOVE + direction] = can_move(world, i, direction)
