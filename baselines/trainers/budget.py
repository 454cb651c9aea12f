"""A budget of steps, and the count that holds envs to it."""

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags

_GRACE = 1.1  # the most that a last update may take the steps to, as a share of the budget


class StepCount:
    """An onlooker who counts steps, and stops a training that runs away."""

    def __init__(self, budget: int) -> None:
        self.budget, self.n_steps = budget, 0

    def __call__(self, batch: PlannerBatch, which: Flags) -> None:
        self.n_steps += int(np.count_nonzero(which))
        if self.n_steps > _GRACE * self.budget:
            raise self._overspent()

    def check(self, steps_per_update: int) -> None:
        """Refuse steps beyond the budget, but for the rest of the update in which it ended."""
        if self.n_steps > _GRACE * self.budget or self.n_steps >= self.budget + steps_per_update:
            raise self._overspent()

    def _overspent(self) -> ValueError:
        return ValueError(
            f"it took {self.n_steps:,} steps, which is over the task's budget of {self.budget:,}. "
            "Every period counts, in any env and in evaluate, and so does the whole of a last "
            "rollout: train for fewer steps, or with fewer in an update"
        )


def hold_to_task(batch: PlannerBatch, task: str, budget: int) -> StepCount:
    """Mark a batch as a task's, and give it a count of its own, which works outside a suite too."""
    count = StepCount(budget)
    batch.task = task
    batch.onlookers.append(count)
    return count
