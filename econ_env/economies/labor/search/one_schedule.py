"""The one tax schedule that is best on average over all the populations that an env draws.

A planner beats it only by telling populations apart.
"""

from functools import partial
from typing import Any

import numpy as np

from econ_env.core import streams
from econ_env.economics.brackets import Floats
from econ_env.economies.labor.config import LaborConfig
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
    economy, n_levels = LaborEconomy(config, _N_POPULATIONS), len(config.rate_grid)
    economy.streams[:] = streams.seeded(_SEED, _N_POPULATIONS)
    economy.reset(np.ones(_N_POPULATIONS, bool))
    objective = partial(_mean_rewards, economy)
    flat = np.repeat(np.arange(n_levels)[:, None], config.n_brackets, axis=1)
    return config.rate_grid[polish(objective, flat[[objective(flat).argmax()]], n_levels)]


def _mean_rewards(economy: LaborEconomy, candidates: Indices) -> Floats:
    everyone, means = np.ones(economy.n_envs, bool), []
    for rates in economy.config.rate_grid[candidates]:
        economy.play_period(np.tile(rates, (economy.n_envs, 1)), everyone)
        means.append(economy.outcome["reward"].mean())
    return np.array(means)
