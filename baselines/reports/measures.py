"""The one measure that a comparison's tables lead with and its verdict goes by."""

from typing import NamedTuple

from baselines.reports.names import Comparison


class Measure(NamedTuple):
    key: str  # in each row
    name: str


def measure_of(comparison: Comparison) -> Measure:
    """The economy's own figure if it has one, or else the score, or else the return."""
    if has_gain(comparison):
        return Measure("gain", comparison["ladder"][0]["gain_name"])
    if is_audited(comparison):
        return Measure("audited_welfare", "audited welfare")
    if is_scored(comparison):
        return Measure("score", "score")
    return Measure("mean_return", "return")


def has_gain(comparison: Comparison) -> bool:
    return "gain_name" in comparison["ladder"][0]


def is_scored(comparison: Comparison) -> bool:
    return comparison["ladder"][0]["score"] is not None


def is_audited(comparison: Comparison) -> bool:
    return comparison["ladder"][0].get("audited_welfare") is not None
