"""How workers learn."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field, PlainSerializer, PlainValidator

from curricula import Constant, Schedule, as_schedule, checks
from curricula.schedules import KnownSchedule, is_code
from econ_env.core.threads import MAX_THREADS
from econ_env.core.validation import Float, Int, Keywords

Share = Annotated[Float, Field(ge=0, le=1)]
Width = Annotated[Int, Field(ge=1, le=4096)]


def positive_schedule(spec: Any) -> Schedule:
    """A number or a schedule that is never negative."""
    try:
        schedule = as_schedule(spec)
    except TypeError as error:  # pydantic only adds the keyword's name to a ValueError
        raise ValueError(str(error)) from None
    if isinstance(schedule, KnownSchedule) and schedule.bounds[0] < 0:
        raise ValueError(f"must not be negative, got {schedule.bounds[0]:g}")
    return schedule


def settles_at(schedule: Schedule) -> float:
    """The decisions to wait for until a setting is final. Nobody can wait for a function."""
    return schedule.settles_at if isinstance(schedule, KnownSchedule) else 0.0


_Scheduled = Annotated[
    Schedule, PlainValidator(positive_schedule), PlainSerializer(lambda each: each.to_dict())
]


class Pace(NamedTuple):
    """The settings that may change as workers learn."""

    learning_rate: float
    ent_coef: float
    labor_cost: float = 1.0


class NetworkSettings(Keywords):
    gamma: Share = 0.998
    """The discount on each later decision's reward."""
    gae_lambda: Share = 0.95
    """The lambda of generalised advantage estimation."""
    n_steps: Int = Field(100, ge=1, le=100_000)
    """The most decisions that each agent makes between updates."""
    batch_size: Int = Field(1024, ge=1, le=1_000_000)
    """The most decisions in a gradient step."""
    n_epochs: Int = Field(1, ge=1, le=1000)
    """The number of passes over each rollout."""
    clip_range: Float = Field(0.2, gt=0)
    """How far an update may move an action's probability."""
    vf_coef: Float = Field(0.5, ge=0)
    """The weight of the value loss."""
    value_scale: Float = Field(1.0, gt=0)
    """The return for which the network's value output is 1."""
    normalize_advantage: bool = True
    """Divide advantages by their spread, so that `ent_coef` is relative to that."""
    max_grad_norm: Float = Field(0.5, gt=0)
    """Gradients are clipped to this norm."""
    net_arch: list[Width] = Field([64, 64], min_length=1, max_length=8)
    """The widths of the hidden layers."""


class LearningSettings(NetworkSettings):
    """The `learning` keyword. Schedules read the number of decisions that all workers have made."""

    learning_rate: _Scheduled
    """The optimiser's step size, as a number or a schedule."""
    ent_coef: _Scheduled
    """The weight of the entropy bonus, as a number or a schedule."""
    labor_cost: _Scheduled = Constant(1.0)
    """The share of labor's cost that workers feel as they learn, as a number or a schedule."""
    n_threads: Int | None = Field(None, ge=1, le=MAX_THREADS)
    """The most threads that workers act and learn in, which changes no result. `None` takes one
    for each core, or just one in a process that works side by side with others."""

    @property
    def first_lessons(self) -> float:
        """The decisions after which new workers feel labor's cost, and their first pace ends."""
        rate = self.learning_rate
        first_pace_ends = rate.moves_at if isinstance(rate, KnownSchedule) else 0.0
        return max(settles_at(self.labor_cost), first_pace_ends)

    def standing_at(self, n_decisions: float) -> dict[str, Any]:
        """What a workers' file keeps: the rest of each ramp, and labor's whole cost."""
        plain = self.model_dump(mode="json", exclude={"net_arch", "n_threads", *Pace._fields})
        for name, value in self.pace_at(n_decisions)._asdict().items():
            schedule = getattr(self, name)
            ramp = {} if is_code(schedule) else schedule.to_dict()
            has_rest = "warmup" in ramp and n_decisions < settles_at(schedule)
            plain[name] = ramp | {"warmup": ramp["warmup"] - n_decisions} if has_rest else value
        return plain | {"labor_cost": 1.0}

    def pace_at(self, n_decisions: float) -> Pace:
        return Pace(*(_value_at(getattr(self, name), n_decisions) for name in Pace._fields))


def _value_at(schedule: Schedule, n_decisions: float) -> float:
    if isinstance(schedule, KnownSchedule):
        return schedule(min(n_decisions, schedule.settles_at))
    when = f"after {n_decisions:,} decisions"
    return checks.returned(schedule(n_decisions), f"the schedule {schedule.name}", when)
