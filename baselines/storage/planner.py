"""Loads what a run has trained, without torch."""

from dataclasses import replace
from pathlib import Path

from baselines.storage.folder import RunFolder
from curricula import checks
from econ_env.planners.policy import SHIPPED, Policy

_BUILTIN, _ENDING = "builtin:", "-planner.npz"


def load_planner(path: str | Path, *, latest: bool = False) -> Policy:
    """Load a trained planner, which runs without torch.

    Args:
        path: A run folder, a policy file, or the name of a shipped planner. "builtin:labor", and so
            on for each task of the suite, is a median seed of our MaskablePPO.
        latest: Whether to take a run's latest planner, and not its best.

    Returns:
        A policy whose `predict` takes raw observations, and obeys the cap in them.
    """
    if isinstance(path, str) and path.startswith(_BUILTIN):
        known = sorted(file.name.removesuffix(_ENDING) for file in SHIPPED.glob(f"*{_ENDING}"))
        name = checks.one_of("built-in planner", path.removeprefix(_BUILTIN), known)
        return Policy.load(SHIPPED / f"{name}{_ENDING}")
    folder = RunFolder(path)
    if folder.path.is_file():
        return Policy.load(folder.path)
    summary = folder.read_summary() if folder.summary.is_file() else {}  # refuses a newer format
    if not (file := folder.policy_file("planner", latest)).is_file():
        raise FileNotFoundError(f"{file} does not exist: give a folder from `econ-env train --out`")
    planner = Policy.load(file)
    return replace(planner, cap_reached=summary.get("tax_cap", planner.cap_reached))
