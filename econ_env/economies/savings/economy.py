"""The savings economy as a batch: allocates the arrays and runs the rules over replicas."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import MEASURES, Economy, Flags, outcome_record
from econ_env.core import streams
from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import SUMMARY_HIGH
from econ_env.economies.savings import rules
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.paths import PILED_UP, env_start
from econ_env.economies.savings.state import (
    CONSUMPTION,
    INCOME,
    MASS,
    MICROSECONDS_PER_CELL,
    TAX,
    Params,
    Replicas,
)
from econ_env.economies.savings.utility import equivalent_consumption


class SavingsEconomy(Economy):
    """An economy without chance, whose households take today's rates and prices as lasting."""

    config: SavingsConfig
    reported = (*MEASURES, "interest_rate", "capital", "output", "wealth_gini")
    summary_names = (  # the first four are relative to the first steady state
        *("next_capital", "wage", "rental_rate", "output"),
        *("revenue_share", "income_equality", "wealth_gini", "share_without_assets"),
    )

    def __init__(self, config: SavingsConfig, n_envs: int) -> None:
        super().__init__(config, n_envs)
        self.replicas, self.start = Replicas.allocate(config, n_envs), env_start(config)
        self.streams = streams.unseeded(n_envs)
        self.outcome = np.zeros(n_envs, outcome_record(self.reported))
        self.summary = np.zeros((n_envs, len(self.summary_names)), np.float32)
        self._params = tuple(self.start.params)
        wage, interest, _, capital, output, _ = self.start.replica.prices.item()
        rental = interest + config.depreciation
        self._steady = self.start.utility, self.start.unit, capital, wage, rental, output
        self._at_the_end = np.zeros(n_envs)
        self._first = (
            self.start.replica.repeated(1),
            self.outcome[:1].copy(),
            self.summary[:1].copy(),
        )
        self._play(config.first_rates[None], *self._first, np.ones(1, bool))  # to see it
        self.reset(np.ones(n_envs, bool))

    def reset(self, which: Flags) -> None:
        replica, outcome, summary = self._first
        for array, first in zip(self.replicas, replica, strict=True):
            array[which] = first
        self.outcome[which], self.summary[which] = outcome, summary

    def play_period(self, rates: Floats, which: Flags) -> None:
        self._play(rates, self.replicas, self.outcome, self.summary, which)
        if self.config.max_assets and self._at_the_end.max() > PILED_UP:
            self._at_the_end[:] = 0  # so that a new episode can be played
            raise ValueError(
                "under these rates the rich outgrow the asset grid, which ends at "
                f"{self.start.params.assets[-1]:,.0f}: raise max_assets, or set it to None"
            )

    def incomes(self) -> Floats:
        """Each skill level's income from work."""
        return self.replicas.earnings[:, INCOME, : self.config.n_skills].copy()

    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        p, households = self.start.params, self.replicas.households[replica]
        earnings, prices = self.replicas.earnings[replica], self.replicas.prices[replica]
        income, tax = earnings[[INCOME, TAX], : len(p.skills)]
        return {
            "skill": p.skills.copy(),
            "hours": income / (prices["wage"] * p.skills),
            "income": income,
            "tax": tax,
            "assets": p.assets.copy(),
            "mass": households[MASS].copy(),
            "consumption": households[CONSUMPTION].copy(),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        households, earnings, prices = self.replicas
        return {
            **{"mass": households[:, MASS], "consumption": households[:, CONSUMPTION]},
            **{"income": earnings[:, INCOME], "tax": earnings[:, TAX], "prices": prices},
            **{name: getattr(self, name) for name in ("streams", "outcome", "summary")},
        }

    def check_state(self, replicas: slice) -> None:
        households, prices = self.replicas.households[replicas], self.replicas.prices[replicas]
        positive = np.append(households[:, CONSUMPTION], prices["wage"])
        is_whole = np.allclose(households[:, MASS].sum(axis=(1, 2)), 1)
        if not (is_whole and ((positive > 0) & np.isfinite(positive)).all()):
            raise ValueError("the state dict's mass, consumption or wage is impossible")

    def _play(
        self, rates: Floats, replicas: Replicas, outcome: Any, summary: Any, which: Flags
    ) -> None:
        given, results = (self._params, self._steady, rates), (outcome, summary, self._at_the_end)
        cost = self.config.replica_size * MICROSECONDS_PER_CELL
        over_replicas(_play, len(which), cost, *given, *replicas, *results, which)


@kernel
def _play(
    params: tuple,
    steady: tuple,
    rates: Floats,
    households: Floats,
    earnings: Floats,
    prices: NDArray[Any],
    outcome: NDArray[Any],
    summary: NDArray[np.float32],
    at_the_end: Floats,
    which: Flags,
    start: int,
    stop: int,
) -> None:
    p = Params(*params)
    utility, unit, capital, wage, rental, output = steady
    for b in range(start, stop):
        if which[b]:
            now, result = prices[b], outcome[b]
            mean = rules.play(p, rates[b], households[b], earnings[b], now)
            result.welfare = equivalent_consumption(mean, 1 - p.risk_aversion)
            result.reward = (mean - utility) / unit
            result.interest_rate, result.capital = now.interest_rate, now.capital
            result.output = result.productivity = now.output
            result.equality = _equality(p, earnings[b], now.revenue)
            saved, result.wealth_gini, poor, held = _wealth(p, households[b, MASS])
            at_the_end[b] = held / max(saved, capital)
            dearer = (now.interest_rate + p.depreciation) / rental
            seen = saved / capital, now.wage / wage, dearer, now.output / output
            shares = now.revenue / now.output, result.equality, result.wealth_gini, poor
            for j, value in enumerate(seen + shares):
                summary[b, j] = min(max(value, 0.0), SUMMARY_HIGH)


@kernel
def _equality(p: Params, earnings: Floats, rebate: float) -> float:
    """One less the Gini index of earnings after tax and rebate, which rise with skill."""
    total = weighted = above = 0.0
    for s in range(len(p.skills) - 1, -1, -1):
        coin = p.shares[s] * (earnings[INCOME, s] - earnings[TAX, s] + rebate)
        total, weighted, above = (
            total + coin,
            weighted + coin * (2 * above + p.shares[s]),
            above + p.shares[s],
        )
    return weighted / total if total > 0 else 1.0


@kernel
def _wealth(p: Params, mass: Floats) -> tuple[float, float, float, float]:
    """Mean assets, their Gini index, the share who have none, and what the last point holds."""
    total = weighted = below = poor = held = 0.0
    for i in range(len(p.assets)):
        here = 0.0
        for s in range(len(mass)):
            here += mass[s, i]
        held, poor = here * p.assets[i], here if i == 0 else poor
        total, weighted, below = (
            total + held,
            weighted + held * (2 * below + here - 1),
            below + here,
        )
    return total, weighted / max(total, 1e-300), poor, held
