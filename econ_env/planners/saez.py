"""A planner who applies Saez's formula to the incomes that it has seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from econ_env.config import EconomyConfig, PopulationConfig
from econ_env.economics.brackets import Floats
from econ_env.economics.saez import inverse_income_weights, rank_weights, saez_rates
from econ_env.economy import Economy
from econ_env.planners.base import Planner

_WEIGHTS = ("welfare", "inverse_income")
_MEMORY = ("responses", "pool", "rates", "n_updates")
_FEW_WORKERS, _POOL_SIZE = 20, 2000
_MIN_STEP = 0.02  # so that it follows workers who are still changing
_PRIOR_ELASTICITY, _ELASTICITY_RANGE = 0.5, (0.02, 10.0)


class Saez(Planner):
    """Steps toward the rates at which Saez's formula agrees with the incomes that they cause.

    `elasticity` is given, or else estimated from how workers' incomes move with their marginal
    rates. `weights` is "welfare", to weight people as the env's welfare function does, or
    "inverse_income", as in the AI Economist. With under 20 workers, one period says little about
    the distribution, so recent incomes are pooled across periods and episodes, and its
    rates carry over from one batch of episodes to the next.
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
        sample = np.stack([incomes, self._seen[0][0]])
        if incomes.shape[1] < _FEW_WORKERS:
            sample = self._pooled(sample)
        if sample[0].any():
            self._n_updates += 1
            # Shrinking steps, because a few top earners who change bracket make the formula jump.
            step = max(2 / (self._n_updates + 1), _MIN_STEP)
            self._rates = self._rates + step * (self._formula(*sample) - self._rates)
        return self._rates

    def _formula(self, incomes: Floats, untaxed: Floats) -> Floats:
        welfare = self.config.welfare if self.weights == "welfare" else None
        if welfare == "equality_productivity":
            weights = rank_weights(incomes)
        else:
            judged = untaxed if welfare == "fixed_weight_utility" else incomes
            weights = inverse_income_weights(judged, self.config.income_floor)
        elasticity = self.elasticity or self.estimated_elasticity
        rates = saez_rates(incomes, weights / self._worth(weights), self._cutoffs, elasticity)
        return rates.clip(0, self.config.rate_max)

    def _worth(self, weights: Floats) -> Floats:
        """What a coin of revenue is worth: the weights of those it reaches, less what is spent."""
        shares = np.resize(getattr(self.config, "rebate_weight", 1.0), weights.shape[-1])
        reaching = np.average(weights, axis=-1, weights=shares, keepdims=True)
        return np.maximum(reaching * (1 - getattr(self.config, "public_spending", 0.0)), 1e-30)

    def _pooled(self, sample: Floats) -> Floats:
        earning = sample[:, sample[0].any(axis=1)].reshape(len(sample), -1)
        size = max(_POOL_SIZE, self.config.n_periods * sample[0].size)  # at least whole episodes
        size -= size % sample.shape[-1]  # and whole populations
        self._pool = np.hstack([self._pool, earning])[:, -size:]
        return self._pool

    def _marginal(self, incomes: Floats, rates: Floats) -> Floats:
        return np.take_along_axis(rates, np.searchsorted(self._cutoffs[1:], incomes), axis=1)

    def _note_responses(self, old: Floats, old_rates: Floats, new: Floats, rates: Floats) -> None:
        """Record d log(income) / d log(1 - marginal rate), for workers who are not at a kink."""
        kept_old, kept = 1 - self._marginal(old, old_rates), 1 - self._marginal(new, rates)
        usable = (np.abs(kept - kept_old) > 0.02) & (np.minimum(kept, kept_old) > 0)
        usable &= ~np.isin(old, self._cutoffs) & ~np.isin(new, self._cutoffs)
        responses = np.log(new[usable] / old[usable]) / np.log(kept[usable] / kept_old[usable])
        self._responses = np.append(self._responses, responses)[-50_000:]
