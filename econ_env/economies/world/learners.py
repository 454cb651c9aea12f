"""Workers who learn in the world, where a kernel plays many ticks without returning to Python."""

from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import PlainValidator

from curricula import Exponential, Linear
from econ_env.base.economy import Flags
from econ_env.core.jit import inlined, kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.objectives import WelfareFunction, check_welfare
from econ_env.economies.world import rules
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.game import WorldGame, look_compact, look_full
from econ_env.economies.world.state import World, replica
from econ_env.learning.agents import Agents, Rollout, choose
from econ_env.learning.network import Vector
from econ_env.workers.config import LearningConfig
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import TRAINED

_WORKERS_AT_ONCE = 64
_MICROSECONDS_PER_DECISION = 0.3  # roughly


class LearningWorldConfig(LearningConfig, WorldConfig):
    """The keywords of `LearningGatherTradeBuild-v0` and `LearningGatherTradeBuildContinuous-v0`."""

    defaults: ClassVar = {
        "learning_rate": Linear(6e6, 1 / 18e6, start=0.002, end=0.0005),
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
    relief: ClassVar[str | None] = TRAINED


class ColdStartConfig(LearningWorldConfig):
    """The keywords of the ColdStart ids, whose workers feel labor's whole cost from the start."""

    defaults: ClassVar = LearningWorldConfig.defaults | {
        "labor_cost": 1.0,
        # The bonus is in utility. Relative to the advantages' spread, it would shrink whenever
        # workers did less, so that they would try even less, until they stood still for good.
        "ent_coef": Exponential(3e6, 1 / 15e6, start=0.13, end=0.015),
        "normalize_advantage": False,
    }
    relief: ClassVar = None  # the fate of its own workers is its result

    welfare: Annotated[str | WelfareFunction, PlainValidator(check_welfare)] = (
        "inverse_income_utility"
    )
    """The planner's objective: a name, or a function of an `Allocation`."""


class _Crowd(NamedTuple):
    """The arrays over all workers that a tick reads and writes, each (B, N, ...)."""

    obs: Vector
    masks: Flags
    actions: rules.Actions
    rewards: Floats
    returns: Floats
    pay: Floats  # the two parts of `Game.worker_accounts`
    effort: Floats
    felt: Floats  # utility before the tick, with the share of labor's cost that they feel


class _Stretch(NamedTuple):
    """Some ticks of one period."""

    rates: Floats
    which: Flags
    labor_cost: float  # the share of it that workers feel
    first_step: int  # of the rollout
    n_steps: int


class WorldLearners(LearningWorkers):
    """Workers who play exactly as `LearningWorkers` do, many times faster in a small batch."""

    game: WorldGame

    def _collect(self, n_steps: int, rates: Floats, which: Flags, labor_cost: float) -> None:
        game, learner, n_workers = self.game, self._learner, self.game.config.n_workers
        accounts = np.zeros((2, *self.returns.shape))
        game.worker_accounts(rates, accounts)
        pay, effort = accounts
        played = game.worker_obs, game.worker_masks, game.worker_actions, game.worker_rewards
        crowd = _Crowd(*played, self.returns, pay, effort, felt=pay - labor_cost * effort)
        stretch = _Stretch(rates, which, labor_cost, learner.n_filled, n_steps)
        full = True if game.config.worker_view == "full" else None  # only one look is compiled

        def part(start: int, stop: int) -> None:
            scratch = learner.network.new_scratch()
            _play(game.kernel_arrays, crowd, learner.agents, scratch, stretch, full, start, stop)

        cost = n_steps * n_workers * _MICROSECONDS_PER_DECISION
        over_replicas(part, game.n_envs, cost, most_threads=learner.n_threads)
        game.apply_custom_welfare(which)
        learner.n_filled += n_steps


@kernel
def _play(
    arrays: tuple,
    crowd: _Crowd,
    agents: Agents,
    scratch: Vector,
    stretch: _Stretch,
    full: bool | None,
    start: int,
    stop: int,
) -> None:
    """Play the stretch in these replicas, in groups that stay in the processor's cache."""
    (n_envs, n_workers), rates, which = crowd.actions.shape, stretch.rates, stretch.which
    group_size = -(-_WORKERS_AT_ONCE // n_workers)
    for first in range(start, stop, group_size):
        end = min(first + group_size, stop)
        obs = crowd.obs[first:end].reshape((end - first) * n_workers, crowd.obs.shape[2])
        masks = crowd.masks[first:end].reshape(len(obs), crowd.masks.shape[2])
        for step in range(stretch.first_step, stretch.first_step + stretch.n_steps):
            choose(agents, obs, masks, (step * n_envs + first) * n_workers, scratch)
            for b in range(first, end):
                row = (step * n_envs + b) * n_workers
                if which[b]:
                    _tick(replica(arrays, rates, b), b, crowd, agents.rollout, row, stretch)
                else:
                    agents.rollout.rewards[row : row + n_workers] = 0
            if full is None:
                look_compact(arrays, rates, crowd.obs, crowd.masks, which, first, end)
            else:
                look_full(arrays, rates, crowd.obs, crowd.masks, which, first, end)


@inlined
def _tick(
    world: World, b: int, crowd: _Crowd, rollout: Rollout, row: int, stretch: _Stretch
) -> None:
    """Play replica `b`'s decisions, which the rollout holds from `row` on, and reward them."""
    for i in range(len(world.workers)):
        crowd.actions[b, i] = rollout.actions[row + i, 0]
    rules.tick(world, crowd.actions[b])
    coin_moved = rules.appraise(world, crowd.rewards[b])
    if coin_moved or world.ledger.tick == 0:
        rules.anticipate_tax(world, crowd.pay[b])
    rules.price_labor(world, crowd.effort[b])
    for i in range(len(world.workers)):
        felt = crowd.pay[b, i] - stretch.labor_cost * crowd.effort[b, i]
        rollout.rewards[row + i] = felt - crowd.felt[b, i]
        crowd.felt[b, i] = felt
        crowd.returns[b, i] += crowd.rewards[b, i]
