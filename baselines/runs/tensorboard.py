"""Copies a run's evaluations to TensorBoard, where that extra is installed.

It writes in the caller's thread. TensorBoard's own writer would meet a full disk in the background.
"""

import importlib.util
import time
from pathlib import Path
from typing import Any

from baselines.runs.run import Run


class TensorBoardLog:
    def __init__(self, folder: Path, run: Run) -> None:
        self._file, self._run = folder / f"events.out.tfevents.{time.time():.6f}", run
        self._n_logged = len(run.history)
        self._installed = importlib.util.find_spec("tensorboard") is not None

    def update(self) -> None:
        """Append the evaluations that are new."""
        rows = self._run.history[self._n_logged :]
        if not (rows and self._installed):
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        events = [_scalars(row) for row in rows]
        if not self._file.exists():
            # A start event hides whatever a killed process logged from that step on.
            start = {"step": rows[0]["timesteps"], "session_log": {"status": "START"}}
            events = [{"file_version": "brain.Event:2"}, start, *events]
            self._file.parent.mkdir(exist_ok=True)
        with self._file.open("ab") as file:
            for event in events:
                RecordWriter(file).write(Event(wall_time=time.time(), **event).SerializeToString())
        self._n_logged += len(rows)


def _scalars(row: dict[str, Any]) -> dict[str, Any]:
    known = {name: value for name, value in row.items() if value is not None}
    step = known.pop("timesteps")
    values = [{"tag": name, "simple_value": value} for name, value in known.items()]
    return {"step": step, "summary": {"value": values}}
