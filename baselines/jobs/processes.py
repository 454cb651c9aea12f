"""Runs jobs side by side, in processes that have one thread each."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from multiprocessing.connection import wait
from typing import Any

import cloudpickle
import joblib

from econ_env.extending import plugins

Job = Callable[[], Any]
Ticks = Generator[dict[int, Any], None, None]  # each tick's new results, by their job's index

TICK_SECONDS = 0.5
THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SPAWN = multiprocessing.get_context("spawn")


class JobError(ValueError):
    """Why a job has no result."""


def n_cores() -> int:
    """The cores that this process may use, within its affinity and a container's quota."""
    return joblib.cpu_count()


def in_processes(
    jobs: Sequence[Job], n_processes: int, restart_if: Callable[[], bool] = lambda: False
) -> Ticks:
    """Each thread hands its jobs to one process, and replaces that only if it dies."""
    stop_seen, stop = _SPAWN.Pipe(duplex=False)
    setup, own, processes = (plugins.loaded, stop_seen), threading.local(), contextlib.ExitStack()

    def run(job: bytes) -> Any:
        while not stop_seen.poll():
            if not hasattr(own, "process"):
                own.process = futures.ProcessPoolExecutor(1, _SPAWN, _begin, setup)
                processes.enter_context(own.process)
            try:
                return own.process.submit(attempt, job).result()
            except futures.BrokenExecutor:
                del own.process
                if stop_seen.poll() or not restart_if():
                    break
        return JobError("its process was killed or crashed, perhaps for lack of memory")

    threads = futures.ThreadPoolExecutor(n_processes)
    with stop_seen, stop, _one_thread_each(), processes, threads:
        try:
            left = {threads.submit(run, packed(job)): i for i, job in enumerate(jobs)}
            while left:
                ended = futures.wait(left, TICK_SECONDS, futures.FIRST_COMPLETED).done
                yield {left.pop(each): each.result() for each in ended}
        except BaseException:
            stop.send(None)
            raise


def packed(job: Job) -> bytes:
    """Cloudpickle lets a closure or a notebook's function travel."""
    try:
        return cloudpickle.dumps(job)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"this job cannot be sent to another process: {error}") from None


def attempt(job: bytes) -> Any:
    try:
        return pickle.loads(job)()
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
    added = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
