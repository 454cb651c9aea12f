"""Counts the steps of a training against its task's budget, and notes how the training went."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from baselines.trainers.budget import StepCount
from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags
from econ_env.economics.brackets import Floats

_N_POINTS = 20
_LOGGED = ("timesteps", "return", "productivity", "tax_cap")


@dataclass
class Usage:
    """What one batch has played in a training."""

    is_the_tasks: bool
    episodes_digest: str  # of its random streams at its first step, which its seed decides
    returns: Floats  # of each replica's episode so far
    n_steps: int = 0


class MainEnvs(NamedTuple):
    """The batch whose cap and workers a training is taken to have ended with."""

    batch: PlannerBatch
    usage: Usage

    @property
    def tax_cap(self) -> float | None:
        """None where the mask is fully open."""
        cap = float(self.batch.mask.state["cap"].max())
        return cap if cap < self.batch.config.largest_rate else None


class Meter(StepCount):
    """An onlooker of all that one training plays, in the task's envs or in any others.

    Its `main` envs are the most used of the task's own. Only if those never played are they the
    most used of the others.
    """

    def __init__(self, task: str, budget: int) -> None:
        super().__init__(budget)
        self.main: MainEnvs | None = None
        self._task, self._episodes = task, list[list[float]]()
        self._usages = WeakKeyDictionary[PlannerBatch, Usage]()
        self._n_own_steps = self._n_steps_of_other_learners = 0

    def __call__(self, batch: PlannerBatch, which: Flags) -> None:
        super().__call__(batch, which)
        n_steps = int(np.count_nonzero(which))
        if batch.task == self._task:
            self._n_own_steps += n_steps
        elif batch.env_id.learns:
            self._n_steps_of_other_learners += n_steps
        # Rates that are decreed meet no cap, and envs that follow a training only evaluate it.
        if batch.government.rates_from == "actions" and not batch.set_aside:
            self._note_training(batch, which, n_steps)

    def check_workers(self) -> None:
        """Refuse a training whose workers, for the most part, were not those of the task's envs."""
        if self._n_steps_of_other_learners > self._n_own_steps:
            raise ValueError(
                f"it played {self._n_steps_of_other_learners:,} steps with workers outside the "
                f"task's envs, and {self._n_own_steps:,} in them. In {self._task} a planner is "
                "scored with the workers whom it trained: use the task's make_envs or make_gym_envs"
            )

    def curve(self) -> dict[str, list[float]]:
        """The means of the episodes in the task's envs, in stretches of equal numbers of them."""
        parts = np.array_split(self._episodes, max(1, min(_N_POINTS, len(self._episodes))))
        means = [part.mean(axis=0) for part in parts if len(part)]
        return {name: [float(f"{row[i]:.5g}") for row in means] for i, name in enumerate(_LOGGED)}

    def _note_training(self, batch: PlannerBatch, which: Flags, n_steps: int) -> None:
        if batch not in self._usages:
            digest = hashlib.sha256(batch.economy.streams.tobytes()).hexdigest()[:12]
            self._usages[batch] = Usage(batch.task == self._task, digest, np.zeros(batch.n_envs))
        usage = self._usages[batch]
        usage.n_steps += n_steps
        if self.main is None or _rank(usage) >= _rank(self.main.usage):
            self.main = MainEnvs(batch, usage)
        if usage.is_the_tasks:
            self._log(batch, which, usage.returns)

    def _log(self, batch: PlannerBatch, which: Flags, returns: Floats) -> None:
        """Add the period to the `returns`, as `evaluate` would, and log episodes that end."""
        outcome, n_earlier = batch.economy.outcome, batch.government.clock["period"] - 1
        returns[which & (n_earlier == 0)] = 0
        returns += which * outcome["reward"] * batch.config.return_discount**n_earlier
        ended = which & batch.at_horizon()
        if ended.any():
            columns = returns, outcome["productivity"], batch.mask.state["cap"]
            self._episodes.append([self.n_steps, *(each[ended].mean() for each in columns)])


def _rank(usage: Usage) -> tuple[bool, int]:
    return usage.is_the_tasks, usage.n_steps
