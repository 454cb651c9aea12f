"""The world's rules, for one replica. A tick is: build, trade, move, gather, tax, regrow.

A worker's utility is (coin^(1 - eta) - 1) / (1 - eta) - labor_cost * labor.
"""

import math

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import inlined
from econ_env.economics.brackets import Floats, fill_taxes
from econ_env.economics.distribution import summarize
from econ_env.economics.welfare import (
    CUSTOM,
    EQUALITY_PRODUCTIVITY,
    ascending,
    equality_and_total,
    utility_welfare,
)
from econ_env.economies.world import market
from econ_env.economies.world.actions import (
    BUILD,
    FIRST_MOVE,
    FIRST_ORDER,
    can_build,
    can_move,
    n_open_prices,
    order_of,
)
from econ_env.economies.world.state import World, chance, wealth
from econ_env.economies.world.terrain import (
    HOUSE,
    N_RESOURCES,
    OCCUPIED,
    OWNER_SHIFT,
    STOCKED,
    neighbor,
    resource_of,
)

Actions = NDArray[np.int64]


@inlined
def begin(world: World, draw_bonus: bool) -> None:
    """Make the draws that start an episode."""
    world.ledger.until_regrowth = _regrowth_gap(world)
    if draw_bonus:
        for worker in world.workers:
            lomax = (1 - chance(world)) ** (-1 / 3) - 1
            worker.bonus = min(2.0, lomax) / 2


@inlined
def tick(world: World, actions: Actions) -> None:
    """Play one tick. An action that was masked before it is a wait."""
    _build(world, actions)
    _trade(world, actions)
    _move(world, actions)
    _gather(world)
    ledger = world.ledger
    ledger.tick += 1
    if ledger.tick == world.params.period_length:
        _tax(world)
        summarize_incomes(world)
        ledger.tick, ledger.period = 0, ledger.period + 1
    _regrow(world)


@inlined
def _build(world: World, actions: Actions) -> None:
    for i, worker in enumerate(world.workers):
        if actions[i] == BUILD and can_build(world, worker):
            for resource in range(N_RESOURCES):
                worker.goods[resource] -= 1
            world.cells[worker.cell] |= HOUSE | i << OWNER_SHIFT
            worker.coin += worker.payment
            worker.labor += world.params.build_labor
            worker.built += 1


@inlined
def _trade(world: World, actions: Actions) -> None:
    # All orders enter before any trade, so that none is paid for with this tick's sales.
    stirred = 0  # a bit for each resource: without a new order, nothing new can trade
    for i, worker in enumerate(world.workers):
        if FIRST_ORDER <= actions[i] < FIRST_MOVE:
            resource, side, price = order_of(actions[i])
            if price < n_open_prices(worker, resource, side):
                market.place(world, i, resource, side, price)
                stirred |= 1 << resource
    for resource in range(N_RESOURCES):
        if stirred >> resource & 1:
            market.match(world, resource)
    market.age_orders(world)


@inlined
def _move(world: World, actions: Actions) -> None:
    queue, n_moving = world.scratch[0], 0
    for i in range(len(actions)):
        if actions[i] >= FIRST_MOVE and can_move(world, i, actions[i] - FIRST_MOVE):
            place = int(chance(world) * (n_moving + 1))  # Fisher and Yates's shuffle
            queue[n_moving], queue[place] = queue[place], i
            n_moving += 1
    for turn in range(n_moving):
        i = int(queue[turn])
        worker = world.workers[i]
        target = neighbor(worker.cell, actions[i] - FIRST_MOVE, world.terrain.stride)
        if not world.cells[target] & OCCUPIED:
            world.cells[worker.cell] ^= OCCUPIED
            world.cells[target] ^= OCCUPIED
            worker.cell = target
            worker.labor += world.params.move_labor


@inlined
def _gather(world: World) -> None:
    for worker in world.workers:
        content = world.cells[worker.cell]
        if content & STOCKED:
            world.cells[worker.cell] ^= STOCKED
            n_units = 1 + (chance(world) < worker.bonus)
            worker.goods[resource_of(content)] += n_units
            worker.gathered[resource_of(content)] += n_units
            worker.labor += world.params.gather_labor


