"""The sections of a run's config that every algorithm has."""

from typing import Any

from pydantic import Field, field_validator, model_validator

from curricula import Gate, Schedule, Teacher, checks
from curricula.clocks import UNITS
from econ_env.core.validation import Int, Keywords, ScheduleOrTeacher
from econ_env.evaluation.play import ADAPT_ROUNDS


class CurriculumSettings(Keywords):
    schedule: ScheduleOrTeacher | None = None
    """A schedule for the share of the largest rate that is open, or the gate `{kind: gated}`.
    `null` turns annealing off."""
    clock: str = "episodes"
    """What the schedule reads: `episodes`, `steps` or `progress`."""
    budget: Int | None = Field(None, ge=1)
    """The number of steps at which progress reaches 1. Extending a run sets it to the first
    `total_timesteps`."""

    @model_validator(mode="before")
    @classmethod
    def _take_the_schedules_clock(cls, data: Any) -> Any:
        schedule = data.get("schedule") if isinstance(data, dict) else None
        schedule = schedule.to_dict() if isinstance(schedule, Schedule) else schedule
        if (
            not isinstance(schedule, dict)
            or "clock" not in schedule
            or schedule.get("kind") == Gate.kind
        ):
            return data
        rest = {key: value for key, value in schedule.items() if key != "clock"}
        return data | {"schedule": rest, "clock": schedule["clock"]}

    @field_validator("schedule")
    @classmethod
    def _refuse_code(cls, schedule: Schedule | Teacher | None) -> Schedule | Teacher | None:
        if schedule is not None:
            schedule.to_dict()
        return schedule

    @field_validator("clock")
    @classmethod
    def _check_clock(cls, clock: str) -> str:
        return checks.one_of("clock", clock, UNITS)


class EvaluationSettings(Keywords):
    n_evaluations: Int = Field(50, ge=1, le=10_000)
    """The number of evaluations, which are evenly spaced over the budget."""
    n_episodes: Int = Field(50, ge=1, le=100_000)
    """The episodes in each evaluation, and in each confirmation of a new best planner."""
    n_final_episodes: Int = Field(100, ge=1, le=100_000)
    """The episodes on which the final score is measured."""
    adapt_steps: Int | None = Field(None, ge=0, le=10**10)
    """On the Learning ids, the periods in a round of the workers' adaptation to each planner,
    before its published score. `null` is a tenth of the first budget."""
    adapt_rounds: Int = Field(ADAPT_ROUNDS, ge=1, le=1000)
    """The most such rounds. They end sooner once the workers have settled."""
