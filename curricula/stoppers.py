"""Stoppers: rules that say when training is over.

A stopper is called with `(results, global_step)` as often as the trainer likes. `results` holds
"mean_return" only when there is a new evaluation, and "mask_opening" while a curriculum is still
changing the task. Between evaluations, a stopper that needs one keeps its last verdict.
"""

import copy
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, TypeVar

from curricula import checks

Results = Mapping[str, Any] | None


class Stopper(ABC):
    """The base class of a rule that ends training. A subclass defines `__call__`.

    It may list its settings in `defaults`. Whatever it must remember goes in `info` as plain data,
    which checkpoints save and restore. `a | b` stops when either does, and `a & b` when both do.

    Args:
        config: Its settings, which it reads as `self.config`. None keeps the defaults.
        tasks: The names of sub-tasks, which `tasks_status` then tracks. None is no sub-tasks.
    """

    name: ClassVar[str] = "stopper"
    defaults: ClassVar[Mapping[str, Any] | None] = None  # None accepts any settings

    def __init__(
        self, config: Mapping[str, Any] | None = None, tasks: Iterable[Hashable] | None = None
    ) -> None:
        self.config = {**(self.defaults or {}), **(config or {})}
        if self.defaults is not None:
            for key in self.config:
                checks.one_of(f"{self.name} stopper setting", key, self.defaults)
        self.tasks_status = dict.fromkeys(tasks or (), False)
        self.info: dict[str, Any] = {}
        self._setup()

    def _setup(self) -> None:  # noqa: B027
        """Check the settings and fill `info`."""

    @abstractmethod
    def __call__(self, results: Results, global_step: int) -> bool:
        """Decide whether to stop.

        Args:
            results: The latest figures, or None. They hold "mean_return" only after a new
                evaluation, and "mask_opening" says whether a curriculum is still changing the task.
            global_step: The steps so far.

        Returns:
            Whether to stop now.
        """

    @property
    def reason(self) -> str:
        """Why it stopped, in words for the user."""
        return self.name

    def set_terminate(self, task: Hashable) -> None:
        """Mark one sub-task as finished.

        Args:
            task: One of the stopper's `tasks`.
        """
        if task not in self.tasks_status:
            raise ValueError(checks.unknown("task", task, map(str, self.tasks_status)))
        self.tasks_status[task] = True

    def all(self) -> bool:
        """Say whether the sub-tasks are done.

        Returns:
            True if there are sub-tasks and every one is finished.
        """
        return bool(self.tasks_status) and all(self.tasks_status.values())

    def state_dict(self) -> dict[str, Any]:
        """Save everything that the stopper remembers.

        Returns:
            Plain data, which JSON can store.
        """
        finished = list(self.tasks_status.values())
        return {"format_version": 1, "info": copy.deepcopy(self.info), "finished": finished}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore what a stopper with the same settings and tasks remembered.

        Args:
            state: What `state_dict` returned.
        """
        checks.integer("format_version", state["format_version"], 1, 1)
        self.tasks_status = dict(zip(self.tasks_status, state["finished"], strict=True))
        self.info = copy.deepcopy(state["info"])

    def __or__(self, other: "Stopper") -> "Stopper":
        return AnyOf({"stoppers": [self, other]})

    def __and__(self, other: "Stopper") -> "Stopper":
        return AllOf({"stoppers": [self, other]})


_REGISTRY: dict[str, type[Stopper]] = {}
_Class = TypeVar("_Class", bound=type[Stopper])


def register_stopper(name: str) -> Callable[[_Class], _Class]:
    """Make a stopper of your own available to `get_stopper` and to configs.

    Args:
        name: A name that no built-in stopper has.

    Returns:
        A decorator for a subclass of `Stopper`.
    """

    def register(cls: _Class) -> _Class:
        if name in _REGISTRY and _REGISTRY[name].__module__ == __name__:
            raise ValueError(f"{name!r} is a built-in stopper: choose another name")
        cls.name = name
        _REGISTRY[name] = cls
        return cls

    return register


def get_stopper(name: str) -> type[Stopper]:
    """Look up a kind of stopper.

    Args:
        name: A built-in name, such as "plateau", or one that you have registered.

    Returns:
        Its class, which takes `(config, tasks=None)`.
    """
    return _REGISTRY[checks.one_of("stopper", name, _REGISTRY)]


def as_stopper(spec: Stopper | str | Mapping[str, Any]) -> Stopper:
    """Build a stopper from any of the forms that users may give.

    Args:
        spec: A `Stopper`, a name, or a dict of "name" and the settings.

    Returns:
        The stopper.
    """
    if isinstance(spec, Stopper):
        return spec
    if isinstance(spec, str):
        return get_stopper(spec)({})
    if not isinstance(spec, Mapping) or "name" not in spec:
        raise ValueError(f"a stopper is a name, or a dict with a 'name' key, got {spec!r}")
    return get_stopper(spec["name"])({key: spec[key] for key in spec if key != "name"})


@register_stopper("none")
class Never(Stopper):
    """Never stops."""

    def __call__(self, results: Results, global_step: int) -> bool:
        return False


@register_stopper("simple_training")
class MaxStep(Stopper):
    """Stops at or past `max_step`."""

    defaults: ClassVar = {"max_step": 100}

    def _setup(self) -> None:
        checks.number("max_step", self.config["max_step"], low=0)
        self.info = {"reached_max_step": False}

    def __call__(self, results: Results, global_step: int) -> bool:
        self.info["reached_max_step"] = bool(global_step >= self.config["max_step"])
        return self.info["reached_max_step"]

    @property
    def reason(self) -> str:
        return f"{self.name}: reached step {self.config['max_step']:,.0f}"


@register_stopper("simple_rollout")
class MaxRolloutStep(MaxStep):
    """Stops at or past `max_step`, for callers whose `global_step` counts rollouts."""


@register_stopper("threshold")
class Threshold(Stopper):
    """Stops while the latest `metric` is at least `value`."""

    defaults: ClassVar = {"value": None, "metric": "mean_return"}

    def _setup(self) -> None:
        checks.number("the threshold stopper's value", self.config["value"])
        self.info = {"reached": False}

    def __call__(self, results: Results, global_step: int) -> bool:
        value = (results or {}).get(self.config["metric"])
        if value is not None:
            self.info["reached"] = bool(value >= self.config["value"])
        return self.info["reached"]

    @property
    def reason(self) -> str:
        return f"threshold: {self.config['metric']} reached {self.config['value']:g}"


@register_stopper("plateau")
class Plateau(Stopper):
    """Stops after `patience` evaluations in a row that fail to beat the best by `min_delta`.

    Its count starts once the mask has opened: a closed mask is flat by construction.
    """

    defaults: ClassVar = {"patience": 5, "min_delta": 0.0, "metric": "mean_return"}

    def _setup(self) -> None:
        checks.integer("patience", self.config["patience"], low=1)
        checks.number("min_delta", self.config["min_delta"], low=0)
        self.info = {"best": None, "n_stale": 0}

    def __call__(self, results: Results, global_step: int) -> bool:
        results = results or {}
        value = results.get(self.config["metric"])
        if results.get("mask_opening"):
            self.info.update(best=None, n_stale=0)
        elif value is not None:
            best = -math.inf if self.info["best"] is None else self.info["best"]
            if value > best + self.config["min_delta"]:
                self.info.update(best=float(value), n_stale=0)
            else:
                self.info["n_stale"] += 1
        return self.info["n_stale"] >= self.config["patience"]

    @property
    def reason(self) -> str:
        return f"plateau: no better {self.config['metric']} in {self.info['n_stale']} evaluations"


@register_stopper("wall_time")
class WallTime(Stopper):
    """Stops after `seconds`, counted from when it was made, and on from a restored state."""

    defaults: ClassVar = {"seconds": None}

    def _setup(self) -> None:
        checks.number("the wall_time stopper's seconds", self.config["seconds"], low=0)
        self.info = {"elapsed": 0.0}
        self._last_call = time.monotonic()

    def __call__(self, results: Results, global_step: int) -> bool:
        now = time.monotonic()
        self.info["elapsed"] += now - self._last_call
        self._last_call = now
        return self.info["elapsed"] >= self.config["seconds"]

    @property
    def reason(self) -> str:
        return f"wall_time: ran for {self.config['seconds']:g} s"


class _Combined(Stopper):
    defaults: ClassVar = {"stoppers": ()}

    def _setup(self) -> None:
        specs = self.config["stoppers"]
        if not isinstance(specs, list | tuple) or not specs:
            raise ValueError(f"the {self.name} stopper needs a list under 'stoppers'")
        self.stoppers = [as_stopper(spec) for spec in specs]
        self.info = {"verdicts": [False] * len(specs)}

    def _ask(self, results: Results, global_step: int) -> list[bool]:
        """Every member sees every call, so that none misses an evaluation."""
        self.info["verdicts"] = [bool(stop(results, global_step)) for stop in self.stoppers]
        return self.info["verdicts"]

    @property
    def reason(self) -> str:
        pairs = zip(self.stoppers, self.info["verdicts"], strict=True)
        return " and ".join(stopper.reason for stopper, fired in pairs if fired)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"members": [s.state_dict() for s in self.stoppers]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        for stopper, member in zip(self.stoppers, state["members"], strict=True):
            stopper.load_state_dict(member)


@register_stopper("any")
class AnyOf(_Combined):
    """Stops when any of `stoppers` does; also written `a | b`."""

    def __call__(self, results: Results, global_step: int) -> bool:
        return any(self._ask(results, global_step))


@register_stopper("all")
class AllOf(_Combined):
    """Stops when all of `stoppers` do; also written `a & b`."""

    def __call__(self, results: Results, global_step: int) -> bool:
        return all(self._ask(results, global_step))
