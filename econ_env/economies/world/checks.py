"""Checks a loaded state, because kernels index arrays with its positions, orders and counts."""

import numpy as np

from econ_env.economies.world import terrain as flags
from econ_env.economies.world.market import LIFETIME
from econ_env.economies.world.state import BID, MAX_ORDERS, N_PRICES, Params, State
from econ_env.economies.world.terrain import Terrain


def check_state(state: State, terrain: Terrain, params: Params) -> None:
    """Raise unless play on this map could have led to `state`."""
    if problem := _numbers(state, params) or _map(state, terrain) or _market(state):
        raise ValueError(
            f"the state dict is damaged, or from an env with other keywords: {problem}"
        )


def _numbers(state: State, params: Params) -> str | None:
    signed = ("valued_coin", "coin_utility", "utility", "income")
    for records in (state.workers, state.ledger):
        for name in records.dtype.names or ():
            values = records[name]
            if not np.isfinite(values).all() or (name not in signed and (values < 0).any()):
                return f"{name} is negative or infinite"
    if (state.ledger["tick"] >= params.period_length).any():
        return "its tick lies beyond period_length"
    return None


def _map(state: State, terrain: Terrain) -> str | None:
    cells, at = state.cells, state.workers["cell"]
    if ((cells ^ terrain.cells) & flags.FIXED).any():
        return "its map is not this layout"
    if (at >= cells.shape[1]).any() or (terrain.cells[at] & (flags.WATER | flags.OUTSIDE)).any():
        return "a worker is on water or off the map"
    n_present = np.zeros(cells.shape, np.uint16)
    np.add.at(n_present, (np.arange(len(at))[:, None], at), 1)
    if (n_present != (cells & flags.OCCUPIED != 0)).any():
        return "the workers are not where its map has them"
    if (cells >> flags.OWNER_SHIFT >= at.shape[1]).any():
        return "a house has no owner"
    return None


def _market(state: State) -> str | None:
    n_orders, depth = state.workers["n_orders"], state.ledger["depth"]
    if (n_orders.sum(axis=-1) > MAX_ORDERS).any() or (n_orders.sum(axis=1) != depth).any():
        return "its orders are miscounted"
    is_open = np.arange(state.books.shape[-1]) < depth[..., None]
    orders, (replica, resource, side, _) = state.books[is_open], np.nonzero(is_open)
    limits = {"worker": n_orders.shape[1] - 1, "price": N_PRICES - 1, "age": LIFETIME}
    if any((orders[name] > limit).any() for name, limit in limits.items()):
        return "an order is out of range"
    counted, escrow = np.zeros_like(n_orders), np.zeros(state.workers.shape)
    np.add.at(counted, (replica, orders["worker"], resource, side), 1)
    np.add.at(escrow, (replica, orders["worker"]), orders["price"] * (side == BID))
    if (counted != n_orders).any() or (escrow != state.workers["escrow"]).any():
        return "its orders and its escrow disagree"
    return None
