"""A trial's parameters, and the schedule that they stand for.

A ramp's settings are keys of their own. Any other schedule stands whole under "schedule". With
neither, the trial does not anneal.
"""

import json
from typing import Any, cast

from curricula import Gate, Linear, Schedule, Staircase, Teacher
from curricula.curriculum import as_schedule_or_teacher
from curricula.schedules import KnownSchedule

Params = dict[str, Any]

RAMP_KEYS = ("warmup", "slope", "start", "end", "kind", "n_stairs")


def params_of(schedule: Schedule | Teacher | None) -> Params:
    """The parameters that stand for this schedule, whatever its clock."""
    plain = {k: v for k, v in (schedule.to_dict() if schedule else {}).items() if k != "clock"}
    if plain and "warmup" not in plain:
        return {"schedule": plain}
    return {key: value for key, value in plain.items() if (key, value) != ("kind", Linear.kind)}


def completed(drawn: Params, own: Params) -> Params:
    """What a search has drawn, with the rest of the user's own schedule."""
    if "schedule" in own and own["schedule"]["kind"] != drawn.get("kind"):
        return drawn
    return own | drawn


def is_annealed(params: Params) -> bool:
    return "warmup" in params or "schedule" in params


def without_annealing(params: Params) -> Params:
    return {key: value for key, value in params.items() if key not in (*RAMP_KEYS, "schedule")}


def schedule_of(params: Params, clock: str | None = None) -> KnownSchedule | Gate | None:
    if "schedule" in params:
        return _built(params["schedule"], clock)
    if not is_annealed(params):
        return None
    if (kind := params.get("kind")) == Gate.kind:  # which has no use for a ramp's settings
        return Gate()
    keys = (key for key in RAMP_KEYS if key != "n_stairs" or kind == Staircase.kind)
    return _built({key: params[key] for key in keys if key in params}, clock)


def _built(settings: Params, clock: str | None) -> KnownSchedule | Gate:
    return cast(KnownSchedule | Gate, as_schedule_or_teacher(settings | {"clock": clock}))


def describe(params: Params) -> str:
    """A trial's schedule, in words."""
    if (schedule := schedule_of(params)) is None or isinstance(schedule, Gate):
        return "the gate" if schedule else "no annealing"
    if "schedule" in params:
        return f"your own {schedule.kind} schedule"
    *first, last = (f"{k} {v:.4g}" for k, v in schedule.to_dict().items() if k != "kind")
    return f"{schedule.kind}, with {', '.join(first)} and {last}"


def as_given(params: Params) -> str:
    """The same text for two trials if their schedules and other parameters are the same."""
    schedule = schedule_of(params)
    return json.dumps([schedule and schedule.to_dict(), without_annealing(params)], sort_keys=True)
