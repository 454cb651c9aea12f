"""The known answers for each of some populations, remembered between evaluations."""

import functools

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.search.grid import QUICK, THOROUGH
from econ_env.economies.labor.search.optimum import (
    best_flat_rate,
    best_on_grid,
    mirrlees_bound,
    share_under_floor,
    warn_of_floor,
)
from econ_env.economies.labor.search.rate_tester import RateTester
from econ_env.evaluation.ladder import BOUND


def best_rates(config: LaborConfig, populations: Floats) -> Floats:
    rules = tuple((name, value) for name, value in config if not name.startswith("skill"))
    # An unnamed welfare function may change its mind, and large populations would fill the cache.
    remember = isinstance(config.welfare, str) and config.n_workers <= 10_000
    solve = _solve if remember else _solve.__wrapped__
    # The quick search's rare misses average out over many populations, but not over one.
    found = [solve(rules, each.tobytes(), len(populations) == 1) for each in populations]
    warn_of_floor(config, sum(share for _, share in found) / len(found))
    return np.array([rates for rates, _ in found])


def best_flat_rates(config: LaborConfig, populations: Floats) -> Floats:
    return np.array([best_flat_rate(RateTester(config, skills)) for skills in populations])


def bounds(config: LaborConfig, populations: Floats) -> dict[str, Floats]:
    """The Mirrlees bound as an episode's return, where it holds."""
    is_plain = not (config.has_types or config.has_participation_costs or config.public_spending)
    if not is_plain or config.welfare != "fixed_weight_utility":
        return {}
    gains = []
    for trial in (RateTester(config, skills) for skills in populations):
        untaxed = trial.welfare(np.zeros((1, config.n_brackets))).item()
        gains.append((mirrlees_bound(config, trial.skills) - untaxed) / trial.mean_untaxed_income)
    return {BOUND: np.array(gains) * config.n_periods}


@functools.lru_cache(maxsize=4096)
def _solve(rules: tuple, population: bytes, thorough: bool) -> tuple[Floats, float]:
    """The best rates, and the share of workers whom they leave under the floor."""
    config, skills = LaborConfig.model_construct(**dict(rules)), np.frombuffer(population)
    rates = best_on_grid(trial := RateTester(config, skills), THOROUGH if thorough else QUICK).rates
    return rates, share_under_floor(trial, rates)
