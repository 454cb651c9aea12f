"""What a study searches, and how."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from curricula import Gate, checks
from econ_env.core.validation import Float, Int, Keywords

DEFAULT_STUDY = "econ-env"
KINDS = ("linear", "exponential", "cosine", "staircase", Gate.kind)


class Range(Keywords):
    low: Float
    """The least value."""
    high: Float
    """The greatest value."""
    log: bool = False
    """Search on a log scale."""
    integer: bool = False
    """Try whole numbers only."""
    n_points: Int = Field(default=3, ge=2, le=1000)
    """How many values a grid search takes."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low >= self.high:
            problem = "empty" if self.low == self.high else "reversed"
            raise ValueError(f"the range {self.low:g} to {self.high:g} is {problem}: low < high")
        if self.log and self.low <= 0:
            raise ValueError(f"a log range must start above 0, got {self.low:g}")
        if self.integer and not (self.low.is_integer() and self.high.is_integer()):
            raise ValueError("an integer range needs whole ends")
        return self

    def points(self) -> list[Any]:
        values = (np.geomspace if self.log else np.linspace)(self.low, self.high, self.n_points)
        return sorted({round(v) if self.integer else v for v in values.tolist()})


def _dimension(spec: Any) -> Range | list[Any]:
    if isinstance(spec, Range | Mapping):
        return spec if isinstance(spec, Range) else Range.parse(spec)
    if not isinstance(spec, list) or not spec:
        raise ValueError(f"must be {{low: ..., high: ...}} or a list of choices, got {spec!r}")
    return [json.loads(text) for text in dict.fromkeys(map(json.dumps, spec))]


Dimension = Annotated[
    Range | list[Any],
    PlainValidator(_dimension),
    PlainSerializer(lambda spec: spec.model_dump() if isinstance(spec, Range) else spec),
]


class TuningSettings(Keywords):
    search: Literal["tpe", "random", "grid"] = "tpe"
    """How trials are chosen: `tpe` (Optuna's adaptive sampler), `random` or `grid`."""
    objective: Literal["final", "area"] = "final"
    """What is maximised. `final` is the last evaluation's return, and `area` is the mean height
    of the learning curve."""
    n_seeds: Int = Field(3, ge=1, le=100)
    """The number of seeds that a trial averages. All trials use the same ones."""
    n_verdict_seeds: Int = Field(5, ge=2, le=1000)
    """The number of fresh seeds behind the verdict."""
    space: dict[str, Dimension] = Field(default_factory=dict)
    """A range or a list of choices for `warmup`, `slope`, `start`, `end`, `kind` or any dotted
    config key."""

    @field_validator("space", mode="before")
    @classmethod
    def _flatten(cls, space: Any) -> Any:
        """`--set` and YAML may nest what is one dotted key here."""
        if not isinstance(space, Mapping):
            return space
        flat: dict[str, Any] = {}
        for key, spec in space.items():
            if isinstance(spec, Mapping) and spec and not spec.keys() & Range.model_fields.keys():
                flat |= {f"{key}.{k}": inner for k, inner in cls._flatten(spec).items()}
            else:
                flat[key] = spec
        return flat

    def scaled_to(self, budget: float) -> "TuningSettings":
        """Add the default ranges, for a run that ends when its clock reads `budget`."""
        defaults = {
            "warmup": Range(low=0, high=0.3 * budget),
            "slope": Range(low=2 / budget, high=50 / budget, log=True),
        }
        settings = self.model_copy(update={"space": defaults | self.space})
        for key in settings.space:
            for value in settings.values(key):
                _check_value(key, value, budget)
        return settings

    def values(self, key: str) -> list[Any]:
        """A key's choices, or the grid over its range."""
        return spec.points() if isinstance(spec := self.space[key], Range) else spec


def _check_value(key: str, value: Any, budget: float) -> None:
    if key == "schedule":
        raise ValueError("schedule cannot be tuned whole: search warmup, slope, start, end or kind")
    if key == "kind":
        checks.one_of("kind of ramp", value, KINDS)
    if key in ("start", "end"):
        checks.number(f"every {key} to try, as a share of the mask,", value, 0, 1)
    if key == "slope" and checks.number(key, value) <= 0:
        raise ValueError(f"every slope to try must be above 0, got {value:g}")
    if key == "warmup" and checks.number(key, value) >= budget:
        raise ValueError(
            f"warmup {value:g} does not end within the budget of {budget:g}: lower the warmup"
        )
