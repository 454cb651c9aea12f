"""Markov chains that stand for a log skill which is normal, and persists from period to period."""

from typing import NamedTuple

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economies.savings.config import OneEconomy

_FINE_LEVELS, _FINE_REACH = 101, 4  # before its tails are cut, at this many standard deviations


class Chain(NamedTuple):
    log_skills: Floats
    shares: Floats  # of the households, in the long run
    transition: Floats  # the chance of going from the row's skill to the column's


def rouwenhorst(config: OneEconomy, n_levels: int | None = None) -> Chain:
    """The env's chain, unless `n_levels` asks for another.

    Skill counts how many of n - 1 coins show heads, and each coin keeps its side with one chance.
    """
    n, stay = (n_levels or config.n_skills) - 1, (1 + config.skill_persistence) / 2

    def heads(chances: list[float]) -> Floats:
        counts = np.ones(1)
        for chance in chances:
            counts = np.convolve(counts, [1 - chance, chance])
        return counts

    transition = np.array([heads([stay] * k + [1 - stay] * (n - k)) for k in range(n + 1)])
    log_skills = config.skill_spread * np.sqrt(n) * np.linspace(-1, 1, n + 1)
    return Chain(log_skills, heads([0.5] * n), transition)


def fine_chain(config: OneEconomy) -> Chain:
    """Levels so close that rates gain nothing by fitting the gaps between them.

    Whoever would move into a tail that is cut off stays put, which keeps the shares as they were.
    """
    log_skills, shares, transition = rouwenhorst(config, _FINE_LEVELS)
    kept = np.abs(log_skills) < _FINE_REACH * config.skill_spread * (1 + 1e-9)
    moves = transition[np.ix_(kept, kept)]
    moves += np.diag(1 - moves.sum(axis=1)).clip(0)
    return Chain(log_skills[kept], shares[kept] / shares[kept].sum(), moves)
