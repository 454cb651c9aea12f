"""Schedules: functions from a clock's reading to a number.

Any function will do. The built-in kinds are also plain data, so that configs and models can store
them. The four ramps share their timing and differ only in shape:

    u = clip(slope * (clock - warmup), 0, 1)
    value = start + (end - start) * shape(u)

so a ramp rests at `start` until `warmup`, and reaches `end` 1 / slope later.
"""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from itertools import pairwise
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from curricula import checks
from curricula.clocks import UNITS

_ROUNDING = 1e-9


class Schedule(ABC):
    """A number that depends on a clock. A subclass defines `__call__`.

    One that names its `clock` is read on that one, whatever clock its holder has.
    """

    clock: str | None = None

    @abstractmethod
    def __call__(self, clock: float) -> float:
        """Read the schedule.

        Args:
            clock: The clock's reading.

        Returns:
            The value at that reading.
        """

    @property
    def name(self) -> str:
        """What messages call it."""
        return type(self).__qualname__

    def to_dict(self) -> dict[str, Any]:
        """Describe the schedule for JSON or YAML. One that is code raises a ValueError.

        Returns:
            A plain dict, from which `as_schedule` builds the schedule again.
        """
        raise ValueError(
            f"the schedule {self.name} is code, and configs, runs and studies hold only plain "
            'data: describe it by points, as in {"kind": "piecewise", "points": [[0, 0], [9, 1]]}'
        )


@dataclass(frozen=True)
class Function(Schedule):
    """A plain function of the clock, as a schedule."""

    function: Callable[[float], float]

    def __call__(self, clock: float) -> float:
        return self.function(clock)

    @property
    def name(self) -> str:
        return getattr(self.function, "__qualname__", repr(self.function))


@dataclass(frozen=True)
class KnownSchedule(Schedule):
    """A schedule whose whole shape follows from its settings. `as_schedule(s.to_dict()) == s`."""

    kind: ClassVar[str]
    clock: str | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.clock is not None:
            checks.one_of("clock", self.clock, UNITS)

    @abstractmethod
    def _knots(self) -> Sequence[float]:
        """Ascending clock values: monotone between them, and constant outside them."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest value."""
        values = [self(knot) for knot in self._knots()]
        return min(values), max(values)

    @property
    def settles_at(self) -> float:
        """The clock value from which the schedule no longer changes."""
        knots = self._knots()
        moves = [after for before, after in pairwise(knots) if self(before) != self(after)]
        return max([0.0, *moves])

    @property
    def moves_at(self) -> float:
        """The clock value until which the schedule has not changed."""
        moves = (a for a, b in pairwise(self._knots()) if b > 0 and self(a) != self(b))
        return max(0.0, next(moves, 0.0))

    def reaches(self, level: float) -> float | None:
        """Find when the schedule first reaches a level.

        Args:
            level: A value of the schedule.

        Returns:
            The first clock value, from 0 on, at which it is at least that, or None if it never is.
        """
        level -= 1e-15 * abs(level)
        if self(0.0) >= level:
            return 0.0
        for low, high in pairwise([0.0, *(knot for knot in self._knots() if knot > 0)]):
            if self(high) >= level:
                for _ in range(64):
                    middle = (low + high) / 2
                    low, high = (low, middle) if self(middle) >= level else (middle, high)
                return float(f"{high:.12g}")
        return None

    def to_dict(self) -> dict[str, Any]:
        """Describe the schedule for JSON or YAML.

        Returns:
            A plain dict, without the settings that are at their default.
        """
        if is_code(self):
            return super().to_dict()
        defaults = {each.name: each.default for each in fields(self)}
        given = sorted(asdict(self).items(), key=lambda item: item[0] == "clock")
        return {"kind": self.kind} | {k: v for k, v in given if v != defaults[k]}

    def _store(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Constant(KnownSchedule):
    """A schedule that never changes.

    Args:
        value: Its value.
        clock: "episodes", "steps" or "progress". With None it is read on its holder's clock.
    """

    kind = "constant"
    value: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store("value", checks.number("value", self.value))

    def __call__(self, clock: float) -> float:
        return self.value

    def _knots(self) -> Sequence[float]:
        return [0.0]


@dataclass(frozen=True)
class _Ramp(KnownSchedule):
    warmup: float
    slope: float
    start: float = 0.0
    end: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("warmup", "start", "end"):
            self._store(name, checks.number(name, getattr(self, name)))
        self._store("slope", checks.number("slope", self.slope, low=0))

    @abstractmethod
    def _shape(self, u: float) -> float: ...

    def __call__(self, clock: float) -> float:
        u = self.slope * (clock - self.warmup)
        if u >= 1 - _ROUNDING:
            return self.end
        return self.start + (self.end - self.start) * self._shape(max(u, 0.0))

    def _knots(self) -> Sequence[float]:
        return [self.warmup, self.warmup + 1 / self.slope] if self.slope else [self.warmup]


@dataclass(frozen=True)
class Linear(_Ramp):
    """A straight line after the warmup: the AI Economist's tax annealing.

    Args:
        warmup: The clock's reading until which the value rests at `start`.
        slope: The share of the ramp that passes in one unit of the clock.
        start: The first value.
        end: The last value, which is reached `1 / slope` after the warmup.
        clock: "episodes", "steps" or "progress". With None it is read on its holder's clock.
    """

    kind = "linear"

    def _shape(self, u: float) -> float:
        return u


@dataclass(frozen=True)
class Exponential(_Ramp):
    """A constant factor per unit of the clock, from `start` to `end`.

    No such factor leads to or from 0. There the ramp takes the shape of a hundredfold change.

    Args:
        warmup: The clock's reading until which the value rests at `start`.
        slope: The share of the ramp that passes in one unit of the clock.
        start: The first value.
        end: The last value, which is reached `1 / slope` after the warmup.
        clock: "episodes", "steps" or "progress". With None it is read on its holder's clock.
    """

    kind = "exponential"

    def _shape(self, u: float) -> float:
        if self.start * self.end > 0:
            growth = math.log(self.end / self.start)
        else:
            growth = math.copysign(math.log(100), abs(self.end) - abs(self.start))
        return math.expm1(growth * u) / math.expm1(growth) if growth else u


@dataclass(frozen=True)
class Cosine(_Ramp):
    """Half a cosine wave: slow at both ends.

    Args:
        warmup: The clock's reading until which the value rests at `start`.
        slope: The share of the ramp that passes in one unit of the clock.
        start: The first value.
        end: The last value, which is reached `1 / slope` after the warmup.
        clock: "episodes", "steps" or "progress". With None it is read on its holder's clock.
    """

    kind = "cosine"

    def _shape(self, u: float) -> float:
        return (1 - math.cos(math.pi * u)) / 2


@dataclass(frozen=True)
class Staircase(_Ramp):
    """The linear ramp, rounded down to equal jumps.

    Args:
        warmup: The clock's reading until which the value rests at `start`.
        slope: The share of the ramp that passes in one unit of the clock.
        start: The first value.
        end: The last value, which is reached `1 / slope` after the warmup.
        n_stairs: The number of jumps.
        clock: "episodes", "steps" or "progress". With None it is read on its holder's clock.
    """

    kind = "staircase"
    n_stairs: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store("n_stairs", checks.integer("n_stairs", self.n_stairs, low=1))

    def _shape(self, u: float) -> float:
        return math.floor(u * self.n_stairs + _ROUNDING) / self.n_stairs


@dataclass(frozen=True)
class Piecewise(KnownSchedule):
    """Straight lines through some points. It is constant before and after them.

    Args:
        points: Pairs of a clock's reading and a value, with ascending readings.
        clock: "episodes", "steps" or "progress". With None it is read on its holder's clock.
    """

    kind = "piecewise"
    points: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            points = tuple(
                (checks.number("points", x), checks.number("points", y)) for x, y in self.points
            )
        except (TypeError, ValueError):
            points = ()
        if not points or any(a[0] >= b[0] for a, b in pairwise(points)):
            raise ValueError(
                f"points must be (clock, value) pairs with ascending clocks, got {self.points!r}"
            )
        self._store("points", points)

    def __call__(self, clock: float) -> float:
        return float(np.interp(clock, self._knots(), [value for _, value in self.points]))

    def _knots(self) -> Sequence[float]:
        return [clock for clock, _ in self.points]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"points": [list(point) for point in self.points]}


