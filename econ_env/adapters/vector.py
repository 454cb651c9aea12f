"""The native Gymnasium vector env, which behaves as `SyncVectorEnv` over single envs does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.controls import RENDER_MODES, ReplicaControls, check_render_mode
from econ_env.adapters.seeding import GymSeeding
from econ_env.adapters.watchdog import Watchdog
from econ_env.base.economy import Flags
from econ_env.core.pickling import PickledWhole
from econ_env.planners import Policy


class TaxVectorEnv(PickledWhole, GymSeeding, VectorEnv):
    """After an episode's last step, the next call resets that replica and moves no clock."""

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self._batch = PlannerBatch(env_id, num_envs, keywords)
        self.num_envs, self.config = self._batch.n_envs, self._batch.config
        self.render_mode = check_render_mode(render_mode)
        self.observation_names = list(self._batch.government.observation_names)
        self.instrument_names = list(self._batch.government.instrument_names)
        self.single_action_space = self._batch.government.action_space()
        self.single_observation_space = self._batch.government.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.watchdog, self._step_limit = Watchdog(self._batch), np.inf
        if max_episode_steps not in (None, -1):  # Gymnasium's -1 also means no limit
            self._step_limit = checks.integer("max_episode_steps", max_episode_steps, low=1)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._batch.check_options(options)
        which = np.array((options or {}).get("reset_mask", self._batch.everyone), dtype=bool)
        if which.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must have shape ({self.num_envs},), got {which.shape}")
        self.watchdog.before_reset()
        super().reset(seed=seed if isinstance(seed, int) else None)
        self._seed_batch(seed, which)
        self._batch.reset(which)
        return self._batch.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Flags, Flags, dict[str, Any]]:
        batch = self._batch
        if not batch.started.all():
            raise EpisodeOverError("the episodes have not started: call reset()")
        over = np.logical_or(*self._ends())
        playing, ended = ~over, np.flatnonzero(over)
        batch.government.enact(actions, playing, batch.government.rates.shape)
        info: dict[str, Any] = {}
        if len(ended) < self.num_envs:
            batch.play(playing)
            for name, values in batch.info().items():
                values[ended] = 0
                info[name], info[f"_{name}"] = values, playing.copy()
        if len(ended):
            self.watchdog.before_reset()
            batch.reset(over)
        rewards = np.where(playing, batch.economy.outcome["reward"] - batch.penalties(), 0.0)
        return batch.observe(), rewards, *self._ends(), info

    def _ends(self) -> tuple[Flags, Flags]:
        """Which replicas are terminated, and which truncated."""
        at_horizon = self._batch.at_horizon()
        at_limit = self._batch.government.clock["period"] >= self._step_limit
        if self.config.at_horizon == "terminate":
            return at_horizon, at_limit
        return np.zeros_like(at_horizon), at_horizon | at_limit

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of `env.unwrapped`, or read an attribute, for each replica."""
        replicas = (ReplicaControls(self._batch, i, self.render_mode) for i in range(self.num_envs))
        found = (getattr(replica, name) for replica in replicas)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **_: Any) -> None:
        self.watchdog.after_training()

    @property
    def workers(self) -> Policy:
        """A copy of the workers, whom all replicas share."""
        return ReplicaControls(self._batch, 0, None).workers

    @property
    def completions(self) -> NDArray[np.int64]:
        return self._batch.government.completions()

    @property
    def tax_cap(self) -> NDArray[np.float64]:
        return self._batch.government.clock["cap"].copy()

    def set_completions(self, n: int) -> None:
        self._batch.government.set_completions(n)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        self._batch.government.set_tax_cap(rate, now=now)

    def action_masks(self) -> Flags:
        return self._batch.government.masks()

    def snapshot(self) -> dict[str, NDArray[Any]]:
        return self._batch.snapshot()

    def state_dict(self) -> dict[str, Any]:
        return self._batch.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._batch.load_state_dict(state)
