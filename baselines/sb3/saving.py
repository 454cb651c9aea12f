"""Saves what SB3's `model.save` leaves out: the workers and the curriculum."""

from pathlib import Path
from typing import Any

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from baselines.runs import checkpoints
from baselines.runs.files import replacing
from baselines.sb3.curriculum import CurriculumCallback, call_method
from baselines.sb3.vec_env import TaxVecEnv


def save_training(
    model: BaseAlgorithm, path: str | Path, curriculum: CurriculumCallback | None = None
) -> None:
    """Save the model as `path`.zip, and beside it the state of its envs and of `curriculum`.

    `path`-training.npz is for `restore_training`. `path`-workers.npz, written where a network
    plays the workers, is a policy file for `workers=`.
    """
    if (env := model.get_env()) is None:
        raise ValueError("this model has no env, and so no workers: save the one that you trained")
    indices = 0 if isinstance(env.unwrapped, TaxVecEnv) else None  # its replicas share one state
    envs = env.env_method("learned_state", indices=indices)
    with replacing(_beside(path, ".zip")) as file:
        model.save(file)  # type: ignore[arg-type]
    if env.has_attr("workers"):
        with replacing(_beside(path, "-workers.npz")) as file:
            env.get_attr("workers", 0)[0].save(file)
    state = {"envs": envs, "curriculum": curriculum and curriculum.state_dict()}
    checkpoints.write(_beside(path, "-training.npz"), state)


def restore_training(
    path: str | Path, env: gym.Env | VecEnv, curriculum: CurriculumCallback | None = None
) -> None:
    """Give a new `env` and `curriculum` what `save_training` stored. Load the model yourself.

    They need the keywords and the schedule that they had. New episodes begin, so training goes on
    from where it was, but not exactly as if it had never stopped.
    """
    if not (file := _beside(path, "-training.npz")).is_file():
        raise FileNotFoundError(
            f"{file} does not exist: give the path that save_training was given"
        )
    state = checkpoints.read(file)
    saved = state["envs"]
    if (curriculum is None) != (state["curriculum"] is None):
        had = "a" if state["curriculum"] else "no"
        raise ValueError(f"{file} was saved with {had} CurriculumCallback: restore it the same way")
    if len(saved) == 1:
        call_method(env, "load_learned_state", saved[0])
    else:
        _load_each(env, saved, file)
    if curriculum:
        curriculum.load_state_dict(state["curriculum"])


def _load_each(env: Any, saved: list[Any], file: Path) -> None:
    if getattr(env, "num_envs", 1) != len(saved) or isinstance(env.unwrapped, TaxVecEnv):
        raise ValueError(
            f"{file} holds {len(saved)} separate envs, each with a state of its own: restore it "
            "into as many from SB3's make_vec_env"
        )
    for index, each in enumerate(saved):
        env.env_method("load_learned_state", each, indices=index)


def _beside(path: str | Path, ending: str) -> Path:
    return Path(str(path).removesuffix(".zip") + ending)
