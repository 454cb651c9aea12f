"""Loads, checks and plays the workers of a policy file, in either economy."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.core.jit import kernel
from econ_env.core.streams import Streams, uniform
from econ_env.economics.brackets import Floats
from econ_env.planners.policy import SHIPPED, Policy

TRAINED, WORKERS_FILE = "trained", "workers.npz"
_BY_NAME = {f"builtin:workers-v{k}": SHIPPED / f"workers-v{k}.npz" for k in range(3)}
_BY_NAME[TRAINED] = _BY_NAME["builtin:workers-v2"]  # always the best


def load_workers(source: str | os.PathLike | Policy) -> Policy:
    """Shipped workers by their name, or those of a policy file or of a folder with one."""
    if isinstance(source, Policy):
        return source
    path = _BY_NAME.get(source, Path(source)) if isinstance(source, str) else Path(source)
    file = path / WORKERS_FILE if path.is_dir() else path
    if not file.is_file():
        raise ValueError(
            f"workers: there is no file {file}; give a policy file, a folder that holds "
            f"{WORKERS_FILE}, or one of {', '.join(_BY_NAME)}"
        )
    return Policy.load(file)


def load_frozen_workers(source: str | os.PathLike | Policy, game: Game) -> Policy:
    """Workers who will play this game without learning. Refuses our best if they cannot."""
    policy = load_workers(source)
    check_workers(policy, game)
    is_our_best = isinstance(source, str) and _BY_NAME.get(source) == _BY_NAME[TRAINED]
    cause = game.why_shipped_workers_fail() if is_our_best else None
    if cause:
        raise ValueError(
            f"workers: the shipped workers cannot play this world: {cause}. Let them adapt to it, "
            "with evaluate(..., adapt_steps=6_400) or in LearningGatherTradeBuild-v0, or train new "
            "ones with `econ-env train world-two-level`"
        )
    return policy


def check_workers(policy: Policy, game: Game) -> None:
    """Refuse a policy that was not trained as a worker of this game."""
    theirs, ours = policy.observation_names, game.worker_observation_names
    if policy.rate_grid is not None:
        raise ValueError("workers: this policy is a planner")
    if not fits(policy, game):
        raise ValueError(
            f"workers: this policy reads observations of shape ({len(theirs)},) with other names "
            f"than this env's, of shape ({len(ours)},): use the economy, the worker_view and the "
            "number of brackets that it was trained with"
        )
    space, n_outputs = game.worker_action_space(), len(policy.members[0][-1][1])
    if isinstance(space, spaces.Discrete):
        if policy.head != "categorical" or n_outputs != space.n:
            raise ValueError(f"workers: this policy has {n_outputs} actions, not {space.n}")
    elif policy.head == "categorical" or n_outputs != 1:
        raise ValueError(f"workers: this policy does not choose one number, from {space}")
    elif not np.allclose(policy.action_range, [space.low[0], space.high[0]]):
        raise ValueError(f"workers: this policy acts in {list(policy.action_range)}, not {space}")


def fits(policy: Policy, game: Game) -> bool:
    """Whether a worker's policy reads this game's observations."""
    return list(policy.observation_names) == list(game.worker_observation_names)


def act_by_policy(policy: Policy, game: Game, which: Flags) -> None:
    """Fill `worker_actions`. Choices are drawn from the env's streams, and hours are the mean."""
    rows, masks = game.worker_obs.reshape(-1, game.worker_obs.shape[-1]), game.worker_masks
    if masks is None:
        game.worker_actions[...] = policy.predict(rows)[0].reshape(game.worker_actions.shape)
    else:
        chances = policy.chances(rows, masks).reshape(masks.shape)
        _sample(chances, game.streams, which, game.worker_actions)


@kernel
def _sample(chances: Floats, streams: Streams, which: Flags, actions: NDArray[Any]) -> None:
    for b in range(len(chances)):
        for i in range(chances.shape[1] if which[b] else 0):
            left, choice = uniform(streams, b), 0
            for action in range(chances.shape[2]):
                choice = action if (left >= 0) & (chances[b, i, action] > 0) else choice
                left -= chances[b, i, action]
            actions[b, i] = choice
