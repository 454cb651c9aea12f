"""Runs many jobs side by side, each in a process of its own with one thread."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from multiprocessing.connection import wait
from typing import Any

import joblib

from econ_env.extending import plugins

_THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SPAWN = multiprocessing.get_context("spawn")


class JobError(ValueError):
    """Why a job has no result."""


def n_cores() -> int:
    """The cores that this process may use, within its affinity and a container's quota."""
    return joblib.cpu_count()


def run_jobs(
    jobs: Sequence[Callable[[], Any]],
    n_processes: int | None = None,
    on_tick: Callable[[], None] = lambda: None,
    restart_if: Callable[[], bool] = lambda: False,
) -> list[Any]:
    """Each picklable job's result, or else its `JobError`. `on_tick` is called meanwhile.

    A job whose process dies is started again if `restart_if()`, and takes no other with it. On
    Ctrl-C, or if `on_tick` raises, the jobs get SIGTERM and are waited for.
    """
    stop_seen, stop = _SPAWN.Pipe(duplex=False)
    setup = plugins.loaded, stop_seen

    def run(job: Callable[[], Any]) -> Any:
        while not stop_seen.poll():
            with futures.ProcessPoolExecutor(1, _SPAWN, _begin, setup) as process:
                try:
                    return process.submit(_attempt, job).result()
                except futures.BrokenExecutor:
                    if stop_seen.poll() or not restart_if():
                        break
        return JobError("its process was killed or crashed, perhaps for lack of memory")

    threads = futures.ThreadPoolExecutor(n_processes or n_cores())
    with stop_seen, stop, _one_thread_each(), threads:
        try:
            started = [threads.submit(run, job) for job in jobs]
            while futures.wait(started, timeout=0.5).not_done:
                on_tick()
        finally:
            stop.send(None)
    on_tick()
    return [each.result() for each in started]


def raise_failures(names: Sequence[Any], results: Sequence[Any]) -> None:
    pairs = zip(names, results, strict=True)
    if failed := [f"{name}: {each}" for name, each in pairs if isinstance(each, JobError)]:
        raise JobError("; ".join(failed))


def _attempt(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except (Exception, KeyboardInterrupt) as error:
        return JobError(str(error) or type(error).__name__)


def _begin(loaded: Sequence[str], stop_seen: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes Ctrl-C on as SIGTERM
    threading.Thread(target=_follow_parent, args=[stop_seen], daemon=True).start()
    for plugin in loaded:  # before the job arrives, since it may hold their classes
        plugins.load(plugin)


def _follow_parent(stop_seen: Any) -> None:
    """An orphan would hold on to its folder or trial, and block the command's next start."""
    parent: Any = multiprocessing.parent_process()
    wait([parent.sentinel, stop_seen])
    if parent.is_alive():
        signal.raise_signal(signal.SIGTERM)
        parent.join()
    os._exit(1)


@contextlib.contextmanager
def _one_thread_each() -> Iterator[None]:
    """Libraries read these as they load, so they must be in place when a process starts."""
    added = [name for name in _THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
