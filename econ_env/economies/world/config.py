"""The world's keywords."""

from collections.abc import Mapping, Sized
from numbers import Real
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, field_validator, model_validator

from econ_env.base.config import PopulationConfig
from econ_env.core.validation import Float, Int
from econ_env.economies.world import population
from econ_env.economies.world.layouts import BUILT_IN, read_layout
from econ_env.workers.config import SCRIPTED, GivenWorkers

MAX_WORKERS = 500

_Amount = Annotated[Float, Field(ge=0, le=1e9)]
_Chance = Annotated[Float, Field(ge=0, le=1)]
_PAYMENTS = TypeAdapter(tuple[_Amount, ...])
_PER_WORKER = ("build_payments", "start_positions", "gather_bonus")


def _is_list(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str)


class WorldConfig(PopulationConfig):
    """The keywords of `GatherTradeBuild-v0` and `GatherTradeBuildContinuous-v0`."""

    at_horizon: Literal["truncate", "terminate"] = "terminate"
    """How the last period ends: `"truncate"` or `"terminate"`."""
    n_workers: Int = Field(4, ge=2, le=MAX_WORKERS)
    """The size of the population. Any list with an entry per worker sets it too."""
    workers: GivenWorkers = SCRIPTED
    """Who plays the workers in the Gymnasium ids: `"scripted"`, shipped workers such as
    `"trained"`, a policy file, a folder that holds `workers.npz`, or a function from observations
    and masks to actions."""
    layout: Annotated[Any, PlainValidator(read_layout)] = Field(
        "open_quadrant", validate_default=True
    )
    """The map: `"open_quadrant"`, `"open_field"`, a file or a list of rows."""
    worker_view: Literal["compact", "full"] = "compact"
    """What workers observe: `"compact"` or `"full"`."""
    period_length: Int = Field(100, ge=1, le=1_000_000)
    """The number of ticks in a tax period."""
    regen_prob: _Chance = 0.01
    """The chance, each tick, that an empty source restocks."""
    starting_coin: _Amount = 0.0
    """What each worker holds at reset."""
    build_labor: _Amount = 10.0
    """The labor of building a house."""
    move_labor: _Amount = 1.0
    """The labor of a move that is not blocked."""
    gather_labor: _Amount = 1.0
    """The labor of emptying a source."""
    order_labor: _Amount = 0.25
    """The labor of placing a bid or an ask."""
    eta: _Chance = 0.23
    """The utility of coin is `(coin ** (1 - eta) - 1) / (1 - eta)`; at 1, `log(max(coin, 1))`."""
    labor_cost: _Amount = 0.21
    """The utility that a unit of labor costs."""
    build_payments: tuple[_Amount, ...] | Literal["drawn"] | None = None
    """The pay for a house, as one number or one for each worker. By default, four workers get
    11.33, 13.27, 16.47 and 22.26. With `"drawn"` each episode draws the pay, from nearly equal to
    one builder who earns four times what the others do."""
    start_positions: tuple[tuple[Int, Int], ...] | None = None
    """Each worker's (row, column) at reset. `None` puts them in the corners, by payment."""
    gather_bonus: tuple[_Chance, ...] | None = None
    """The chance that a source yields a second unit, as one number or one for each worker. By
    default it is drawn in each episode."""

    @model_validator(mode="before")
    @classmethod
    def _count_workers(cls, data: Any) -> Any:
        """Lists set the number of workers, and a single payment or bonus goes to them all."""
        if not isinstance(data, Mapping):
            return data
        lengths = [len(data[name]) for name in _PER_WORKER if _is_list(data.get(name))]
        n_workers = data.get("n_workers", [*lengths, cls.model_fields["n_workers"].default][0])
        count = int(n_workers) if n_workers in range(MAX_WORKERS + 1) else 0
        shared = {k: [data[k]] * count for k in _PER_WORKER if isinstance(data.get(k), Real)}
        return {**data, **shared, "n_workers": n_workers}

    @field_validator("build_payments", mode="plain")
    @classmethod
    def _read_payments(cls, payments: object) -> object:
        """A word is read here, so that a wrong number's error speaks of numbers alone."""
        if not isinstance(payments, str):
            return None if payments is None else _PAYMENTS.validate_python(payments)
        if payments != population.DRAWN:
            raise ValueError(f'must be a number, a list of numbers or "drawn", got {payments!r}')
        return payments

    @field_validator("rate_min")
    @classmethod
    def _refuse_subsidies(cls, rate_min: float) -> float:
        if rate_min < 0:
            raise ValueError("must be 0 in the world: only the labor economy has subsidies")
        return rate_min

    @field_validator("welfare")
    @classmethod
    def _refuse_fixed_weights(cls, welfare: Any) -> Any:
        if welfare == "fixed_weight_utility":
            raise ValueError(
                "fixed_weight_utility needs untaxed incomes, which only the labor economy knows: "
                "use inverse_income_utility"
            )
        return welfare

    @model_validator(mode="after")
    def _check_population(self) -> Self:
        for name in _PER_WORKER:
            values = getattr(self, name)
            if _is_list(values) and len(values) != self.n_workers:
                raise ValueError(f"{name} lists {len(values)} workers, not {self.n_workers}")
        population.check_room(self.layout, self.n_workers)
        population.check_starts(self.layout, self.start_positions or ())
        return self

    def self_contained(self, keywords: dict[str, Any]) -> dict[str, Any]:
        is_own = "layout" in keywords and str(keywords["layout"]) not in BUILT_IN
        return keywords | {"layout": self.layout} if is_own else keywords

    @property
    def draws_payments(self) -> bool:
        return self.build_payments == population.DRAWN

    @property
    def payments(self) -> tuple[float, ...]:
        """Each worker's pay. The default pay stands in for drawn pay, which has its order."""
        if isinstance(self.build_payments, tuple):
            return self.build_payments
        return population.default_payments(self.n_workers)

    @property
    def starts(self) -> tuple[population.Position, ...]:
        return self.start_positions or population.default_starts(self.layout, self.payments)
