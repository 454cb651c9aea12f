"""Hands the state of training to other envs, whether they are Gymnasium's or SB3's."""

from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from econ_env.adapters.carried import Carried

AnyEnv = gym.Env | VecEnv


def has(env: AnyEnv, name: str) -> bool:
    return env.has_attr(name) if isinstance(env, VecEnv) else env.has_wrapper_attr(name)


def read(env: AnyEnv, name: str) -> list[Any]:
    """An attribute of each replica."""
    return env.get_attr(name) if isinstance(env, VecEnv) else [env.get_wrapper_attr(name)]


def call(env: AnyEnv, name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> None:
    if isinstance(env, VecEnv):
        env.env_method(name, *arguments, indices=indices, **keywords)
    else:
        env.get_wrapper_attr(name)(*arguments, **keywords)


def restore(env: AnyEnv, carried: Carried, timesteps: int) -> None:
    """Let any number of replicas go on from there. Separate envs take the stored ones in turn."""
    _restore_statistics(env, carried.normalizer)
    batches = read(env, "batch_id")
    for i, batch in enumerate(dict.fromkeys(batches)):
        replicas = [index for index, each in enumerate(batches) if each == batch]
        state = carried.envs[i % len(carried.envs)]
        call(env, "load_learned_state", state, timesteps, indices=replicas[0])


def _restore_statistics(env: AnyEnv, stored: dict[str, Any] | None) -> None:
    normalizer = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None
    running = stored["running"] if stored else {}
    if stored and ("obs_rms" in running) != bool(normalizer and normalizer.norm_obs):
        raise ValueError(
            "this model was trained under VecNormalize with "
            f"norm_obs={'obs_rms' in running}: wrap the new envs in the same way"
        )
    for name, statistics in running.items() if normalizer else ():
        vars(getattr(normalizer, name)).update(statistics)
