"""Hands a training record to envs, whether they are Gymnasium's or SB3's."""

import weakref
from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from econ_env.adapters.record import Json, Record

AnyEnv = gym.Env | VecEnv

_LAST_RECORDED = weakref.WeakKeyDictionary[VecEnv, tuple[int, int]]()  # the time and the step


def has(env: AnyEnv, name: str) -> bool:
    return env.has_attr(name) if isinstance(env, VecEnv) else env.has_wrapper_attr(name)


def read(env: AnyEnv, name: str) -> list[Any]:
    """An attribute of each replica."""
    return env.get_attr(name) if isinstance(env, VecEnv) else [env.get_wrapper_attr(name)]


def call(env: AnyEnv, name: str, *arguments: object, replica: int | None = None) -> None:
    """Call a method of one replica, or of all."""
    if isinstance(env, VecEnv):
        env.env_method(name, *arguments, indices=replica)
    else:
        env.get_wrapper_attr(name)(*arguments)


def note_holding(env: VecEnv, record: Record) -> None:
    """Note that the record was made from these envs, which therefore need not be handed it."""
    _LAST_RECORDED[env] = record.start_time, record.timesteps


def holds(env: VecEnv, record: Record) -> bool:
    return _LAST_RECORDED.get(env) == (record.start_time, record.timesteps)


def hand_over(env: AnyEnv, record: Record, with_curriculum: bool = True) -> None:
    """Let any number of replicas go on from a record. Separate envs take its states in turn."""
    _restore_statistics(env, record.normalizer)
    batches = read(env, "batch_id")
    for i, batch in enumerate(dict.fromkeys(batches)):
        state, first = record.envs[i % len(record.envs)], batches.index(batch)
        call(env, "load_workers_state", state, record.timesteps, replica=first)
        if with_curriculum:
            call(env, "load_curriculum_state", state, replica=first)


def follow(judge: AnyEnv, training: VecEnv, record: Record, insist: bool) -> None:
    """Let an evaluation env play under a record, unless it is itself the training env."""
    if set(training.get_attr("batch_id")).isdisjoint(read(judge, "batch_id")):
        call(judge, "follow", record.tax_cap, record.workers_policy, insist)


def _restore_statistics(env: AnyEnv, stored: Json | None) -> None:
    normalizer = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None
    running = stored["running"] if stored else {}
    if stored and ("obs_rms" in running) != bool(normalizer and normalizer.norm_obs):
        raise ValueError(
            "this model was trained under VecNormalize with "
            f"norm_obs={'obs_rms' in running}: wrap the new envs in the same way"
        )
    for name, statistics in running.items() if normalizer else ():
        vars(getattr(normalizer, name)).update(statistics)
