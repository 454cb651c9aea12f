"""The base of every validated set of keywords, with errors that read as one plain line."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)

from curricula import Schedule, Teacher, checks
from curricula.curriculum import as_schedule_or_teacher


class UnknownKeyError(TypeError, ValueError):
    """A bad value in a config, and a bad call where the keys are a function's keywords."""


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        raise ValueError(f"must be a number, got {value}")
    return value


def _schedule_or_teacher(spec: Any) -> Schedule | Teacher:
    try:
        return as_schedule_or_teacher(spec)
    except TypeError as error:  # pydantic only adds the keyword's name to a ValueError
        raise ValueError(str(error)) from None


Int = Annotated[int, BeforeValidator(_no_flag)]
Float = Annotated[float, BeforeValidator(_no_flag)]
ScheduleOrTeacher = Annotated[
    Schedule | Teacher, PlainValidator(_schedule_or_teacher), PlainSerializer(lambda s: s.to_dict())
]


class Keywords(BaseModel):
    """Immutable settings that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            for key in data:
                if key not in cls.model_fields:
                    message = cls._hint(key) or checks.unknown("key", key, cls.model_fields)
                    raise UnknownKeyError(message)
        return data

    @classmethod
    def _hint(cls, key: str) -> str | None:
        """A better message for this unknown key than the nearest known one."""
        return None

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> Self:
        """Validate `data`, or raise a ValueError that names each bad key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problems = error.errors()[:5]
        causes = (problem.get("ctx", {}).get("error") for problem in problems)
        is_unknown = any(isinstance(cause, UnknownKeyError) for cause in causes)
        raise (UnknownKeyError if is_unknown else ValueError)("; ".join(map(_describe, problems)))


def _describe(problem: Any) -> str:
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "model_type":
        message = "must hold keys and values"
    if problem["type"] not in ("value_error", "missing"):
        message = f"{message.replace('Input should', 'must')}, got {problem['input']!r:.80}"
    key = ".".join(map(str, problem["loc"]))
    return f"{key}: {message}" if key else message
