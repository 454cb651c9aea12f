"""The keywords of the labor economy and its variants."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PlainValidator, field_validator, model_validator

from curricula import Exponential
from econ_env.config import PopulationConfig
from econ_env.core.validation import Float, Int
from econ_env.economics.brackets import Floats
from econ_env.workers.config import LearningConfig

MAX_WORKERS = 10_000_000
MAX_SKILL, MAX_COST = 1e9, 1e12
BY_TYPE = ("labor_cost", "labor_exponent", "rebate_weight", "participation_cost")


def check_skills(value: Any) -> Floats:
    """A read-only array of at least two wages, not all 0."""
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


def _distribution(value: Any) -> Any:
    return value if callable(value) else tuple(np.sort(check_skills(value)).tolist())


def _by_type(low: float, high: float, value: Any) -> float | tuple[float, ...]:
    """One number for all workers, or a list that is dealt to them in turn."""
    try:
        numbers = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if isinstance(value, bool) or numbers.ndim > 1 or not numbers.size:
        raise ValueError(f"must be a number or a list of numbers, got {value!r:.80}")
    if not ((numbers >= low) & (numbers <= high)).all():
        raise ValueError(f"must be from {low:g} to {high:g}, got {value!r:.80}")
    return tuple(numbers.tolist()) if numbers.ndim else numbers.item()


def _range(low: float, high: float, value: Any) -> tuple[float, float]:
    ends = np.atleast_1d(_by_type(low, high, value)).tolist()
    if len(ends) > 2 or ends[0] > ends[-1]:
        raise ValueError(f"must be one number, or a low and a high one, got {value!r:.80}")
    return ends[0], ends[-1]


class LaborConfig(PopulationConfig):
    """The keywords of `TaxEconomy-v0` and `TaxEconomyContinuous-v0`."""

    skills: Annotated[Any, PlainValidator(check_skills)] | None = None
    """A fixed population's hourly wages, in any order. `None` draws new ones each episode."""
    n_workers: Int = Field(100, ge=2, le=MAX_WORKERS)
    """The size of the population. `skills` sets it too."""
    skill_median: Float = Field(3.0, gt=0, le=MAX_SKILL)
    """The median of drawn skills, which are lognormal."""
    skill_spread: Annotated[Any, PlainValidator(partial(_range, 0, 5))] = (0.5, 1.1)
    """The standard deviation of log skill, or a range to draw it from each episode."""
    pareto_tail: Float | None = Field(None, gt=1)
    """Gives the top tenth of drawn skills a Pareto tail with this index."""
    skill_distribution: Annotated[Any, PlainValidator(_distribution)] | None = None
    """Draws skills from this instead: a sample of them, or a quantile function of an array."""
    skill_draw: Literal["random", "quantiles"] = "random"
    """`"quantiles"` puts worker i of N at the distribution's quantile (i + 0.5) / N."""
    max_hours: Float = Field(100.0, gt=0, le=1e9)
    """The most that anyone can work in a period."""
    labor_cost: Annotated[Any, PlainValidator(partial(_by_type, 1e-100, 1e12))] = 0.0005
    """Working `l` hours costs `labor_cost * l ** labor_exponent`. A list makes worker types."""
    labor_exponent: Annotated[Any, PlainValidator(partial(_by_type, 1.01, 25))] = 3.5
    """Sets the elasticity of income, `1 / (labor_exponent - 1)`. A list makes worker types."""
    participation_cost: Annotated[Any, PlainValidator(partial(_by_type, 0, MAX_COST))] = 0.0
    """The utility that is lost by working at all. A list makes worker types."""
    rebate_weight: Annotated[Any, PlainValidator(partial(_by_type, 0, 1e12))] = 1.0
    """The rebate is shared in proportion to this. A list makes worker types."""
    revenue_requirement: Float = Field(0.0, ge=0, le=1e12)
    """Coin per worker that the state keeps before the rebate, which may then be a levy."""
    public_spending: Float = Field(0.0, ge=0, le=1)
    """The share of revenue that is spent, at no gain in welfare, instead of being rebated."""
    status_quo: tuple[Float, ...] | None = None
    """The rates that people face today, one per bracket. Tables show a reform against them."""
    status_quo_cutoffs: tuple[Float, ...] | None = None
    """The brackets of `status_quo`, so that it keeps its meaning under other `bracket_cutoffs`."""

    @model_validator(mode="before")
    @classmethod
    def _count_skills(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and data.get("skills") is not None:
            try:
                n_skills = len(check_skills(data["skills"]))
            except ValueError:
                return data  # the field's own check reports it
            if data.get("n_workers", n_skills) != n_skills:
                raise ValueError(f"n_workers is {data['n_workers']}, but skills lists {n_skills}")
            return {**data, "n_workers": n_skills}
        return data

    @model_validator(mode="after")
    def _check_population(self) -> Self:
        if self.skills is not None and self.skill_distribution is not None:
            raise ValueError("give skills, which are fixed, or a skill_distribution, not both")
        for name in BY_TYPE:
            if self.n_workers % (n_types := np.size(getattr(self, name))):
                raise ValueError(
                    f"{name} lists {n_types} values for {self.n_workers} workers: list one for "
                    "each worker, or a number of types that divides them"
                )
        if not np.any(self.rebate_weight):
            raise ValueError("rebate_weight is 0 for all: public_spending=1 turns the rebate off")
        return self

    @model_validator(mode="after")
    def _check_status_quo(self) -> Self:
        rates, cutoffs = self.status_quo, self.status_quo_cutoffs
        if rates is not None and cutoffs is None:
            try:
                self.check_rates(rates)
            except ValueError as error:
                raise ValueError(f"status_quo: {error}") from None
        elif rates is not None and cutoffs is not None:
            if len(cutoffs) != len(rates) or cutoffs[:1] != (0,) or (np.diff(cutoffs) <= 0).any():
                raise ValueError(
                    f"status_quo_cutoffs must ascend from 0, with one for each of the {len(rates)} "
                    f"rates of status_quo, got {list(cutoffs)}"
                )
            if max(rates) > 1 or min(rates) < -10:
                raise ValueError(f"status_quo: rates must be shares (30% is 0.3), got {rates}")
        return self

    @property
    def has_participation_costs(self) -> bool:
        return bool(np.any(self.participation_cost))

    @property
    def has_types(self) -> bool:
        return any(np.ptp(getattr(self, name)) > 0 for name in BY_TYPE)


class FlatConfig(LaborConfig):
    """The keywords of `FlatTaxEconomy-v0`."""

    one_rate: ClassVar[bool] = True
    bracket_cutoffs: tuple[Float, ...] = (0.0,)
    """One bracket, which holds all income."""

    @field_validator("bracket_cutoffs")
    @classmethod
    def _refuse_brackets(cls, cutoffs: tuple[float, ...]) -> tuple[float, ...]:
        if len(cutoffs) > 1:
            raise ValueError("a flat tax has one bracket: use TaxEconomy-v0 for more")
        return cutoffs


class DynamicConfig(LaborConfig):
    """The keywords of `DynamicTaxEconomy-v0` and `DynamicTaxEconomyContinuous-v0`."""

    hours_adjustment: Float = Field(0.5, gt=0, le=1)
    """The share of the gap to their best response that workers' hours close each period."""
    skill_persistence: Float = Field(0.9, ge=0, le=0.999)
    """The share of log skill's distance from its first value that lasts into the next period."""
    skill_noise: Float = Field(0.1, ge=0, le=1)
    """The standard deviation of each period's shock to log skill."""
    elasticity: Annotated[Any, PlainValidator(partial(_range, 0.05, 10))] = (0.15, 0.8)
    """The hidden elasticity, or a range to draw it from each episode."""

    @field_validator("participation_cost")
    @classmethod
    def _refuse_participation_costs(cls, cost: Any) -> Any:
        if np.any(cost):
            raise ValueError(
                "must be 0 in the dynamic economy, where hours only approach their best and so "
                "never reach 0: use TaxEconomy-v0"
            )
        return cost


class LearningLaborConfig(LearningConfig, LaborConfig):
    """The keywords of `LearningTaxEconomy-v0` and `LearningTaxEconomyContinuous-v0`."""

    defaults: ClassVar = {
        "learning_rate": Exponential(0, 1 / 2e6, start=0.003, end=0.001),
        "ent_coef": Exponential(0, 1 / 1e6, start=0.03, end=0.003),
        "gamma": 0,
        "n_steps": 1,
        "batch_size": 400,
        "normalize_advantage": False,
    }
