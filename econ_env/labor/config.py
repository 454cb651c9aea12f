"""The labor economy's keywords."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainValidator, field_validator, model_validator

from econ_env.core.validation import Float, Int
from econ_env.economics.brackets import Floats
from econ_env.economy import EconomyConfig

MAX_WORKERS = 10_000_000
MAX_SKILL = 1e9


def _skills(value: Any) -> Floats:
    try:
        skills = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"must be a list of numbers, got {value!r:.80}") from None
    if skills.ndim != 1 or not 2 <= len(skills) <= MAX_WORKERS:
        raise ValueError(f"must list 2 to {MAX_WORKERS:,} workers, got shape {skills.shape}")
    if len(bad := np.flatnonzero(~((skills >= 0) & (skills <= MAX_SKILL)))):
        raise ValueError(f"must be from 0 to {MAX_SKILL:g}, but entry {bad[0]} is {skills[bad[0]]}")
    if not skills.any():
        raise ValueError("are all 0, so nobody can earn anything")
    skills.flags.writeable = False
    return skills


class LaborConfig(EconomyConfig):
    """The keywords of `TaxEconomy-v0` and `TaxEconomyContinuous-v0`."""

    skills: Annotated[Any, PlainValidator(_skills)] | None = None
    """A fixed population's hourly wages, in any order. `None` draws new ones each episode."""
    n_workers: Int = Field(100, ge=2, le=MAX_WORKERS)
    """The size of the population. `skills` sets it too."""
    skill_median: Float = Field(3.0, gt=0, le=MAX_SKILL)
    """The median of drawn skills, which are lognormal."""
    skill_spread: tuple[Float, Float] = (0.5, 1.1)
    """The standard deviation of log skill, or a range to draw it from each episode."""
    pareto_tail: Float | None = Field(None, gt=1)
    """Gives the top tenth of drawn skills a Pareto tail with this index."""
    max_hours: Float = Field(100.0, gt=0, le=1e9)
    """The most that anyone can work in a period."""
    labor_cost: Float = Field(0.0005, gt=0, le=1e12)
    """Working `l` hours costs `labor_cost * l ** labor_exponent`."""
    labor_exponent: Float = Field(3.5, ge=1.01, le=25)
    """Sets the elasticity of income, `1 / (labor_exponent - 1)`."""

    @model_validator(mode="before")
    @classmethod
    def _count_skills(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and data.get("skills") is not None:
            try:
                n_skills = len(_skills(data["skills"]))
            except ValueError:
                return data  # the field's own check reports it
            if data.get("n_workers", n_skills) != n_skills:
                raise ValueError(f"n_workers is {data['n_workers']}, but skills lists {n_skills}")
            return {**data, "n_workers": n_skills}
        return data

    @field_validator("skill_spread", mode="before")
    @classmethod
    def _widen_spread(cls, spread: Any) -> Any:
        return (spread, spread) if isinstance(spread, int | float) else spread

    @field_validator("skill_spread")
    @classmethod
    def _check_spread(cls, spread: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= spread[0] <= spread[1] <= 5:
            raise ValueError(f"must ascend within 0 to 5, got {list(spread)}")
        return spread

    @property
    def elasticity(self) -> float:
        return 1 / (self.labor_exponent - 1)
