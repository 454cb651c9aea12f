"""The Gymnasium env: a batch of one."""

from collections.abc import Callable
from functools import cached_property, partial
from struct import Struct
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.controls import RENDER_MODES, ReplicaControls
from econ_env.adapters.registry import GOVERNMENT_INFO
from econ_env.adapters.seeding import GymSeeding
from econ_env.adapters.watchdog import Watchdog
from econ_env.core.pickling import PickledWhole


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
        batch, government = self._batch, self._batch.government
        read_clock, read_outcome, copy_rates = self._readers
        if read_clock()[0] >= self._n_periods or not batch.started.item(0):
            raise EpisodeOverError("the episode is over, or has not started: call reset()")
        government.enact(action, batch.everyone, self._action_shape)
        batch.play(batch.everyone)
        period, _, cap, _, _, n_clipped, excess = read_clock()
        outcome, info = read_outcome(), self._blank_info.copy()
        for i, name in self._reported:  # twice as fast as `dict(zip(...))`
            info[name] = outcome[i]
        info["rates"], info["tax_cap"], info["n_clipped"] = copy_rates(), cap, n_clipped
        penalty = excess and batch.mask_penalty and batch.mask_penalty * excess * batch.usual_gain
        info["mask_penalty"] = penalty
        observation = government.observe(batch.economy.summary).flatten()
        over = period >= self._n_periods
        terminated = over and self._terminates
        return observation, outcome[0] - penalty, terminated, over and not terminated, info

    def close(self) -> None:
        self.watchdog.after_training()

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a view would no longer follow its array."""
        return {name: value for name, value in vars(self).items() if name != "_readers"}

    @cached_property
    def _readers(self) -> tuple[Callable[[], Any], ...]:
        """Views of the clock, the outcome and the rates. numpy's own access would double a step."""
        government, outcome = self._batch.government, self._batch.economy.outcome
        return _reader(government.clock), _reader(outcome), government.rates[0].copy


def _reader(records: NDArray[Any]) -> Callable[[], tuple[Any, ...]]:
    """A function that returns the fields of the one record, as they are when it is called."""
    codes = "".join(records.dtype[name].char for name in records.dtype.names or ())
    return partial(Struct(codes).unpack, records.view(np.uint8).data)
