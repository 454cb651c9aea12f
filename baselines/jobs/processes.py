"""Runs jobs side by side, in processes that have one thread each."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from importlib.machinery import ModuleSpec
from multiprocessing.connection import Connection, wait
from unittest import mock

import joblib

from baselines.jobs import script
from baselines.jobs.packing import JobError, Outcome

Ticks = Generator[dict[int, Outcome], None, None]  # each tick's new outcomes, by their job's index

TICK_SECONDS = 0.5
THREAD_LIMITS = (
    "BLIS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",  # for Accelerate, on macOS
)
_SPAWN = multiprocessing.get_context("spawn")
_STARTING = threading.Lock()  # held while this process's settings are changed for a new one


def n_cores() -> int:
    """The cores that this process may use, within its affinity and a container's quota."""
    return joblib.cpu_count()


def in_processes(
    jobs: Sequence[Callable[[], bytes]],
    n_processes: int,
    restart_if: Callable[[], bool] = lambda: False,
) -> Ticks:
    """Run packed jobs, and yield the new outcomes at every tick. Closing this stops the jobs.

    Each of `n_processes` threads hands its jobs to one process. It replaces that only if it dies,
    and then runs the job again if `restart_if()`.
    """
    stop_seen, stop = _SPAWN.Pipe(duplex=False)
    rerun_script = script.is_under_guard()
    own = threading.local()
    processes = contextlib.ExitStack()

    def run(job: Callable[[], bytes]) -> Outcome:
        while not stop_seen.poll():
            cause = "its process ended as it started: see any error above"
            try:
                if not hasattr(own, "process"):
                    own.process = futures.ProcessPoolExecutor(1, _SPAWN, _begin, (stop_seen,))
                    processes.enter_context(own.process)
                    _start(own.process, rerun_script)
                cause = "its process was killed or crashed, perhaps for lack of memory"
                return own.process.submit(_attempt, job).result()
            except futures.BrokenExecutor:
                del own.process
                if stop_seen.poll() or not restart_if():
                    return JobError(cause)
        return JobError("it was cancelled")

    with stop_seen, stop, processes, futures.ThreadPoolExecutor(n_processes) as threads:
        try:
            left = {threads.submit(run, job): index for index, job in enumerate(jobs)}
            while left:
                ended = futures.wait(left, TICK_SECONDS, futures.FIRST_COMPLETED).done
                yield {left.pop(each): each.result() for each in ended}
        except BaseException:
            stop.send(None)
            raise


def _start(process: futures.ProcessPoolExecutor, rerun_script: bool) -> None:
    """Start a process, and wait until it is ready for a job."""
    script_setting = contextlib.nullcontext() if rerun_script else _script_left_out()
    with _STARTING, _one_thread_each(), script_setting:
        ready = process.submit(os.getpid)  # the first call starts it
    ready.result()


@contextlib.contextmanager
def _one_thread_each() -> Iterator[None]:
    """Set the thread limits that the user has not. Libraries read them as a process starts."""
    added = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _script_left_out() -> contextlib.AbstractContextManager[object]:
    """Pass the script off as a package's `__main__.py`, which a new process never runs."""
    spec = ModuleSpec("__main__", None)
    return mock.patch.object(sys.modules["__main__"], "__spec__", spec, create=True)


def _begin(stop_seen: Connection) -> None:
    """Set up a new process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes Ctrl-C on as SIGTERM
    threading.Thread(target=_follow_parent, args=[stop_seen], daemon=True).start()


def _follow_parent(stop_seen: Connection) -> None:
    """End this process when its parent says stop, or dies.

    An orphan would hold on to its folder or trial, and block the command's next start.
    """
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel, stop_seen])
    if parent.is_alive():
        signal.raise_signal(signal.SIGTERM)
        parent.join()
    os._exit(1)


def _attempt(job: Callable[[], bytes]) -> Outcome:
    try:
        return job()
    except (Exception, KeyboardInterrupt, SystemExit) as error:
        return JobError(str(error) or type(error).__name__)
