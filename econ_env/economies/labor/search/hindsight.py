"""The best fixed tax schedule for an episode of the dynamic economy, found by replaying it.

The search knows the episode's hidden elasticity and its shocks, which no planner does.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import kernel
from econ_env.economics.brackets import Floats
from econ_env.economies.labor import budget
from econ_env.economies.labor.dynamic import DynamicEconomy, Memory, Motion, adjust
from econ_env.economies.labor.search.grid import Effort, Indices, search
from econ_env.economies.labor.state import Params, workers_of
from econ_env.planners import Planner

_EFFORT = Effort(n_pools=1, pool_size=30, n_children=100, n_generations=8)


class BestFixed(Planner):
    """Holds the rates that the search finds for each episode."""

    is_slow = True

    def reset(self, economy: Any) -> None:
        super().reset(economy)
        self._rates = best_fixed_rates(economy)

    def act(self, incomes: Floats) -> Floats:
        return self._rates


def best_fixed_rates(economy: DynamicEconomy) -> Floats:
    """The best rates to hold in each replica of an economy that was just reset, (B, brackets)."""
    config, grid, found = economy.config, economy.config.rate_grid, []
    for b in range(economy.n_envs):
        alone = DynamicEconomy(config, 1)
        for name, array in alone.arrays().items():
            array[...] = economy.arrays()[name][b]
        objective = partial(_returns, alone, *_unroll(alone))
        found.append(grid[search(objective, len(grid), config.n_brackets, _EFFORT)])
    return np.array(found)


def _unroll(economy: DynamicEconomy) -> tuple[Floats, NDArray[Any]]:
    """Each period's workers and untaxed terms, which no rates affect."""
    blocks, untaxed = [], []
    for _ in range(economy.config.n_periods):
        economy.pass_time(np.ones(1, bool))
        blocks.append(np.array(economy.workers)[:, 0])
        untaxed.append(economy.untaxed.copy())
    return np.array(blocks), np.concatenate(untaxed)


def _returns(economy: DynamicEconomy, blocks: Floats, untaxed: NDArray[Any], at: Indices) -> Floats:
    memory, config, out = Memory(*economy.memory[0]), economy.config, np.empty(len(at))
    episode = blocks, untaxed, memory.labor_cost, economy.exponents[0], memory.taxed_hours
    taxes = np.array(config.bracket_cutoffs), config.rate_grid[at]
    _replay(economy.params, economy.motion, episode, *taxes, np.empty(config.n_workers), out)
    return out


@kernel
def _replay(
    params: tuple,
    motion: tuple,
    episode: tuple,
    cutoffs: Floats,
    candidates: Floats,
    hours: Floats,
    out: Floats,
) -> None:
    blocks, untaxed, labor_cost, x, first_hours = episode
    for m, rates in enumerate(candidates):
        out[m] = 0.0
        for i in range(len(hours)):
            hours[i] = first_hours[i]
        for period in range(len(blocks)):
            workers = workers_of(blocks[period])
            adjust(Motion(*motion), workers, labor_cost, x, cutoffs, rates, hours)
            welfare = budget.settle(Params(*params), workers, cutoffs, rates)[0]
            out[m] += (welfare - untaxed[period].welfare) / untaxed[period].mean_income
