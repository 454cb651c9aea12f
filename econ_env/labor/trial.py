"""Tries many tax schedules on one population."""

import numpy as np

from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.objectives import Allocation, call_welfare
from econ_env.labor import rules
from econ_env.labor.config import LaborConfig
from econ_env.labor.population import Population
from econ_env.labor.state import (
    MICROSECONDS_PER_WORKER,
    Params,
    all_workers,
    allocate,
    workers_of,
)

_WORKERS_PER_CALL = 100_000  # what a custom welfare function is shown at a time


class Trial:
    """The population `skills`, under the other keywords of `config`."""

    def __init__(self, config: LaborConfig, skills: Floats) -> None:
        self.config, self.skills = config, skills
        population = Population.of(config, skills)
        self._params, self._slots = Params.of(config, population), population.slots
        self._cutoffs = np.array(config.bracket_cutoffs)
        n_rows = max(1, _WORKERS_PER_CALL // len(skills)) if config.own_welfare else 8
        self._blocks = allocate(min(n_rows, max(1, 4_000_000 // len(skills))), len(skills))
        all_workers(self._blocks).skill[0, self._slots] = skills
        self.mean_untaxed_income = _prepare(tuple(self._params), self._blocks[0])
        self._blocks[1:] = self._blocks[0]

    def welfare(self, candidates: Floats) -> Floats:
        """The welfare under each row of `candidates`."""
        candidates = np.ascontiguousarray(candidates, dtype=np.float64)
        if (function := self.config.own_welfare) is None:
            return self._play(candidates)
        results = []
        for first in range(0, len(candidates), len(self._blocks)):
            n_played = len(self._play(candidates[first : first + len(self._blocks)]))
            workers = all_workers(self._blocks[:n_played])
            shown = (workers.income, workers.coin, workers.utility)
            results.append(call_welfare(function, Allocation(*(a[:, self._slots] for a in shown))))
        return np.concatenate(results)

    def _play(self, candidates: Floats) -> Floats:
        welfare, n_rows = np.empty(len(candidates)), len(self._blocks)
        cost = len(candidates) / n_rows * len(self.skills) * MICROSECONDS_PER_WORKER
        arguments = tuple(self._params), self._blocks, self._cutoffs, candidates, welfare
        over_replicas(_play, n_rows, cost, *arguments)
        return welfare


@kernel
def _prepare(params: tuple, block: Floats) -> float:
    return rules.prepare(Params(*params), block)


@kernel
def _play(
    params: tuple,
    blocks: Floats,
    cutoffs: Floats,
    candidates: Floats,
    welfare: Floats,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        workers = workers_of(blocks[row])
        for m in range(row, len(candidates), len(blocks)):
            rules.choose_hours(Params(*params), blocks[row], cutoffs, candidates[m])
            welfare[m] = rules.settle(Params(*params), workers, cutoffs, candidates[m])[0]
