"""Scripted workers, who weigh the after-tax gain of a house, a trade or a trip against its labor.

It all follows from a worker's wage: the pre-tax coin that just repays a unit of labor,

    wage = labor_cost / (marginal utility of the coin it expects to end with * share of income kept)

A house is worth its payment less its labor at that wage, and each of its two goods half of that.
A worker sells goods for more than that worth, bids less, and walks for those that repay the walk.
So poor builders sell to good ones, and all work less as tax, or their own wealth, rises.
"""

from typing import Any

from econ_env.core.jit import inlined
from econ_env.economics.brackets import bracket_top
from econ_env.economies.world import market
from econ_env.economies.world.actions import (
    BUILD,
    FIRST_MOVE,
    WAIT,
    can_build,
    can_move,
    n_open_prices,
    order_action,
)
from econ_env.economies.world.routes import (
    ARRIVED,
    MAX_STEPS,
    Search,
    farthest_worthwhile,
    find_route,
)
from econ_env.economies.world.rules import Actions
from econ_env.economies.world.state import ASK, BID, N_PRICES, World, wealth
from econ_env.economies.world.terrain import N_RESOURCES, STONE, WOOD

_SPARE_UNITS = 2  # how many of one good a worker wants beyond those it can pair
_BID_SHARE = 0.9  # of a good's worth; the rest is the buyer's gain
_TICKS_PER_HOUSE = 10  # the pace at which a worker could hope to earn
_HOUSES_PER_SITE = 2  # how many houses may share the cost of the walk to new ground
_REST = 4  # ticks before an idle worker looks around again
_TINY = 1e-9


@inlined
def choose_actions(world: World, search: Search, actions: Actions) -> None:
    for i, worker in enumerate(world.workers):
        if worker.rest > 0:
            worker.rest -= 1
            actions[i] = WAIT
        elif worker.route > ARRIVED and can_move(world, i, worker.route & 3):
            actions[i] = _take_step(worker)
        else:
            actions[i] = _decide(world, i, search)


@inlined
def _take_step(worker: Any) -> int:
    direction, worker.route = worker.route & 3, worker.route >> 2
    return FIRST_MOVE + direction


@inlined
def _decide(world: World, i: int, search: Search) -> int:
    worker, params = world.workers[i], world.params
    worker.route = ARRIVED
    wage = _wage(world, i)
    house = worker.payment - wage * params.build_labor
    worth = max(house - wage * params.move_labor, 0.0) / 2  # each house needs a step to a new plot
    order = _order(world, i, worth, wage * params.order_labor)
    if order != WAIT:
        return order
    if house > 0 and can_build(world, worker):
        return BUILD
    worker.route = _plan_trip(world, i, wage, house, worth, search)
    if worker.route != ARRIVED:
        return _take_step(worker)
    worker.rest = _REST
    return WAIT


@inlined
def _wage(world: World, i: int) -> float:
    """Under the tax on the next house's payment, or on a busy rest of the period if less."""
    worker = world.workers[i]
    params, income = world.params, wealth(worker) - worker.coin_at_rebate
    n_houses = max((params.period_length - world.ledger.tick) / _TICKS_PER_HOUSE, 1.0)
    gain = max(worker.payment, 1.0)
    rate = min(mean_rate(world, income, gain), mean_rate(world, income, n_houses * gain))
    kept = 1 - rate * (1 - 1 / len(world.workers))  # a worker gets its share of its own tax back
    unbuilt = gain / 2 + world.hoards[i] * worker.payment * kept
    return params.labor_cost * _expected_coin(world, worker, unbuilt) ** params.eta / kept


@inlined
def _expected_coin(world: World, worker: Any, gain: float) -> float:
    """What the worker will hold at the horizon, with `gain` more now and at its pace so far."""
    market_income = worker.built * worker.payment + worker.sales - worker.purchases
    earned = max(market_income - worker.tax + worker.transfer, 0.0) + gain
    elapsed = world.ledger.period + world.ledger.tick / world.params.period_length
    periods_left = max(world.params.n_periods - elapsed, 0.0)
    return wealth(worker) + gain + earned / (elapsed + 1) * periods_left


@inlined
def mean_rate(world: World, income: float, gain: float) -> float:
    """The tax on `gain` more coin, as a share of it. A loss is made good at the first rate."""
    tax, low = 0.0, max(income, 0.0)
    for k in range(len(world.cutoffs)):
        overlap = min(low + gain, bracket_top(world.cutoffs, k)) - max(low, world.cutoffs[k])
        tax += world.rates[k] * max(overlap, 0.0)
    return tax / gain


@inlined
def _n_unpaired(worker: Any, resource: int) -> int:
    return worker.goods[resource] - worker.goods[N_RESOURCES - 1 - resource]


@inlined
def _order(world: World, i: int, worth: float, fee: float) -> int:
    """Meet a bid that beats a good's worth, or else bid for a good that is short, or wait."""
    worker = world.workers[i]
    for resource in range(N_RESOURCES):
        bid = market.best_price(world, i, resource, BID)
        reserve = worth if _n_unpaired(worker, resource) <= _SPARE_UNITS else 0.0
        if bid - fee > reserve and n_open_prices(worker, resource, ASK):
            return order_action(resource, ASK, bid)
    price = int(min(max(_BID_SHARE * worth - fee, 0.0), N_PRICES - 1.0))
    for resource in range(N_RESOURCES):
        n_coming = worker.goods[resource] + worker.n_orders[resource, BID]
        if n_coming < _SPARE_UNITS and 0 < price < n_open_prices(worker, resource, BID):
            return order_action(resource, BID, price)
    return WAIT


@inlined
def _plan_trip(
    world: World, i: int, wage: float, house: float, worth: float, search: Search
) -> int:
    """To a plot if there are goods for a house that pays, and otherwise to a source."""
    worker, params = world.workers[i], world.params
    step = max(wage * params.move_labor, _TINY)
    ticks_left = (params.n_periods - world.ledger.period) * params.period_length - world.ledger.tick
    reach = min(MAX_STEPS, ticks_left - 1)
    if house > step and min(worker.goods[STONE], worker.goods[WOOD]) > 0:
        worths, reach = (0.0, 0.0, house / step), int(min(reach, _HOUSES_PER_SITE * house / step))
    else:
        stone, wood = _haul(world, i, STONE, wage, worth), _haul(world, i, WOOD, wage, worth)
        worths = stone / step, wood / step, 0.0
        reach = farthest_worthwhile(world, i, worths, reach)
    return find_route(world, i, worths, reach, search)


@inlined
def _haul(world: World, i: int, resource: int, wage: float, worth: float) -> float:
    """The gain from emptying a source: its units are for one's own house, or for sale."""
    worker, params = world.workers[i], world.params
    use = worth if _n_unpaired(worker, resource) < _SPARE_UNITS else 0.0
    sale = market.best_price(world, i, resource, BID) - wage * params.order_labor
    return (1 + worker.bonus) * max(use, sale) - wage * params.gather_labor
