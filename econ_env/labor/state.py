"""The labor economy's arrays. Within a replica, workers are stored in order of rising skill."""

from typing import NamedTuple

import numpy as np

from econ_env.core.jit import kernel
from econ_env.economics.brackets import Floats
from econ_env.economics.welfare import welfare_code
from econ_env.labor.config import LaborConfig

MAX_WORKERS_IN_BATCH = 50_000_000  # 4.4 GB
MICROSECONDS_PER_WORKER = 0.02  # roughly, for one period

UNTAXED = np.dtype([("welfare", "f8"), ("mean_income", "f8")])


class Params(NamedTuple):
    """The keywords that a period's rules read."""

    max_hours: float
    labor_cost: float
    exponent: float
    max_effort: float  # the cost of max_hours
    welfare: int

    @classmethod
    def of(cls, config: LaborConfig) -> "Params":
        hours, cost, exponent = config.max_hours, config.labor_cost, config.labor_exponent
        return cls(hours, cost, exponent, cost * hours**exponent, welfare_code(config.welfare))


class SkillLaw(NamedTuple):
    """The distribution that skills are drawn from."""

    median: float
    spread_low: float
    spread_high: float
    pareto_tail: float  # 0 for none

    @classmethod
    def of(cls, config: LaborConfig) -> "SkillLaw":
        return cls(config.skill_median, *config.skill_spread, config.pareto_tail or 0.0)


class Workers(NamedTuple):
    """Names for the rows of a block. The first four are fixed for an episode."""

    skill: Floats
    potential: Floats  # income with no tax and no limit on hours
    cost_scale: Floats  # earning z costs cost_scale * z ** exponent
    untaxed_income: Floats
    hours: Floats
    income: Floats
    effort: Floats  # the utility cost of the hours
    tax: Floats
    coin: Floats  # income after tax and rebate
    utility: Floats
    scratch: Floats


def allocate(n_envs: int, n_workers: int) -> Floats:
    """One block of rows per replica. Kernels take it whole: each argument costs time to pass."""
    if n_envs * n_workers > MAX_WORKERS_IN_BATCH:
        raise ValueError(
            f"{n_envs:,} envs of n_workers={n_workers:,} exceed the limit of "
            f"{MAX_WORKERS_IN_BATCH:,} workers in a batch: use fewer of either"
        )
    return np.zeros((n_envs, len(Workers._fields), n_workers))


def all_workers(blocks: Floats) -> Workers:
    """Views of shape (replicas, workers)."""
    return Workers(*blocks.swapaxes(0, 1))


@kernel
def workers_of(block: Floats) -> Workers:
    """Views of one replica's block."""
    b = block
    return Workers(b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10])
