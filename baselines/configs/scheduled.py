"""Hyperparameters that may follow a schedule, on its own clock or else the curriculum's."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from curricula import Constant, Schedule
from econ_env.learning.settings import positive_schedule


def to_plain(value: Schedule | str) -> Any:
    if isinstance(value, Schedule):
        return value.value if isinstance(value, Constant) else value.to_dict()
    return value


def _or_auto(spec: Any) -> Schedule | str:
    return spec if isinstance(spec, str) and spec == "auto" else positive_schedule(spec)


Varying = Annotated[Schedule, PlainValidator(positive_schedule), PlainSerializer(to_plain)]
VaryingOrAuto = Annotated[Schedule | str, PlainValidator(_or_auto), PlainSerializer(to_plain)]
