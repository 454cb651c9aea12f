"""The Gymnasium env: a batch of one."""

from collections.abc import Callable
from functools import cached_property, partial
from struct import Struct
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.controls import RENDER_MODES, ReplicaControls
from econ_env.adapters.registry import GOVERNMENT_INFO
from econ_env.adapters.seeding import GymSeeding
from econ_env.adapters.watchdog import Watchdog
from econ_env.core.pickling import PickledWhole


class _Views(NamedTuple):
    """What a step reads of its batch. numpy's own access would double the time of a step."""

    period: memoryview
    cap: memoryview
    n_clipped: memoryview
    excess: memoryview
    read_outcome: Callable[[], tuple[float, ...]]
    copy_rates: Callable[[], NDArray[np.float64]]


class TaxEnv(PickledWhole, ReplicaControls, GymSeeding, gym.Env):
    """The planner sets each instrument, such as a bracket's rate, and a step is one tax period."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(self, env_id: str, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(PlannerBatch(env_id, 1, keywords), 0, render_mode)
        self.action_space = self._batch.government.action_space()
        self.observation_space = self._batch.government.observation_space()
        self.watchdog = Watchdog(self._batch)
        self._action_shape = (self.config.n_instruments,)
        reported = self._batch.economy.reported
        self._reported = list(enumerate(reported, start=1))  # an outcome starts with the reward
        self._blank_info: dict[str, Any] = dict.fromkeys([*reported, *GOVERNMENT_INFO])
        self._n_periods = self.config.n_periods
        self._terminates = self.config.at_horizon == "terminate"

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._batch.check_options(options)
        self.watchdog.before_reset()
        super().reset(seed=seed)
        self._seed_batch(seed)
        self._batch.reset(self._batch.everyone)
        return self._batch.observe()[0], {}

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        batch, government, views = self._batch, self._batch.government, self._views
        if views.period[0] >= self._n_periods or not batch.started.item(0):
            raise EpisodeOverError("the episode is over, or has not started: call reset()")
        government.enact(action, batch.everyone, self._action_shape)
        batch.play(batch.everyone)
        outcome, info = views.read_outcome(), self._blank_info.copy()
        for i, name in self._reported:  # twice as fast as `dict(zip(...))`
            info[name] = outcome[i]
        info["rates"] = views.copy_rates()
        info["tax_cap"] = cap = views.cap[0]
        info["n_clipped"] = n_clipped = views.n_clipped[0]
        reward, info["mask_penalty"] = outcome[0], 0.0
        if n_clipped:
            reward, info["mask_penalty"] = batch.mask.charge(reward, views.excess[0], cap)
        observation = government.observe(batch.economy.summary).flatten()
        over = views.period[0] >= self._n_periods
        terminated = over and self._terminates
        return observation, reward, terminated, over and not terminated, info

    def close(self) -> None:
        self.watchdog.after_training()

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a view would no longer follow its array."""
        return {name: value for name, value in vars(self).items() if name != "_views"}

    @cached_property
    def _views(self) -> _Views:
        government, mask = self._batch.government, self._batch.mask.state
        outcome = self._batch.economy.outcome
        layout = Struct("".join(outcome.dtype[name].char for name in outcome.dtype.names or ()))
        return _Views(
            period=government.clock["period"].data,
            cap=mask["cap"].data,
            n_clipped=mask["n_clipped"].data,
            excess=mask["excess"].data,
            read_outcome=partial(layout.unpack, outcome.view(np.uint8).data),
            copy_rates=government.rates[0].copy,
        )
