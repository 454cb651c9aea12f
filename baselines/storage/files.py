"""Writes files whole or not at all."""

import csv
import io
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

PARTIAL = ".econ-env.partial"  # an ending that no file of a user's has
_PAUSES = (0.02, 0.05, 0.1, 0.2)  # seconds


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete and on disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        raise type(error)(
            error.errno,
            f"cannot write {path}: {error.strerror or error}. Earlier files are whole: free "
            "some space, fix the folder or close the file, then run the same command again",
        ) from None
    finally:
        if partial.exists():
            partial.unlink()


def new_name(path: Path) -> Path:
    """Where a file goes when the one at `path` has to stay."""
    return path.with_name(f"{path.stem}.new{path.suffix}")


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def as_json(data: Any) -> str:
    return json.dumps(data, indent=1, allow_nan=False) + "\n"


def as_csv(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> str:
    """The rows under `columns` and any other keys they have. Text never becomes a formula."""
    names = list(dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    text = io.StringIO()
    table: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_inert, line) for line in table)
    return text.getvalue()


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while any process has the file open, as a virus scanner briefly does."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
