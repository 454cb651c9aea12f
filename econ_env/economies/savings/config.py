"""The savings economy's keywords."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PlainValidator, field_validator, model_validator

from econ_env.base.config import BracketConfig
from econ_env.base.instruments import Instrument
from econ_env.base.ranges import range_within
from econ_env.core.validation import Float, Int
from econ_env.economics.brackets import Floats

_USUAL_EXPONENT = 3.5
_UNREAD = ("tax_annealing_schedule", "strict_mask", "at_horizon", "time_feature", "n_periods")

NumberOrRange = float | tuple[float, float]


def _number_or_range(lowest: float, highest: float, value: object) -> NumberOrRange:
    low, high = range_within(lowest, highest, value)
    return low if low == high else (low, high)


class SavingsConfig(BracketConfig):
    """The keywords of `SavingsEconomy-v0` and `SavingsEconomyContinuous-v0`."""

    n_periods: Int = Field(100, ge=1, le=1_000_000)
    """Tax periods in an episode. A period is a year."""
    time_feature: bool = False
    """End the observation with the time left: 1 at reset, 0 at the horizon."""
    n_skills: Int = Field(7, ge=2, le=51)
    """The number of skill levels in the env. The audit has finer ones of its own."""
    skill_persistence: Float = Field(0.9, gt=-1, lt=1)
    """The correlation of a household's log skill from one period to the next."""
    skill_spread: Annotated[NumberOrRange, PlainValidator(partial(_number_or_range, 1e-6, 2))] = 0.6
    """The standard deviation of log skill over all households, or a range to draw it from each
    episode."""
    skill_median: Float = Field(3.0, ge=1e-3, le=1e6)
    """The median skill. An hour pays the wage times the skill."""
    elasticity: Float | None = Field(None, ge=0.05, le=10)
    """How strongly hours respond to pay after tax. It leaves the untaxed economy as it is."""
    labor_cost: Float = Field(0.0005, ge=1e-30, le=1e12)
    """Working `l` hours costs as much as `labor_cost * l ** labor_exponent` of consumption."""
    labor_exponent: Float = Field(_USUAL_EXPONENT, ge=1.2, le=12)
    """Sets the elasticity to `1 / (labor_exponent - 1)`, and moves all incomes too."""
    max_hours: Float | None = Field(None, gt=0, le=1e9)
    """The most that anyone can work in a period. `None` sets no limit."""
    risk_aversion: Annotated[NumberOrRange, PlainValidator(partial(_number_or_range, 0.2, 10))] = (
        2.0
    )
    """Utility is `c ** (1 - risk_aversion) / (1 - risk_aversion)`, or `log(c)` at 1. Given a
    range, each episode draws it."""
    n_drawn_values: Int = Field(4, ge=2, le=6)
    """How many values of each range can be drawn, from 2 to 6, with both ends among them."""
    discount: Float = Field(0.96, gt=0, lt=1)
    """What next period's utility is worth today, to households and to the planner."""
    capital_share: Float = Field(0.36, ge=0.05, le=0.8)
    """The exponent of capital in output."""
    depreciation: Float = Field(0.08, ge=0, le=1)
    """The share of capital that wears out in a period."""
    n_assets: Int = Field(150, ge=10, le=5000)
    """The points of the grid on which assets are kept."""
    max_assets: Float | None = Field(None, gt=0, le=1e30)
    """The end of that grid. `None` puts it far beyond what anyone saves."""
    planning_steps: Int = Field(5, ge=1, le=1000)
    """The steps by which households revise their saving plan in each period."""
    status_quo: tuple[Float, ...] | None = None
    """Today's rates: one per bracket, and last that on capital. Episodes start in their steady
    state, and rewards and gains are measured against it. `None` is no tax."""

    @field_validator("rate_min")
    @classmethod
    def _refuse_subsidies(cls, rate_min: float) -> float:
        if rate_min < 0:
            raise ValueError("must be 0 here: households who cannot borrow could not pay a levy")
        return rate_min

    @model_validator(mode="after")
    def _refuse_two_elasticities(self) -> Self:
        if self.elasticity is not None and self.labor_exponent != _USUAL_EXPONENT:
            raise ValueError("give elasticity or labor_exponent, not both: each sets the response")
        return self

    @model_validator(mode="after")
    def _check_status_quo(self) -> Self:
        try:
            if self.status_quo is not None:
                self.check_rates(self.status_quo)
        except ValueError as error:
            raise ValueError(f"status_quo: {error}") from None
        return self

    @property
    def first_rates(self) -> Floats:
        """The rates in whose steady state every episode begins."""
        if self.status_quo is None:
            return np.zeros(self.n_instruments)
        return self.check_rates(self.status_quo)

    @property
    def instruments(self) -> Sequence[Instrument]:
        return *super().instruments, Instrument("capital_rate", *self._grid, label="capital")

    @property
    def objective(self) -> str:
        return f"mean utility, discounted by {self.discount:g}"

    @property
    def return_discount(self) -> float:
        return self.discount

    @property
    def replica_size(self) -> int:
        return self.n_skills * self.n_assets

    @property
    def min_sample_size(self) -> int:
        return 1 if self.n_economies == 1 else 4 * self.n_economies

    @property
    def n_economies(self) -> int:
        """How many economies an episode can be drawn from."""
        ranges = [
            each for each in (self.skill_spread, self.risk_aversion) if isinstance(each, tuple)
        ]
        return self.n_drawn_values ** len(ranges)

    def economies(self) -> tuple["OneEconomy", ...]:
        """The economies that an episode can be drawn from, each of which is as likely.

        Spreads are an equal distance apart, and risk aversions an equal factor.
        """
        shared = OneEconomy.model_construct(**dict(self.rules()))
        return tuple(
            shared.model_copy(update={"skill_spread": spread, "risk_aversion": aversion})
            for spread in self._values(self.skill_spread, np.linspace)
            for aversion in self._values(self.risk_aversion, np.geomspace)
        )

    def rules(self) -> Self:
        """This config without the keywords that the economy itself never reads, as a cache key."""
        fields = type(self).model_fields
        return self.model_copy(update={name: fields[name].default for name in _UNREAD})

    def _values(
        self, given: NumberOrRange, spaced: Callable[[float, float, int], Floats]
    ) -> list[float]:
        """They are rounded, so that 0.6 from a range is the very economy of the number 0.6."""
        if not isinstance(given, tuple):
            return [given]
        return spaced(*given, self.n_drawn_values).round(12).tolist()


class OneEconomy(SavingsConfig):
    """The keywords of one episode's economy, in which each range has become a number."""

    skill_spread: float
    risk_aversion: float
