"""Envs whose steps count against one budget, and what else the suite needs of SB3 and torch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from baselines.trainers.sb3.pace import steps_per_update
from baselines.trainers.sb3.vec_env import TrainingEnvs
from curricula.masks import without_penalty
from econ_env.adapters.batch import PlannerBatch

_GRACE = 1.1  # the most that a last update may take the steps to, as a share of the budget
_N_POINTS = 20
_LOGGED = ("timesteps", "return", "productivity", "tax_cap")


class Meter:
    """The steps of all the envs of one training, and the episodes that they have ended."""

    def __init__(self, budget: int) -> None:
        self.budget, self.envs, self.episodes = budget, list["MeteredEnvs"](), list[list[float]]()

    @property
    def n_steps(self) -> int:
        return sum(envs.n_steps for envs in self.envs)

    @property
    def most_used(self) -> "MeteredEnvs | None":
        return max(self.envs, key=lambda envs: envs.n_steps, default=None)

    def check(self, trained: object = None) -> None:
        """Refuse steps beyond the budget, but for the rest of the update in which it ended."""
        n_steps, update = self.n_steps, max((envs.num_envs for envs in self.envs), default=1)
        if isinstance(trained, BaseAlgorithm):
            n_steps = max(n_steps, trained.num_timesteps)
            episode_length = max((envs.config.n_periods for envs in self.envs), default=1)
            update = steps_per_update(trained, episode_length)
        if n_steps > _GRACE * self.budget or (trained and n_steps >= self.budget + update):
            raise ValueError(
                f"it took {n_steps:,} steps, which is over the task's budget of {self.budget:,}. "
                "Every env from make_envs counts, and so does the whole of a last rollout: train "
                "for fewer steps, or with fewer in an update"
            )

    def curve(self) -> dict[str, list[float]]:
        """The training episodes' means, in stretches of equal numbers of them."""
        parts = np.array_split(self.episodes, max(1, min(_N_POINTS, len(self.episodes))))
        means = [part.mean(axis=0) for part in parts if len(part)]
        return {name: [float(f"{row[i]:.5g}") for row in means] for i, name in enumerate(_LOGGED)}


class MeteredEnvs(TrainingEnvs):
    def __init__(self, meter: Meter, env_id: str, n_envs: int, keywords: Mapping[str, Any]) -> None:
        super().__init__(env_id, n_envs, keywords)
        self.n_steps, self._meter, self._earned = 0, meter, 0.0
        meter.envs.append(self)

    @property
    def batch(self) -> PlannerBatch:
        return self._batch

    def reset(self) -> np.ndarray:
        self._earned = 0.0
        return super().reset()

    def step_wait(self) -> VecEnvStepReturn:
        _, rewards, dones, infos = step = super().step_wait()
        self.n_steps += self.num_envs
        self._meter.check()
        self._earned += np.mean(list(map(without_penalty, rewards, infos)))
        if dones.all():
            last = (np.mean([info[name] for info in infos]) for name in _LOGGED[2:])
            self._meter.episodes.append([self._meter.n_steps, self._earned, *last])
            self._earned = 0.0
        return step


@contextmanager
def one_thread() -> Iterator[None]:
    """Results repeat only under the same number of threads, and jobs elsewhere have one."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
