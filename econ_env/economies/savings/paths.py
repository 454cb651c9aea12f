"""Whole paths of the economy: its first steady state, and what follows from a path of rates."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economies.savings import rules
from econ_env.economies.savings.config import OneEconomy
from econ_env.economies.savings.skills import fine_chain, rouwenhorst
from econ_env.economies.savings.state import (
    CONSUMPTION,
    EFFORT,
    MASS,
    MICROSECONDS_PER_CELL,
    Params,
    Replicas,
    capital_at,
    riskless_wage,
)
from econ_env.economies.savings.utility import equivalent_consumption

_SETTLED, _PERIODS_AT_ONCE, _MAX_CELL_PERIODS = 1e-10, 200, 2e8
_NEGLIGIBLE, _MAX_TAIL = 1e-3, 5000  # a period's weight; periods
PILED_UP = 1e-4  # the share of all wealth that may lie at the end of the grid


class Start(NamedTuple):
    """The steady state in which an economy begins: that of the status quo, or of no tax."""

    config: OneEconomy
    params: Params
    replica: Replicas
    utility: float  # the mean, in each period
    efforts: Floats  # the cost of each skill level's work

    def gain(self, utility: Any, steady: Any = None) -> Any:
        """The share of more net consumption that would lift the steady state to this utility.

        Net consumption is what is left after the cost of work. `steady` is the utility of a part
        of the households, in place of that of all.
        """
        steady, order = self.utility if steady is None else steady, 1 - self.config.risk_aversion
        return equivalent_consumption(utility, order) / equivalent_consumption(steady, order) - 1

    @property
    def margins(self) -> Floats:
        """What 100% more consumption adds to utility at the margin: net, and then gross.

        The shape is (2, skills, assets). Gross consumption is all that a household spends.
        """
        net = self.replica.households[0, CONSUMPTION]
        return np.array([net, net + self.efforts[:, None]]) * net**-self.config.risk_aversion

    @property
    def net_share(self) -> float:
        """The share of all consumption that is worth as much as 100% of net consumption."""
        net, gross = (self.replica.households[0, MASS] * self.margins).sum(axis=(1, 2))
        return net / gross

    @property
    def unit(self) -> float:
        """What 100% more net consumption adds to mean utility at the margin."""
        mass, consumption = self.replica.households[0, [MASS, CONSUMPTION]]
        return (mass * consumption ** (1 - self.config.risk_aversion)).sum()

    @property
    def n_tail_periods(self) -> int:
        """How long it takes until a period hardly counts."""
        return min(math.ceil(math.log(_NEGLIGIBLE, self.config.discount)) + 10, _MAX_TAIL)

    def weights(self, n_periods: int) -> Floats:
        """Each period's share in the objective. The last one stands for all later ones too."""
        weights: Any = self.config.discount ** np.arange(n_periods)
        weights[:-1] *= 1 - self.config.discount
        return weights

    def surprised(self, rates: Floats, n_periods: int) -> tuple[Floats, Floats, Replicas]:
        """Mean utility and capital in each period, and the last state, for each path of rates.

        `rates` has shape (paths, periods, instruments), and a path's last rates are held.
        """
        replicas, found = self.replica.repeated(len(rates)), np.empty((2, len(rates), n_periods))
        cost = n_periods * self.config.replica_size * MICROSECONDS_PER_CELL
        arguments = tuple(self.params), np.ascontiguousarray(rates), *replicas, *found
        over_replicas(_follow, len(rates), cost, *arguments)
        return found[0], found[1], replicas


def env_start(config: OneEconomy) -> Start:
    """The first steady state on the env's own skill levels."""
    return _start(config.rules(), is_fine=False)


def fine_start(config: OneEconomy, **changes: Any) -> Start:
    """The same economy on the fine chain."""
    return _start(config.rules().model_copy(update=changes), is_fine=True)


def share_at_the_end(p: Params, mass: Floats) -> Any:
    """The share of all wealth that lies at the end of the asset grid."""
    return (
        mass[..., -1].sum(axis=-1) * p.assets[-1] / np.maximum(mass.sum(axis=-2) @ p.assets, 1e-300)
    )


@functools.lru_cache(maxsize=128)  # three chains or grids for each of the most economies
def _start(config: OneEconomy, is_fine: bool) -> Start:
    chain = fine_chain(config) if is_fine else rouwenhorst(config)
    if is_fine:  # its richest are richer than the env's, so its asset grid is never the shorter
        own = config.model_copy(update={"n_skills": len(chain.shares), "max_assets": None})
        end = max(config.max_assets or 0, Params.of(own, chain).assets[-1])
        config = own.model_copy(update={"max_assets": end})
    p, no_tax = Params.of(config, chain), np.zeros(config.n_instruments)
    start = _settled(Start(config, p, _guess(config, p), 0.0, np.empty(0)), no_tax)
    if config.elasticity is not None:
        wage = start.replica.prices["wage"].item()
        start = start._replace(params=p.with_elasticity(config.elasticity, wage))
    return _settled(start, config.first_rates) if config.first_rates.any() else start


def _settled(start: Start, rates: Floats) -> Start:
    """The steady state of these rates.

    Households who take prices as lasting are right once prices last, so playing on finds it.
    """
    config, p, held = start.config, start.params, rates[None, None]
    for _ in range(max(20, int(_MAX_CELL_PERIODS / config.replica_size / _PERIODS_AT_ONCE))):
        (utility,), (capital,), replica = start.surprised(held, _PERIODS_AT_ONCE)
        moved = np.abs(replica.households[0, MASS] - start.replica.households[0, MASS]).sum()
        start = start._replace(replica=replica, utility=utility[-1])
        if (change := max(moved, np.ptp(capital) / capital[-1])) < _SETTLED * _PERIODS_AT_ONCE:
            break
    if share_at_the_end(p, replica.households[0, MASS]) > PILED_UP:
        raise ValueError(
            f"the rich outgrow the asset grid, which ends at {p.assets[-1]:,.0f}: raise max_assets"
        )
    if not change < 1e3 * _SETTLED * _PERIODS_AT_ONCE:
        if rates.any():
            raise ValueError(
                "the economy does not settle under this status_quo: lower its rates, or raise "
                "planning_steps"
            )
        raise ValueError(
            "the untaxed economy does not settle at these keywords: lower discount or "
            "skill_persistence, or raise skill_spread or planning_steps"
        )
    return start._replace(efforts=replica.earnings[0, EFFORT, : len(p.skills)] + p.fixed_efforts)


def _guess(config: OneEconomy, p: Params) -> Replicas:
    """Everyone holds the same assets: about those of an economy without risk."""
    replica, wage = Replicas.allocate(config, 1), riskless_wage(config)
    incomes = p.untaxed_incomes(wage)
    capital = capital_at(config, wage, float(p.shares @ incomes) / wage)
    replica.households[0, MASS, :, np.searchsorted(p.assets[:-1], capital)] = p.shares
    replica.households[0, CONSUMPTION] = incomes[:, None] / 2 + (1 - p.discount) * p.assets
    replica.prices["wage"] = wage
    return replica


@kernel
def _follow(
    params: tuple,
    rates: Floats,
    households: Floats,
    earnings: Floats,
    prices: NDArray[Any],
    utility: Floats,
    capital: Floats,
    start: int,
    stop: int,
) -> None:
    p = Params(*params)
    for b in range(start, stop):
        for t in range(utility.shape[1]):
            today = rates[b, min(t, rates.shape[1] - 1)]
            utility[b, t] = rules.play(p, today, households[b], earnings[b], prices[b])
            capital[b, t] = prices[b].capital
