import subprocess
import sys
from types import SimpleNamespace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from baselines.runs.tensorboard import TensorBoardLog

FULL_DISK = """
import resource, sys, types
from baselines.runs.tensorboard import TensorBoardLog
run = types.SimpleNamespace(history=[])
log = TensorBoardLog(sys.argv[1], run)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    for step in range(1000):
        run.history.append({"timesteps": step, "score": 0.5})
        log.update()
except OSError as error:
    print(error.strerror)
"""


def test_a_resumed_run_hides_what_was_logged_after_its_checkpoint(tmp_path):
    def log(restored, new):
        run = SimpleNamespace(history=list(restored))
        board = TensorBoardLog(tmp_path, run)
        run.history += new
        board.update()

    first = [{"timesteps": step, "score": 0.25, "gain": None} for step in (0, 10, 20)]
    log([], first)
    next(tmp_path.iterdir()).rename(tmp_path / "events.out.tfevents.0")  # as if long ago
    log(first[:1], [{"timesteps": 10, "score": 0.5}])
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("score")
    assert [(event.step, event.value) for event in logged] == [(0, 0.25), (10, 0.5)]


def test_a_full_disk_reaches_the_caller_without_a_traceback(tmp_path):
    pytest.importorskip("resource")
    command = [sys.executable, "-c", FULL_DISK, tmp_path]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.stdout, ended.stderr) == ("File too large\n", "")
