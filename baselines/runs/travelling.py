"""Trains a run on a machine that cannot see its folder: the files go there, and come back."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from baselines.runs.training import train
from baselines.storage.files import write_bytes
from baselines.storage.folder import RunFolder


class Parcel(NamedTuple):
    files: Mapping[str, bytes | None]  # by their path in the folder. None is one that was deleted
    error: str | None = None

    @classmethod
    def of(cls, folder: RunFolder) -> "Parcel":
        found = (file for file in folder.path.rglob("*") if file.is_file() and file != folder.lock)
        return cls({file.relative_to(folder.path).as_posix(): file.read_bytes() for file in found})

    def unpack(self, folder: RunFolder) -> None:
        """Checkpoints come first and deletions last, so that a kill leaves a run that resumes."""
        for name, data in sorted(self.files.items(), key=lambda file: (file[1] is None, file[0])):
            if data is None:
                (folder.path / name).unlink(missing_ok=True)
            else:
                write_bytes(folder.path / name, data)


def train_away(config: dict, name: str, sent: Parcel, from_best: bool) -> Parcel:
    """Returns what has changed, even if the training failed."""
    with tempfile.TemporaryDirectory() as scratch:
        sent.unpack(folder := RunFolder(Path(scratch, name)))
        error = None
        try:
            train(config, folder.path, from_best=from_best)
        except Exception as cause:
            error = str(cause) or type(cause).__name__
        files = dict.fromkeys(sent.files) | dict(Parcel.of(folder).files)
    return Parcel({k: v for k, v in files.items() if v != sent.files.get(k)}, error)
