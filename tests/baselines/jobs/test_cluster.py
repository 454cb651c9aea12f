"""A real Dask scheduler and two workers on loopback, which cannot import the user's code."""

import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from baselines import run_suite
from baselines.configs.loading import to_yaml
from tests.baselines.test_plugins import EXAMPLE, _forget_what_is_registered  # noqa: F401
from tests.baselines.tiny import assert_same_run, tiny

LEARNER = """
from stable_baselines3 import PPO

def learn(task, seed):
    return PPO("MlpPolicy", task.make_envs(8, seed), n_steps=8, seed=seed).learn(128)
"""

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="it kills with SIGKILL"),
    pytest.mark.filterwarnings("ignore:.*has no workers yet"),
]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the workers' processes."""
    (folder := tmp_path / "cluster").mkdir()
    file, dask = folder / "scheduler.json", Path(sys.executable).with_name("dask")
    common = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    with ExitStack() as stack:

        def start(*arguments):
            command = [dask, *arguments, *common, "--scheduler-file", file]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=env))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        deadline = time.monotonic() + 60
        while not (file.is_file() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"], workers


def test_a_suite_whose_worker_is_killed_midway_equals_a_local_one(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.reports.suite_report.write_page", lambda *_: None)
    (tmp_path / "my_learner.py").write_text(LEARNER)
    monkeypatch.syspath_prepend(tmp_path)
    learner, own_pid = importlib.import_module("my_learner"), os.getpid()
    (note := tmp_path / "kill a worker").touch()

    def train(task, seed):
        if seed == 1 and os.getpid() != own_pid and note.exists():
            note.unlink()
            os.kill(os.getppid(), signal.SIGKILL)  # the Dask worker, whose child this is
            signal.pause()
        return learner.learn(task, seed)

    away = run_suite(train, tmp_path / "away", "labor", 2, scheduler=cluster[0])
    here = run_suite(train, tmp_path / "here", "labor", 2)
    assert sorted(worker.poll() or 0 for worker in cluster[1]) == [-9, 0]
    assert away.drop(columns="seconds").equals(here.drop(columns="seconds"))
    assert away.score.nunique() == 2


def test_seeds_with_a_plugin_come_back_as_a_local_run_ends(cluster, tmp_path, command):
    (tmp_path / "my_plugin.py").write_text("import my_economy")
    (tmp_path / "my_economy.py").write_bytes(EXAMPLE.read_bytes())
    config = tiny(total_timesteps=320).to_dict() | {"env_id": "CarbonTax-v0", "env": {}}
    (tmp_path / "mine.yaml").write_text(to_yaml(config))
    start = ("--plugin", "my_plugin.py", "train", "mine.yaml", "--out")
    assert command(*start, "away", "--seeds", 1, "--scheduler", cluster[0])[0] == 0
    assert command(*start, "here")[0] == 0
    away, here = tmp_path / "away" / "seed-0", tmp_path / "here"
    assert_same_run(away, here)
    for part in ("", "checkpoints", "figures"):
        assert {*os.listdir(away / part)} == {*os.listdir(here / part)}  # noqa: PTH208


@pytest.mark.parametrize("words", ["suite no-tax", "train ppo --seeds 2"])
def test_a_scheduler_that_does_not_answer_is_named(words, command, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.jobs.cluster._PATIENCE", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        code, text = command(*words.split(), "--out", "out", "--scheduler", address)
    assert (code, (tmp_path / "out").exists()) == (1, False)
    assert f"no Dask scheduler answers at {address}" in text
