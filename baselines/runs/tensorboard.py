"""Copies a run's evaluations to TensorBoard, where that extra is installed."""

import functools
import importlib.util
import threading
import time
import weakref
from pathlib import Path
from typing import Any

from baselines.runs.run import Run


class TensorBoardLog:
    def __init__(self, folder: Path, run: Run) -> None:
        self._folder, self._run = folder, run
        self._n_logged = len(run.history)
        self._installed = importlib.util.find_spec("tensorboard") is not None
        self._writer: Any = None

    def update(self) -> None:
        """Append the evaluations that are new."""
        rows = self._run.history[self._n_logged :]
        if not (rows and self._installed):
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        events = [_scalars(row) for row in rows]
        if self._writer is None:
            _quieten_writer_threads()
            self._writer = EventFileWriter(str(self._folder))
            weakref.finalize(self, self._writer.close)
            # A start event hides whatever a killed process logged from that step on.
            events.insert(0, {"step": rows[0]["timesteps"], "session_log": {"status": "START"}})
        for event in events:
            self._writer.add_event(Event(wall_time=time.time(), **event))
        self._writer.flush()
        self._n_logged += len(rows)


@functools.cache
def _quieten_writer_threads() -> None:
    """The writer hands a full disk's error to its caller, so its thread need print no traceback."""
    report = threading.excepthook

    def report_others(failure: threading.ExceptHookArgs) -> None:
        if not type(failure.thread).__module__.startswith("tensorboard."):
            report(failure)

    threading.excepthook = report_others


def _scalars(row: dict[str, Any]) -> dict[str, Any]:
    known = {name: value for name, value in row.items() if value is not None}
    step = known.pop("timesteps")
    values = [{"tag": name, "simple_value": value} for name, value in known.items()]
    return {"step": step, "summary": {"value": values}}
