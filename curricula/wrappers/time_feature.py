"""Shows the agent how much of the episode is left (Pardo et al., arXiv 1712.00378)."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from curricula import checks


class TimeFeature(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds the time left, 1 at reset and 0 at the horizon, to each observation.

    A Dict observation gains the key "time_left". Any other is flattened and gains a last entry.

    Args:
        env: Any Gymnasium env.
        horizon: The steps of an episode. None takes the spec's `max_episode_steps`, and refuses an
            env that has none.
    """

    def __init__(self, env: gym.Env, horizon: int | None = None) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, horizon=horizon)
        super().__init__(env)
        if horizon is None and env.spec is not None:
            horizon = env.spec.max_episode_steps
        if horizon is None:
            raise ValueError("this env declares no step limit: pass TimeFeature(env, horizon=...)")
        self.horizon = checks.integer("horizon", horizon, low=1)
        self.observation_space = _with_time(env.observation_space)
        self._n_steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._n_steps = 0
        return self._observe(observation), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._n_steps += 1
        return self._observe(observation), reward, terminated, truncated, info

    def _observe(self, observation: Any) -> Any:
        time_left = np.array([max(0.0, 1 - self._n_steps / self.horizon)], np.float32)
        if isinstance(self.observation_space, spaces.Dict):
            return {**observation, "time_left": time_left}
        flat = np.asarray(spaces.flatten(self.env.observation_space, observation))
        return np.concatenate([flat, time_left], dtype=self.observation_space.dtype)


def _with_time(space: spaces.Space) -> spaces.Space:
    if isinstance(space, spaces.Dict):
        if "time_left" in space.spaces:
            raise ValueError("the observation already has a 'time_left' key")
        return spaces.Dict({**space.spaces, "time_left": spaces.Box(0, 1, (1,))})
    flat = spaces.flatten_space(space)
    if not isinstance(flat, spaces.Box):
        raise TypeError(f"cannot add a time feature to {space}: it does not flatten to a Box")
    dtype: Any = np.float64 if flat.dtype == np.float64 else np.float32
    low, high = np.append(flat.low, 0).astype(dtype), np.append(flat.high, 1).astype(dtype)
    return spaces.Box(low, high, dtype=dtype)
