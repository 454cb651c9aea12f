"""The keywords of the labor economy and its variants."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import Field, PlainValidator, field_validator, model_validator

from curricula import Exponential
from econ_env.base.config import PopulationConfig
from econ_env.base.ranges import numbers_within, range_within
from econ_env.core.validation import Float, Int
from econ_env.economics.brackets import Floats
from econ_env.economies.labor.hours import (
    HIGHEST_LIMIT,
    Response,
    Wanted,
    distributed_skills,
    lognormal_skills,
)
from econ_env.economies.labor.supply import MAX_COST, Supply, Tax, potentials_of
from econ_env.workers.config import SCRIPTED, GivenWorkers, LearningConfig

MAX_WORKERS = 10_000_000
MAX_SKILL = 1e9
LEVY_STEP = 1  # the `rate_step` of an env that only levies a status quo
_USUAL_EXPONENT = 3.5
_Limit = Annotated[Float, Field(gt=0, le=HIGHEST_LIMIT)]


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


class LaborConfig(PopulationConfig):
    """The keywords of `TaxEconomy-v0` and `TaxEconomyContinuous-v0`."""

    workers: GivenWorkers = SCRIPTED
    """Who plays the workers in the Gymnasium ids. `"scripted"` ones work their best hours. Others
    are a policy file, a folder that holds `workers.npz`, or a function of observations and masks
    that returns hours."""
    skills: Annotated[Any, PlainValidator(check_skills)] | None = None
    """A fixed population's hourly wages, in any order. `None` draws new ones each episode."""
    n_workers: Int = Field(100, ge=2, le=MAX_WORKERS)
    """The size of the population. `skills` sets it too."""
    skill_median: Float = Field(3.0, gt=0, le=MAX_SKILL)
    """The median of drawn skills, which are lognormal."""
    skill_spread: Annotated[Any, PlainValidator(partial(range_within, 0, 5))] = (0.5, 1.1)
    """The standard deviation of log skill, or a range to draw it from each episode."""
    pareto_tail: Float | None = Field(None, gt=1)
    """Gives the top tenth of drawn skills a Pareto tail with this index."""
    skill_distribution: Annotated[Any, PlainValidator(_distribution)] | None = None
    """Draws skills from this instead: a sample of them, or a quantile function of an array."""
    skill_draw: Literal["random", "quantiles"] = "random"
    """`"quantiles"` puts worker i of N at the distribution's quantile (i + 0.5) / N."""
    max_hours: _Limit | None = None
    """The most that anyone can work in a period. `None` fits it to what the workers want, which
    gives 100 for the default ones."""
    elasticity: Annotated[Any, PlainValidator(partial(numbers_within, 0.05, 10))] | None = None
    """How strongly income reacts to tax. It leaves the incomes with no tax as they are, or else a
    calibrated economy's under its status quo. A list makes worker types."""
    labor_cost: Annotated[Any, PlainValidator(partial(numbers_within, 1e-100, 1e12))] = 0.0005
    """Working `l` hours costs `labor_cost * l ** labor_exponent`. A list makes worker types."""
    labor_exponent: Annotated[Any, PlainValidator(partial(numbers_within, 1.01, 25))] = (
        _USUAL_EXPONENT
    )
    """Gives an elasticity of `1 / (labor_exponent - 1)`, and changes the incomes too. A list makes
    worker types."""
    participation_cost: Annotated[Any, PlainValidator(partial(numbers_within, 0, MAX_COST))] = 0.0
    """The utility that is lost by working at all. A list makes worker types."""
    rebate_weight: Annotated[Any, PlainValidator(partial(numbers_within, 0, 1e12))] = 1.0
    """The rebate is shared in proportion to this. A list makes worker types."""
    revenue_requirement: Float = Field(0.0, ge=0, le=1e12)
    """Coin per worker that the state keeps before the rebate, which may then be a levy. More than
    can be raised is refused."""
    public_spending: Float = Field(0.0, ge=0, le=1)
    """The share of revenue that is spent, at no gain in welfare, instead of being rebated."""
    status_quo: tuple[Float, ...] | None = None
    """The rates that people face today, one per bracket. Tables show a reform against them."""
    status_quo_cutoffs: tuple[Float, ...] | None = None
    """The brackets of `status_quo`, so that it keeps its meaning under other `bracket_cutoffs`."""
    fitted_income: Float | None = Field(None, gt=0)
    """The mean income under `status_quo`, as calibration fitted it. Keywords that would change it
    are refused."""
    utility_floor: Float | None = Field(None, ge=1e-12, le=1e12)
    """The utility under which the isoelastic objective is linear, if that is not `income_floor`."""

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
        for name, values in self.traits.items():
            if self.n_workers % (n_types := np.size(values)):
                raise ValueError(
                    f"{name} lists {n_types} values for {self.n_workers} workers: list one for "
                    "each worker, or a number of types that divides them"
                )
        if not np.any(self.rebate_weight):
            raise ValueError("rebate_weight is 0 for all: public_spending=1 turns the rebate off")
        has_own_exponent = np.any(np.not_equal(self.labor_exponent, _USUAL_EXPONENT))
        if "elasticity" in self.traits and has_own_exponent and self.fitted_tax is None:
            raise ValueError("give elasticity or labor_exponent, not both: each sets the response")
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

    @model_validator(mode="after")
    def _check_fit(self) -> Self:
        if (tax := self.fitted_tax) is None:
            return self
        if self.skills is None:
            raise ValueError("fitted_income belongs to calibrated skills: set it to None")
        mean = self.supply(self.skills).incomes(tax, self.skills * (self.max_hours or 1e100)).mean()
        if not math.isclose(mean, self.fitted_income or 0, rel_tol=1e-6):
            raise ValueError(
                f"these workers were calibrated to a mean income of {self.fitted_income:,.6g} "
                f"under the status quo, and would now earn {mean:,.6g}. To change their response, "
                "set elasticity, and leave labor_exponent, labor_cost, max_hours, "
                "participation_cost, skills and status_quo as they were. Or calibrate again, or "
                "give up the fit by setting fitted_income to None (null in a config)"
            )
        return self

    @model_validator(mode="after")
    def _fit_limit(self) -> Self:
        if self.max_hours is None:
            vars(self)["max_hours"] = self.wanted_hours().limit()  # the model is frozen
        return self

    @property
    def hours_limit(self) -> float:
        """`max_hours`, which validation has filled in."""
        return cast(float, self.max_hours)

    @property
    def least_utility(self) -> float:
        return self.utility_floor or self.income_floor

    @property
    def traits(self) -> dict[str, Any]:
        """The keywords whose lists are dealt to the workers."""
        names = "labor_cost", "labor_exponent", "rebate_weight", "participation_cost", "elasticity"
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @property
    def response_exponent(self) -> Any:
        """The exponent of the cost of work, by type. It is the lowest that an episode can have."""
        return self.labor_exponent if self.elasticity is None else 1 + 1 / np.array(self.elasticity)

    @property
    def drift_spread(self) -> float:
        """The standard deviation of the change in log skill over an episode."""
        return 0.0

    @property
    def status_quo_tax(self) -> Tax | None:
        if self.status_quo is None:
            return None
        if self.status_quo_cutoffs is None:
            return Tax(np.array(self.bracket_cutoffs), self.check_rates(self.status_quo))
        return Tax(np.array(self.status_quo_cutoffs), np.array(self.status_quo))

    @property
    def only_levies(self) -> bool:
        """Whether this env stands in for another, whose brackets or rates miss the status quo."""
        return self.rate_step == LEVY_STEP and self.bracket_cutoffs == self.status_quo_cutoffs

    @property
    def fitted_tax(self) -> Tax | None:
        """The status quo, if the workers were calibrated under it."""
        return None if self.fitted_income is None else self.status_quo_tax

    def supply(self, skills: Floats) -> Supply:
        """The workers with these skills, before `elasticity` changes their response."""
        traits = self.labor_cost, self.labor_exponent, self.participation_cost
        cost, x, q = (np.resize(each, len(skills)) if np.ndim(each) else each for each in traits)
        return Supply(potentials_of(skills, cost, x), x, q)

    def wanted_hours(self) -> Wanted:
        """The hours that the workers would choose if there were no limit."""
        exponents = np.atleast_1d(self.response_exponent)
        lowest_rate = min((self.rate_min, *(self.status_quo or ())))
        response = Response(exponents, lowest_rate, self.drift_spread)
        if self.skills is not None:
            supply = self.supply(self.skills)
            if self.fitted_tax is not None and self.elasticity is not None:
                by_worker = np.resize(exponents, self.n_workers)
                supply = supply.with_exponents(by_worker, self.fitted_tax)
            return Wanted.by_listed(self.skills, supply.potentials, response)
        if self.skill_distribution is None:
            skills = lognormal_skills(self.skill_median, self.skill_spread[1], self.pareto_tail)
        else:
            skills = distributed_skills(self.skill_distribution)
        return Wanted.by_drawn(skills, self.labor_cost, self.labor_exponent, response)

    def for_reports(self) -> dict[str, Any]:
        return super().for_reports() | {"revenue_requirement": self.revenue_requirement}

    @property
    def has_participation_costs(self) -> bool:
        return bool(np.any(self.participation_cost))

    @property
    def has_types(self) -> bool:
        return any(np.ptp(values) > 0 for values in self.traits.values())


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
    elasticity: Annotated[Any, PlainValidator(partial(range_within, 0.05, 10))] = (0.15, 0.8)
    """The hidden elasticity, or a range to draw it from each episode."""

    @field_validator("workers")
    @classmethod
    def _refuse_other_workers(cls, workers: Any) -> Any:
        if workers != SCRIPTED:
            raise ValueError("must be scripted in the dynamic economy: use TaxEconomy-v0")
        return workers

    @field_validator("participation_cost")
    @classmethod
    def _refuse_participation_costs(cls, cost: Any) -> Any:
        if np.any(cost):
            raise ValueError(
                "must be 0 in the dynamic economy, where hours only approach their best and so "
                "never reach 0: use TaxEconomy-v0"
            )
        return cost

    @property
    def traits(self) -> dict[str, Any]:
        return {name: values for name, values in super().traits.items() if name != "elasticity"}

    @property
    def response_exponent(self) -> float:
        return 1 + 1 / self.elasticity[1]

    @property
    def drift_spread(self) -> float:
        lasting = self.skill_persistence**2
        return self.skill_noise * math.sqrt((1 - lasting**self.n_periods) / (1 - lasting))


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
