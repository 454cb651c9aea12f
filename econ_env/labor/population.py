"""Worker types: where each worker is stored, and the arrays that the rules know the types by.

A replica stores each type's workers side by side, in order of rising skill. So the rules run on
one type at a time as fast as they would on a population without types. Where
skills are given, workers who differ only in their participation cost are stored as one type.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import record
from econ_env.economics.brackets import Floats
from econ_env.labor.config import MAX_SKILL, LaborConfig

KIND = record([("start", "i8"), ("stop", "i8"), ("labor_cost", "f8"), ("exponent", "f8")])


class Population(NamedTuple):
    slots: NDArray[np.intp]  # where worker i is stored
    kinds: NDArray[np.void]  # of `KIND`
    rebate_shares: Floats  # as stored, of mean 1; empty if all are equal
    participation_costs: Floats  # as stored; empty if all are 0

    @classmethod
    def of(cls, config: LaborConfig, skills: Floats | None) -> "Population":
        """Without `skills`, worker i is stored as if skills rose with i."""
        n = config.n_workers if skills is None else len(skills)
        by_skill = np.arange(n) if skills is None else skills.argsort(kind="stable")
        traits = config.labor_cost, config.labor_exponent, config.rebate_weight
        costs = np.resize(config.participation_cost, n if config.has_participation_costs else 0)
        if not config.has_types:
            kind = 0, n, np.ravel(traits[0])[0], np.ravel(traits[1])[0]
            return cls(by_skill.argsort(), np.array([kind], KIND), np.empty(0), costs)
        own = [costs] if skills is None and len(costs) else []
        dealt = np.column_stack([np.resize(trait, n) for trait in traits] + own)
        types, of_worker, counts = np.unique(dealt, axis=0, return_inverse=True, return_counts=True)
        stored = by_skill[of_worker.ravel()[by_skill].argsort(kind="stable")]
        kinds, weights = np.zeros(len(types), KIND), dealt[stored, 2]
        kinds["start"], kinds["stop"] = counts.cumsum() - counts, counts.cumsum()
        kinds["labor_cost"], kinds["exponent"] = types[:, 0], types[:, 1]
        return cls(stored.argsort(), kinds, weights / weights.mean(), costs[stored[: len(costs)]])

    def by_worker(self, field: str) -> Floats:
        """A field of `KIND` for each worker, as stored."""
        return np.repeat(self.kinds[field], self.kinds["stop"] - self.kinds["start"])

    def sort_within_types(self, skills: Floats, which: NDArray[np.bool_]) -> None:
        """Sort these rows in place."""
        rows = skills if np.count_nonzero(which) == len(which) else skills[which]
        for start, stop, _, _ in self.kinds.tolist():
            rows[:, start:stop].sort()
        if rows is not skills:
            skills[which] = rows


def skills_at(distribution: object, draws: Floats) -> Floats:
    """The skills at these quantiles, from a sorted sample or a user's quantile function."""
    if not callable(distribution):
        sample = np.asarray(distribution)
        return sample[(draws * len(sample)).astype(int)]
    name = f"skill_distribution {getattr(distribution, '__name__', distribution)!r}"
    skills = np.asarray(distribution(draws), dtype=np.float64)
    if skills.shape != draws.shape:
        raise ValueError(f"{name} returned shape {skills.shape} for quantiles of {draws.shape}")
    if not ((skills >= 0) & (skills <= MAX_SKILL)).all():
        raise ValueError(f"{name} returned NaN, or a skill outside 0 to {MAX_SKILL:g}")
    return skills
