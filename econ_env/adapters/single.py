"""The Gymnasium env: a batch of one."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.controls import RENDER_MODES, ReplicaControls
from econ_env.adapters.registry import GOVERNMENT_INFO
from econ_env.adapters.seeding import GymSeeding
from econ_env.adapters.watchdog import Watchdog


class TaxEnv(ReplicaControls, GymSeeding, gym.Env):
    """The planner sets each instrument, such as a bracket's rate, and one step is one tax period.

    An env with a `tax_annealing_schedule` starts in its warmup, where every model scores 0. Make
    evaluation envs without one, or let `baselines.CurriculumCallback` copy the cap to them.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(self, env_id: str, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(PlannerBatch(env_id, 1, keywords), 0, render_mode)
        self.action_space = self._batch.government.action_space()
        self.observation_space = self._batch.government.observation_space()
        self.watchdog = Watchdog(self._batch)
        self._action_shape = (self.config.n_instruments,)
        self._keys = ("reward", *self._batch.economy.reported, *GOVERNMENT_INFO)
        self._n_periods = self.config.n_periods
        self._terminates = self.config.at_horizon == "terminate"

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self.watchdog.before_reset()
        super().reset(seed=seed)
        self._seed_batch(seed)
        self._batch.reset(self._batch.everyone)
        return self._batch.observe()[0], {}

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        batch, government = self._batch, self._batch.government
        if government.clock.item(0)[0] >= self._n_periods or not batch.started.item(0):
            raise EpisodeOverError("the episode is over, or has not started: call reset()")
        government.enact(action, batch.everyone, self._action_shape)
        batch.play(batch.everyone)
        period, _, cap, _, _, n_clipped = government.clock.item(0)
        facts = government.rates[0].copy(), cap, n_clipped
        info = dict(zip(self._keys, batch.economy.outcome.item(0) + facts))  # noqa: B905
        reward = info.pop("reward")
        over = period >= self._n_periods
        terminated = over and self._terminates
        return batch.observe()[0], reward, terminated, over and not terminated, info

    def close(self) -> None:
        self.watchdog.after_training()
