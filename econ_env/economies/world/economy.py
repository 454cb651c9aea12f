"""The world as a batch: allocates the arrays and runs the rules over replicas."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Economy, Flags
from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import summary_names
from econ_env.economics.objectives import Allocation, call_welfare
from econ_env.economies.world import rules, scripted
from econ_env.economies.world.checks import check_state
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.idleness import why_idle
from econ_env.economies.world.routes import Search, new_search
from econ_env.economies.world.state import ASK, WORKER, Params, State, allocate, replica
from econ_env.economies.world.terrain import (
    HOUSE,
    OCCUPIED,
    OWNER_SHIFT,
    RESOURCES,
    STOCKED,
    survey,
)

MICROSECONDS_PER_WORKER = 0.15  # roughly, for one tick


class WorldEconomy(Economy):
    """The world, with scripted workers."""

    config: WorldConfig
    cumulative = True

    def __init__(self, config: WorldConfig, n_envs: int, bytes_per_worker: int = 0) -> None:
        super().__init__(config, n_envs)
        self.state = state = allocate(config, n_envs, bytes_per_worker)
        self.streams, self.outcome, self.summary = state.streams, state.outcome, state.summary
        self.summary_names = [
            name for what in ("income", "coin") for name in summary_names(what, config.n_brackets)
        ]
        self.terrain, self._params = survey(config.layout), Params.of(config)
        cutoffs = np.array(config.bracket_cutoffs)
        self.kernel_arrays = tuple(self._params), tuple(self.terrain), cutoffs, tuple(state)
        self._no_tax = np.zeros((n_envs, config.n_brackets))
        self._tick_cost = config.n_workers * MICROSECONDS_PER_WORKER
        self._custom_welfare = config.own_welfare
        self._newcomers = _newcomers(config, self.terrain.cell_at(config.starts))
        self._has_played = False
        self._clear(np.ones(n_envs, bool))

    def reset(self, which: Flags) -> None:
        self._clear(which)
        draws = self.config.gather_bonus is None, self.config.draws_payments
        _begin(self.kernel_arrays, self._no_tax, *draws, which)
        self.apply_custom_welfare(which)
        self.outcome["reward"][which] = 0

    def play_period(self, rates: Floats, which: Flags) -> None:
        if not self._has_played:
            self._has_played = True
            if cause := why_idle(self.config, WorldEconomy):
                warnings.warn(cause, stacklevel=1)
        self.play_script(rates, which)

    def play_script(self, rates: Floats, which: Flags) -> None:
        """A period of scripted workers, without asking first whether they will work."""
        cost = self._tick_cost * self.config.period_length
        over_replicas(self._play_share, self.n_envs, cost, rates, which)
        self.apply_custom_welfare(which)

    def incomes(self) -> Floats:
        return self.state.workers["income"].copy()

    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        workers, grid = self.state.workers[replica], self.terrain.grid(self.state.cells[replica])
        coin = workers["coin"] + workers["escrow"]
        per_resource = {
            "": workers["goods"] + workers["n_orders"][..., ASK],
            **{f"_{name}": workers[name] for name in ("gathered", "bought", "sold")},
        }
        totals = ("labor", "utility", "income", "built", "sales", "purchases", "tax", "transfer")
        arrays = {
            "position": self.terrain.position_of(workers["cell"]),
            "coin": coin,
            "coin_in_escrow": workers["escrow"],
            "income_so_far": coin - workers["coin_at_rebate"],
            "build_payment": workers["payment"],
            "gather_bonus": workers["bonus"],
            **{name: workers[name] for name in totals},
            **{
                resource + suffix: values[:, r]
                for suffix, values in per_resource.items()
                for r, resource in enumerate(RESOURCES)
            },
            "stocked": grid & STOCKED != 0,
            "house_owner": np.where(grid & HOUSE, grid.astype(int) >> OWNER_SHIFT, -1),
        }
        return {name: array.copy() for name, array in arrays.items()}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {k: v for k, v in self.state._asdict().items() if k not in ("scratch", "hoards")}

    def check_state(self, replicas: slice) -> None:
        state = State._make(array[replicas] for array in self.state)
        check_state(state, self.terrain, self._params)

    def _clear(self, which: Flags) -> None:
        cells = self.terrain.cells.copy()
        cells[self._newcomers["cell"]] |= OCCUPIED
        self.state.cells[which], self.state.workers[which] = cells, self._newcomers
        self.state.books[which] = self.state.ledger[which] = self.outcome[which] = 0

    def _play_share(self, rates: Floats, which: Flags, start: int, stop: int) -> None:
        search, actions = new_search(len(self.terrain.cells)), np.zeros(self.config.n_workers, int)
        _play(self.kernel_arrays, rates, search, actions, which, start, stop)

    def apply_custom_welfare(self, which: Flags) -> None:
        if self._custom_welfare is not None:
            workers = self.state.workers[which]
            coin = workers["coin"] + workers["escrow"]
            allocation = Allocation(coin, coin.copy(), workers["utility"])
            welfare = call_welfare(self._custom_welfare, allocation)
            self.outcome["reward"][which] = welfare - self.outcome["welfare"][which]
            self.outcome["welfare"][which] = welfare


def _newcomers(config: WorldConfig, cells: NDArray[np.int64]) -> NDArray[Any]:
    """The workers as an episode finds them."""
    workers = np.zeros(config.n_workers, WORKER)
    workers["cell"], workers["payment"] = cells, config.payments
    workers["bonus"] = config.gather_bonus or 0
    workers["coin"] = workers["coin_at_rebate"] = config.starting_coin
    workers["valued_coin"] = -1  # so that the first appraisal values it
    return workers


@kernel
def _begin(
    arrays: tuple, rates: Floats, draws_bonus: bool, draws_payments: bool, which: Flags
) -> None:
    for b in range(len(which)):
        if which[b]:
            world = replica(arrays, rates, b)
            rules.begin(world, draws_bonus, draws_payments)
            rules.summarize_incomes(world)
            rules.appraise(world, world.scratch[-1])


@kernel
def _play(
    arrays: tuple,
    rates: Floats,
    search: Search,
    actions: rules.Actions,
    which: Flags,
    start: int,
    stop: int,
) -> None:
    for b in range(start, stop):
        if which[b]:
            world = replica(arrays, rates, b)
            for _ in range(world.ledger.tick, world.params.period_length):
                scripted.choose_actions(world, search, actions)
                rules.tick(world, actions)
            rules.appraise(world, world.scratch[-1])
