"""The `state_dict` format: a version, and named plain arrays that `np.savez` can store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1


def save(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Copy `arrays` into a state dict."""
    copies = {name: array.copy() for name, array in _columns(arrays).items()}
    return {"format_version": FORMAT_VERSION, **copies}


def load(state: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Fill `arrays` from a state dict. If any part does not fit, nothing changes."""
    if (version := state.get("format_version")) != FORMAT_VERSION:
        raise ValueError(
            f"this state dict has format_version {version}, and this econ-env reads "
            f"{FORMAT_VERSION}: pass one from state_dict(), or upgrade econ-env"
        )
    targets = _columns(arrays)
    values = {}
    for name, target in targets.items():
        if name not in state:
            raise ValueError(f"the state dict has no {name!r}: is it from another economy?")
        value = values[name] = np.asarray(state[name], dtype=target.dtype)
        if value.shape != target.shape:
            raise ValueError(
                f"the state dict's {name!r} has shape {value.shape}, and this env needs "
                f"{target.shape}: make the env with the keywords that it was saved with"
            )
        if np.isnan(value).any():
            raise ValueError(f"the state dict's {name!r} holds NaN")
    for name, target in targets.items():
        target[...] = values[name]


def _columns(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Views of the same memory, with each field of a record array under a name of its own."""
    columns: dict[str, NDArray[Any]] = {}
    for name, array in arrays.items():
        if array.dtype.names:
            columns |= {f"{name}.{field}": array[field] for field in array.dtype.names}
        else:
            columns[name] = array
    return columns
