"""Workers who learn in the world, where a kernel plays many ticks without returning to Python."""

from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import PlainValidator

from curricula import Linear
from econ_env.base.economy import Flags
from econ_env.core.jit import accessor, kernel
from econ_env.core.threads import in_threads
from econ_env.economics.brackets import Floats
from econ_env.economics.objectives import WelfareFunction, check_welfare
from econ_env.economies.world import game as kernels
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.game import WorldGame
from econ_env.learning.network import Vector
from econ_env.learning.ppo import Agents, choose
from econ_env.workers.config import LearningConfig
from econ_env.workers.learning import LearningWorkers

_MIN_WORKERS_PER_THREAD, _WORKERS_AT_ONCE = 8, 64


class LearningWorldConfig(LearningConfig, WorldConfig):
    """The keywords of `LearningGatherTradeBuild-v0` and `LearningGatherTradeBuildContinuous-v0`."""

    defaults: ClassVar = {
        "learning_rate": Linear(6e6, 1 / 18e6, start=0.002, end=0.0005),
        # With a smaller bonus at first, some workers in the cold start give up even with no tax.
        "ent_coef": Linear(2e6, 1 / 16e6, start=0.11, end=0.025),
        # Workers who feel the whole cost from the start can learn to stand still before they find
        # what pays. Zheng et al. (arXiv 2004.13332) phase it in for the same reason.
        "labor_cost": Linear(0, 1 / 4e6),
        "gamma": 0.993,
        "gae_lambda": 0.88,
        "vf_coef": 5,
        "value_scale": 10,
    }
    decisions_to_settle: ClassVar = 5e6


class ColdStartConfig(LearningWorldConfig):
    """The keywords of the ColdStart ids, whose workers feel labor's whole cost from the start."""

    defaults: ClassVar = LearningWorldConfig.defaults | {"labor_cost": 1.0}

    welfare: Annotated[str | WelfareFunction, PlainValidator(check_welfare)] = (
        "inverse_income_utility"
    )
    """The planner's objective: a name, or a function of an `Allocation`."""


class _Crowd(NamedTuple):
    """The arrays over all workers that a tick reads and writes."""

    obs: Any
    masks: Flags
    actions: Any
    rewards: Floats
    returns: Floats
    felt: Floats  # utility before the tick
    accounts: Floats  # (2, B, N)


class WorldLearners(LearningWorkers):
    """Workers who play exactly as `LearningWorkers` do, many times faster in a small batch."""

    game: WorldGame

    def _collect(self, n_steps: int, rates: Floats, which: Flags, labor_cost: float) -> None:
        game, learner = self.game, self._learner
        played = game.worker_obs, game.worker_masks, game.worker_actions, game.worker_rewards
        accounts = np.zeros((2, *self.returns.shape))
        crowd = _Crowd(*played, self.returns, np.zeros_like(self.returns), accounts)
        game.worker_accounts(rates, accounts)
        full = True if game.config.worker_view == "full" else None  # only one look is compiled
        steps, stride = (learner.n_filled, n_steps), -(-_WORKERS_AT_ONCE // game.config.n_workers)

        def part(start: int, stop: int) -> None:
            sides = game.kernel_arrays, crowd, learner.agents, learner.network.new_scratch()
            for first in range(start, stop, stride):
                replicas = first, min(first + stride, stop)
                _play(*sides, rates, which, labor_cost, steps, replicas, full)

        n_threads = min(learner.n_threads, self.returns.size // _MIN_WORKERS_PER_THREAD)
        in_threads(part, game.n_envs, n_threads)
        game.apply_custom_welfare(which)
        learner.n_filled += n_steps


@kernel
def _play(
    arrays: tuple,
    crowd: _Crowd,
    agents: Agents,
    scratch: Vector,
    rates: Floats,
    which: Flags,
    labor_cost: float,
    steps: tuple[int, int],  # the rollout's first, and how many
    replicas: tuple[int, int],
    full: bool | None,
) -> None:
    (start, stop), (n_envs, n_workers), rollout = replicas, crowd.actions.shape, agents.rollout
    n_rows = (stop - start) * n_workers
    obs = crowd.obs[start:stop].reshape(n_rows, crowd.obs.shape[2])
    masks = crowd.masks[start:stop].reshape(n_rows, crowd.masks.shape[2])
    actions, rewards = _of(crowd.actions, replicas), _of(crowd.rewards, replicas)
    pay, effort = _of(crowd.accounts[0], replicas), _of(crowd.accounts[1], replicas)
    returns, felt = _of(crowd.returns, replicas), _of(crowd.felt, replicas)
    for step in range(steps[0], steps[0] + steps[1]):
        first = (step * n_envs + start) * n_workers
        choose(agents, obs, masks, first, scratch)
        for i in range(n_rows):
            actions[i] = rollout.actions[first + i, 0]
            felt[i] = pay[i] - labor_cost * effort[i]
        kernels.tick(arrays, rates, crowd.actions, crowd.rewards, which, start, stop)
        kernels.anticipate(arrays, rates, crowd.accounts, start, stop)
        for i in range(n_rows):
            rollout.rewards[first + i] = pay[i] - labor_cost * effort[i] - felt[i]
            returns[i] += rewards[i] * which[start + i // n_workers]
        if full is None:
            kernels.look_compact(arrays, rates, crowd.obs, crowd.masks, which, start, stop)
        else:
            kernels.look_full(arrays, rates, crowd.obs, crowd.masks, which, start, stop)


@accessor
def _of(array: Any, replicas: tuple[int, int]) -> Any:
    """The part of a (B, N) array for these replicas, as one row."""
    part = array[replicas[0] : replicas[1]]
    return part.reshape(part.size)
