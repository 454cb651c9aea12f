"""The labor economy's arrays. `population` says in which order the workers are stored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import kernel, record
from econ_env.economics.brackets import Floats
from econ_env.economics.welfare import welfare_code
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.population import Population

MAX_WORKERS_IN_BATCH = 50_000_000  # 4.8 GB
MICROSECONDS_PER_WORKER = 0.02  # roughly, for one period

UNTAXED = record([("welfare", "f8"), ("mean_income", "f8")])


class Params(NamedTuple):
    """The keywords that a period's rules read."""

    max_hours: float
    revenue_requirement: float
    rebated: float  # the share of the revenue beyond that
    welfare: int
    floor: float  # of the incomes in the weights, or of the isoelastic objective's utilities
    inequality_aversion: float
    kinds: NDArray[np.void]
    rebate_shares: Floats
    participation_costs: Floats
    has_elasticity: bool
    potentials: Floats

    @classmethod
    def of(cls, config: LaborConfig, population: Population) -> "Params":
        return cls(
            config.hours_limit,
            config.revenue_requirement,
            1 - config.public_spending,
            welfare_code(config.welfare),
            config.least_utility if config.welfare == "isoelastic_utility" else config.income_floor,
            config.inequality_aversion,
            population.kinds,
            population.rebate_shares,
            population.participation_costs,
            "elasticity" in config.traits,
            population.potentials,
        )


class SkillLaw(NamedTuple):
    """The distribution that skills are drawn from."""

    median: float
    spread_low: float
    spread_high: float
    pareto_tail: float  # 0 for none

    @classmethod
    def of(cls, config: LaborConfig) -> "SkillLaw":
        low, high = config.skill_spread
        return cls(config.skill_median, low, high, config.pareto_tail or 0.0)


class WorkerArrays(NamedTuple):
    """Names for the rows of a block. The first four and the last follow from the skills."""

    skill: Floats
    potential: Floats  # income with no tax and no limit on hours
    cost_scale: Floats  # earning z costs cost_scale * z ** exponent
    untaxed_income: Floats
    hours: Floats
    income: Floats
    effort: Floats  # the utility cost of the hours, and of working at all
    tax: Floats
    coin: Floats  # income after tax and rebate
    utility: Floats
    scratch: Floats
    max_effort: Floats  # the cost of max_hours


def allocate(n_envs: int, n_workers: int) -> Floats:
    """One block of rows per replica. Kernels take it whole: each argument costs time to pass."""
    if n_envs * n_workers > MAX_WORKERS_IN_BATCH:
        raise ValueError(
            f"{n_envs:,} envs of n_workers={n_workers:,} exceed the limit of "
            f"{MAX_WORKERS_IN_BATCH:,} workers in a batch: use fewer of either"
        )
    return np.zeros((n_envs, len(WorkerArrays._fields), n_workers))


def all_workers(blocks: Floats) -> WorkerArrays:
    """Views of shape (replicas, workers)."""
    return WorkerArrays(*blocks.swapaxes(0, 1))


@kernel
def workers_of(block: Floats) -> WorkerArrays:
    """Views of one replica's block."""
    return workers_from(block, np.intp(0), block.shape[1])  # a plain 0 would compile it twice


@kernel
def workers_from(block: Floats, start: int | np.intp, stop: int) -> WorkerArrays:
    """Views of some workers in a block."""
    b, s = block, slice(start, stop)
    first = b[0][s], b[1][s], b[2][s], b[3][s], b[4][s], b[5][s]
    return WorkerArrays(*(*first, b[6][s], b[7][s], b[8][s], b[9][s], b[10][s], b[11][s]))
