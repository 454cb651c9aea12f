"""Shares a batch's replicas between threads.

These are Python threads around kernels that release the GIL. numba's own `prange` would kill the
forked children of `AsyncVectorEnv`, and reset torch's thread count.
"""

import functools
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

MAX_THREADS = 256
_MICROSECONDS_PER_THREAD = 100  # roughly what it takes to wake a thread, and to be woken by it


def over_replicas(
    kernel: Callable[..., None],
    n_envs: int,
    cost: float,
    *arguments: object,
    most_threads: int | None = None,
) -> None:
    """Run `kernel(*arguments, start, stop)` over all replicas, each about `cost` microseconds.

    Up to `most_threads` share them, or by default `n_free_threads()`.
    """
    n_worthwhile = min(int(n_envs * cost / _MICROSECONDS_PER_THREAD), n_envs)
    if n_worthwhile <= 1:
        return kernel(*arguments, 0, n_envs)
    n_threads = min(n_worthwhile, most_threads or n_free_threads())
    head_start = int(_MICROSECONDS_PER_THREAD / cost)  # of this thread, which need not be woken
    edges = [head_start + (n_envs - head_start) * i // n_threads for i in range(n_threads + 1)]
    others = [pool().submit(kernel, *arguments, *edges[i : i + 2]) for i in range(1, n_threads)]
    try:
        kernel(*arguments, 0, edges[1])
    finally:
        for other in others:
            other.result()


def n_free_threads() -> int:
    """One thread for each core, or just one in a process that works side by side with others.

    Such are the daemons of a `SubprocVecEnv`, an `AsyncVectorEnv` or a pool. Our own jobs set
    `NUMBA_NUM_THREADS`, as a user can.
    """
    if multiprocessing.current_process().daemon:
        return 1
    return min(numba.config.NUMBA_NUM_THREADS, _n_cores())


@functools.cache
def _n_cores() -> int:
    import joblib  # which is slow to import, and unlike numba sees a container's CPU quota

    return joblib.cpu_count()


@functools.cache
def pool() -> ThreadPoolExecutor:
    """The process's threads, each of which starts when it is first needed."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="econ-env")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # threads do not survive a fork