ScheduleLike: TypeAlias = (
    Schedule | Callable[[float], float] | Mapping[str, Any] | Sequence[float] | float
)

KINDS: dict[str, type[KnownSchedule]] = {
    cls.kind: cls for cls in (Constant, Linear, Exponential, Cosine, Staircase, Piecewise)
}
_Kind = TypeVar("_Kind")


def as_schedule(spec: ScheduleLike) -> Schedule:
    """Build a schedule from any of the forms that users may give.

    Args:
        spec: A number, `(warmup, slope)`, a function of the clock, a `Schedule`, or a dict of
            settings with a "kind", which by default is "linear".

    Returns:
        The schedule.
    """
    if isinstance(spec, Schedule):
        return spec
    if isinstance(spec, Mapping):
        return _from_dict(dict(spec))
    if isinstance(spec, int | float):
        return Constant(spec)
    if isinstance(spec, list | tuple | np.ndarray) and len(spec) == 2:
        return Linear(*spec)
    if isinstance(spec, type):
        raise TypeError(f"{spec.__name__} is a class: pass an instance, as {spec.__name__}(...)")
    if callable(spec):
        return Function(spec)
    raise TypeError(
        f"a schedule is (warmup, slope), a dict, a number, a function or a Schedule, got {spec!r}"
    )


def is_code(schedule: Schedule) -> bool:
    """Whether it is a user's function or class, which nothing stores."""
    return type(schedule) not in KINDS.values()


def _from_dict(settings: dict[str, Any]) -> Schedule:
    kind = settings.pop("kind", "linear")
    if kind == "gated":
        raise ValueError("a gate can only open a mask: here give a number or a schedule")
    checks.one_of("schedule kind", kind, [*KINDS, "gated"])
    return from_settings(KINDS[kind], kind, settings)


def from_settings(cls: type[_Kind], kind: str, settings: Mapping[str, object]) -> _Kind:
    """Build a kind of schedule or a gate, and name any key that is unknown or missing."""
    parameters = inspect.signature(cls).parameters
    for key in settings:
        checks.one_of(f"{kind} schedule key", key, parameters)
    required = [name for name, each in parameters.items() if each.default is each.empty]
    missing = [name for name in required if name not in settings]
    if missing:
        raise ValueError(f"a {kind} schedule needs {' and '.join(missing)}")
    return cls(**settings)
