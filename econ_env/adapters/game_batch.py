"""The whole game as arrays: workers and planner, over B replicas. PettingZoo's env wraps this."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from econ_env.adapters import registry
from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.fit import check_fit
from econ_env.adapters.models import cap_reached
from econ_env.adapters.rate_setters import PlannerLike, Player, as_planner, rate_setter
from econ_env.base.actions import ActionReader
from econ_env.base.economy import Flags
from econ_env.core.pickling import PickledWhole
from econ_env.economics.brackets import Floats
from econ_env.planners import Planner, Policy


class Step(NamedTuple):
    """What `reset` and `step` return. The arrays are valid until the next call."""

    worker_obs: NDArray[np.float32]  # (B, N, F)
    planner_obs: NDArray[np.float32]  # (B, P)
    worker_rewards: Floats  # (B, N)
    planner_rewards: Floats  # (B,)
    done: bool  # replicas end together


def make_batch(env_id: str, n_envs: int, seed: int | None = None, **keywords: Any) -> "GameBatch":
    """Make many replicas of an economy's game, which a trainer steps as arrays.

    Args:
        env_id: The Gymnasium id of the labor economy or the world.
        n_envs: The number of replicas.
        seed: Replica i is seeded `seed + i`. None draws the seeds at the first reset.
        **keywords: The id's own keywords, and three more. `planner` is any planner that `evaluate`
            takes, or a policy's file, which then plays the planner. It stays within `tax_cap`, or
            else within the cap that its training reached. `shaped_rewards=True` gives the workers
            the rewards that those of the Learning ids learn from, in place of their utility.

    Returns:
        A batch with `reset()` and `step(worker_actions, planner_actions)`.
    """
    batch = GameBatch(env_id, n_envs, **keywords)
    batch.seed(seed)
    return batch


class GameBatch(PickledWhole):
    """A step is a tick of the world, or half a period of the labor economy. The caller resets."""

    def __init__(
        self,
        env_id: str,
        n_envs: int,
        planner: PlannerLike | str | os.PathLike[str] | None = None,
        shaped_rewards: bool = False,
        tax_cap: float | None = None,
        **keywords: Any,
    ) -> None:
        if not isinstance(shaped_rewards, bool | np.bool_):
            raise TypeError(f"shaped_rewards must be True or False, got {shaped_rewards!r:.80}")
        if registry.find(env_id).learns:
            plain = registry.find(env_id).without_learning(keywords)[0]
            raise ValueError(f"the workers of {env_id} play themselves: play them in {plain}")
        if keywords.get("workers", "scripted") != "scripted":
            raise ValueError("workers= is for the Gymnasium ids; here you play the workers")
        if isinstance(planner, str | os.PathLike):
            planner = Policy.load(os.fspath(planner))
        self.planner = None if planner is None else as_planner(planner)
        self._batch = batch = PlannerBatch(env_id, n_envs, keywords, as_game=True)
        self._game, self._government, self._mask = batch.game, batch.government, batch.mask
        self.n_envs, self.config = batch.n_envs, batch.config
        self.instrument_names = list(self._government.instrument_names)
        self.worker_action_space = self._game.worker_action_space()
        self.worker_observation_space = self._game.worker_observation_space()
        self.worker_observation_names = list(self._game.worker_observation_names)
        self.planner_action_space = self._government.action_space()
        self.planner_observation_space = self._government.observation_space()
        self.planner_observation_names = list(self._government.observation_names)
        self._workers = ActionReader(
            "workers'", "worker", self.worker_action_space, self._game.worker_actions
        )
        self._planner_actions = np.zeros_like(self._government.rates)
        self._planners = ActionReader(
            "planner's", "bracket", self.planner_action_space, self._planner_actions
        )
        self._period_rewards = np.zeros(self.n_envs)  # for a teacher who watches the return
        self._set_rates: Callable[[], None] | None = None
        self._is_shaped = shaped_rewards
        if isinstance(planner, list | tuple | np.ndarray):
            self._government.decree(planner)  # refuses bad rates now, not at the first step
        if self.planner is not None:
            check_fit(self.planner, batch)
            self._mask.limit_to(cap_reached(self.planner) if tax_cap is None else tax_cap)
        elif tax_cap is not None:
            raise ValueError("tax_cap= is the cap of planner=: call set_tax_cap for your own")

    def seed(self, seed: int | None) -> None:
        """Seed replica i with `seed + i`. None leaves the streams running."""
        self._batch.seed(seed)
        if seed is not None and isinstance(self.planner, Planner):
            self.planner.start(seed)

    def reset(self, seed: int | None = None) -> Step:
        self.seed(seed)
        self._batch.reset(self._batch.everyone)
        self._period_rewards[...] = 0
        self._set_rates = None if self.planner is None else rate_setter(self.planner, self._batch)
        return self.last_step()

    def step(self, worker_actions: ArrayLike, planner_actions: ArrayLike | None = None) -> Step:
        """Play actions of shapes (B, N) and (B, brackets), or raise and change nothing.

        The planner's count only while `planner_acts`. At other times they may be None.
        """
        batch, game = self._batch, self._game
        if self._done or not batch.started.item(0):
            raise EpisodeOverError("the episode is over, or has not started: call reset()")
        self._workers.read(worker_actions)
        if self.planner is not None:
            self._consult(self.planner, planner_actions)
        elif self.planner_acts:
            self._planners.read(planner_actions)
            self._government.enact(
                self._planner_actions, batch.everyone, self._planner_actions.shape
            )
        elif planner_actions is not None:
            self._planners.read(planner_actions)
        if self._is_shaped and self.workers_act:
            rates = self._government.rates
            take_step = partial(game.step, rates, batch.everyone)
            game.worker_rewards[...] = game.shaped_rewards(take_step, rates)
        else:
            game.step(self._government.rates, batch.everyone)
        self._period_rewards += game.outcome["reward"]
        if self.planner_acts:
            batch.end_period(batch.everyone, self._period_rewards)
            self._period_rewards[...] = 0
            game.outcome["reward"] = batch.rewards()
        return self.last_step()

    def last_step(self) -> Step:
        """What the last `reset` or `step` returned, also after `load_state_dict`."""
        game, rewards = self._game, self._game.outcome["reward"].copy()
        return Step(
            game.worker_obs, self._batch.observe(), game.worker_rewards, rewards, self._done
        )

    @property
    def planner_acts(self) -> bool:
        """Whether the next step begins a period, so that the planner's action counts."""
        return self._game.steps_into_period == 0

    @property
    def workers_act(self) -> bool:
        """Whether the workers' next actions count. Those who choose hours wait for the rates."""
        return self._game.worker_masks is not None or not self.planner_acts

    @property
    def worker_masks(self) -> Flags | None:
        """(B, N, 50) in the world, and None in the labor economy."""
        return self._game.worker_masks

    @property
    def planner_masks(self) -> Flags:
        """(B, brackets x rates): the open grid rates, or within a period those in force."""
        return self._mask.open_rates() if self.planner_acts else self._government.rates_in_force()

    @property
    def completions(self) -> NDArray[np.int64]:
        return self._government.completions()

    @property
    def tax_cap(self) -> Floats:
        return self._mask.state["cap"].copy()

    def set_completions(self, n: int) -> None:
        """Set the clock. The cap follows now if the episode has had no step, else at reset."""
        self._government.set_completions(n, now=self.planner_acts)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        """Override the clock until given None. It applies when `set_completions` would."""
        self._mask.set_tax_cap(rate, now=now and self.planner_acts)

    def info(self) -> dict[str, NDArray[Any]]:
        """What a Gymnasium step's `info` holds, as of now, in arrays over replicas."""
        return self._batch.info()

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Copies of the workers' arrays, with the replicas on the first axis."""
        return self._batch.snapshot()

    def state_dict(self) -> dict[str, Any]:
        """The whole state, random streams included. What `planner=` remembers is not in it."""
        return self._batch.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._batch.load_state_dict(state)

    @property
    def _done(self) -> bool:
        return self._government.clock["period"].item(0) >= self.config.n_periods

    def _consult(self, planner: Player, planner_actions: ArrayLike | None) -> None:
        if planner_actions is not None:
            raise ValueError("planner= plays the planner here: pass no planner_actions")
        if self.planner_acts:
            # A loaded state needs no reset, so there may be no setter yet.
            self._set_rates = self._set_rates or rate_setter(planner, self._batch)
            self._set_rates()
