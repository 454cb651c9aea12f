"""One seed of one task: train, count the steps, and score what comes back."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from baselines.runs.publishing import LIBRARIES
from baselines.suite.tasks import Task
from baselines.trainers import seeds
from econ_env import Evaluation
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.fit import acts_continuously, check_fit
from econ_env.adapters.models import cap_reached
from econ_env.adapters.rate_setters import Consultation, PlannerLike, Player, as_planner
from econ_env.evaluation.play import begin_episodes, play_periods
from econ_env.evaluation.score import assess, warning_if_dead
from econ_env.planners import Planner, Policy

if TYPE_CHECKING:
    from baselines.trainers.sb3.metered import Meter, MeteredEnvs

Train = Callable[[Task, int], PlannerLike]  # from a task and a seed to a planner
N_ENVS = 32  # in which workers learn when the training made no envs


class Attempt(NamedTuple):
    figures: dict[str, Any]
    planner: Player
    evaluation: Evaluation


def attempt(train: Train, task: Task, seed: int) -> Attempt:
    from baselines.trainers.sb3.metered import Meter, one_thread  # which loads torch

    started, meter = time.monotonic(), Meter(task.budget)
    task = replace(task, _meter=meter)
    with one_thread():
        planner = _playable(train(task, seed))
        meter.check(planner)
        continuous = _is_continuous(planner, task, meter)
        episodes = task.episodes(continuous)
        check_fit(planner, _sample(task, continuous))
        cap = cap_reached(planner)
        if task.adapt_steps:
            envs = meter.most_used or task.make_envs(N_ENVS, seed, continuous)
            workers = _fully_trained(envs, planner, cap, task.budget, seed)
            episodes = episodes._replace(env_kwargs={**task.env_kwargs, "workers": workers})
        result = assess(planner, episodes, cap, scored=False)
        value = task.measure(result)
        if value is None or not math.isfinite(value):
            raise ValueError("the economy found no outcome under this planner's rates")
    figures = {
        "score": (value - task.untaxed) / (task.reference - task.untaxed),
        "value": value,
        "welfare": result.welfare,
        "productivity": result.productivity,
        "mean_rate": result.rates.mean().item(),
        "tax_cap": episodes.config.largest_rate if cap is None else cap,
        "died": warning_if_dead(result.productivity, episodes) is not None,
        "settled": result.settled,
        "n_steps": meter.n_steps,
        "seconds": round(time.monotonic() - started, 1),
        "versions": {name: version(name) for name in (*LIBRARIES, "sb3-contrib")},
        "curve": meter.curve(),
    }
    return Attempt(figures, planner, result)


def _playable(trained: PlannerLike) -> Player:
    try:
        return as_planner(trained)
    except TypeError as error:
        raise ValueError(f"train must return something that can play: {error}") from None


def _is_continuous(planner: Player, task: Task, meter: "Meter") -> bool:
    """Whether the planner belongs in the task's continuous id.

    One that does not say acts as the envs do that it trained on. With none, its actions show it.
    """
    stated, envs = acts_continuously(planner), meter.most_used
    if stated is not None:
        return stated
    if envs and envs.n_steps:
        return envs.batch.env_id.continuous
    if isinstance(planner, Planner):
        return bool(envs and envs.batch.env_id.continuous)
    actions = np.asarray(Consultation(planner, _sample(task, continuous=False)).actions())
    return actions.dtype.kind == "f" and bool((np.abs(actions) <= 1).all())


def _sample(task: Task, continuous: bool) -> PlannerBatch:
    """One replica of the task's env, just reset."""
    episodes = task.episodes(continuous)
    batch = PlannerBatch(episodes.env_id, 1, episodes.keywords)
    begin_episodes(batch, 0, None)
    return batch


def _fully_trained(
    envs: "MeteredEnvs", planner: Player, cap: float | None, budget: int, seed: int
) -> Policy:
    """The envs' workers, who spend what is left of the budget under the finished planner.

    So every planner meets workers who have learned for as long as the reference's did.
    """
    batch, first = envs.batch, seeds.seeds_for(seeds.CONFIRMATION, seed, 1).start
    if isinstance(planner, Planner):
        planner.start(first)
    for n_steps in range(envs.n_steps, budget, batch.n_envs * batch.config.n_periods):
        begin_episodes(batch, first + n_steps, cap)
        list(play_periods(planner, batch))
    return envs.get_attr("workers", 0)[0]
