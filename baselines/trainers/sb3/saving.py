"""Saves a model with its workers and its cap, for a script that has no `CurriculumCallback`."""

import json
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from stable_baselines3.common.base_class import BaseAlgorithm

from baselines.configs.upgrade import upgraded_training
from baselines.storage import checkpoints
from baselines.storage.files import replacing
from baselines.trainers.sb3 import envs
from baselines.trainers.sb3.cap import check_clock
from baselines.trainers.sb3.curriculum import CurriculumCallback
from econ_env.adapters.record import Record


def save_training(
    model: BaseAlgorithm, path: str | Path, curriculum: CurriculumCallback | None = None
) -> None:
    """Save a model with the record of its training inside.

    If anything fails, the earlier files stay as they were.

    Args:
        model: An SB3 model that has its env.
        path: The model goes to `path`.zip. Where a network plays the workers, it goes to
            `path`-workers.npz, which is a policy file for `workers=`.
        curriculum: The callback whose state is saved. None keeps the one in the model's record.
    """
    env = model.get_env()
    if env is None:
        raise ValueError("this model has no env, and so no workers: save the one that you trained")
    record = Record.of(model) or Record()
    if not record.envs or any(env.get_attr("n_played")):  # new envs know less than the record
        state = curriculum.state_dict() if curriculum else record.curriculum
        record = Record.from_envs(model, state, record.timetable)
        record.give_to(model)
        envs.note_holding(env, record)
    with ExitStack() as files:
        workers = record.workers_policy
        if workers:
            workers.save(files.enter_context(replacing(_beside(path, "-workers.npz"))))
        model.save(files.enter_context(replacing(_beside(path, ".zip"))))  # type: ignore[arg-type]


def restore_training(
    path: str | Path, env: envs.AnyEnv, curriculum: CurriculumCallback | None = None
) -> None:
    """Give new envs the record in a model's file. Load the model yourself.

    The envs begin episodes that the model has not seen. So training goes on from where it was, but
    not exactly as if it had never stopped.

    Args:
        path: The path that the model was saved under.
        env: The envs to go on in, with any number of replicas.
        curriculum: A new callback, which gets the saved one's state. Leave it None if the model was
            saved without one.
    """
    file = _beside(path, ".zip")
    record = _record_in(file)
    state, facts = record.curriculum, envs.read(env, "mask_facts")[0]
    is_annealed = state and (state.get("tax_cap") or 0) < facts.largest_rate
    if is_annealed and not (curriculum or facts.own_clock):
        raise ValueError(f"{file} was saved with a CurriculumCallback: restore it with one")
    if curriculum and curriculum.schedule and not state:
        raise ValueError(f"{file} was saved with no CurriculumCallback: restore it the same way")
    if curriculum and state:
        curriculum.load_state_dict(state)
    else:
        check_clock((state or record.envs[0]).get("clock"), facts.own_clock)
    envs.hand_over(env, record)


def _record_in(file: Path) -> Record:
    """Read a model's record, without loading the model."""
    if not file.is_file():
        raise FileNotFoundError(f"{file} does not exist: give the path that the model was saved to")
    try:
        with zipfile.ZipFile(file) as archive:
            attributes = json.loads(archive.read("data"))
    except (zipfile.BadZipFile, KeyError):
        raise ValueError(f"{file} is damaged, or is not an SB3 model") from None
    record, older = Record.among(attributes), _beside(file, "-training.npz")
    if record is None and older.is_file():
        record = upgraded_training(checkpoints.read(older))
    if record is None:
        raise ValueError(
            "this model's file holds no cap and no workers: save it with save_training, or train "
            "it with a CurriculumCallback"
        )
    return replace(record, timesteps=attributes["num_timesteps"])


def _beside(path: str | Path, ending: str) -> Path:
    return Path(str(path).removesuffix(".zip") + ending)
