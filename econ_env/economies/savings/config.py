"""The savings economy's keywords."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from econ_env.base.config import BracketConfig
from econ_env.base.instruments import Instrument
from econ_env.core.validation import Float, Int
from econ_env.economics.brackets import Floats

_USUAL_EXPONENT = 3.5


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
    skill_spread: Float = Field(0.6, gt=0, le=2)
    """The standard deviation of log skill over all households."""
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
    risk_aversion: Float = Field(2.0, ge=0.2, le=10)
    """Utility is `c ** (1 - risk_aversion) / (1 - risk_aversion)`, or `log(c)` at 1."""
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

    def rules(self) -> "SavingsConfig":
        """This config without the keywords that the economy itself never reads, as a cache key."""
        unread = (
            "tax_annealing_schedule",
            "strict_mask",
            "at_horizon",
            "time_feature",
            "n_periods",
        )
        return self.model_copy(
            update={name: type(self).model_fields[name].default for name in unread}
        )
