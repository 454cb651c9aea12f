"""The savings economy as a batch: allocates the arrays and runs the rules over replicas."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import MEASURES, Economy, Flags, outcome_record
from econ_env.core import streams
from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import SUMMARY_HIGH
from econ_env.economies.savings import rules
from econ_env.economies.savings.config import OneEconomy, SavingsConfig
from econ_env.economies.savings.paths import PILED_UP, Start, env_start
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


class _Drawable(NamedTuple):
    """One of the economies that can be drawn: what the kernel reads of it, and how it begins."""

    start: Start
    params: tuple
    steady: tuple[float, ...]  # what its rewards and observations are measured against
    first_replica: Replicas
    first_outcome: NDArray[np.void]
    first_summary: NDArray[np.float32]


class SavingsEconomy(Economy):
    """An economy whose households take today's rates and prices as lasting.

    Its only chance is in which of `config.economies()` an episode draws. `drawn` holds that index
    for each replica.
    """

    config: SavingsConfig
    reported = (*MEASURES, "interest_rate", "capital", "output", "wealth_gini")
    summary_names = (  # the first four are relative to the first steady state
        *("next_capital", "wage", "rental_rate", "output"),
        *("revenue_share", "income_equality", "wealth_gini", "share_without_assets"),
    )

    def __init__(self, config: SavingsConfig, n_envs: int) -> None:
        super().__init__(config, n_envs)
        self.replicas = Replicas.allocate(config, n_envs)
        self.drawn = np.zeros(n_envs, np.int64)
        self.streams = streams.unseeded(n_envs)
        self.outcome = np.zeros(n_envs, outcome_record(self.reported))
        self.summary = np.zeros((n_envs, len(self.summary_names)), np.float32)
        self._at_the_end = np.zeros(n_envs)
        self._economies = [self._drawable(each) for each in config.economies()]
        self.reset(np.ones(n_envs, bool))

    def reset(self, which: Flags) -> None:
        if self._is_drawn:
            own_streams = self.streams[which]
            draws = streams.uniforms(own_streams, 1)[:, 0]
            self.streams[which] = own_streams
            self.drawn[which] = np.floor(draws * len(self._economies))
        for economy, chosen in self._by_economy(which):
            for array, first in zip(self.replicas, economy.first_replica, strict=True):
                array[chosen] = first
            self.outcome[chosen] = economy.first_outcome
            self.summary[chosen] = economy.first_summary

    def play_period(self, rates: Floats, which: Flags) -> None:
        cost = self.config.replica_size * MICROSECONDS_PER_CELL / len(self._economies)
        results = self.outcome, self.summary, self._at_the_end
        for economy, chosen in self._by_economy(which):
            given = economy.params, economy.steady, rates
            over_replicas(_play, self.n_envs, cost, *given, *self.replicas, *results, chosen)
        if self.config.max_assets and self._at_the_end.max() > PILED_UP:
            self._at_the_end[:] = 0  # so that a new episode can be played
            raise ValueError(
                "under these rates the rich outgrow the asset grid, which ends at "
                f"{self.config.max_assets:,.0f}: raise max_assets, or set it to None"
            )

    def incomes(self) -> Floats:
        """Each skill level's income from work."""
        return self.replicas.earnings[:, INCOME, : self.config.n_skills].copy()

    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        start = self._economies[self.drawn[replica]].start
        p, households = start.params, self.replicas.households[replica]
        earnings, prices = self.replicas.earnings[replica], self.replicas.prices[replica]
        income, tax = earnings[[INCOME, TAX], : len(p.skills)]
        drawn = ("skill_spread", "risk_aversion") if self._is_drawn else ()
        return {
            **{name: np.array(getattr(start.config, name)) for name in drawn},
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
            **({"drawn": self.drawn} if self._is_drawn else {}),
        }

    def check_state(self, replicas: slice) -> None:
        households, prices = self.replicas.households[replicas], self.replicas.prices[replicas]
        positive = np.append(households[:, CONSUMPTION], prices["wage"])
        is_whole = np.allclose(households[:, MASS].sum(axis=(1, 2)), 1)
        if not (is_whole and ((positive > 0) & np.isfinite(positive)).all()):
            raise ValueError("the state dict's mass, consumption or wage is impossible")
        if not np.isin(self.drawn[replicas], range(len(self._economies))).all():
            raise ValueError(
                "the state dict is of an economy that this env cannot draw: make the env with the "
                "keywords that it was saved with"
            )

    @property
    def _is_drawn(self) -> bool:
        return len(self._economies) > 1

    def _by_economy(self, which: Flags) -> Iterator[tuple[_Drawable, Flags]]:
        """Each economy that any of these replicas is in, with the flags of those that are."""
        if not self._is_drawn:
            yield self._economies[0], which
            return
        for index in set(self.drawn[which].tolist()):
            yield self._economies[index], which & (self.drawn == index)

    def _drawable(self, config: OneEconomy) -> _Drawable:
        """Find its steady state, and play one period there, which the planner sees at reset."""
        try:
            start = env_start(config)
        except ValueError as error:
            if self.config.n_economies == 1:
                raise
            raise ValueError(
                f"where skill_spread is {config.skill_spread:.3g} and risk_aversion is "
                f"{config.risk_aversion:.3g}, {error}"
            ) from None
        wage, interest, _, capital, output, _ = start.replica.prices.item()
        rental = interest + config.depreciation
        steady = start.utility, start.unit, capital, wage, rental, output
        params, replica = tuple(start.params), start.replica.repeated(1)
        outcome, summary = self.outcome[:1].copy(), self.summary[:1].copy()
        given = params, steady, config.first_rates[None]
        _play(*given, *replica, outcome, summary, np.zeros(1), np.ones(1, bool), 0, 1)
        return _Drawable(start, params, steady, replica, outcome, summary)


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
