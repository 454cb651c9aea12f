"""Loads the plug-ins that installed packages list as entry points.

They load at the end of `import econ_env`, since Gymnasium must know an id before `gym.make` asks
for it. But a plug-in whose own module is importing `econ_env` is only half there by then. So a
plug-in that fails is tried again whenever an id or a welfare function is not found.
"""

import importlib.metadata
import importlib.util
import sys
import warnings
from importlib.metadata import EntryPoint
from pathlib import Path

from econ_env.core import user_code

GROUP = "econ_env.plugins"

_failed: list[EntryPoint] = []


def load_all() -> None:
    """Load every installed plug-in. One that is broken gives a warning, and no error."""
    entries = list(importlib.metadata.entry_points(group=GROUP))
    packages = {entry.module.partition(".")[0] for entry in entries}
    may_be_half_imported = any(package in sys.modules for package in packages)
    _load_each(entries, warn=not may_be_half_imported)


def retry_failed() -> None:
    """Load the plug-ins that have failed so far, and warn of those that fail again."""
    entries = _failed.copy()
    _failed.clear()
    _load_each(entries, warn=True)


def _load_each(entries: list[EntryPoint], warn: bool) -> None:
    for entry in entries:
        try:
            user_code.call(f"the installed plug-in {entry.name}", _load, entry)
        except user_code.UserCodeError as error:
            _failed.append(entry)
            if warn:
                warnings.warn(str(error), stacklevel=3)


def _load(entry: EntryPoint) -> None:
    """Import the entry's module. If the entry names a function, call it with no arguments."""
    if not entry.attr and _is_the_script(entry.module):
        return
    found = entry.load()
    if callable(found):
        found()


def _is_the_script(module: str) -> bool:
    """Whether Python was started on this module, which then registers as `__main__`."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    if script is None or Path(script).stem != module.rpartition(".")[2]:
        return False
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        return False
    return Path(spec.origin).resolve() == Path(script).resolve()
