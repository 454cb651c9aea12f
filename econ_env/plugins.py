"""Imports the user's code that registers economies and objectives. No config or run ever does."""

import importlib
import importlib.metadata
import importlib.util
import sys
import warnings
from pathlib import Path

from econ_env.core import user_code

ENTRY_POINT_GROUP = "econ_env.plugins"

loaded: list[str] = []
"""What `load` has imported, for a new process to import too."""


def load(plugin: str) -> None:
    """Import a module by its name, or a Python file by its path, unless that has been done."""
    is_file = plugin.endswith(".py") or len(Path(plugin).parts) > 1
    if is_file and not Path(plugin).is_file():
        raise ValueError(f"--plugin {plugin}: there is no such file")
    if not is_file and Path(f"{plugin}.py").is_file():  # as `python -m` would find it
        plugin, is_file = f"{plugin}.py", True
    source = str(Path(plugin).resolve()) if is_file else plugin
    if source not in loaded:
        importer = _import_file if is_file else importlib.import_module
        user_code.call(f"the plug-in {plugin}", importer, source)
        loaded.append(source)


def load_installed() -> None:
    """Import the modules that installed packages list. One that is broken only warns."""
    for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            user_code.call(f"the installed plug-in {entry.name}", _import_entry, entry)
        except ValueError as error:
            warnings.warn(str(error), stacklevel=2)


def _import_entry(entry: importlib.metadata.EntryPoint) -> None:
    """An entry names a module, or a function of no arguments that does the registering."""
    if entry.module not in sys.modules and callable(found := entry.load()):
        found()


def _import_file(path: str) -> None:
    """Import a file, which can import the files beside it, as a script can."""
    name = Path(path).stem
    if getattr(sys.modules.get(name), "__file__", None) == path:  # another plug-in imported it
        return
    name += "_plugin" * (name in sys.modules)
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ValueError("its name must end in .py")
    sys.path.append(str(Path(path).parent))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
