"""Plays a trained model under the conditions that it was trained in."""

import copy
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from econ_env.adapters.carried import Carried, statistics_of
from econ_env.planners import Policy

_CARRY = "A model that trains with baselines.CurriculumCallback() carries this with it"


def carried_by(planner: Any) -> Carried:
    """What any planner has of its training. An SB3 model may still have the envs to ask."""
    if isinstance(planner, Policy):
        return Carried(planner.cap_reached)
    if not _is_trained_by_sb3(planner):
        return Carried()
    if carried := Carried.within(vars(planner)):
        return carried
    return Carried.from_envs(planner) if _ask_envs(planner, "n_played") else _left_in(planner)


def cap_reached(planner: Any, carried: Carried) -> float | None:
    """The cap that the planner's training ended with, or None if all was open."""
    is_unknown = _is_trained_by_sb3(planner) and carried.tax_cap is None and not carried.envs
    if is_unknown and _ask_envs(planner, "mask_opening"):
        raise ValueError(
            f"this model's file does not say what cap it reached: pass tax_cap=. {_CARRY}"
        )
    return carried.tax_cap


def input_scaling(model: Any) -> Callable[[Any], Any] | None:
    """What SB3's `VecNormalize` did to the model's observations in training, if anything."""
    normalizer = carried_by(model).normalizer
    if normalizer is None or "obs_rms" not in normalizer["running"]:
        return None
    running = normalizer["running"]["obs_rms"]
    spread = np.sqrt(running["var"] + normalizer["epsilon"])
    return partial(_normalized, running["mean"], spread, normalizer["clip"])


def as_it_is_now(planner: Any) -> Any:
    """A planner who will play as this one does now, even if it is a model that goes on training."""
    if not hasattr(planner, "get_vec_normalize_env"):
        return planner
    model = copy.copy(planner)
    model.policy = pickle.loads(cloudpickle.dumps(planner.policy))  # deepcopy refuses some tensors
    Carried(normalizer=carried_by(planner).normalizer).give_to(model)
    return model


def _normalized(mean: Any, spread: Any, clip: float, observations: Any) -> NDArray[np.float32]:
    return ((observations - mean) / spread).clip(-clip, clip).astype(np.float32)


def _is_trained_by_sb3(planner: Any) -> bool:
    return hasattr(planner, "get_vec_normalize_env") and planner.num_timesteps > 0


def _ask_envs(model: Any, name: str) -> Any:
    envs = model.get_env()
    can_answer = envs is not None and not getattr(envs.unwrapped, "closed", False)
    return envs.get_attr(name, 0)[0] if can_answer and envs.has_attr(name) else None


def _left_in(model: Any) -> Carried:
    """A file that was saved with no callback holds observations, and each begins with the cap."""
    seen, raw, normalizer = model._last_obs, model._last_original_obs, model.get_vec_normalize_env()
    is_on_policy = hasattr(model, "rollout_buffer")  # which keeps raw ones only under VecNormalize
    was_normalized = is_on_policy and raw is not None
    if seen is not None and raw is not None:
        was_normalized = not all(map(model.observation_space.contains, seen))
    if was_normalized and (normalizer is None or normalizer.ret_rms.count < 1):
        raise ValueError(
            "this model was trained under VecNormalize, and would misread raw observations. Load "
            f"it as PPO.load(path, env=VecNormalize.load(statistics, envs)). {_CARRY}"
        )
    last = seen if seen is not None and not was_normalized else None if is_on_policy else raw
    cap = None if last is None else round(float(last[..., 0].max()), 6)
    return Carried(cap, normalizer=normalizer and statistics_of(normalizer))
