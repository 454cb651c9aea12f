"""Prioritised replay (Schaul et al., 2016). At an exponent of 0 it is uniform replay."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples

_MIN_ERROR = 1e-5  # so that every transition can still be drawn


class PrioritizedReplay(ReplayBuffer):
    """Draws a transition in proportion to its last error, to the power `exponent`."""

    def __init__(self, *arguments: Any, exponent: float, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._exponent = exponent
        self.priorities = np.zeros((self.buffer_size, self.n_envs))

    def add(self, *arguments: Any, **keywords: Any) -> None:
        self.priorities[self.pos] = self.priorities.max() or 1.0
        super().add(*arguments, **keywords)

    def draw(self, n: int, importance: float) -> tuple[ReplayBufferSamples, Any, np.ndarray]:
        """Transitions, their places, and weights that undo the share `importance` of the bias."""
        filled = self.priorities[: self.size()]
        below = filled.cumsum()
        drawn = below.searchsorted(np.random.random(n) * below[-1])  # noqa: NPY002
        at = np.unravel_index(drawn, filled.shape)
        weights = filled[at] ** -importance
        ended = self.dones[at] * (1 - self.timeouts[at])
        parts = self.observations[at], self.actions[at], self.next_observations[at]
        tensors = map(self.to_torch, (*parts, ended[:, None], self.rewards[at][:, None]))
        return ReplayBufferSamples(*tensors), at, (weights / weights.max()).astype(np.float32)

    def note_errors(self, places: Any, errors: np.ndarray) -> None:
        if np.isfinite(errors).all():  # else the trainer is about to stop
            self.priorities[places] = (np.abs(errors) + _MIN_ERROR) ** self._exponent