@inlined
def _tax(world: World) -> None:
    """Tax is taken only from coin outside escrow. The rest is forgiven."""
    incomes, due = world.scratch[0], world.scratch[1]
    for i, worker in enumerate(world.workers):
        incomes[i] = worker.income = wealth(worker) - worker.coin_at_rebate
    fill_taxes(incomes, world.cutoffs, world.rates, due)
    revenue = 0.0
    for i, worker in enumerate(world.workers):
        paid = min(due[i], worker.coin)
        worker.coin -= paid
        worker.tax += paid
        revenue += paid
    for worker in world.workers:
        worker.coin += revenue / len(due)
        worker.transfer += revenue / len(due)
        worker.coin_at_rebate = wealth(worker)


@inlined
def _regrow(world: World) -> None:
    """Give each source its chance, by skipping over the runs of sources that miss theirs."""
    ledger, sources = world.ledger, world.terrain.sources
    while ledger.until_regrowth < len(sources):
        world.cells[sources[int(ledger.until_regrowth)]] |= STOCKED
        ledger.until_regrowth += 1 + _regrowth_gap(world)
    ledger.until_regrowth -= len(sources)


@inlined
def _regrowth_gap(world: World) -> float:
    return np.floor(-math.log(1 - chance(world)) * world.params.regrowth_scale)


@inlined
def summarize_incomes(world: World) -> None:
    """Summarise the last period's incomes, and the coin held, for the planner."""
    incomes, coins, spare = world.scratch[0], world.scratch[1], world.scratch[2]
    for i, worker in enumerate(world.workers):
        incomes[i], coins[i] = max(worker.income, 0.0), wealth(worker)
    half = len(world.summary) // 2
    summarize(ascending(incomes, spare), world.cutoffs, world.summary[:half])
    summarize(ascending(coins, spare), world.cutoffs, world.summary[half:])


@inlined
def appraise(world: World, rewards: Floats) -> bool:
    """Bring utilities and welfare up to date, and return whether anyone's coin has changed.

    Each reward is the change in utility since the last call.
    """
    params, outcome = world.params, world.outcome
    coins, utilities, coin_moved = world.scratch[0], world.scratch[1], False
    for i, worker in enumerate(world.workers):
        coins[i] = wealth(worker)
        if coins[i] != worker.valued_coin:
            worker.valued_coin, worker.coin_utility = coins[i], _utility(coins[i], params.eta)
            coin_moved = True
        utilities[i] = worker.coin_utility - params.labor_cost * worker.labor
        rewards[i], worker.utility = utilities[i] - worker.utility, utilities[i]
    if coin_moved:
        ranked = ascending(coins, world.scratch[2])
        outcome.equality, outcome.productivity = equality_and_total(ranked)
    if params.welfare != CUSTOM:  # which is the caller's to work out
        if params.welfare == EQUALITY_PRODUCTIVITY:
            welfare = outcome.equality * outcome.productivity / len(coins)
        else:
            floor, aversion = params.income_floor, params.inequality_aversion
            welfare = utility_welfare(params.welfare, utilities, coins, floor, aversion)
        outcome.reward, outcome.welfare = welfare - outcome.welfare, welfare
    return coin_moved


@inlined
def anticipate_tax(world: World, pay: Floats) -> None:
    """Write the utility of each worker's coin, if the period's tax so far were settled now."""
    incomes, due = world.scratch[0], world.scratch[1]
    for i, worker in enumerate(world.workers):
        incomes[i] = wealth(worker) - worker.coin_at_rebate
    rebate = fill_taxes(incomes, world.cutoffs, world.rates, due) / len(due)
    for i, worker in enumerate(world.workers):
        pay[i] = _utility(max(wealth(worker) - due[i] + rebate, 0.0), world.params.eta)


@inlined
def price_labor(world: World, effort: Floats) -> None:
    """Write the utility that each worker's labor has cost so far."""
    for i, worker in enumerate(world.workers):
        effort[i] = world.params.labor_cost * worker.labor


@inlined
def _utility(coin: float, eta: float) -> float:
    return math.log(max(coin, 1.0)) if eta == 1 else (coin ** (1 - eta) - 1) / (1 - eta)
