"""What a study has stored of a trial, and which trial is the best."""

from statistics import stdev
from typing import NamedTuple

from optuna.trial import FrozenTrial

from baselines.tuning.curves import Curve, value_of
from baselines.tuning.params import Params


class TrialRecord(NamedTuple):
    """A trial or an arm of the verdict, as plain data."""

    number: int
    state: str
    value: float | None
    params: Params
    seeds: list[int]
    curves: dict[int, Curve]
    error: str | None
    same_as: int | None = None  # the earlier trial that it would repeat, and so is not trained

    def spread(self, objective: str) -> float | None:
        """The standard deviation of its value over seeds."""
        values = [value_of(curve, objective) for curve in self.curves.values()]
        return stdev(values) if self.value is not None and len(values) > 1 else None

    @classmethod
    def of(cls, trial: FrozenTrial) -> "TrialRecord":
        attrs = trial.user_attrs
        curves = {s: attrs[f"curve {s}"] for s in attrs["seeds"] if f"curve {s}" in attrs}
        head = trial.number, trial.state.name, trial.value
        return cls(
            *head, attrs["params"], attrs["seeds"], curves, attrs.get("error"), attrs.get("same_as")
        )


def best_of(trials: list[TrialRecord]) -> TrialRecord | None:
    """The completed trial with the highest value. A tie goes to the earlier."""
    complete = [trial for trial in trials if trial.state == "COMPLETE"]
    return max(complete, key=lambda trial: trial.value or 0.0, default=None)
