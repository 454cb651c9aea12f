"""The continuous double auction, with escrow.

Each resource has a book of bids and a book of asks, in order of priority: the better price, then
the older order, then the lower worker index. Orders enter in worker order, so a new one goes
behind all that are priced as well.
"""

from typing import Any

from econ_env.core.jit import accessor, inlined
from econ_env.economies.world.state import ASK, BID, N_PRICES, World
from econ_env.economies.world.terrain import N_RESOURCES

LIFETIME = 50  # an order placed on tick t can trade through tick t + LIFETIME
NO_PRICE = -1
_FILLED = 200  # an age that marks a traded order, until the end of the tick
_VOLUME_DECAY = 0.995


@inlined
def place(world: World, i: int, resource: int, side: int, price: int) -> None:
    """Enter an order that worker `i` may place, and escrow its coin or its unit."""
    worker, book = world.workers[i], world.books[resource, side]
    worker.labor += world.params.order_labor
    _escrow(worker, resource, side, price, 1)
    slot, sign = world.ledger.depth[resource, side], 1 if side == BID else -1
    world.ledger.depth[resource, side] += 1
    while slot > 0 and sign * price > sign * int(book[slot - 1].price):
        book[slot] = book[slot - 1]
        slot -= 1
    book[slot].worker, book[slot].price, book[slot].age = i, price, 0


@inlined
def match(world: World, resource: int) -> None:
    """Let each bid in turn meet the best ask of another worker.

    One pass is enough: asks only leave, so a bid that cannot trade now will not later.
    """
    bids, asks = orders(world, resource, BID), orders(world, resource, ASK)
    best = 0  # the first ask not yet filled
    for bid in bids:
        while best < len(asks) and asks[best].age == _FILLED:
            best += 1
        if best == len(asks) or asks[best].price > bid.price:
            return
        for ask in asks[best:]:
            if ask.age != _FILLED and ask.worker != bid.worker:
                if ask.price <= bid.price:
                    _trade(world, resource, bid, ask)
                break


@inlined
def age_orders(world: World) -> None:
    """End the market's tick: drop filled orders, and return the escrow of expired ones."""
    for resource in range(N_RESOURCES):
        for side in (BID, ASK):
            book, n_kept = orders(world, resource, side), 0
            for order in book:
                if order.age == LIFETIME:
                    _escrow(world.workers[order.worker], resource, side, int(order.price), -1)
                stays = order.age < LIFETIME
                book[n_kept] = order
                book[n_kept].age += 1
                n_kept += stays
            world.ledger.depth[resource, side] = n_kept
        for price in range(N_PRICES):
            world.ledger.volume[resource, price] *= _VOLUME_DECAY


@inlined
def best_price(world: World, i: int, resource: int, side: int) -> int:
    """The best bid or ask of a worker other than `i`, or `NO_PRICE`."""
    for order in orders(world, resource, side):
        if order.worker != i:
            return int(order.price)
    return NO_PRICE


@accessor
def orders(world: World, resource: int, side: int) -> Any:
    return world.books[resource, side][: world.ledger.depth[resource, side]]


@inlined
def _escrow(worker: Any, resource: int, side: int, price: int, count: int) -> None:
    """Open an order, or with a count of -1 close it."""
    worker.n_orders[resource, side] += count
    if side == BID:
        worker.coin -= count * price
        worker.escrow += count * price
    else:
        worker.goods[resource] -= count


@inlined
def _trade(world: World, resource: int, bid: Any, ask: Any) -> None:
    buyer, seller = world.workers[bid.worker], world.workers[ask.worker]
    price = float(bid.price if bid.age > ask.age else ask.price)
    bid.age = ask.age = _FILLED
    buyer.n_orders[resource, BID] -= 1
    buyer.escrow -= bid.price
    buyer.coin += bid.price - price
    buyer.goods[resource] += 1
    buyer.bought[resource] += 1
    buyer.purchases += price
    seller.n_orders[resource, ASK] -= 1
    seller.coin += price
    seller.sold[resource] += 1
    seller.sales += price
    _note_price(world, resource, int(price))


@inlined
def _note_price(world: World, resource: int, price: int) -> None:
    volume = world.ledger.volume[resource]
    volume[price] += 1
    n_trades = value = 0.0
    for each in range(N_PRICES):
        n_trades += volume[each]
        value += each * volume[each]
    world.ledger.price[resource] = value / n_trades
