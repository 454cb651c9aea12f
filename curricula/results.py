"""Turns the steps of many replicas into the means of a group of episodes, which a teacher reads."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RETURN = "return"


class Results(dict[str, float]):
    """Each figure's mean over `n_episodes`. `errors` holds the standard errors of those means."""

    def __init__(
        self, means: Mapping[str, float], errors: Mapping[str, float], n_episodes: int
    ) -> None:
        super().__init__(means)
        self.errors, self.n_episodes = errors, n_episodes


@dataclass
class _Mean:
    """A running mean and its standard error, by Welford's method."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0  # about the mean

    def add(self, value: float) -> None:
        gap = value - self.mean
        self.count += 1
        self.mean += gap / self.count
        self.squares += gap * (value - self.mean)

    @property
    def error(self) -> float:
        if self.count < 2:
            return 0.0
        return math.sqrt(max(self.squares, 0) / (self.count - 1) / self.count)


class EpisodeTally:
    """Sums an episode's rewards, and averages each number in `info` over the steps that have it."""

    def __init__(self, n_envs: int) -> None:
        self._n_envs = n_envs
        self._running: dict[str, NDArray[np.float64]] = {}  # by figure: totals, and step counts
        self._group: defaultdict[str, _Mean] = defaultdict(_Mean)

    def note_step(
        self, rewards: ArrayLike, info: Mapping[str, Any], which: NDArray[np.bool_]
    ) -> None:
        """Count a step of the replicas that `which` flags."""
        for name, given in {**info, RETURN: rewards}.items():
            values = as_numbers(given, self._n_envs)
            if values is None:
                continue
            if name not in self._running:
                self._running[name] = np.zeros((2, self._n_envs))
            totals, n_steps = self._running[name]
            totals[which] += values[which]
            n_steps[which] += 1

    def end_episodes(self, which: NDArray[np.bool_]) -> None:
        """Add the episodes of these replicas to the group."""
        for name, running in self._running.items():
            totals, n_steps = running[:, which & (running[1] > 0)]
            values = totals if name == RETURN else totals / n_steps
            for value in values.tolist():
                self._group[name].add(value)
            running[:, which] = 0

    def abandon_episodes(self) -> None:
        self._running.clear()

    def results(self) -> Results:
        """The means of the group so far."""
        means = {name: each.mean for name, each in self._group.items()}
        errors = {name: each.error for name, each in self._group.items()}
        return Results(means, errors, max((each.count for each in self._group.values()), default=0))

    def start_group(self) -> None:
        self._group.clear()

    def state_dict(self) -> dict[str, Any]:
        return {
            "running": {name: each.tolist() for name, each in self._running.items()},
            "group": {name: asdict(each) for name, each in self._group.items()},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the tally. Episodes under way are dropped if the number of replicas differs."""
        running = {name: np.array(each, float) for name, each in state["running"].items()}
        self._running = {k: v for k, v in running.items() if v.shape == (2, self._n_envs)}
        self._group = defaultdict(_Mean, {k: _Mean(**v) for k, v in state["group"].items()})


def as_numbers(given: object, n_envs: int) -> NDArray[np.float64] | None:
    """One number for each replica, with the mean for an array. None if `given` is no numbers."""
    try:
        array = np.asarray(given)
    except ValueError:  # ragged
        return None
    if array.dtype.kind not in "biuf" or not array.size or array.size % n_envs:
        return None
    return array.reshape(n_envs, -1).mean(axis=1, dtype=np.float64)
