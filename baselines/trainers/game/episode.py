"""A planner's side of a training episode, and the episode itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.evaluation.play import begin_episodes, play_periods
from econ_env.planners import Planner, Policy


class Side(Planner):
    """A planner who belongs to one batch, and is told its rewards."""

    paired = False  # whether replicas 2i and 2i + 1 should share their seed

    def begin(self, rng: np.random.Generator) -> None:
        """Start an episode, in a batch that has just been reset."""

    def reward(self, rewards: Floats) -> None:
        """One for each replica, for the last period."""

    def finish(self) -> None:
        """Learn from the episode that has just ended."""


class LearningSide(Side, ABC):
    paced: tuple[str, ...]  # its settings that follow schedules
    pace: Mapping[str, float]  # their values, which the trainer sets before each episode

    @property
    @abstractmethod
    def policy(self) -> Policy: ...

    @abstractmethod
    def state_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...


def train_periods(planner: Side, batch: PlannerBatch, seed: int, tax_cap: float) -> Iterator[int]:
    """Play an episode in every replica, yielding after each period. `seed` decides all chance."""
    seeds = [seed + i - i % 2 * planner.paired for i in range(batch.n_envs)]
    begin_episodes(batch, seeds if planner.paired else seed, tax_cap)
    planner.begin(np.random.default_rng(seed))
    for period in play_periods(planner, batch):
        planner.reward(batch.economy.outcome["reward"])
        yield period
    planner.finish()
