"""Collects the user's own Python files, and puts them in place on a worker."""

import ast
import importlib.util
import pickletools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from baselines.jobs.installation import PACKAGES
from baselines.jobs.packing import PackedJob
from baselines.storage.installed import is_installed

Files = dict[str, bytes]  # by their path from a folder on `sys.path`
Modules = dict[str, Files]  # by the name of a top-level module or package

MAX_MEGABYTES = 50
_NOT_SENT = ("__main__", "__mp_main__", *PACKAGES)
_MODULE_NAME = re.compile(r"(\w+)(\.\w+)*(:.*)?")  # as in "lab", "lab.envs" or "lab.envs:MyEnv"


def collect(jobs: Sequence[PackedJob]) -> Modules:
    """The user's modules that are imported, and those that they or the `jobs` may import later."""
    waiting = {name.partition(".")[0] for name in list(sys.modules)}
    for data in {data for job in jobs for data in (job.job, *job.registrations)}:
        waiting |= _top_level_names(_texts_in_pickle(data))
    modules: Modules = {}
    while waiting:
        name = waiting.pop()
        if name not in modules and name not in _NOT_SENT:
            modules[name] = _files_of(name)
            for source in modules[name].values():
                waiting |= _top_level_names(_texts_in_source(source))
    _check_size(modules)
    return {name: files for name, files in modules.items() if files}


def put_first(modules: Modules, folder: Path) -> None:
    """Write the `modules` to `folder`, where this process will look before anywhere else.

    One of which this machine has the same copy is left out, since data may lie beside that copy.
    """
    for name, files in modules.items():
        if _files_of(name) != files:
            for path, source in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(source)
    sys.path.insert(0, str(folder))


def _files_of(name: str) -> Files:
    """The files of a top-level module or package. There are none unless it is the user's own."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:  # a module that code has made, with no file
        return {}
    if spec is None:
        return {}
    found = {}
    if spec.submodule_search_locations is None:
        found[f"{name}.py"] = Path(spec.origin or "")
    for folder in map(Path, spec.submodule_search_locations or []):
        is_code = name in sys.modules or any(folder.glob("*.py"))  # any folder can be imported
        if is_code and not is_installed(folder):
            for file in folder.rglob("*.py"):
                found.setdefault(f"{name}/{file.relative_to(folder).as_posix()}", file)
    return {
        path: file.read_bytes()
        for path, file in found.items()
        if file.suffix == ".py" and file.is_file() and not is_installed(file)
    }


def _check_size(modules: Modules) -> None:
    sizes = {name: sum(map(len, files.values())) for name, files in modules.items()}
    if sum(sizes.values()) > MAX_MEGABYTES * 1e6:
        largest = max(sizes, key=lambda name: sizes[name])
        raise ValueError(
            f"a job can take along {MAX_MEGABYTES} MB of your Python files, and yours are more. "
            f"Install the largest package, {largest}, with pip on every machine, without --editable"
        )


def _top_level_names(texts: Iterable[str]) -> set[str]:
    """The first part of each text that could name a module."""
    matches = map(_MODULE_NAME.fullmatch, texts)
    return {match[1] for match in matches if match}


def _texts_in_pickle(data: bytes) -> Iterator[str]:
    """A pickle's strings. They include every name that its functions import."""
    for _, argument, _ in pickletools.genops(data):
        if isinstance(argument, str):
            yield argument


def _texts_in_source(source: bytes) -> Iterator[str]:
    """What a file imports, even inside functions, and its strings, which may name modules too."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # which the job will meet too, if it imports this file
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            yield node.module
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
