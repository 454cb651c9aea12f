"""Every migration of stored data, which is upgraded as it is read.

A config keeps the `format_version` that it was written with. Upgrading spells out each default that
has changed since, so a stored run goes on exactly as it began.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.runs import checkpoints
from econ_env.adapters import registry
from econ_env.adapters.carried import Carried
from econ_env.labor.config import DynamicConfig, LaborConfig
from econ_env.savings.config import SavingsConfig

_ENV_DEFAULTS_OF_VERSION_1 = {"mask_penalty": 0}


def upgraded(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A config that is not yet validated, with the defaults of its own version."""
    env = config.get("env") or {}
    if config.get("format_version") != 1 or not isinstance(env, Mapping):
        return config
    return {**config, "env": {**_ENV_DEFAULTS_OF_VERSION_1, **_economy_defaults(config), **env}}


def with_fit(config: dict[str, Any]) -> dict[str, Any]:
    """A config with the fit that calibration now records. Overrides must come after this."""
    fit = _economy_defaults(config).get("fitted_income")
    return config if fit is None else config | {"env": config["env"] | {"fitted_income": fit}}


def as_written(config: Mapping[str, Any]) -> dict[str, Any]:
    """A complete config without what `upgraded` adds, since summaries hold a digest of that."""
    bare = {k: v for k, v in config["env"].items() if k not in ("max_hours", "fitted_income")}
    defaults = _ENV_DEFAULTS_OF_VERSION_1 | _economy_defaults({**config, "env": bare})
    added = defaults.items() if config["format_version"] == 1 else ()
    return {**config, "env": dict(item for item in config["env"].items() if item not in added)}


def possible_forms(config: Mapping[str, Any]) -> list[dict[str, Any]]:
    """`as_written`, and the same for a user who had spelled out the old limit on hours."""
    bare = as_written(config)
    limit = {key: value for key, value in config["env"].items() if key == "max_hours"}
    return [bare, bare | {"env": bare["env"] | limit}]


def carried_beside(file: Path) -> Carried:
    """What a model now carries, from the file that `save_training` used to write beside it."""
    if not file.is_file():
        raise ValueError(
            "this model's file holds no cap and no workers: save it with save_training, or train "
            "it with a CurriculumCallback"
        )
    state = checkpoints.read(file)
    return Carried(envs=state["envs"], curriculum=state["curriculum"])


def _economy_defaults(config: Mapping[str, Any]) -> dict[str, Any]:
    """In version 1 the limit on hours was always 100, and calibration did not record its fit."""
    if config.get("format_version") != 1:
        return {}
    try:
        env_id = registry.find(config.get("env_id", "TaxEconomy-v0"))
        if issubclass(env_id.family.config, SavingsConfig):
            return {"max_hours": 100}
        if not issubclass(env_id.family.config, LaborConfig):
            return {}
        env = {**env_id.defaults, **(config.get("env") or {})}
        old = env_id.configure({"max_hours": 100} | env)
    except (TypeError, ValueError):  # validation will report it
        return {}
    found: dict[str, Any] = {}
    if "max_hours" not in env and "elasticity" not in old.traits:
        found["max_hours"] = 100
        with contextlib.suppress(ValueError):
            if env_id.configure(env).max_hours == 100:
                del found["max_hours"]
    is_calibrated = old.skills is not None and old.status_quo and old.status_quo_cutoffs
    if is_calibrated and "fitted_income" not in env and not isinstance(old, DynamicConfig):
        incomes = old.supply(old.skills).incomes(old.status_quo_tax, old.skills * old.max_hours)
        # Rounded, so that it is the same on every machine.
        found["fitted_income"] = float(f"{incomes.mean():.8g}") or None
    return found
