"""Imports the user's code that registers economies and objectives. No config or run ever does."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from econ_env.core import user_code

loaded: dict[str, str] = {}
"""Each plug-in that `load` has imported, and its module's name. New processes import them too."""


def load(plugin: str) -> None:
    """Import `plugin`, which is a module's name or a file's path, unless that has been done."""
    is_file = plugin.endswith(".py") or len(Path(plugin).parts) > 1
    if is_file and not Path(plugin).is_file():
        raise ValueError(f"--plugin {plugin}: there is no such file")
    if not is_file and Path(f"{plugin}.py").is_file():  # as `python -m` would find it
        plugin, is_file = f"{plugin}.py", True
    source = str(Path(plugin).resolve()) if is_file else plugin
    if source not in loaded:
        importer = _import_file if is_file else importlib.import_module
        loaded[source] = user_code.call(f"the plug-in {plugin}", importer, source).__name__


def _import_file(path: str) -> ModuleType:
    """Import a file, which can import the files beside it, as a script can."""
    name = Path(path).stem.replace(".", "_")
    if getattr(sys.modules.get(name), "__file__", None) == path:  # another plug-in imported it
        return sys.modules[name]
    if name in sys.modules:
        name += "_plugin"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ValueError("its name must end in .py")
    sys.path.append(str(Path(path).parent))
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    spec.loader.exec_module(module)
    return module
