"""Imports the user's code that registers economies and objectives. No config or run ever does."""

import functools
import importlib
import importlib.metadata
import importlib.util
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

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
        _load_entry(entry)


def _load_entry(entry: importlib.metadata.EntryPoint) -> None:
    """An entry names a module, or a function of no arguments that does the registering.

    A module that imports `econ_env` is only half there by now. An entry that needs it waits for it.
    """
    name, unfinished = f"the installed plug-in {entry.name}", _being_imported()
    retry, found = functools.partial(_load_entry, entry), None
    if entry.module in unfinished:
        _after_import(unfinished[entry.module], retry)
        return
    try:
        if entry.attr or not user_code.call(name, _is_the_script, entry.module):
            found = user_code.call(name, entry.load)
        if callable(found):
            user_code.call(name, found)
    except ValueError as error:
        if unfinished and isinstance(error.__cause__, ImportError | AttributeError | NameError):
            _after_import(unfinished.popitem()[1], retry)
        else:
            warnings.warn(str(error), stacklevel=2)


def _being_imported() -> dict[str, Any]:
    """The specs of the modules whose code has begun to run and not ended, outermost first."""
    modules = [each for each in list(sys.modules.values()) if type(each) is ModuleType]
    specs: list[Any] = [vars(module).get("__spec__") for module in modules]
    begun = [spec for spec in specs if getattr(spec, "_initializing", False) is True]
    return {spec.name: spec for spec in begun if spec.name != "econ_env"}  # ours is all there


def _after_import(spec: Any, action: Callable[[], None]) -> None:
    """Python has no hook for the end of an import, but it then clears this flag of the spec."""
    plain: Any = type(spec)

    class Watched(plain):
        def __setattr__(self, name: str, value: Any) -> None:
            has_ended = name == "_initializing" and not value
            if has_ended:
                object.__setattr__(self, "__class__", plain)
            plain.__setattr__(self, name, value)
            if has_ended and self.name in sys.modules:  # where a failed import leaves nothing
                action()

    spec.__class__ = Watched


def _is_the_script(module: str) -> bool:
    """Whether Python was started on this module, which then registers as `__main__`."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    if script is None or Path(script).stem != module.rpartition(".")[2]:
        return False
    spec = importlib.util.find_spec(module)
    return bool(spec and spec.origin and Path(spec.origin).resolve() == Path(script).resolve())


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
