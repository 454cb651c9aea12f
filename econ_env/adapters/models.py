"""What a trained model remembers of its training, read without importing its library."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.config import EconomyConfig
from econ_env.planners import Policy

_GIVE_STATISTICS = (
    "Load its statistics with it: model = PPO.load(path, env=VecNormalize.load(statistics, envs))"
)


def input_scaling(model: Any, lowest: NDArray[Any]) -> Callable[[Any], Any] | None:
    """What SB3's `VecNormalize` did to the model's observations in training, if anything.

    `lowest` bounds a raw observation.
    """
    if (normalizer := getattr(model, "_vec_normalize_env", None)) is not None:
        return normalizer.normalize_obs
    last = getattr(model, "_last_obs", None)
    if last is not None and np.shape(last)[-1:] == lowest.shape and (last < lowest - 1e-6).any():
        raise ValueError(
            f"this model was trained on normalised observations, and would misread raw ones. "
            f"{_GIVE_STATISTICS}"
        )
    on_policy = last is None and hasattr(model, "rollout_buffer")
    if on_policy and getattr(model, "_last_original_obs", None) is not None:
        warnings.warn(
            f"this model was trained under VecNormalize. {_GIVE_STATISTICS}", stacklevel=2
        )
    return None


def cap_reached(model: Any, config: EconomyConfig) -> float | None:
    """The cap at the end of the model's training, if that can be known."""
    if isinstance(model, Policy):
        return model.cap_reached
    env, last = getattr(model, "env", None), getattr(model, "_last_obs", None)
    if not isinstance(last, np.ndarray):
        return None
    if (normalizer := getattr(model, "_vec_normalize_env", None)) is not None:
        last = normalizer.get_original_obs()
    cap = round(float(last[..., 0].max()), 6)  # an observation begins with the cap
    if env is not None and env.has_attr("open_share"):  # an AnnealedMask
        cap = min(cap, max(env.get_attr("open_share")) * config.largest_rate)
    return cap
