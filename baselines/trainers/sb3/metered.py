"""A task's envs as an SB3 `VecEnv`, and what else the suite needs of SB3 and torch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from baselines.trainers.budget import hold_to_task
from baselines.trainers.sb3.pace import steps_per_update
from baselines.trainers.sb3.vec_env import TrainingEnvs
from econ_env.adapters.batch import PlannerBatch


class MeteredEnvs(TrainingEnvs):
    """Envs that count their steps, and refuse to run far past a task's budget."""

    def __init__(
        self, env_id: str, n_envs: int, keywords: Mapping[str, Any], task: str, budget: int
    ) -> None:
        super().__init__(env_id, n_envs, keywords)
        self._count = hold_to_task(self._batch, task, budget)

    @property
    def n_steps(self) -> int:
        """The tax periods played, summed over replicas."""
        return self._count.n_steps

    @property
    def batch(self) -> PlannerBatch:
        return self._batch


class ModelSteps(NamedTuple):
    in_all: int  # with those of any earlier training that it was loaded from
    per_update: int


def steps_of(planner: object, episode_length: int) -> ModelSteps | None:
    """What an SB3 model says of its own training. None for any other planner."""
    if not isinstance(planner, BaseAlgorithm):
        return None
    return ModelSteps(planner.num_timesteps, steps_per_update(planner, episode_length))


@contextmanager
def one_thread() -> Iterator[None]:
    """Results repeat only under the same number of threads, and jobs elsewhere have one."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
