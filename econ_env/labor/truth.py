"""The known answers for each population of a batch, remembered between evaluations."""

import functools
from typing import NamedTuple

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.labor.config import LaborConfig
from econ_env.labor.economy import LaborEconomy
from econ_env.labor.optimum import best_flat_rate, best_on_grid, mirrlees_bound
from econ_env.labor.search import QUICK, THOROUGH
from econ_env.labor.trial import Trial


class Truth(NamedTuple):
    """For each episode: the optimum's rates and return, and the Mirrlees bound as a return."""

    rates: Floats
    returns: Floats
    bounds: Floats | None


def truth(economy: LaborEconomy) -> Truth:
    """The known answers for the episodes that `economy` has just been reset to."""
    config = economy.config
    rates, gains, bounds = (np.array(column) for column in zip(*_solve_all(economy), strict=True))
    plain = not (config.has_types or config.public_spending)
    bounded = plain and config.welfare == "fixed_weight_utility"
    return Truth(rates, gains * config.n_periods, bounds * config.n_periods if bounded else None)


def best_flat_rates(economy: LaborEconomy) -> Floats:
    """Each replica's best flat rate."""
    rates = [best_flat_rate(Trial(economy.config, skills)) for skills in _populations(economy)]
    return np.resize(rates, economy.n_envs)


def _populations(economy: LaborEconomy) -> list[Floats]:
    fixed = economy.config.skills
    return list(economy.skills()) if fixed is None else [fixed]


def _solve_all(economy: LaborEconomy) -> list[tuple[Floats, float, float]]:
    config = economy.config
    rules = tuple((name, value) for name, value in config if not name.startswith("skill"))
    # A user's welfare function may change its mind, and large populations would fill the cache.
    remember = isinstance(config.welfare, str) and config.n_workers <= 10_000
    solve = _solve if remember else _solve.__wrapped__
    fixed = config.skills is not None
    populations = _populations(economy)
    # The quick search's rare misses average out over many populations, but not over one.
    answers = [solve(rules, skills.tobytes(), len(populations) == 1) for skills in populations]
    return answers * economy.n_envs if fixed else answers


@functools.lru_cache(maxsize=4096)
def _solve(rules: tuple, population: bytes, thorough: bool) -> tuple[Floats, float, float]:
    config, skills = LaborConfig.model_construct(**dict(rules)), np.frombuffer(population)
    best = best_on_grid(Trial(config, skills), THOROUGH if thorough else QUICK)
    bound = (mirrlees_bound(config, skills) - best.untaxed_welfare) / best.mean_untaxed_income
    return best.rates, best.gain, bound
