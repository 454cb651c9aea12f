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
from econ_env.economies.labor.config import MAX_SKILL, LaborConfig

# `labor_exponent` sets a type's incomes, and `exponent` its response. `elasticity` parts the two.
_TRAITS = ("labor_cost", "labor_exponent", "exponent")
KIND = record([("start", "i8"), ("stop", "i8"), *((name, "f8") for name in _TRAITS)])


class Population(NamedTuple):
    slots: NDArray[np.intp]  # where worker i is stored
    kinds: NDArray[np.void]  # of `KIND`
    rebate_shares: Floats  # as stored, of mean 1; empty if all are equal
    participation_costs: Floats  # as stored; empty if all are 0
    potentials: Floats  # as stored; empty unless they were fitted to a status quo anew

    @classmethod
    def of(cls, config: LaborConfig, skills: Floats | None) -> "Population":
        """Without `skills`, worker i is stored as if skills rose with i."""
        n = config.n_workers if skills is None else len(skills)
        by_skill = np.arange(n) if skills is None else skills.argsort(kind="stable")
        x = config.response_exponent if "elasticity" in config.traits else config.labor_exponent
        traits = config.labor_cost, config.labor_exponent, x, config.rebate_weight
        costs, potentials = _costs_and_potentials(config, skills, n)
        if not config.has_types:
            kinds = np.array([(0, n, *(np.ravel(trait)[0] for trait in traits[:-1]))], KIND)
            own = (each[by_skill[: len(each)]] for each in (costs, potentials))
            return cls(by_skill.argsort(), kinds, np.empty(0), *own)
        apart = [costs] if skills is None and len(costs) else []
        dealt = np.column_stack([np.resize(trait, n) for trait in traits] + apart)
        types, of_worker, counts = np.unique(dealt, axis=0, return_inverse=True, return_counts=True)
        stored = by_skill[of_worker.ravel()[by_skill].argsort(kind="stable")]
        kinds, weights = np.zeros(len(types), KIND), dealt[stored, len(_TRAITS)]
        kinds["start"], kinds["stop"] = counts.cumsum() - counts, counts.cumsum()
        for name, values in zip(_TRAITS, types.T, strict=False):
            kinds[name] = values
        own = (each[stored[: len(each)]] for each in (costs, potentials))
        return cls(stored.argsort(), kinds, weights / weights.mean(), *own)

    def by_worker(self, field: str) -> Floats:
        """A field of `KIND` for each worker, as stored."""
        return np.repeat(self.kinds[field], self.kinds["stop"] - self.kinds["start"])

    def sort_within_types(self, skills: Floats, which: NDArray[np.bool_]) -> None:
        """Sort these rows in place."""
        rows = skills if np.count_nonzero(which) == len(which) else skills[which]
        for start, stop, *_ in self.kinds.tolist():
            rows[:, start:stop].sort()
        if rows is not skills:
            skills[which] = rows


def _costs_and_potentials(
    config: LaborConfig, skills: Floats | None, n: int
) -> tuple[Floats, Floats]:
    """Under `elasticity`, participation costs follow the gain from work: the same people work."""
    costs = np.resize(config.participation_cost, n if config.has_participation_costs else 0)
    if "elasticity" not in config.traits:
        return costs, np.empty(0)
    x = np.resize(config.response_exponent, n)
    if skills is not None and (tax := config.fitted_tax) is not None:
        refitted = config.supply(skills).with_exponents(x, tax)
        return np.resize(refitted.participation_costs, len(costs)), refitted.potentials
    gains = (1 - 1 / x) / (1 - 1 / np.resize(config.labor_exponent, n))
    return costs * gains[: len(costs)], np.empty(0)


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
