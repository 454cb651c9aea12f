"""Tells onlookers of every tax period that a planner plays, so that a benchmark can count them.

Periods in another process cannot be told of. So while an onlooker watches, the processes that this
one starts refuse to play. They know of it by a file whose path they inherit, and which exists only
for as long as the watch lasts.
"""

import functools
import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from econ_env.base.economy import Flags

if TYPE_CHECKING:
    from econ_env.adapters.batch import PlannerBatch

Onlooker: TypeAlias = Callable[["PlannerBatch", Flags], None]  # gets the replicas that have played

OF_THIS_PROCESS: list[Onlooker] = []  # they are told of every batch's periods
_VARIABLE = "ECON_ENV_WATCH"
_REFUSAL = (
    "it played an env in another process, where its steps cannot be counted. Use the task's "
    "make_envs or make_gym_envs, which step all their replicas at once"
)


@contextmanager
def watching(onlooker: Onlooker) -> Iterator[None]:
    """Tell the onlooker of every period in this block, whatever made the env.

    The block ends in a `ValueError` if a process that it started has tried to play one.
    """
    file = _file_of(os.getpid())
    if file.exists():
        raise ValueError("one process cannot count two trainings at once: pass n_processes=")
    file.touch(0o600, exist_ok=False)
    os.environ[_VARIABLE] = str(file)
    OF_THIS_PROCESS.append(onlooker)
    try:
        yield
    except Exception as error:
        if file.read_bytes():  # the error says only that a process has died
            raise ValueError(_REFUSAL) from error
        raise
    else:
        if file.read_bytes():
            raise ValueError(_REFUSAL)
    finally:
        OF_THIS_PROCESS.remove(onlooker)
        del os.environ[_VARIABLE]
        file.unlink()


@functools.cache
def _file_of(process_id: int) -> Path:
    """The same for all watches of a process, since a pool's processes may outlive one."""
    return Path(tempfile.gettempdir(), f"econ-env-{process_id}-{secrets.token_hex(8)}")


def _refuse(file: Path, batch: "PlannerBatch", which: Flags) -> None:
    """Refuse to play, and leave word of it, if the watch that this file stands for goes on."""
    try:
        with file.open("r+b") as stream:
            stream.write(b"refused")
    except FileNotFoundError:
        return
    raise ValueError(_REFUSAL)


def _heed_the_parent() -> None:
    """In a process that was started during a watch, refuse where the parent would count."""
    if _VARIABLE in os.environ:
        OF_THIS_PROCESS[:] = [functools.partial(_refuse, Path(os.environ[_VARIABLE]))]


_heed_the_parent()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_heed_the_parent)
