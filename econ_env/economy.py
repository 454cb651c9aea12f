"""What adapters, planners and evaluation may assume about any economy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainValidator, field_validator, model_validator

from curricula import Gate, Schedule, checks
from econ_env.core import ai_economist
from econ_env.core.jit import record
from econ_env.core.streams import Streams
from econ_env.core.validation import Float, Int, Keywords, Opener
from econ_env.economics.brackets import US_CUTOFFS, Floats
from econ_env.economics.welfare import WELFARE_NAMES, WelfareFunction

Flags = NDArray[np.bool_]

OUTCOME = record([("reward", "f8"), ("welfare", "f8"), ("equality", "f8"), ("productivity", "f8")])
INFO_KEYS = ("rates", "tax_cap", "n_clipped", "welfare", "equality", "productivity")
MAX_BRACKETS = 100
MAX_LEVELS = 2001


def _welfare(value: Any) -> Any:
    return value if callable(value) else checks.one_of("welfare function", value, WELFARE_NAMES)


class EconomyConfig(Keywords):
    """The keywords that every id takes."""

    one_rate: ClassVar[bool] = False  # whether the action is a single number

    tax_annealing_schedule: Opener | None = None
    """`(warmup, slope)` or another schedule over episodes, or the gate `{"kind": "gated"}`. `None`
    opens every rate."""
    strict_mask: bool = False
    """Raise on a rate beyond the cap, instead of moving it to the nearest open one."""
    n_periods: Int = Field(10, ge=1, le=1_000_000)
    """Tax periods in an episode."""
    at_horizon: Literal["truncate", "terminate"] = "truncate"
    """How the last period ends: `"truncate"` or `"terminate"`."""
    time_feature: bool = True
    """End the observation with the time left: 1 at reset, 0 at the horizon."""
    bracket_cutoffs: tuple[Float, ...] = Field(US_CUTOFFS, min_length=1, max_length=MAX_BRACKETS)
    """The income at which each bracket starts, ascending from 0."""
    rate_min: Float = Field(0.0, ge=-10, le=0)
    """The lowest rate. Below 0 it is a subsidy."""
    rate_max: Float = Field(1.0, ge=0, le=1)
    """The highest rate."""
    rate_step: Float = Field(0.05, gt=0)
    """The grid's spacing, which must divide both ends."""
    welfare: Annotated[str | WelfareFunction, PlainValidator(_welfare)] = "equality_productivity"
    """The planner's objective: a name, or a function of an `Allocation`."""
    income_floor: Float = Field(1.0, ge=1e-9, le=1e12)
    """The two utility objectives weight a worker by 1 / max(income, `income_floor`)."""
    n_workers: Int = Field(100, ge=2)
    """The size of the population."""

    @classmethod
    def _hint(cls, key: str) -> str | None:
        return ai_economist.hint(key, cls.model_fields)

    @field_validator("tax_annealing_schedule")
    @classmethod
    def _check_schedule(cls, schedule: Schedule | Gate | None) -> Schedule | Gate | None:
        if isinstance(schedule, Gate):
            schedule.metric_among(INFO_KEYS)
        elif schedule and schedule.clock not in (None, "episodes"):
            raise ValueError(
                f"an env counts episodes, and this schedule reads {schedule.clock}: give it to "
                "baselines.CurriculumCallback instead, or tune it with budget= in episodes"
            )
        return schedule

    @field_validator("bracket_cutoffs")
    @classmethod
    def _check_cutoffs(cls, cutoffs: tuple[float, ...]) -> tuple[float, ...]:
        if cutoffs[0] != 0 or cutoffs[-1] > 1e12 or any(a >= b for a, b in pairwise(cutoffs)):
            raise ValueError(f"must start at 0 and ascend, to at most 1e12, got {list(cutoffs)}")
        return cutoffs

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.rate_min == self.rate_max:
            raise ValueError("rate_max must be above rate_min")
        if (self.rate_max - self.rate_min) / self.rate_step > MAX_LEVELS - 0.5:
            raise ValueError(f"rate_step {self.rate_step} gives over {MAX_LEVELS} rates: raise it")
        for name in ("rate_min", "rate_max"):
            end = getattr(self, name)
            if abs(end - round(end / self.rate_step) * self.rate_step) > 1e-9:
                raise ValueError(
                    f"{name} {end} must be a multiple of rate_step {self.rate_step}, "
                    "so that the grid holds 0 and both ends"
                )
        return self

    @property
    def n_brackets(self) -> int:
        return len(self.bracket_cutoffs)

    @property
    def rate_grid(self) -> Floats:
        """The rates that a discrete action indexes, ascending."""
        first, last = (round(end / self.rate_step) for end in (self.rate_min, self.rate_max))
        grid = np.round(np.arange(first, last + 1) * self.rate_step, 12)
        return grid.clip(self.rate_min, self.rate_max)

    @property
    def largest_rate(self) -> float:
        """The cap when the mask is fully open."""
        return max(-self.rate_min, self.rate_max)

    def check_rates(self, rates: Any) -> Floats:
        """Return `rates` as an array whose last axis runs over the brackets."""
        try:
            array = np.asarray(rates, dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"rates must be numbers, got {rates!r:.80}") from None
        if self.one_rate and array.size and not np.ptp(np.atleast_1d(array), axis=-1).any():
            array = np.atleast_1d(array)[..., :1]  # the same rate, listed for several brackets
        if array.shape[-1:] != (self.n_brackets,):
            raise ValueError(f"rates must hold {self.n_brackets} numbers, one per bracket: {array}")
        if not ((array >= self.rate_min - 1e-9) & (array <= self.rate_max + 1e-9)).all():
            raise ValueError(
                f"rates must be shares from rate_min {self.rate_min:g} to rate_max "
                f"{self.rate_max:g} (30% is 0.3), got {array}"
            )
        return array.clip(self.rate_min, self.rate_max)


class Economy(Protocol):
    """B replicas of an economy, seen one tax period at a time.

    `which` flags the replicas that a call concerns; the others stay as they are. Arrays are
    allocated once and filled in place. Callers have checked everything that they pass.
    """

    n_envs: int
    streams: Streams
    """(B,): all of the economy's randomness. Callers seed it by writing to it."""
    outcome: NDArray[Any]
    """(B,) of `OUTCOME`: the last period's result."""
    summary: NDArray[np.float32]
    """(B, S): the economy's part of the planner's observation, from 0 to `SUMMARY_HIGH`."""

    @property
    def config(self) -> EconomyConfig: ...

    @property
    def summary_names(self) -> Sequence[str]: ...

    def reset(self, which: Flags) -> None:
        """Start new episodes."""

    def play_period(self, rates: Floats, which: Flags) -> None:
        """Play one tax period, in however many steps it takes, under rates of shape (B, K)."""

    def incomes(self) -> Floats:
        """A copy of the last period's pre-tax incomes, (B, N)."""

    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        """Copies of one replica's per-worker arrays."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything that changes, not copied, each with the replicas on its first axis."""

    def check_state(self, replicas: slice) -> None:
        """Raise a ValueError if what was just loaded into `arrays` is not fit to play on."""


class Scene(NamedTuple):
    """What a renderer is given of one replica."""

    config: Any
    snapshot: dict[str, NDArray[Any]]
    rates: Floats
    tax_cap: float
    caption: str
