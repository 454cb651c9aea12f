"""Who plays the world's workers, when the user plays only the planner."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.actions import ActionReader
from econ_env.core.jit import kernel
from econ_env.core.streams import Streams, uniform
from econ_env.economics.brackets import Floats
from econ_env.economy import Flags
from econ_env.planners import Policy
from econ_env.world.actions import N_ACTIONS
from econ_env.world.config import SCRIPTED, WorldConfig
from econ_env.world.economy import WorldEconomy
from econ_env.world.game import WorldGame

WORKERS_FILE = "workers.npz"


def build_world(config: WorldConfig, n_envs: int) -> WorldEconomy:
    """The world as an `Economy`, with the workers that `config.workers` names."""
    return (WorldEconomy if config.workers == SCRIPTED else PlayedWorld)(config, n_envs)


class PlayedWorld(WorldGame):
    """Plays a period tick by tick, asking the workers for each action."""

    def __init__(self, config: WorldConfig, n_envs: int) -> None:
        workers = config.workers
        if isinstance(workers, str | os.PathLike) and workers != SCRIPTED:
            workers = _load(os.fspath(workers))
        super().__init__(config, n_envs)
        if isinstance(workers, Policy):
            _check_fit(workers, self)
        self._workers = workers
        self._reader = ActionReader(
            "workers'", "worker", self.worker_action_space(), self.worker_actions
        )
        self.after_tick: Callable[[], None] | None = None

    def play_period(self, rates: Floats, which: Flags) -> None:
        before, ledger = self.outcome["welfare"].copy(), self.state.ledger
        for _ in range(ledger["tick"][which].max(initial=0), self.config.period_length):
            self._choose(rates, which)
            self.step(rates, which)
            if self.after_tick:
                self.after_tick()
        np.subtract(self.outcome["welfare"], before, out=self.outcome["reward"], where=which)

    def _choose(self, rates: Floats, which: Flags) -> None:
        observations, masks = self.worker_obs, self.worker_masks
        if isinstance(self._workers, Policy):
            # One matrix product for all workers, and draws that the env's seed decides.
            flat = observations.reshape(-1, observations.shape[-1])
            chances = self._workers.chances(flat, masks).reshape(masks.shape)
            _sample(chances, self.streams, which, self.worker_actions)
        elif callable(self._workers):
            self._reader.read(self._workers(observations.copy(), masks.copy()))
        else:
            self.script_actions(rates, which)


def _load(source: str) -> Policy:
    if source == "trained":
        raise ValueError(
            'workers="trained": this version ships no trained workers; use "scripted", '
            "or the path of your own policy file"
        )
    file = Path(source, WORKERS_FILE) if Path(source).is_dir() else Path(source)
    if not file.is_file():
        raise ValueError(
            f'workers: there is no file {file}; give "scripted", a policy file, or a folder '
            f"that holds {WORKERS_FILE}"
        )
    return Policy.load(file)


def _check_fit(policy: Policy, world: WorldGame) -> None:
    if policy.rate_grid is not None or policy.head != "categorical":
        raise ValueError("workers: this policy is a planner, or a worker of the labor economy")
    theirs, ours = list(policy.observation_names), world.worker_observation_names
    if theirs != ours:
        raise ValueError(
            f"workers: this policy reads observations of shape ({len(theirs)},) with other names "
            f"than this env's, of shape ({len(ours)},): use the worker_view and the number of "
            "brackets that it was trained with"
        )
    n_actions = policy.chances(np.zeros(len(ours))).size
    if n_actions != N_ACTIONS:
        raise ValueError(f"workers: this policy has {n_actions} actions, not {N_ACTIONS}")


@kernel
def _sample(chances: Floats, streams: Streams, which: Flags, actions: NDArray[Any]) -> None:
    for b in range(len(chances)):
        for i in range(chances.shape[1] if which[b] else 0):
            left, actions[b, i] = uniform(streams, b), 0
            for action in range(chances.shape[2]):
                if left >= 0 and chances[b, i, action] > 0:
                    left, actions[b, i] = left - chances[b, i, action], action
