"""The gate: a teacher who opens the mask step by step, for as long as the economy keeps up.

It averages its metric over each group of episodes. After a group it opens by one step if

- the metric has settled: it moved by no more than `settled` since the group before, and
- the workers keep up: it is no more than `tolerance` below the best group's.

Both limits are shares of the metric's size, and are widened by two standard errors, so that noise
alone does not hold the gate shut. A gate never closes again.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from curricula.results import RETURN, Results, as_numbers
from curricula.teachers import Teacher

OUTPUT = "productivity"
_MIN_EPISODES, _KNOWN_WITHIN = 8, 0.002  # a group ends early once its mean is this precise


@dataclass(frozen=True)
class Gate(Teacher):
    """A teacher who opens the mask step by step, for as long as a metric stays healthy.

    After each group of episodes, it opens by one step if the metric has settled and is not far
    below its best. It never closes again. `{"kind": "gated"}` stands for it.

    Args:
        metric: A key of step `info`, averaged over an episode's steps, or "return". Higher must be
            better. None is "productivity" where the env reports that, and otherwise the return.
        step: The share of the mask that opens at once.
        tolerance: The share by which the metric may lie below the best group's.
        settled: The share by which the metric may move from one group to the next.
        n_episodes: The size of a group, summed over replicas. A metric that hardly varies needs
            only 8.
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

    def teach(self, share: float, results: Mapping[str, float]) -> float:
        metric = self.metric_among(results)
        mean = results[metric]
        error = results.errors[metric] if isinstance(results, Results) else 0.0
        opens = "last" in self.info and self._is_healthy(mean, error)
        cautious_mean = mean - error  # since the best of many groups is flattered
        best = max(self.info.get("best", cautious_mean), cautious_mean)
        self.info.update(last=mean, last_error=error, best=best)
        return self.share_after(round(share / self.step) + 1) if opens and share < 1 else share

    def share_after(self, n_steps: int) -> float:
        """Give the open share after some openings.

        Args:
            n_steps: How many times the gate has opened.

        Returns:
            The share, from 0 to 1.
        """
        return min(round(n_steps * self.step, 12), 1.0)

    def to_dict(self) -> dict[str, Any]:
        """Describe the gate for JSON or YAML.

        Returns:
            A plain dict, without the settings that are at their default.
        """
        if type(self) is not Gate:
            return super().to_dict()
        defaults = {field.name: field.default for field in fields(self)}
        return {"kind": self.kind} | {k: v for k, v in asdict(self).items() if v != defaults[k]}

    def metric_among(self, keys: Collection[str]) -> str:
        """Choose the metric to watch in an env, or raise a ValueError if the env lacks it.

        Args:
            keys: Those of the env's step `info`.

        Returns:
            One of those keys, or "return".
        """
        if self.metric is None:
            return OUTPUT if OUTPUT in keys else RETURN
        if self.metric == RETURN or self.metric in keys:
            return self.metric
        known = ", ".join(map(str, [RETURN, *keys]))
        raise ValueError(f"unknown gate metric {self.metric!r}; choose from: {known}")

    def _is_healthy(self, mean: float, error: float) -> bool:
        last, best = self.info["last"], self.info["best"]
        noise = 2 * math.hypot(error, self.info["last_error"])
        has_settled = abs(mean - last) <= self.settled * abs(last) + noise
        keeps_up = best - mean <= self.tolerance * abs(best) + 2 * error
        return has_settled and keeps_up

    def _watched(self, rewards: ArrayLike, info: Mapping[str, Any]) -> Mapping[str, Any]:
        metric = self.metric_among(info)
        values = as_numbers(rewards if metric == RETURN else info[metric], np.size(rewards))
        if values is None or not np.isfinite(values).all():
            raise ValueError(f"the gate's metric {metric!r} must be a finite number at every step")
        return {metric: values}

    def _has_seen_enough(self, results: Results) -> bool:
        metric = self.metric_among(results)
        is_precise = results.errors[metric] <= _KNOWN_WITHIN * abs(results[metric])
        ends_early = is_precise and results.n_episodes >= _MIN_EPISODES
        return ends_early or super()._has_seen_enough(results)


def teaching_of_format_1(gate: Gate, state: Mapping[str, Any]) -> dict[str, Any]:
    """The state of a gate's `Teaching`, from the "gate.*" keys in which format 1 kept it."""
    old = {key.removeprefix("gate."): value for key, value in state.items()}
    names = [gate.metric] if gate.metric else [OUTPUT, RETURN]  # it did not say which it watched
    group = {key: old[key] for key in ("count", "mean", "squares")}
    return {
        "share": gate.share_after(old["n_opened"]),
        "info": {key: old[key] for key in ("last", "last_error", "best") if old["n_groups"]},
        "running": dict.fromkeys(names, old["running"]),
        "group": dict.fromkeys(names if old["count"] else (), group),
    }
