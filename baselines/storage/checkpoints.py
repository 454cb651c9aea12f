"""The checkpoint format: one `.npz` of plain arrays, with a JSON tree that says where each goes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from baselines.configs.upgrade import NewerFormatError, check_version
from baselines.storage.files import replacing

FORMAT_VERSION = 1
_ARRAY = "__array__"


class CorruptError(ValueError):
    """A checkpoint is cut short or damaged."""


def write(path: Path, state: Mapping[str, Any]) -> None:
    """Store nested dicts and lists of arrays and JSON values."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a checkpoint holds arrays and plain data, got {value!r:.80}")
        arrays[str(len(arrays))] = value
        return {_ARRAY: str(len(arrays) - 1)}

    tree = json.dumps({"format_version": FORMAT_VERSION, "state": state}, default=set_aside)
    with replacing(path) as file:
        # No allow_pickle=False: numpy before 2.2 would store it as one more array.
        np.savez(file, tree=np.frombuffer(tree.encode(), np.uint8), **arrays)


def read(path: Path, with_arrays: bool = True) -> dict[str, Any]:
    """Load a checkpoint. Every array is read in full, which checks it against the zip's CRC."""
    with path.open("rb") as file:
        try:
            with np.load(file, allow_pickle=False) as arrays:
                text = arrays["tree"].tobytes()
                check_version(path, json.loads(text)["format_version"], FORMAT_VERSION)
                tree = json.loads(
                    text,
                    object_hook=lambda d: arrays[d[_ARRAY]] if with_arrays and _ARRAY in d else d,
                )
                return tree["state"]
        except (NewerFormatError, MemoryError):
            raise
        except Exception as error:  # damage can surface as nearly any error of zipfile or numpy
            raise CorruptError(f"{path} is cut short or damaged") from error
