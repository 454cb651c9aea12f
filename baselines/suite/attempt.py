"""One seed of one task: train, count the steps, and score what comes back."""

import math
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from baselines.runs.publishing import LIBRARIES
from baselines.suite.caps import cap_of, held_to
from baselines.suite.meter import MainEnvs, Meter
from baselines.suite.tasks import Task
from baselines.trainers import seeds
from econ_env import Evaluation
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.controls import ReplicaControls
from econ_env.adapters.fit import acts_continuously, check_fit
from econ_env.adapters.onlookers import watching
from econ_env.adapters.rate_setters import Consultation, PlannerLike, Player, as_planner
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.evaluation.score import assess, warning_if_dead
from econ_env.planners import Planner, Policy

Train = Callable[[Task, int], PlannerLike]  # from a task and a seed to a planner
N_ENVS = 32  # in which workers learn when the training made no envs


class Attempt(NamedTuple):
    figures: dict[str, Any]
    trained: PlannerLike  # as the training returned it
    evaluation: Evaluation


def attempt(train: Train, task: Task, seed: int) -> Attempt:
    """Train and score one seed. A training that breaks a rule of the suite raises `ValueError`."""
    from baselines.trainers.sb3.metered import one_thread  # which loads torch

    started, meter = time.monotonic(), Meter(task.name, task.budget)
    with one_thread():
        with watching(meter):
            trained = train(task, seed)
        planner = _playable(trained)
        _check_training(planner, task, meter)
        continuous = _is_continuous(planner, task, meter.main)
        episodes = task.episodes(continuous)
        check_fit(planner, _sample(episodes))
        cap = cap_of(planner, meter.main)
        planner = held_to(cap, planner, episodes)
        if task.adapt_steps:
            workers = _fully_trained(meter.main, planner, cap, task, seed, continuous)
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
        "episodes_digest": meter.main.usage.episodes_digest if meter.main else None,
        "seconds": round(time.monotonic() - started, 1),
        "versions": {name: version(name) for name in (*LIBRARIES, "sb3-contrib")},
        "curve": _with_scores(meter.curve(), task),
    }
    return Attempt(figures, trained, result)


def _playable(trained: PlannerLike) -> Player:
    try:
        return as_planner(trained)
    except TypeError as error:
        raise ValueError(f"train must return something that can play: {error}") from None


def _check_training(planner: Player, task: Task, meter: Meter) -> None:
    """Refuse a training that overspent, or whose workers the planner would not meet."""
    from baselines.trainers.sb3.metered import steps_of

    model = steps_of(planner, task.episodes().config.n_periods)
    if model:
        meter.n_steps = max(meter.n_steps, model.in_all)
        meter.check(model.per_update)
    else:
        meter.check(meter.main.batch.n_envs if meter.main else 1)
    if task.adapt_steps:
        meter.check_workers()


def _is_continuous(planner: Player, task: Task, main: MainEnvs | None) -> bool:
    """Whether the planner belongs in the task's continuous id.

    One that does not say acts as the envs do that it trained on. With none, its actions show it.
    """
    stated = acts_continuously(planner)
    if stated is not None:
        return stated
    if main:
        return main.batch.env_id.continuous
    if isinstance(planner, Planner):
        return False
    actions = np.asarray(Consultation(planner, _sample(task.episodes())).actions())
    return actions.dtype.kind == "f" and bool((np.abs(actions) <= 1).all())


def _sample(episodes: Episodes) -> PlannerBatch:
    """One replica of the episodes' env, just reset."""
    batch = PlannerBatch(episodes.env_id, 1, episodes.keywords)
    begin_episodes(batch, 0, None)
    return batch


def _fully_trained(
    main: MainEnvs | None,
    planner: Player,
    cap: float | None,
    task: Task,
    seed: int,
    continuous: bool,
) -> Policy:
    """The training's workers, who spend what is left of the budget under the finished planner.

    So every planner meets workers who have learned for as long as the reference's did.
    """
    if main and main.usage.is_the_tasks:
        batch, n_played = main.batch, main.usage.n_steps
        batch.onlookers.clear()  # the training is over
    else:
        batch, n_played = PlannerBatch(task.id_for(continuous), N_ENVS, task.env_kwargs), 0
    first = seeds.seeds_for(seeds.CONFIRMATION, seed, 1).start
    if isinstance(planner, Planner):
        planner.start(first)
    for n_steps in range(n_played, task.budget, batch.n_envs * batch.config.n_periods):
        begin_episodes(batch, first + n_steps, cap)
        list(play_periods(planner, batch))
    return ReplicaControls(batch, 0, None).workers


def _with_scores(curve: dict[str, list[float]], task: Task) -> dict[str, list[float]]:
    untaxed, reference = task.return_ends or (task.untaxed, task.reference)
    scores = [round((each - untaxed) / (reference - untaxed), 4) for each in curve["return"]]
    return curve | {"score": scores}
