"""Calls a user's code, so that whatever goes wrong is reported under its name."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Result = TypeVar("_Result")


class UserCodeError(ValueError):
    """The fault lies in a user's own code."""


def with_plugin_hint(unknown: str) -> str:
    """The message for an unknown name, with what to do if the name is the user's own."""
    return (
        f"{unknown}{'' if unknown.endswith('?') else '.'} If it is your own, first load the code "
        "that registers it: `econ-env --plugin FILE ...`"
    )


def call(name: str, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Any error becomes one that says who raised it, and on which line."""
    try:
        return function(*arguments)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [frame for frame in frames if Path(frame.filename).is_file()]
        own = [frame for frame in own if not _is_library(frame.filename)]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise UserCodeError(f"{name} raised {type(error).__name__}{where}: {error}") from error


def checked(name: str, returned: Any, shape: tuple[int, ...], hint: str) -> NDArray[Any]:
    """What the user's code returned, if it is finite numbers of this shape."""
    try:
        values = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError):
        raise UserCodeError(f"{name} must return numbers, got {returned!r:.80}") from None
    if values.shape != shape:
        raise UserCodeError(f"{name} returned shape {values.shape} {hint}")
    if not np.isfinite(values).all():
        raise UserCodeError(f"{name} returned NaN or infinity")
    return values


def _is_library(file: str) -> bool:
    homes = (
        Path(__file__).parents[1],
        Path(np.__file__).parents[1],
        Path(traceback.__file__).parent,
    )
    return any(map(Path(file).is_relative_to, homes))
