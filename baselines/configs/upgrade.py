"""Every migration of stored data, which is upgraded as it is read.

A config keeps the `format_version` that it was written with. Upgrading spells out each default that
has changed since, so a stored run goes on exactly as it began.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.runs import checkpoints
from econ_env.adapters.carried import Carried

_ENV_DEFAULTS_OF_VERSION_1 = {"mask_penalty": 0}


def upgraded(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A config that is not yet validated, with the defaults of its own version."""
    env = config.get("env") or {}
    if config.get("format_version") != 1 or not isinstance(env, Mapping):
        return config
    return {**config, "env": {**_ENV_DEFAULTS_OF_VERSION_1, **env}}


def as_written(config: Mapping[str, Any]) -> dict[str, Any]:
    """A complete config without what `upgraded` adds, since summaries hold a digest of that."""
    added = _ENV_DEFAULTS_OF_VERSION_1.items() if config["format_version"] == 1 else ()
    return {**config, "env": dict(item for item in config["env"].items() if item not in added)}


def carried_beside(file: Path) -> Carried:
    """What a model now carries, from the file that `save_training` used to write beside it."""
    if not file.is_file():
        raise ValueError(
            "this model's file holds no cap and no workers: save it with save_training, or train "
            "it with a CurriculumCallback"
        )
    state = checkpoints.read(file)
    return Carried(envs=state["envs"], curriculum=state["curriculum"])
