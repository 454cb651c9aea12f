"""One seed of one task: train, count the steps, and score what comes back."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

from baselines.runs.publishing import LIBRARIES
from baselines.suite.tasks import Task
from baselines.trainers import seeds
from econ_env import Evaluation
from econ_env.adapters.models import cap_reached, carried_by
from econ_env.adapters.rate_setters import acts_continuously, as_planner
from econ_env.evaluation.play import begin_episodes, play_periods
from econ_env.evaluation.score import assess, warning_if_dead
from econ_env.planners import Planner, Policy

Train = Callable[[Task, int], Any]  # from a task and a seed to a planner
N_ENVS = 32  # in which workers learn when the training made no envs


class Attempt(NamedTuple):
    figures: dict[str, Any]
    planner: Any
    evaluation: Evaluation


def attempt(train: Train, task: Task, seed: int) -> Attempt:
    from baselines.trainers.sb3.metered import Meter, one_thread  # which loads torch

    started, task = time.monotonic(), replace(task, _meter=(meter := Meter(task.budget)))
    with one_thread():
        planner = _playable(train(task, seed))
        meter.check(planner)
        cap, continuous = cap_reached(planner, carried_by(planner)), _is_continuous(planner, meter)
        episodes = task.episodes(continuous)
        if task.adapt_steps:
            most_used = max(meter.envs, key=lambda envs: envs.n_steps, default=None)
            envs = most_used or task.make_envs(N_ENVS, seed, continuous)
            workers = _fully_trained(envs, planner, cap, task.budget, seed)
            episodes = episodes._replace(env_kwargs={**task.env_kwargs, "workers": workers})
        result = assess(planner, episodes, cap, scored=False)
        if (value := task.measure(result)) is None or not math.isfinite(value):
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


def _playable(trained: Any) -> Any:
    try:
        return as_planner(trained)
    except TypeError as error:
        raise ValueError(f"train must return something that can play: {error}") from None


def _is_continuous(planner: Any, meter: Any) -> bool:
    """A planner that does not say acts as the envs did that it trained on."""
    answers = map(acts_continuously, (planner, *meter.envs))
    return next((each for each in answers if each is not None), False)


def _fully_trained(envs: Any, planner: Any, cap: float | None, budget: int, seed: int) -> Policy:
    """The envs' workers, who spend what is left of the budget under the finished planner.

    So every planner meets workers who have learned for as long as the reference's did.
    """
    batch, first = envs.batch, seeds.seeds_for(seeds.CONFIRMATION, seed, 1).start
    if isinstance(planner, Planner):
        planner.start(first)
    for n_steps in range(envs.n_steps, budget, batch.n_envs * batch.config.n_periods):
        begin_episodes(batch, first + n_steps, cap)
        list(play_periods(planner, batch))
    return batch.workers.policy
