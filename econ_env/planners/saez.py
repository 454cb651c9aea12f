"""A planner who applies Saez's formula to the incomes that it has seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from econ_env.base.config import EconomyConfig, PopulationConfig
from econ_env.base.economy import Economy
from econ_env.economics import saez
from econ_env.economics.brackets import Floats
from econ_env.economics.objectives import Allocation
from econ_env.planners.base import Planner

_WEIGHTS = ("welfare", "inverse_income")
_MEMORY = ("responses", "pool", "rates", "n_updates")
_FEW_WORKERS, _POOL_SIZE = 20, 2000
_MIN_STEP = 0.02  # so that it follows workers who are still changing
_PRIOR_ELASTICITY, _ELASTICITY_RANGE = 0.5, (0.02, 10.0)
_BY_INCOME = ("equality_productivity", "inverse_income_utility", "fixed_weight_utility")
_GIFT = 1e-7  # of mean coin: the step of a numerical derivative


class Saez(Planner):
    """Steps toward the rates at which Saez's formula agrees with the incomes that they cause.

    With under 20 workers, one period says little about the distribution. So recent incomes are then
    pooled across periods and episodes, and the rates carry over from one batch of episodes to the
    next.

    Under participation costs it also estimates how many stop working, bracket by bracket, and its
    rates may then be negative.

    Args:
        elasticity: The elasticity of income in the formula. None estimates it from how workers'
            incomes move with their marginal rates.
        weights: "welfare", to weight people as the env's welfare function does, or
            "inverse_income", as in the AI Economist.
    """

    def __init__(self, elasticity: float | None = None, weights: str = "welfare") -> None:
        if elasticity is not None:
            elasticity = checks.number("elasticity", elasticity, low=1e-6)
        self.elasticity, self.weights = elasticity, checks.one_of("weights", weights, _WEIGHTS)
        self.start(0)

    def start(self, seed: int) -> None:
        self._responses = np.empty(0)
        self._pool = np.empty((2, 0))
        self._rates: Floats = np.empty((0, 0))
        self._n_updates = 0

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, f"_{name}") for name in _MEMORY}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name in _MEMORY:
            setattr(self, f"_{name}", state[name])

    def n_practice_rounds(self, config: EconomyConfig) -> int:
        return 2 if config.replica_size < _FEW_WORKERS else 0

    def reset(self, economy: Economy) -> None:
        if not isinstance(economy.config, PopulationConfig):
            raise ValueError("Saez's formula needs a list of workers under a bracket tax")
        super().reset(economy)
        self._cutoffs = np.array(self.config.bracket_cutoffs)
        if self.config.n_workers >= _FEW_WORKERS:
            self._n_updates = 0
        carried = self._rates[0] if self._n_updates else np.zeros(self.config.n_brackets)
        self._rates = np.tile(carried, (economy.n_envs, 1))
        self._seen: list[tuple[Floats, Floats]] = []  # the first and the latest (incomes, rates)
        self._economy = economy
        self._welfare = self.config.welfare if self.weights == "welfare" else _BY_INCOME[1]
        self._has_costs = getattr(self.config, "has_participation_costs", False)
        self._participation = np.zeros(self.config.n_brackets)  # the elasticities, as estimated

    @property
    def estimated_elasticity(self) -> float:
        """The median response seen so far, or a prior before any."""
        if not len(self._responses):
            return _PRIOR_ELASTICITY
        return float(np.clip(np.median(self._responses), *_ELASTICITY_RANGE))

    def act(self, incomes: Floats) -> ArrayLike:
        incomes = incomes.clip(0)
        in_force = self._rates if self._seen else np.zeros_like(self._rates)
        if self._seen:
            self._note_responses(*self._seen[-1], incomes, in_force)
        self._seen = [*self._seen[:1], (incomes, in_force)]
        untaxed = self._seen[0][0]
        rows = [incomes, untaxed if self._welfare in _BY_INCOME else self._utility_weights()]
        if self._has_costs:
            self._note_exits(untaxed, incomes, in_force)
            rows.append(self._participation[self._bracket_of(np.where(untaxed, untaxed, incomes))])
        sample = np.stack(rows)
        if incomes.shape[1] < _FEW_WORKERS:
            sample = self._pooled(sample)
        if sample[0].any():
            self._n_updates += 1
            # Shrinking steps, because a few top earners who change bracket make the formula jump.
            step = max(2 / (self._n_updates + 1), _MIN_STEP)
            self._rates = self._rates + step * (self._formula(*sample) - self._rates)
        return self._rates

    def _formula(self, incomes: Floats, basis: Floats, participation: Any = None) -> Floats:
        """`basis` holds the untaxed incomes, or the weights themselves where they need utility."""
        weights, config = basis, self.config
        if self._welfare == "equality_productivity":
            weights = saez.rank_weights(incomes)
        elif self._welfare in _BY_INCOME:
            judged = basis if self._welfare == "fixed_weight_utility" else incomes
            weights = saez.inverse_income_weights(judged, config.income_floor)
        elasticity = self.elasticity or self.estimated_elasticity
        known = incomes, weights / self._worth(weights), self._cutoffs, elasticity
        if participation is None:
            return saez.saez_rates(*known).clip(0, config.rate_max)
        rates = saez.saez_rates_with_participation(*known, participation, config.rate_min)
        return rates.clip(max=config.rate_max)

    def _utility_weights(self) -> Floats:
        """What a coin for each worker adds to welfare, with a mean of 1."""
        economy, config = self._economy, self.config
        people = [economy.snapshot(replica) for replica in range(economy.n_envs)]
        income, coin, utility = (np.stack([p[name] for p in people]) for name in Allocation._fields)
        step = _GIFT * np.maximum(np.abs(coin).mean(axis=1, keepdims=True), 1e-30)
        utility_of_coin = np.maximum(coin, 1.0) ** -getattr(config, "eta", 0.0)
        if function := config.own_welfare:
            # Where coin carries over, the function is shown it as income too.
            shown = Allocation(coin if economy.cumulative else income, coin, utility)
            gift = Allocation(step * economy.cumulative, step, step * utility_of_coin)
            weights = saez.measured_weights(function, shown, gift)
        elif config.welfare == "rawlsian":
            weights = saez.rawlsian_weights(utility) * utility_of_coin
        else:
            floor = getattr(config, "least_utility", config.income_floor)
            aversion = config.inequality_aversion
            weights = saez.isoelastic_weights(utility, floor, aversion) * utility_of_coin
        mean = weights.mean(axis=1, keepdims=True)  # 0 if it does not care who has the coin
        return np.divide(weights, mean, out=np.ones_like(weights), where=mean > 0)

    def _worth(self, weights: Floats) -> Floats:
        """What a coin of revenue is worth: the weights of those it reaches, less what is spent."""
        shares = np.resize(getattr(self.config, "rebate_weight", 1.0), weights.shape[-1])
        reaching = np.average(weights, axis=-1, weights=shares, keepdims=True)
        return np.maximum(reaching * (1 - getattr(self.config, "public_spending", 0.0)), 1e-30)

    def _pooled(self, sample: Floats) -> Floats:
        earning = sample[:, sample[0].any(axis=1)].reshape(len(sample), -1)
        size = max(_POOL_SIZE, self.config.n_periods * sample[0].size)  # at least whole episodes
        size -= size % sample.shape[-1]  # and whole populations
        self._pool = np.hstack([self._pool.reshape(len(sample), -1), earning])[:, -size:]
        return self._pool

    def _bracket_of(self, incomes: Floats) -> Any:
        return np.searchsorted(self._cutoffs[1:], incomes)

    def _marginal(self, incomes: Floats, rates: Floats) -> Floats:
        return np.take_along_axis(rates, self._bracket_of(incomes), axis=1)

    def _note_responses(self, old: Floats, old_rates: Floats, new: Floats, rates: Floats) -> None:
        """Record d log(income) / d log(1 - marginal rate), for workers who are not at a kink."""
        kept_old, kept = 1 - self._marginal(old, old_rates), 1 - self._marginal(new, rates)
        usable = (np.abs(kept - kept_old) > 0.02) & (np.minimum(kept, kept_old) > 0)
        usable &= ~np.isin(old, self._cutoffs) & ~np.isin(new, self._cutoffs)
        responses = np.log(new[usable] / old[usable]) / np.log(kept[usable] / kept_old[usable])
        self._responses = np.append(self._responses, responses)[-50_000:]

    def _note_exits(self, untaxed: Floats, incomes: Floats, rates: Floats) -> None:
        """Estimate d log(employment) / d log(pay after tax), by the bracket of untaxed income."""
        taxes = (saez.bracket_parts(untaxed, self._cutoffs) * rates[:, None]).sum(axis=-1)
        brackets = np.where(untaxed > 0, self._bracket_of(untaxed), -1)
        for k in np.unique(brackets[brackets >= 0]):
            own = brackets == k
            kept, stayed = 1 - taxes[own].sum() / untaxed[own].sum(), np.mean(incomes[own] > 0)
            if 0 < kept < 0.98:
                stayed = max(stayed, 0.5 / own.sum())
                self._participation[k] = min(np.log(stayed) / np.log(kept), _ELASTICITY_RANGE[1])
