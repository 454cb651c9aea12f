"""Runs jobs side by side, each in a process of its own with one thread."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

import joblib

from econ_env import plugins

_THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def n_cores() -> int:
    """The cores that this process may use, within its affinity and a container's quota."""
    return joblib.cpu_count()


def run_side_by_side(
    jobs: Sequence[Callable[[], Any]],
    n_processes: int,
    on_tick: Callable[[], None],
    restart_if: Callable[[], bool] = lambda: False,
) -> list[str | None]:
    """Run picklable jobs, and return why each failed, or None. `on_tick` is called meanwhile.

    A job whose process dies is started again if `restart_if()`. On Ctrl-C, or if `on_tick` raises,
    the jobs get SIGTERM and are waited for.
    """
    context = multiprocessing.get_context("spawn")
    waiting, failures = list(enumerate(jobs)), dict[int, str | None]()
    running: dict[int, tuple[BaseProcess, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < n_processes:
                index, job = waiting.pop(0)
                receiver, sender = context.Pipe(duplex=False)
                arguments = plugins.loaded, job, sender
                running[index] = context.Process(target=_child, args=arguments), receiver
                with _one_thread_each():
                    running[index][0].start()
                sender.close()
            ready = wait([receiver for _, receiver in running.values()], timeout=0.5)
            for index in [i for i, (_, receiver) in running.items() if receiver in ready]:
                process, receiver = running.pop(index)
                failures[index] = _outcome(process, receiver)
                if process.exitcode and restart_if():
                    waiting.append((index, jobs[index]))
            on_tick()
    finally:
        for process, _ in running.values():
            if process.is_alive():
                process.terminate()
        for process, _ in running.values():
            if process.pid:
                process.join()
    return [failures[index] for index in range(len(jobs))]


def _outcome(process: BaseProcess, receiver: Any) -> str | None:
    with contextlib.closing(receiver), contextlib.suppress(EOFError):
        failure = receiver.recv()
        process.join()
        return failure
    process.join()
    return f"its process ended with exit code {process.exitcode}"


def _child(loaded: Sequence[str], job: Callable[[], Any], sender: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes Ctrl-C on as SIGTERM
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        for plugin in loaded:
            plugins.load(plugin)
        job()
        sender.send(None)
    except (Exception, KeyboardInterrupt) as error:
        sender.send(str(error) or type(error).__name__)


def _die_with_parent() -> None:
    """An orphan would hold on to its folder or trial, and block the command's next start."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextlib.contextmanager
def _one_thread_each() -> Iterator[None]:
    """Libraries read these as they load, so they must be in place when the child starts."""
    added = [name for name in _THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
