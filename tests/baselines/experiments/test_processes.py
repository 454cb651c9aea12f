import os

from baselines.experiments.processes import n_cores


def test_cores_are_counted_by_joblib_which_reads_a_containers_quota(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib treats this as it does a quota
    assert n_cores() == 1
