"""Every migration of stored configs. They are upgraded as they are read.

A config keeps the `format_version` that it was written with. Upgrading spells out each default that
has changed since, so a stored run goes on exactly as it began.
"""

from collections.abc import Mapping
from typing import Any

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
