"""Shares a batch's replicas between threads.

These are Python threads around kernels that release the GIL. numba's own `prange` would kill the
forked children of `AsyncVectorEnv`, and reset torch's thread count.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba

_N_THREADS: int = numba.config.NUMBA_NUM_THREADS
_MICROSECONDS_PER_THREAD = 300  # with less work than this, waking a thread costs more than it saves


def over_replicas(kernel: Callable[..., None], n_envs: int, cost: float, *args: Any) -> None:
    """Run `kernel(*args, start, stop)` over all replicas, each about `cost` microseconds' work."""
    if n_envs == 1:
        return kernel(*args, 0, 1)
    n_threads = max(1, min(_N_THREADS, n_envs, int(n_envs * cost / _MICROSECONDS_PER_THREAD)))
    edges = [n_envs * i // n_threads for i in range(n_threads + 1)]
    others = [_pool().submit(kernel, *args, *edges[i : i + 2]) for i in range(1, n_threads)]
    try:
        kernel(*args, 0, edges[1])
    finally:
        for other in others:
            other.result()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_N_THREADS - 1, thread_name_prefix="econ-env")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
