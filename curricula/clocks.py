"""Clocks: what a schedule reads, as a function of the steps taken so far."""

import math
from dataclasses import dataclass

from curricula import checks

UNITS = ("episodes", "steps", "progress")


@dataclass(frozen=True)
class Clock:
    """Converts between steps and what a schedule reads.

    A clock holds no count of its own, so restoring the steps restores every schedule.

    Args:
        unit: "episodes" (finished ones, per replica), "steps" (summed over replicas) or "progress"
            (the share of `budget`, which passes 1 when a run is extended).
        n_envs: The number of replicas.
        episode_length: The steps of an episode. It may be None, except for "episodes".
        budget: The steps of the whole training. It may be None, except for "progress".
        start: The step until which the clock stands at 0. Progress is then the share of the rest of
            the budget.
    """

    unit: str = "episodes"
    n_envs: int = 1
    episode_length: int | None = None
    budget: int | None = None
    start: int = 0

    def __post_init__(self) -> None:
        checks.one_of("clock", self.unit, UNITS)
        checks.integer("n_envs", self.n_envs, low=1)
        checks.integer("start", self.start)
        if self.unit == "episodes":
            checks.integer("the episodes clock's episode_length", self.episode_length, low=1)
        if self.unit == "progress":
            checks.integer("the progress clock's budget", self.budget, low=1)

    def read(self, steps: int) -> float:
        """Read the clock.

        Args:
            steps: The steps so far, summed over replicas.

        Returns:
            The reading, in the clock's unit.
        """
        steps = max(0, steps - self.start)
        return steps // self._stride if self.unit == "episodes" else steps / self._stride

    def step_at(self, reading: float) -> int:
        """Find when the clock reaches a reading.

        Args:
            reading: A value in the clock's unit.

        Returns:
            The first step at which the clock reads at least that.
        """
        if self.unit == "episodes":
            return self.start + max(0, math.ceil(round(reading, 6)) * self._stride)
        return self.start + max(0, math.ceil(round(reading * self._stride, 3)))

    @property
    def _stride(self) -> int:
        """Steps per unit."""
        if self.unit == "episodes":
            return self.n_envs * (self.episode_length or 1)
        return max(1, (self.budget or 1) - self.start) if self.unit == "progress" else 1
