"""Loads what a run has trained, without torch."""

from pathlib import Path

from baselines.runs.folder import RunFolder
from econ_env.planners import Policy


def load_planner(path: str | Path, *, latest: bool = False) -> Policy:
    """The best planner of a run folder, or its latest; or the one in a policy file.

    Its `predict(obs, deterministic=True)` takes raw observations, and obeys the cap in them.
    """
    folder = RunFolder(path)
    if folder.path.is_file():
        return Policy.load(folder.path)
    if folder.summary.is_file():
        folder.read_summary()  # refuses a newer format
    if not (file := folder.policy_file("planner", latest)).is_file():
        raise FileNotFoundError(f"{file} does not exist: give a folder from `econ-env train --out`")
    return Policy.load(file)
