"""The keywords that economies share: those of any, of a bracket tax, and of a list of workers."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PlainValidator, field_validator, model_validator

from curricula import Schedule, Teacher
from econ_env.base.instruments import Instrument, check_grid
from econ_env.core import ai_economist
from econ_env.core.validation import Float, Int, Keywords, ScheduleOrTeacher
from econ_env.economics.brackets import US_CUTOFFS, Floats, bracket_labels
from econ_env.economics.objectives import WelfareFunction, check_welfare, own_function

MAX_BRACKETS = 100


class EconomyConfig(Keywords):
    """The keywords that every id takes. A subclass adds its own, and lists its `instruments`."""

    one_rate: ClassVar[bool] = False  # whether the action is a single number

    tax_annealing_schedule: ScheduleOrTeacher | None = None
    """`(warmup, slope)` or another schedule over episodes, the gate `{"kind": "gated"}` or another
    teacher. `None` opens every rate."""
    strict_mask: bool = False
    """Raise on a rate beyond the cap, instead of moving it to the nearest open one."""
    mask_penalty: Float = Field(1.0, ge=0, le=1e6)
    """Scales what it costs a learner to ask for a rate beyond the cap. Nothing is charged under a
    cap of 0, and no score counts it."""
    n_periods: Int = Field(10, ge=1, le=1_000_000)
    """The number of tax periods in an episode."""
    at_horizon: Literal["truncate", "terminate"] = "truncate"
    """How the last period ends: `"truncate"` or `"terminate"`."""
    time_feature: bool = True
    """End the observation with the time left: 1 at reset, 0 at the horizon."""

    @field_validator("tax_annealing_schedule")
    @classmethod
    def _check_clock(cls, schedule: Schedule | Teacher | None) -> Schedule | Teacher | None:
        if isinstance(schedule, Schedule) and schedule.clock not in (None, "episodes"):
            raise ValueError(
                f"an env counts episodes, and this schedule reads {schedule.clock}: give it to "
                "baselines.CurriculumCallback instead, or tune it with budget= in episodes"
            )
        return schedule

    @property
    def instruments(self) -> Sequence[Instrument]:
        """What the planner sets, in the order of the action."""
        raise ValueError(f"{type(self).__name__} must have a property `instruments`")

    @property
    def n_instruments(self) -> int:
        """How many numbers the planner sets in a period."""
        return len(self.instruments)

    @property
    def largest_rate(self) -> float:
        """The cap when the mask is fully open. Under half of it, each instrument is half open."""
        return 1.0

    @property
    def ranges(self) -> Floats:
        """Each instrument's lowest and highest value, (2, instruments)."""
        return np.transpose([(each.low, each.high) for each in self.instruments]).astype(float)

    @property
    def cap_grids(self) -> list[Floats]:
        """Each instrument's grid in the cap's units: a value is open if it is within the cap."""
        return [each.grid * (self.largest_rate / each.magnitude) for each in self.instruments]

    @property
    def objective(self) -> str:
        """What tables call the planner's objective."""
        return "total reward"

    @property
    def return_discount(self) -> float:
        """The discount in the return that planners are judged by."""
        return 1.0

    @property
    def replica_size(self) -> int:
        """Roughly how many people a replica holds, by which batches are kept within memory."""
        return 1

    @property
    def min_sample_size(self) -> int:
        """The fewest episodes that stand for all, however many people each of them holds."""
        return 1

    def self_contained(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Replace the name of any file among the keywords with its contents.

        Args:
            keywords: Those that this config was made from.

        Returns:
            Keywords that make the same config on a machine that lacks the files.
        """
        return keywords

    def for_reports(self) -> dict[str, Any]:
        """Describe the economy to a report.

        Returns:
            Plain data: the objective's name as "welfare", and the labels and ranges as
            "instruments".
        """
        instruments = [
            {"label": each.label or each.name, "low": each.low, "high": each.high}
            for each in self.instruments
        ]
        return {"welfare": self.objective, "instruments": instruments}

    def check_rates(self, rates: Any) -> Floats:
        """Check that rates fit the instruments, and raise a ValueError if they do not.

        Args:
            rates: Numbers whose last axis runs over the instruments.

        Returns:
            The rates as an array of floats.
        """
        try:
            array = np.asarray(rates, dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"rates must be numbers, got {rates!r:.80}") from None
        if self.one_rate and array.size and not np.ptp(np.atleast_1d(array), axis=-1).any():
            array = np.atleast_1d(array)[..., :1]  # the same rate, listed for several brackets
        low, high = self.ranges
        if array.shape[-1:] != low.shape:
            raise ValueError(f"rates must hold {len(low)} numbers, {self._one_for_each()}: {array}")
        if not ((array >= low - 1e-9) & (array <= high + 1e-9)).all():
            raise ValueError(f"rates must be {self._allowed()}, got {array}")
        return array.clip(low, high)

    def _one_for_each(self) -> str:
        return "one for each of " + ", ".join(each.name for each in self.instruments)

    def _allowed(self) -> str:
        return ", ".join(f"{i.name} from {i.low:g} to {i.high:g}" for i in self.instruments)


class BracketConfig(EconomyConfig):
    """The planner sets a marginal rate for each bracket of income."""

    bracket_cutoffs: tuple[Float, ...] = Field(US_CUTOFFS, min_length=1, max_length=MAX_BRACKETS)
    """The income at which each bracket starts, ascending from 0."""
    rate_min: Float = Field(0.0, ge=-10, le=0)
    """The lowest rate. Below 0 it is a subsidy."""
    rate_max: Float = Field(1.0, ge=0, le=1)
    """The highest rate."""
    rate_step: Float = Field(0.05, gt=0)
    """The gap between two neighbouring rates. It must divide the lowest and the highest rate."""

    @classmethod
    def _hint(cls, key: str) -> str | None:
        return ai_economist.hint(key, cls.model_fields)

    @field_validator("bracket_cutoffs")
    @classmethod
    def _check_cutoffs(cls, cutoffs: tuple[float, ...]) -> tuple[float, ...]:
        if cutoffs[0] != 0 or cutoffs[-1] > 1e12 or any(a >= b for a, b in pairwise(cutoffs)):
            raise ValueError(f"must start at 0 and ascend, to at most 1e12, got {list(cutoffs)}")
        return cutoffs

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        check_grid(*self._grid, ("rate_min", "rate_max", "rate_step"))
        return self

    @property
    def instruments(self) -> Sequence[Instrument]:
        return _brackets(self.bracket_cutoffs, self._grid)

    @property
    def n_brackets(self) -> int:
        return len(self.bracket_cutoffs)

    @property
    def rate_grid(self) -> Floats:
        """The rates that a discrete action indexes, ascending."""
        return self.instruments[0].grid

    @property
    def largest_rate(self) -> float:
        return max(-self.rate_min, self.rate_max)

    def for_reports(self) -> dict[str, Any]:
        return super().for_reports() | {"bracket_cutoffs": list(self.bracket_cutoffs)}

    @property
    def _grid(self) -> tuple[float, float, float]:
        return self.rate_min, self.rate_max, self.rate_step

    def _one_for_each(self) -> str:
        others = self.instruments[self.n_brackets :]
        return "one per bracket" + "".join(f", then {each.name}" for each in others)

    def _allowed(self) -> str:
        return f"shares from rate_min {self.rate_min:g} to rate_max {self.rate_max:g} (30% is 0.3)"


class PopulationConfig(BracketConfig):
    """The economy is a list of workers, and a welfare function judges what they get."""

    welfare: Annotated[str | WelfareFunction, PlainValidator(check_welfare)] = (
        "equality_productivity"
    )
    """The planner's objective: a name, or a function of an `Allocation`."""
    income_floor: Float = Field(1.0, ge=1e-9, le=1e12)
    """The least income in the weights 1 / income, and the utility under which the isoelastic
    objective is linear."""
    inequality_aversion: Float = Field(1.0, ge=0, le=1000)
    """Of `"isoelastic_utility"`: 0 gives the mean utility, and 1 the geometric mean."""
    n_workers: Int = Field(100, ge=2)
    """The size of the population."""

    @property
    def own_welfare(self) -> WelfareFunction | None:
        """The user's function, given or named, or None where a kernel computes the objective."""
        return own_function(self.welfare)

    @property
    def objective(self) -> str:
        return getattr(self.welfare, "__name__", str(self.welfare))

    @property
    def replica_size(self) -> int:
        return self.n_workers


@functools.lru_cache(maxsize=64)
def _brackets(cutoffs: tuple[float, ...], grid: tuple[float, float, float]) -> Sequence[Instrument]:
    labels = bracket_labels(cutoffs)
    return tuple(Instrument(f"rate_{k}", *grid, label) for k, label in enumerate(labels))
