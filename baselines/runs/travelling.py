"""Trains a run on a machine that cannot see its folder: the files go there, and come back."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from baselines.runs.training import train
from baselines.storage.files import write_bytes
from baselines.storage.folder import RunFolder


class Parcel(NamedTuple):
    """Files of a run's folder, and the error that ended its training, if one did."""

    files: Mapping[str, bytes | None]  # by their path in the folder. None is one that was deleted
    error: str | None = None

    @classmethod
    def of(cls, folder: RunFolder) -> "Parcel":
        """All of the folder's files but its lock."""
        found = (file for file in folder.path.rglob("*") if file.is_file() and file != folder.lock)
        return cls({file.relative_to(folder.path).as_posix(): file.read_bytes() for file in found})

    def unpack(self, folder: RunFolder) -> None:
        """Write the files to `folder`, and then delete those that are gone.

        In the order of their names the checkpoints come first, so a kill leaves a run that resumes.
        """
        for name, data in sorted(self.files.items()):
            if data is not None:
                write_bytes(folder.path / name, data)
        for name, data in self.files.items():
            if data is None:
                (folder.path / name).unlink(missing_ok=True)


def train_away(config: dict, name: str, sent: Parcel, from_best: bool) -> Parcel:
    """Train the run that was `sent`, and return what has changed, even if the training failed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch, name))
        sent.unpack(folder)
        error = None
        try:
            train(config, folder.path, from_best=from_best)
        except Exception as cause:
            error = str(cause) or type(cause).__name__
        files = dict.fromkeys(sent.files) | dict(Parcel.of(folder).files)
    changed = {path: data for path, data in files.items() if data != sent.files.get(path)}
    return Parcel(changed, error)
