"""Saves a model with its workers and its cap, for a script that has no `CurriculumCallback`."""

import json
import zipfile
from contextlib import ExitStack
from pathlib import Path

from stable_baselines3.common.base_class import BaseAlgorithm

from baselines.configs.upgrade import upgraded_training
from baselines.storage import checkpoints
from baselines.storage.files import replacing
from baselines.trainers.sb3 import envs
from baselines.trainers.sb3.cap import check_clock
from baselines.trainers.sb3.curriculum import CurriculumCallback
from econ_env.adapters.carried import Carried


def save_training(
    model: BaseAlgorithm, path: str | Path, curriculum: CurriculumCallback | None = None
) -> None:
    """Save the model as `path`.zip, with the state of its envs and of `curriculum` inside.

    `path`-workers.npz, written where a network plays the workers, is a policy file for `workers=`.
    If anything fails, the earlier files stay as they were.
    """
    if (env := model.get_env()) is None:
        raise ValueError("this model has no env, and so no workers: save the one that you trained")
    known = Carried.within(vars(model)) or Carried()
    Carried.from_envs(model, curriculum.state_dict() if curriculum else known.curriculum).give_to(
        model
    )
    with ExitStack() as files:
        if env.has_attr("workers"):
            workers = env.get_attr("workers", 0)[0]
            workers.save(files.enter_context(replacing(_beside(path, "-workers.npz"))))
        model.save(files.enter_context(replacing(_beside(path, ".zip"))))  # type: ignore[arg-type]


def restore_training(
    path: str | Path, env: envs.AnyEnv, curriculum: CurriculumCallback | None = None
) -> None:
    """Give a new `env` and `curriculum` what a model's file carries. Load the model yourself.

    `env` may have any number of replicas. They begin episodes that the model has not seen, so
    training goes on from where it was, but not exactly as if it had never stopped.
    """
    if not (file := _beside(path, ".zip")).is_file():
        raise FileNotFoundError(f"{file} does not exist: give the path that the model was saved to")
    try:
        with zipfile.ZipFile(file) as archive:
            attributes = json.loads(archive.read("data"))
    except (zipfile.BadZipFile, KeyError):
        raise ValueError(f"{file} is damaged, or is not an SB3 model") from None
    own, _, largest_rate = envs.read(env, "annealing")[0]
    carried = Carried.within(attributes) or _carried_beside(path)
    state = carried.curriculum
    if state and not (curriculum or own) and state["tax_cap"] < largest_rate:
        raise ValueError(f"{file} was saved with a CurriculumCallback: restore it with one")
    if curriculum and curriculum.schedule and not state:
        raise ValueError(f"{file} was saved with no CurriculumCallback: restore it the same way")
    if curriculum and state:
        curriculum.load_state_dict(state)
    else:
        check_clock((state or carried.envs[0]).get("clock"), envs.read(env, "own_clock")[0])
    envs.restore(env, carried, attributes["num_timesteps"])


def _carried_beside(path: str | Path) -> Carried:
    if not (file := _beside(path, "-training.npz")).is_file():
        raise ValueError(
            "this model's file holds no cap and no workers: save it with save_training, or train "
            "it with a CurriculumCallback"
        )
    return upgraded_training(checkpoints.read(file))


def _beside(path: str | Path, ending: str) -> Path:
    return Path(str(path).removesuffix(".zip") + ending)
