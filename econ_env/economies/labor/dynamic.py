"""The labor economy in which today's rates matter tomorrow.

Each period, skills drift around their first value w0, and hours close a share of their gap to the
best response:

    w = w0 exp(d)        d' = persistence * d + noise * N(0, 1)        d = 0 at reset

Each episode draws a hidden elasticity. A worker's labor cost is then set so that its untaxed hours
at w0 are what the static economy would give. Rewards are measured from a shadow economy that has
the same shocks and no tax.

Calibrated workers keep their hours under the status quo instead, and both economies start at those.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.core.jit import inlined, kernel
from econ_env.core.streams import Streams, fill_normal, uniform
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economies.labor import rules
from econ_env.economies.labor.config import DynamicConfig
from econ_env.economies.labor.economy import BASELINE, LaborEconomy
from econ_env.economies.labor.state import WorkerArrays, workers_of

_SLOWDOWN = 5  # against a static period


class Memory(NamedTuple):
    """Names for the rows that a replica carries from one period to the next."""

    first_skill: Floats
    drift: Floats
    labor_cost: Floats
    taxed_hours: Floats
    untaxed_hours: Floats


class Motion(NamedTuple):
    adjustment: float
    persistence: float
    noise: float
    max_hours: float
    elasticity_low: float
    elasticity_high: float


class DynamicEconomy(LaborEconomy):
    config: DynamicConfig

    def __init__(self, config: DynamicConfig, n_envs: int) -> None:
        super().__init__(config, n_envs)
        self.memory = np.zeros((n_envs, len(Memory._fields), config.n_workers))
        self.exponents = np.full(n_envs, 2.0)
        drifting = config.hours_adjustment, config.skill_persistence, config.skill_noise
        self.motion = (*drifting, config.hours_limit, *config.elasticity)
        self._fitted = np.empty((2, 0))  # each worker's hours, and its share of a further coin
        if config.skills is not None and (tax := config.fitted_tax) is not None:
            incomes = (supply := config.supply(config.skills)).incomes(tax)
            fitted = incomes / np.maximum(config.skills, 1 / rules.HUGE), supply.kept(incomes)
            self._fitted = np.array(fitted).take(self._slots.argsort(), axis=1)

    def reset(self, which: Flags) -> None:
        if self.config.skills is not None:
            self.workers.skill[np.flatnonzero(which)[:, None], self._slots] = self.config.skills
        super().reset(which)
        self._over_replicas(_begin, self.streams, self._fitted, which)
        self._run_period(self._no_tax, which, BASELINE)

    def play_period(self, rates: Floats, which: Flags) -> None:
        self.pass_time(which)
        self._over_replicas(_adjust, self._cutoffs, rates, which)
        self._run_period(rates, which)

    def pass_time(self, which: Flags) -> None:
        """Let skills drift, and play the shadow economy's period."""
        self._over_replicas(_drift, self.streams, self.untaxed, which)
        self._run_period(self._no_tax, which, BASELINE)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return super().arrays() | {"memory": self.memory, "exponents": self.exponents}

    def best_rates(self) -> None:
        """The static economy's known answers do not hold here."""

    def best_flat_rates(self) -> None:
        """No best flat rate is known here without playing."""

    def bounds(self) -> dict[str, Floats]:
        return {}

    def _over_replicas(self, step: Any, *arguments: Any) -> None:
        state = self.motion, self._blocks, self.memory, self.exponents
        over_replicas(step, self.n_envs, _SLOWDOWN * self._cost, state, *arguments)


@kernel
def adjust(
    motion: Motion,
    workers: WorkerArrays,
    labor_cost: Floats,
    x: float,
    cutoffs: Floats,
    rates: Floats,
    hours: Floats,
) -> None:
    """Move `hours` toward the best response, and work them."""
    rules.respond(workers, x, motion.max_hours, cutoffs, rates, False)
    for i in range(len(hours)):
        hours[i] += motion.adjustment * (workers.hours[i] - hours[i])
        _work(workers, i, hours[i], labor_cost[i], x)


@inlined
def _work(workers: WorkerArrays, i: int, hours: float, labor_cost: float, x: float) -> None:
    workers.hours[i], workers.income[i] = hours, workers.skill[i] * hours
    workers.effort[i] = labor_cost * hours**x


@kernel
def _memory_of(rows: Floats) -> Memory:
    return Memory(rows[0], rows[1], rows[2], rows[3], rows[4])


@kernel
def _begin(
    state: tuple, streams: Streams, fitted: Floats, which: Flags, start: int, stop: int
) -> None:
    settings, blocks, memories, exponents = state
    motion = Motion(*settings)
    for b in range(start, stop):
        if which[b]:
            workers, memory = workers_of(blocks[b]), _memory_of(memories[b])
            width = motion.elasticity_high - motion.elasticity_low
            exponents[b] = x = 1 + 1 / (motion.elasticity_low + width * uniform(streams, b))
            for i, skill in enumerate(workers.skill):
                wanted, wage = workers.potential[i] / skill if skill > 0 else 1.0, skill
                if fitted.size and skill > 0:
                    workers.hours[i] = wanted = fitted[0, i]
                    wage *= fitted[1, i]
                cost = min(max(wage / (x * wanted ** (x - 1)), 1 / rules.HUGE), 1e100)
                memory.first_skill[i], memory.drift[i], memory.labor_cost[i] = skill, 0.0, cost
                memory.taxed_hours[i] = memory.untaxed_hours[i] = workers.hours[i]
                _work(workers, i, workers.hours[i], cost, x)


@kernel
def _drift(
    state: tuple, streams: Streams, untaxed: NDArray[Any], which: Flags, start: int, stop: int
) -> None:
    settings, blocks, memories, exponents = state
    motion = Motion(*settings)
    for b in range(start, stop):
        if which[b]:
            workers, memory, x = workers_of(blocks[b]), _memory_of(memories[b]), exponents[b]
            fill_normal(streams, b, workers.scratch)
            hours, longest, total = memory.untaxed_hours, motion.max_hours**x, 0.0
            for i, cost in enumerate(memory.labor_cost):
                memory.drift[i] = (
                    motion.persistence * memory.drift[i] + motion.noise * workers.scratch[i]
                )
                workers.skill[i] = skill = memory.first_skill[i] * math.exp(memory.drift[i])
                rules.price_labor(workers, i, cost, x)
                workers.max_effort[i] = cost * longest
                best = min(workers.potential[i] / max(skill, 1 / rules.HUGE), motion.max_hours)
                hours[i] += motion.adjustment * (best - hours[i])
                _work(workers, i, hours[i], cost, x)
                workers.untaxed_income[i] = workers.income[i]
                total += workers.income[i]
            untaxed[b].mean_income = max(total / len(hours), 1 / rules.HUGE)


@kernel
def _adjust(
    state: tuple, cutoffs: Floats, rates: Floats, which: Flags, start: int, stop: int
) -> None:
    settings, blocks, memories, exponents = state
    for b in range(start, stop):
        if which[b]:
            workers, memory = workers_of(blocks[b]), _memory_of(memories[b])
            own = memory.labor_cost, exponents[b]
            adjust(
                Motion(*settings), workers, own[0], own[1], cutoffs, rates[b], memory.taxed_hours
            )
