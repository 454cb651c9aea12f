"""The file in which a seed's planner is kept, where it can be kept without any code."""

import io
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from baselines.suite.tasks import Task
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.fit import acts_continuously
from econ_env.adapters.rate_setters import Consultation, PlannerLike, Player, Predictor, as_planner
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import FixedRates

_N_COMPARED = 8  # episodes


class PlannerFile(NamedTuple):
    ending: str
    data: bytes


def planner_file(trained: PlannerLike, task: Task, tax_cap: float) -> PlannerFile | None:
    """A policy file if one acts as the planner does, or else its weights or rates, if it has any.

    A policy carries the cap that the planner was scored under.
    """
    from baselines.trainers.sb3.exporting import weights_of  # which loads torch

    planner = as_planner(trained)
    policy = planner if isinstance(planner, Policy) else _exported(planner, task, tax_cap)
    if policy:
        return PlannerFile(".npz", replace(policy, cap_reached=tax_cap).to_array().tobytes())
    arrays: dict[str, Any] = weights_of(trained)
    if isinstance(planner, FixedRates):
        arrays = {"rates": np.asarray(planner.rates, float)}
    if not arrays:
        return None
    file = io.BytesIO()
    np.savez(file, **arrays)
    return PlannerFile(".arrays.npz", file.getvalue())


def _exported(planner: Player, task: Task, tax_cap: float) -> Policy | None:
    from baselines.trainers.sb3.exporting import mlp_of

    continuous = acts_continuously(planner)
    if continuous is None or isinstance(planner, Planner):
        return None
    episodes = task.episodes(continuous).without_learning()._replace(n_episodes=_N_COMPARED)
    batch = next(episodes.batches(tax_cap))
    policy = mlp_of(planner, batch.government)
    return policy if policy and _set_the_same_rates(policy, planner, batch) else None


def _set_the_same_rates(policy: Policy, planner: Predictor, batch: PlannerBatch) -> bool:
    """Whether the two agree in every period of a batch that was just reset."""
    government = batch.government
    both = [Consultation(each, batch) for each in (policy, planner)]
    for _ in range(batch.config.n_periods):
        rates = []
        for actions in [each.actions() for each in both]:  # first, since they observe the rates
            government.enact(actions, batch.everyone, government.rates.shape)
            rates.append(government.rates.copy())
        if not np.allclose(rates[0], rates[1], atol=1e-4):
            return False
        batch.play(batch.everyone)
    return True
