"""How often an SB3 algorithm updates, and whether a schedule leaves it enough updates."""

import math
import warnings

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.type_aliases import TrainFreq, TrainFrequencyUnit

from baselines.trainers.sb3.cap import CapDriver
from econ_env.adapters.watchdog import hurry_complaint

_MIN_UPDATES = 5


def steps_per_update(model: BaseAlgorithm, episode_length: int) -> int:
    """How many steps the envs take between two updates, summed over replicas."""
    train_freq = getattr(model, "train_freq", None)
    if isinstance(train_freq, TrainFreq):
        is_in_episodes = train_freq.unit is TrainFrequencyUnit.EPISODE
        return model.n_envs * train_freq.frequency * (episode_length if is_in_episodes else 1)
    if hasattr(model, "pop_size"):  # ARS, which plays whole episodes with each of its candidates
        return model.n_envs * model.pop_size * _rounds_per_candidate(model) * episode_length
    return model.n_envs * getattr(model, "n_steps", 1)


def planned_steps(model: BaseAlgorithm) -> int:
    """How many steps the envs will have taken when this call of `learn` ends."""
    n_steps = max(1, int(model._total_timesteps))
    if hasattr(model, "pop_size"):  # ARS counts a step of all replicas for each that it scores
        return max(1, n_steps * _rounds_per_candidate(model) // vars(model)["n_eval_episodes"])
    return n_steps


def _rounds_per_candidate(model: BaseAlgorithm) -> int:
    """The episodes that each replica plays with one candidate of ARS."""
    return math.ceil(vars(model)["n_eval_episodes"] / model.n_envs)


def warn_if_hurried(model: BaseAlgorithm, driver: CapDriver) -> None:
    """Warn of a schedule that is over before the planner, or workers who learn, gain from it."""
    timetable = driver.timetable
    if timetable is None or driver.curriculum.steps >= timetable.settles_at:
        return
    first = max(timetable.moves_at, getattr(model, "learning_starts", 0))
    update = steps_per_update(model, driver.facts.n_periods)
    n_updates = max(0, timetable.settles_at - first) / update
    if n_updates < _MIN_UPDATES:
        warnings.warn(
            f"the tax mask opens within {n_updates:.1f} updates of {update:,} steps, so little is "
            "learned under it: lower the slope, or collect fewer steps per update",
            stacklevel=2,
        )
    workers_learn = model.env is not None and model.env.get_attr("workers_learn", 0)[0]
    complaint = hurry_complaint(timetable, driver.steps_per_episode)
    if complaint and workers_learn and not driver.facts.own_clock:  # an env warns of its own
        warnings.warn(complaint, stacklevel=2)
