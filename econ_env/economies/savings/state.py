"""The savings economy's constants and arrays."""

import math
from typing import Any, NamedTuple

import numpy as np

from econ_env.core.jit import record
from econ_env.economics.brackets import Floats
from econ_env.economies.savings.config import OneEconomy, SavingsConfig
from econ_env.economies.savings.skills import Chain

MAX_CELLS_IN_BATCH = 100_000_000  # 4 GB
MICROSECONDS_PER_CELL = 0.02  # roughly, for one period

# The layers of a replica's households. Each has a row for each skill, and a column for each point
# of the asset grid. Consumption is net of the cost of work.
MASS, CONSUMPTION, SAVINGS, SCRATCH, MORE_SCRATCH = range(5)
# The rows of its earnings, with a column for each skill. NET is all that a household can spend
# without touching its assets or their interest, less the cost of work.
INCOME, TAX, EFFORT, NET = range(4)
N_EARNINGS = 8  # the other rows are for the market to work in

PRICES = record(
    [(name, "f8") for name in ("wage", "interest_rate", "payoff", "capital", "output", "revenue")]
)  # the payoff is what a coin of assets becomes, after tax

_GRID_END, _GRID_BEND = 100, 0.3  # in the best paid's income, and the median's
_INCOME_FLOOR, _INPUT_FLOOR = 0.1, 1e-4  # of the least paid's income; of capital and of labor
_MAX_DIGITS = 280  # of an amount's highest power. Floats end at 308


class Params(NamedTuple):
    """What a period's rules read."""

    capital_share: float
    depreciation: float
    discount: float
    risk_aversion: float
    exponent: float
    max_hours: float
    min_labor: float
    min_capital: float
    min_consumption: float
    planning_steps: int
    skills: Floats
    shares: Floats  # of the households, by skill
    potentials: Floats  # income at a wage of 1, with no tax and no limit on hours
    cost_scales: Floats  # at a wage of 1, earning z costs cost_scale * z ** exponent
    max_efforts: Floats  # that cost at max_hours
    fixed_efforts: Floats  # added to it, whatever the hours
    transition: Floats  # the chance of going from the row's skill to the column's
    cutoffs: Floats  # with an infinite last one
    cutoff_powers: Floats
    assets: Floats

    @classmethod
    def of(cls, config: OneEconomy, chain: Chain) -> "Params":
        """The rules under `labor_exponent`, to which `with_elasticity` applies `elasticity`."""
        log_skills, shares, transition = chain
        skills, x = config.skill_median * np.exp(log_skills), config.labor_exponent
        wage, max_hours = riskless_wage(config), config.max_hours or math.inf
        hours = np.minimum((wage * skills / (config.labor_cost * x)) ** (1 / (x - 1)), max_hours)
        incomes, labor = wage * skills * hours, float(shares @ (skills * hours))
        _check_scale(config, incomes)
        bend = _GRID_BEND * np.median(incomes)
        end = config.max_assets or _GRID_END * max(incomes[-1], capital_at(config, wage, labor))
        cutoffs = np.array([*config.bracket_cutoffs, np.inf])
        return cls(
            *(config.capital_share, config.depreciation, config.discount, config.risk_aversion, x),
            max_hours,
            _INPUT_FLOOR * labor,
            _INPUT_FLOOR * capital_at(config, wage, labor),
            _INCOME_FLOOR * (incomes[0] - config.labor_cost * hours[0] ** x),
            config.planning_steps,
            skills,
            shares,
            skills * (skills / (config.labor_cost * x)) ** (1 / (x - 1)),
            config.labor_cost * skills**-x,
            np.full(len(skills), config.labor_cost * max_hours**x),
            np.zeros(len(skills)),
            transition,
            cutoffs,
            cutoffs**x,
            bend * np.expm1(np.linspace(0, np.log1p(end / bend), config.n_assets)),
        )

    def untaxed_incomes(self, wage: float) -> Floats:
        wanted = self.potentials * wage ** (1 + 1 / (self.exponent - 1))
        return np.minimum(wanted, wage * self.skills * self.max_hours)

    def with_elasticity(self, elasticity: float, wage: float) -> "Params":
        """Bend the cost of work around the untaxed hours at this wage, keeping its level and slope.

        So without a tax, everyone works, earns, consumes and saves as before.
        """
        x, work = 1 + 1 / elasticity, self.untaxed_incomes(wage) / wage
        potentials = self.potentials * wage ** (1 / (self.exponent - 1) - elasticity)
        cost_scales = potentials ** (1 - x) / x
        return self._replace(
            exponent=x,
            potentials=potentials,
            cost_scales=cost_scales,
            max_efforts=cost_scales * (self.skills * self.max_hours) ** x,
            fixed_efforts=self.cost_scales * work**self.exponent - cost_scales * work**x,
            cutoff_powers=self.cutoffs**x,
        )


class Replicas(NamedTuple):
    """Each array has the replicas on its first axis."""

    households: Floats
    earnings: Floats
    prices: Any

    @classmethod
    def allocate(cls, config: SavingsConfig, n_envs: int) -> "Replicas":
        if n_envs * config.replica_size > MAX_CELLS_IN_BATCH:
            raise ValueError(
                f"envs x n_skills x n_assets is {n_envs * config.replica_size:,}, over the limit "
                f"of {MAX_CELLS_IN_BATCH:,}: use fewer of any"
            )
        return cls(
            np.zeros((n_envs, MORE_SCRATCH + 1, config.n_skills, config.n_assets)),
            np.zeros((n_envs, N_EARNINGS, max(config.n_skills, config.n_brackets))),
            np.zeros(n_envs, PRICES),
        )

    def repeated(self, n_envs: int) -> "Replicas":
        """Copies of a single replica."""
        return Replicas(*(np.repeat(array, n_envs, axis=0) for array in self))


def riskless_wage(config: OneEconomy) -> float:
    """The untaxed wage if nobody saved against risk, which sets the economy's scale."""
    alpha, rental = config.capital_share, 1 / config.discount - 1 + config.depreciation
    return (1 - alpha) * (alpha / rental) ** (alpha / (1 - alpha))


def capital_at(config: OneEconomy, wage: float, labor: float) -> float:
    """The capital with which this much labor earns this wage."""
    return labor * (wage / (1 - config.capital_share)) ** (1 / config.capital_share)


def _check_scale(config: OneEconomy, incomes: Floats) -> None:
    """Marginal utility and the cost of work are powers of amounts, and must fit in a float."""
    power = max(config.risk_aversion, 2, 1 + 1 / (config.elasticity or math.inf))
    most = 10 ** (_MAX_DIGITS / power - 4)  # assets and floors lie some digits beyond incomes
    if not 1 / most < incomes[0] <= incomes[-1] < most:
        raise ValueError(
            f"incomes would run from {incomes[0]:.3g} to {incomes[-1]:.3g}, and at this "
            f"risk_aversion and elasticity they must lie between {1 / most:.0e} and {most:.0e}: "
            "change labor_cost, labor_exponent, skill_median or skill_spread"
        )
