import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import filelock
import pytest

from baselines.jobs import JobError, raise_failures, run_jobs

DIE = partial(signal.raise_signal, getattr(signal, "SIGKILL", signal.SIGTERM))
HOLD_A_LOCK = (
    "import filelock, time; lock = filelock.FileLock({!r}); lock.acquire(); time.sleep(90)"
)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_held(file):
    try:
        with filelock.FileLock(file, timeout=0):
            return False
    except filelock.Timeout:
        return True


def test_a_job_that_raises_or_is_killed_loses_no_other(monkeypatch):
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    restarts = iter([True, False])
    jobs = [DIE, partial(int, "x"), partial(os.getenv, "MKL_NUM_THREADS")]
    killed, failed, n_threads = results = run_jobs(jobs, 2, restart_if=lambda: next(restarts))
    assert (type(killed), type(failed), n_threads) == (JobError, JobError, "1")
    assert (list(restarts), os.getenv("MKL_NUM_THREADS")) == ([], None)
    with pytest.raises(ValueError, match=r"^a: its process was killed.*; b: invalid literal"):
        raise_failures("abc", results)


def test_an_interruption_stops_the_running_jobs_and_starts_no_more(tmp_path):
    lock, later = str(tmp_path / "lock"), tmp_path / "later"

    def interrupt():
        if Path(lock).exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_jobs([partial(exec, HOLD_A_LOCK.format(lock), {}), later.touch], 1, interrupt)
    assert not is_held(lock)
    assert not later.exists()


def test_a_killed_parent_leaves_no_orphan(tmp_path):
    lock = str(tmp_path / "lock")
    job = f"functools.partial(exec, {HOLD_A_LOCK.format(lock)!r}, {{}})"
    code = f"import functools; from baselines.jobs import run_jobs; run_jobs([{job}])"
    with subprocess.Popen([sys.executable, "-c", code]) as parent:
        wait_until(lambda: is_held(lock))
        parent.kill()
    wait_until(lambda: not is_held(lock))
