"""A task's envs as a Gymnasium vector env."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from baselines.trainers import seeds
from baselines.trainers.budget import hold_to_task
from econ_env.adapters.vector import TaxVectorEnv


class MeteredGymEnvs(TaxVectorEnv):
    """A seed stands for a range of training episodes here, as it does in the task's SB3 envs."""

    def __init__(
        self,
        env_id: str,
        n_envs: int,
        keywords: Mapping[str, Any],
        autoreset_mode: AutoresetMode | str,
        task: str,
        budget: int,
    ) -> None:
        super().__init__(env_id, n_envs, autoreset_mode=autoreset_mode, **keywords)
        self._count = hold_to_task(self._batch, task, budget)

    @property
    def n_steps(self) -> int:
        """The tax periods played, summed over replicas. A step that only resets is none."""
        return self._count.n_steps

    def seed_first_reset(self, seed: int) -> None:
        """Let a first `reset` that is given no seed begin this seed's episodes."""
        self._seeds.before_reset(seeds.first_training_episode(seed), self._batch.everyone)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Start new episodes.

        Args:
            seed: The seed of a training, or a list with each replica's own. By default, None,
                the episodes go on from the seed that the envs were made with.
            options: As in Gymnasium, such as `{"reset_mask": ...}`. None by default.

        Returns:
            The observations, and an empty `info`.
        """
        if seed is not None and not isinstance(seed, Sequence):
            seed = seeds.first_training_episode(seed)
        return super().reset(seed=seed, options=options)
