"""Lets threads share rounds of small tasks without leaving their kernel.

Waking a thread takes about as long as a gradient step's share of work. So the threads are woken
once, and then take numbered tasks from a board. The leader opens each round when the last one is
finished. Nobody waits for a thread that has taken no task, so a busy machine only costs the help.
"""

import time
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray

from econ_env.core import atomic
from econ_env.core.jit import inlined
from econ_env.core.threads import pool

Board = NDArray[np.int64]

NO_TASK = -1
PATIENCE = 100_000  # looks at the board before a thread gives its core away: about 50 microseconds
_TAKEN, _FINISHED, _OPENED, _DISMISSED = range(4)


def work_together(work: Callable[[Board, int], bool], n_threads: int, round_size: int) -> None:
    """Call `work(board, thread)` in each thread until it returns True. Thread 0 leads.

    The first round, of `round_size` tasks, is open. `work` returns False when it has run out of
    `PATIENCE`, and is then called again after a pause.
    """
    board = np.zeros(4, np.int64)
    board[_OPENED] = round_size

    def persist(thread: int) -> None:
        while not board[_DISMISSED] and not work(board, thread):
            time.sleep(0)

    try:
        for thread in range(1, 1 if numba.config.DISABLE_JIT else n_threads):
            pool().submit(persist, thread)
        persist(0)
    finally:
        board[_DISMISSED] = True


@inlined
def take_task(board: Board) -> int:
    """The number of an open task, which is now this thread's, or `NO_TASK`."""
    task = atomic.read(board, _TAKEN)
    if task < atomic.read(board, _OPENED) and atomic.replace(board, _TAKEN, task, task + 1):
        return task
    return NO_TASK


@inlined
def finish_task(board: Board) -> None:
    _add(board, _FINISHED, 1)


@inlined
def open_round(board: Board, n_tasks: int) -> None:
    _add(board, _OPENED, n_tasks)


@inlined
def is_round_over(board: Board) -> bool:
    return atomic.read(board, _FINISHED) == atomic.read(board, _OPENED)


@inlined
def n_taken(board: Board) -> int:
    return atomic.read(board, _TAKEN)


@inlined
def _add(board: Board, entry: int, amount: int) -> None:
    while True:
        old = atomic.read(board, entry)
        if atomic.replace(board, entry, old, old + amount):
            return
