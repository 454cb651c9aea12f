"""Hyperparameters that may follow a schedule, on its own clock or else the curriculum's."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from curricula import Constant, Schedule
from curricula.schedules import ScheduleLike
from econ_env.learning.settings import positive_schedule


def to_plain(value: Schedule | str) -> Any:
    if isinstance(value, Schedule):
        return value.value if isinstance(value, Constant) else value.to_dict()
    return value


def _storable(spec: ScheduleLike) -> Schedule:
    schedule = positive_schedule(spec)
    schedule.to_dict()  # which refuses a user's code
    return schedule


def _or_auto(spec: Any) -> Schedule | str:
    return spec if isinstance(spec, str) and spec == "auto" else _storable(spec)


Varying = Annotated[Schedule, PlainValidator(_storable), PlainSerializer(to_plain)]
VaryingOrAuto = Annotated[Schedule | str, PlainValidator(_or_auto), PlainSerializer(to_plain)]
