"""The one tax schedule that is best on average over all the populations that an env draws.

A planner beats it only by telling populations apart.
"""

from functools import partial
from typing import Any

import numpy as np

from econ_env.core import streams
from econ_env.economics.brackets import Floats
from econ_env.economies.labor.config import DynamicConfig, LaborConfig
from econ_env.economies.labor.dynamic import DynamicEconomy
from econ_env.economies.labor.economy import LaborEconomy
from econ_env.economies.labor.search.grid import FEW_BRACKETS, Indices, polish
from econ_env.planners import Planner

_N_POPULATIONS, _MAX_WORKERS = 256, 1000
_SEED = 2**41  # far from the seeds of scored episodes


class BestSchedule(Planner):
    """Holds the grid rates that do best on other populations than the scored ones."""

    is_slow = True
    _rates: Floats | None = None

    @staticmethod
    def applies(config: LaborConfig) -> bool:
        """Whether populations differ between episodes, and the search takes only seconds."""
        differ = config.skills is None and config.skill_draw != "quantiles"
        return differ and config.n_workers <= _MAX_WORKERS and config.n_brackets <= FEW_BRACKETS

    def reset(self, economy: Any) -> None:
        if self._rates is None or economy.config is not self.config:
            self._rates = _best_schedule(economy.config)
        super().reset(economy)

    def act(self, incomes: Floats) -> Any:
        return self._rates


def _best_schedule(config: LaborConfig) -> Floats:
    """Climb from the best flat rate. A mean over populations has few of one population's peaks."""
    if isinstance(config, DynamicConfig):
        objective = partial(_mean_returns, DynamicEconomy(config, _N_POPULATIONS), config.n_periods)
    else:  # every period is alike
        objective = partial(_mean_returns, LaborEconomy(config, _N_POPULATIONS), 1)
    n_levels = len(config.rate_grid)
    flat = np.repeat(np.arange(n_levels)[:, None], config.n_brackets, axis=1)
    return config.rate_grid[polish(objective, flat[[objective(flat).argmax()]], n_levels)]


def _mean_returns(economy: LaborEconomy, n_periods: int, candidates: Indices) -> Floats:
    """Each candidate's mean return over these periods, on the same populations."""
    everyone, means = np.ones(economy.n_envs, bool), np.zeros(len(candidates))
    for index, rates in enumerate(economy.config.rate_grid[candidates]):
        economy.streams[:] = streams.seeded(_SEED, economy.n_envs)
        economy.reset(everyone)
        for _ in range(n_periods):
            economy.play_period(np.tile(rates, (economy.n_envs, 1)), everyone)
            means[index] += economy.outcome["reward"].mean()
    return means
