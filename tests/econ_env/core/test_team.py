"""Threads that share tasks, and how many of them there are."""

import multiprocessing
import threading

import numba
import numpy as np
import pytest

from econ_env.core import team, threads

N_ROUNDS, ROUND_SIZE = 5000, 3


@numba.njit(nogil=True)
def sign_tasks(board, is_leader, n_signed, rounds_seen, round_number):
    for _ in range(team.PATIENCE):
        task = team.take_task(board)
        if task != team.NO_TASK:
            n_signed[task] += 1
            rounds_seen[task] = round_number[0]
            team.finish_task(board)
        elif is_leader and team.is_round_over(board):
            round_number[0] += 1
            if round_number[0] == N_ROUNDS:
                return True
            team.open_round(board, ROUND_SIZE)
    return False


@pytest.mark.parametrize("n_threads", [1, 4])
def test_each_task_is_done_once_and_in_its_own_round(n_threads):
    n_signed, rounds_seen = np.zeros((2, N_ROUNDS * ROUND_SIZE), int)
    arrays = n_signed, rounds_seen, np.zeros(1, int)
    team.work_together(lambda board, i: sign_tasks(board, i == 0, *arrays), n_threads, ROUND_SIZE)
    assert (n_signed == 1).all()
    assert np.array_equal(rounds_seen, np.arange(N_ROUNDS).repeat(ROUND_SIZE))


def test_the_others_stop_when_the_leader_is_interrupted(monkeypatch):
    has_started, helpers = threading.Event(), []
    submit = threads.pool().submit
    monkeypatch.setattr(threads.pool(), "submit", lambda *call: helpers.append(submit(*call)))

    def work(board, thread):
        if thread == 0:
            has_started.wait()
            raise KeyboardInterrupt
        has_started.set()
        return False

    with pytest.raises(KeyboardInterrupt):
        team.work_together(work, 2, 1)
    assert [helper.result(timeout=60) for helper in helpers] == [None]


def test_a_process_among_others_takes_one_thread(monkeypatch):
    monkeypatch.setattr(threads, "_n_cores", lambda: 6)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 8)
    assert threads.n_free_threads() == 6
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert threads.n_free_threads() == 1
