"""The statistics of a suite's results, by the methods of Agarwal et al. (2021)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from baselines.reports.page import Rows
from econ_env.evaluation.intervals import (
    Interval,
    chance_of_beating,
    interquartile_mean,
    mean_interval,
)

FEWEST_SEEDS = 5  # for an interval: with fewer, the bootstrap finds leads that are only chance
FAILED, UNSETTLED = "†", "‡"
MEANINGS = {
    FAILED: "Some seeds failed, and are left out.",
    UNSETTLED: "On some seeds the workers had not settled when they were scored.",
}


class Seeds(NamedTuple):
    """One algorithm's results on one task."""

    scored: Rows
    failed: Rows

    @classmethod
    def of(cls, results: Rows) -> "Seeds":
        failed = [row for row in results if row["error"]]
        return cls([row for row in results if not row["error"]], failed)

    @property
    def scores(self) -> list[float]:
        return [row["score"] for row in self.scored]

    @property
    def learns(self) -> bool:
        return any(row["learns"] for row in self.scored)

    @property
    def n_unsettled(self) -> int:
        return sum(row["settled"] is False for row in self.scored)

    @property
    def are_enough(self) -> bool:
        """Whether they support an interval. One does, of a fixed rule whose workers are exact."""
        has_chance = self.learns or any(row["settled"] is not None for row in self.scored)
        return len(self.scored) >= (FEWEST_SEEDS if has_chance else 1)


ByTask: TypeAlias = Mapping[str, Seeds]  # one algorithm's results
NO_SEEDS = Seeds([], [])


class Estimate(NamedTuple):
    """A figure, its 95% interval if there are enough seeds for one, and its marks of caution."""

    value: float | None
    interval: Interval | None
    marks: str


def mean_score(seeds: Seeds) -> Estimate:
    value = float(np.mean(seeds.scores)) if seeds.scored else None
    return _estimate(value, mean_interval(seeds.scores), [seeds])


def middle_score(results: ByTask, tasks: Iterable[str]) -> Estimate:
    """The interquartile mean. An algorithm that lacks one of the tasks has none."""
    groups = [results.get(task, NO_SEEDS) for task in tasks]
    if not (groups and all(each.scored for each in groups)):
        return _estimate(None, None, groups)
    return _estimate(*interquartile_mean(*(each.scores for each in groups)), groups)


def chance_to_beat(pairs: Sequence[tuple[Seeds, Seeds]]) -> Estimate:
    """How often the first of a pair scores more, as a mean over the pairs, one for each task."""
    chance, interval = chance_of_beating([(own.scores, other.scores) for own, other in pairs])
    return _estimate(chance, interval, [each for pair in pairs for each in pair])


def footnotes(marks: str) -> list[str]:
    """What each of these marks means."""
    return [f"{mark} {meaning}" for mark, meaning in MEANINGS.items() if mark in marks]


def _estimate(value: float | None, interval: Interval | None, groups: Sequence[Seeds]) -> Estimate:
    marks = FAILED * any(each.failed for each in groups)
    marks += UNSETTLED * any(each.n_unsettled for each in groups)
    return Estimate(value, interval if all(each.are_enough for each in groups) else None, marks)
