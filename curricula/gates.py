"""A gate opens a mask by what it sees, where a schedule opens it by the clock.

It averages its metric over each group of episodes. After a group it opens by one step if

- the metric has settled: it moved by no more than `settled` since the group before, and
- the workers keep up: it is no more than `tolerance` below the best group's.

Both limits are shares of the metric's size, and are widened by two standard errors, so that noise
alone does not hold the gate shut. A gate never closes again.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricula import checks

RETURN, OUTPUT = "return", "productivity"
_MIN_EPISODES, _KNOWN_WITHIN = 8, 0.002  # a group ends early once its mean is this precise


@dataclass(frozen=True)
class Gate:
    """The settings of `{"kind": "gated"}`.

    `metric` is a key of step `info`, averaged over an episode's steps, or "return". Higher must be
    better. By default it is "productivity" where the env reports that, and otherwise the return.
    `n_episodes` is the size of a group, summed over replicas.
    """

    kind: ClassVar[str] = "gated"
    metric: str | None = None
    step: float = 0.05
    tolerance: float = 0.55
    settled: float = 0.03
    n_episodes: int = 64

    def __post_init__(self) -> None:
        if not isinstance(self.metric, str | None):
            raise TypeError(
                f"a gate's metric must be a key of info or 'return', got {self.metric!r}"
            )
        checked = {
            "step": checks.number("step", self.step, 1e-6, 1),
            "tolerance": checks.number("tolerance", self.tolerance, low=0),
            "settled": checks.number("settled", self.settled, low=0),
            "n_episodes": checks.integer("n_episodes", self.n_episodes, low=2),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def to_dict(self) -> dict[str, Any]:
        """A plain dict for JSON or YAML, without the settings that are at their default."""
        defaults = {field.name: field.default for field in fields(self)}
        return {"kind": self.kind} | {k: v for k, v in asdict(self).items() if v != defaults[k]}

    def metric_among(self, keys: Any) -> str:
        """The metric to watch in an env whose step `info` has these keys."""
        if self.metric is None:
            return OUTPUT if OUTPUT in keys else RETURN
        if self.metric == RETURN or self.metric in keys:
            return self.metric
        known = ", ".join(map(str, [RETURN, *keys]))
        raise ValueError(f"unknown gate metric {self.metric!r}; choose from: {known}")


@dataclass
class _Tally:
    n_opened: int = 0
    n_groups: int = 0
    count: int = 0  # of the episodes in the group so far
    mean: float = 0.0
    squares: float = 0.0  # about the mean
    last: float = 0.0
    last_error: float = 0.0
    best: float = 0.0  # less its standard error, since the best of many is flattered


class GateKeeper:
    """Watches the episodes of `n_envs` replicas, and opens a gate."""

    def __init__(self, gate: Gate, n_envs: int) -> None:
        self.gate, self._tally = gate, _Tally()
        self._running = np.zeros((2, n_envs))  # each episode's total, and what to divide it by

    @property
    def share(self) -> float:
        return min(round(self._tally.n_opened * self.gate.step, 12), 1.0)

    def note_step(self, rewards: ArrayLike, info: Mapping[str, Any], which: Any) -> None:
        metric = self.gate.metric_among(info)
        totals, divisors = self._running
        try:
            values = np.asarray(rewards if metric == RETURN else info[metric], np.float64)
            values = values.reshape(len(totals), -1).mean(axis=1)[which]
        except (TypeError, ValueError):
            values = np.array(np.nan)
        if not np.isfinite(values).all():
            raise ValueError(f"the gate's metric {metric!r} must be a finite number at every step")
        totals[which] += values
        divisors[which] = 1 if metric == RETURN else divisors[which] + 1

    def end_episodes(self, which: NDArray[np.bool_]) -> None:
        """Episodes that end together open the gate by one step at most."""
        tally, (totals, divisors) = self._tally, self._running[:, which & (self._running[1] > 0)]
        self._running[:, which] = 0
        for value in (totals / divisors).tolist():  # Welford's running variance
            tally.count, gap = tally.count + 1, value - tally.mean
            tally.mean += gap / tally.count
            tally.squares += gap * (value - tally.mean)
        if tally.count >= min(_MIN_EPISODES, self.gate.n_episodes):
            error = math.sqrt(max(tally.squares, 0) / (tally.count - 1) / tally.count)
            if tally.count >= self.gate.n_episodes or error <= _KNOWN_WITHIN * abs(tally.mean):
                self._end_group(tally.mean, error)

    def _end_group(self, mean: float, error: float) -> None:
        gate, tally = self.gate, self._tally
        noise = 2 * math.hypot(error, tally.last_error)
        has_settled = abs(mean - tally.last) <= gate.settled * abs(tally.last) + noise
        keeps_up = tally.best - mean <= gate.tolerance * abs(tally.best) + 2 * error
        best = max(tally.best, mean - error) if tally.n_groups else mean - error
        n_opened = tally.n_opened + bool(tally.n_groups and has_settled and keeps_up)
        self._tally = _Tally(n_opened, tally.n_groups + 1, last=mean, last_error=error, best=best)

    def state_dict(self) -> dict[str, Any]:
        return asdict(self._tally) | {"running": self._running.tolist()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Episodes under way are dropped if the number of replicas has changed."""
        self._tally = _Tally(**{k: type(v)(state[k]) for k, v in asdict(_Tally()).items()})
        running = np.asarray(state["running"])
        self._running[...] = running if running.shape == self._running.shape else 0
