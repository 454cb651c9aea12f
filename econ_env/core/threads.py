"""Shares a batch's replicas between threads.

These are Python threads around kernels that release the GIL. numba's own `prange` would kill the
forked children of `AsyncVectorEnv`, and reset torch's thread count.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

_Part = TypeVar("_Part")

_MAX_THREADS = 256
_MICROSECONDS_PER_THREAD = 100  # roughly what it takes to wake a thread, and to be woken by it


def over_replicas(kernel: Callable[..., None], n_envs: int, cost: float, *args: Any) -> None:
    """Run `kernel(*args, start, stop)` over all replicas, each about `cost` microseconds' work."""
    if n_envs == 1:
        return kernel(*args, 0, 1)
    n_threads = int(n_envs * cost / _MICROSECONDS_PER_THREAD)
    if n_threads <= 1:
        return kernel(*args, 0, n_envs)
    n_threads, head_start = min(n_threads, _most_threads()), int(_MICROSECONDS_PER_THREAD / cost)
    in_threads(functools.partial(kernel, *args), n_envs, n_threads, head_start)


def in_threads(
    work: Callable[[int, int], _Part], n_items: int, n_threads: int, head_start: int = 0
) -> list[_Part]:
    """The results of `work(start, stop)` on equal parts of the items, in order.

    The caller's own thread need not be woken, so it can take `head_start` more than the others.
    """
    n_shared = n_items - head_start
    n_threads = max(1, min(n_threads, n_shared))
    edges = [head_start + n_shared * i // n_threads for i in range(n_threads + 1)]
    others = [_pool().submit(work, *edges[i : i + 2]) for i in range(1, n_threads)]
    try:
        first = work(0, edges[1])
    finally:
        rest = [other.result() for other in others]
    return [first, *rest]


@functools.cache
def _most_threads() -> int:
    import joblib  # which is slow to import, and unlike numba sees a container's CPU quota

    return min(numba.config.NUMBA_NUM_THREADS, joblib.cpu_count())


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="econ-env")  # started on demand


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
