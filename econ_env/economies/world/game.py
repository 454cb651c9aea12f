"""The world one tick at a time, for workers who are played from outside."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economies.world import observe, rules, scripted
from econ_env.economies.world.actions import N_ACTIONS, fill_masks
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.economy import WorldEconomy
from econ_env.economies.world.observe import Vector
from econ_env.economies.world.routes import Search, new_search
from econ_env.economies.world.state import replica


class WorldGame(WorldEconomy, Game):
    """A `Game` in which a step is a tick."""

    worker_masks: Flags

    def __init__(self, config: WorldConfig, n_envs: int) -> None:
        self.worker_observation_names = observe.observation_names(config)
        n_entries, shape = len(self.worker_observation_names), (n_envs, config.n_workers)
        super().__init__(config, n_envs, bytes_per_worker=4 * n_entries + N_ACTIONS + 16)
        self.worker_obs = np.zeros((*shape, n_entries), np.float32)
        self.worker_masks = np.zeros((*shape, N_ACTIONS), bool)
        self.worker_rewards = np.zeros(shape)
        self.worker_actions = np.zeros(shape, np.int64)
        self.after_tick: Callable[[Floats, int, int], None] | None = None  # before workers look
        self._full = config.worker_view == "full"
        self._step_cost = self._tick_cost * (5 if self._full else 1)

    def worker_action_space(self) -> spaces.Discrete:
        return spaces.Discrete(N_ACTIONS)

    def worker_observation_space(self) -> spaces.Box:
        return spaces.Box(observe.LOW, observe.HIGH, self.worker_obs.shape[-1:])

    @property
    def steps_into_period(self) -> int:
        return self.state.ledger["tick"].item(0)

    def reset(self, which: Flags) -> None:
        super().reset(which)
        self.worker_rewards[which] = 0
        self._look_share(self._no_tax, which, 0, self.n_envs)

    def announce(self, rates: Floats, which: Flags) -> int:
        return self.config.period_length - int(self.state.ledger["tick"][which].max(initial=0))

    def step(self, rates: Floats, which: Flags) -> None:
        over_replicas(self._step_share, self.n_envs, self._step_cost, rates, which)
        self.apply_custom_welfare(which)

    def script_actions(self, rates: Floats, which: Flags) -> None:
        search = new_search(len(self.terrain.cells))
        _script(self.kernel_arrays, rates, search, self.worker_actions, which)

    def worker_accounts(self, rates: Floats, out: Floats) -> None:
        _account(self.kernel_arrays, rates, out)

    def arrays(self) -> dict[str, NDArray[Any]]:
        names = ("worker_obs", "worker_masks", "worker_rewards")
        return super().arrays() | {name: getattr(self, name) for name in names}

    def _step_share(self, rates: Floats, which: Flags, start: int, stop: int) -> None:
        _tick(
            self.kernel_arrays, rates, self.worker_actions, self.worker_rewards, which, start, stop
        )
        if self.after_tick:
            self.after_tick(rates, start, stop)
        self._look_share(rates, which, start, stop)

    def _look_share(self, rates: Floats, which: Flags, start: int, stop: int) -> None:
        look = look_full if self._full else look_compact  # only the one in use is compiled
        look(self.kernel_arrays, rates, self.worker_obs, self.worker_masks, which, start, stop)


@kernel
def _tick(
    arrays: tuple,
    rates: Floats,
    actions: rules.Actions,
    rewards: Floats,
    which: Flags,
    start: int,
    stop: int,
) -> None:
    for b in range(start, stop):
        if which[b]:
            world = replica(arrays, rates, b)
            rules.tick(world, actions[b])
            rules.appraise(world, rewards[b])


@kernel
def look_compact(
    arrays: tuple, rates: Floats, out: Vector, masks: Flags, which: Flags, start: int, stop: int
) -> None:
    for b in range(start, stop):
        if which[b]:
            world = replica(arrays, rates, b)
            observe.compact(world, out[b])
            fill_masks(world, masks[b])


@kernel
def look_full(
    arrays: tuple, rates: Floats, out: Vector, masks: Flags, which: Flags, start: int, stop: int
) -> None:
    for b in range(start, stop):
        if which[b]:
            world = replica(arrays, rates, b)
            observe.full(world, out[b])
            fill_masks(world, masks[b])


@kernel
def _account(arrays: tuple, rates: Floats, out: Floats) -> None:
    for b in range(len(rates)):
        world = replica(arrays, rates, b)
        rules.anticipate_tax(world, out[0, b])
        rules.price_labor(world, out[1, b])


@kernel
def _script(
    arrays: tuple, rates: Floats, search: Search, actions: rules.Actions, which: Flags
) -> None:
    for b in range(len(which)):
        if which[b]:
            scripted.choose_actions(replica(arrays, rates, b), search, actions[b])
