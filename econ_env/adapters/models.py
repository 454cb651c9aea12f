"""Finds out what any planner was trained under, so that it can be played in the same way."""

import copy
import pickle
import warnings
from collections.abc import Callable
from functools import partial

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.record import Json, Model, Record, statistics_of
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy

Observations = NDArray[np.float32]

_USE_THE_CALLBACK = "A model that trains with baselines.CurriculumCallback() carries this with it"


def record_of(planner: object) -> Record | None:
    """What is known of a planner's training. None for an SB3 network of which nothing is."""
    if isinstance(planner, Policy):
        return Record(planner.cap_reached)
    if not (_is_sb3_model(planner) or _is_sb3_policy(planner)):
        return Record()
    record = Record.of(planner)
    if record is None and _has_trained_without_a_record(planner):
        return Record.from_envs(planner) if _ask_envs(planner, "n_played") else _inferred(planner)
    return record


def cap_reached(planner: object) -> float | None:
    """The cap to play a planner under when the user gives none. None is the open mask."""
    record = record_of(planner)
    if record is not None and record.tax_cap == 0:
        raise ValueError(_still_closed(record))
    if record is not None:
        return record.tax_cap
    if _is_sb3_model(planner) and _ask_envs(planner, "mask_opening"):
        raise ValueError(
            f"this model does not say what cap it reached: pass tax_cap=. {_USE_THE_CALLBACK}"
        )
    warnings.warn(
        "these weights come with no record of their training, so they play with the mask open. "
        f"If they were trained under a cap, pass tax_cap=. {_USE_THE_CALLBACK}",
        stacklevel=4,
    )
    return None


def input_scaling(planner: object) -> Callable[[Observations], Observations] | None:
    """What SB3's `VecNormalize` did to the planner's observations in training, if anything."""
    normalizer = _normalizer_of(planner)
    if normalizer is None or "obs_rms" not in normalizer["running"]:
        return None
    running = normalizer["running"]["obs_rms"]
    spread = np.sqrt(running["var"] + normalizer["epsilon"])
    return partial(_normalized, running["mean"], spread, normalizer["clip"])


def as_it_is_now(planner: Model) -> Model:
    """A planner who will play as this one does now, even if it is a model that goes on training."""
    if _is_sb3_policy(planner):
        return _copy_of(planner)
    if not _is_sb3_model(planner):
        return planner
    model = copy.copy(planner)
    model.policy = _copy_of(planner.policy)
    moment = {"timesteps": model.num_timesteps, "start_time": model.start_time}
    Record(normalizer=_normalizer_of(planner), **moment).give_to(model)
    return model


def _is_sb3_model(planner: object) -> bool:
    return hasattr(planner, "get_vec_normalize_env")


def _is_sb3_policy(planner: object) -> bool:
    return hasattr(planner, "set_training_mode")


def _has_trained_without_a_record(model: Model) -> bool:
    """Whether its last `learn` had no callback. If it had one, its weights were replaced since."""
    return _is_sb3_model(model) and model.num_timesteps > 0 and not Record.among(vars(model))


def _ask_envs(model: Model, name: str) -> object:
    envs = model.get_env()
    can_answer = envs is not None and not getattr(envs.unwrapped, "closed", False)
    return envs.get_attr(name, 0)[0] if can_answer and envs.has_attr(name) else None


def _inferred(model: Model) -> Record | None:
    """Read the cap from the last observations in a file that was saved with no callback."""
    normalizer, statistics = model.get_vec_normalize_env(), _statistics_around(model)
    was_normalized = _was_normalized(model)
    if was_normalized and (normalizer is None or normalizer.ret_rms.count < 1):
        raise ValueError(
            "this model was trained under VecNormalize, and would misread raw observations. Load "
            f"it as PPO.load(path, env=VecNormalize.load(statistics, envs)). {_USE_THE_CALLBACK}"
        )
    last = None if was_normalized else model._last_obs
    if last is None and not _is_on_policy(model):
        last = model._last_original_obs
    if last is None:
        return None
    return Record(round(float(last[..., 0].max()), 6), normalizer=statistics)


def _was_normalized(model: Model) -> bool:
    if model._last_original_obs is None:
        return False
    if model._last_obs is None:  # loading with an env has erased it
        return _is_on_policy(model)  # which keeps the raw ones only under VecNormalize
    return not all(map(model.observation_space.contains, model._last_obs))


def _is_on_policy(model: Model) -> bool:
    return hasattr(model, "rollout_buffer")


def _normalizer_of(planner: object) -> Json | None:
    record = record_of(planner)
    return record.normalizer if record else _statistics_around(planner)


def _statistics_around(model: Model) -> Json | None:
    """The statistics of the `VecNormalize` that a model was loaded with."""
    normalizer = model.get_vec_normalize_env() if _is_sb3_model(model) else None
    return normalizer and statistics_of(normalizer)


def _normalized(mean: Floats, spread: Floats, clip: float, raw: Observations) -> Observations:
    return ((raw - mean) / spread).clip(-clip, clip).astype(np.float32)


def _copy_of(policy: Model) -> Model:
    return pickle.loads(cloudpickle.dumps(policy))  # deepcopy refuses some tensors


def _still_closed(record: Record) -> str:
    needs = ""
    if record.timetable:
        moves_at, settles_at = record.timetable
        needs = f" Its schedule holds the cap for {moves_at:,} steps, and ends at {settles_at:,}."
    return (
        "this planner's training ended in its warmup, at a cap of 0, so it can set no tax."
        f"{needs} Train for more steps, or open the mask sooner. To play it anyway, pass tax_cap="
    )
