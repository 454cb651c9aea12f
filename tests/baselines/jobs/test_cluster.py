"""A real Dask scheduler and its workers on loopback, which cannot import the user's code."""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import gymnasium as gym
import pytest

import curricula
from baselines import run_suite
from baselines.configs.loading import to_yaml
from baselines.jobs import check_scheduler, installation, run_jobs, uploads
from baselines.jobs.packing import pack
from tests.baselines.jobs.test_processes import is_held, wait_until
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


@contextmanager
def running(folder, n_workers, *options):
    """Workers are started as dask-jobqueue starts them, with `folder` first on their path."""
    file = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    with ExitStack() as stack:

        def start(role, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *common]
            process = subprocess.Popen([*command, "--scheduler-file", file], cwd=folder, env=env)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", *options) for _ in range(n_workers)]
        wait_until(lambda: file.is_file() and file.read_text().rstrip().endswith("}"))
        yield json.loads(file.read_text())["address"], workers


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the processes of its two workers."""
    (tmp_path / "cluster").mkdir()
    with running(tmp_path / "cluster", 2, "--no-nanny") as found:
        yield found


@pytest.fixture(scope="module")
def nannied(tmp_path_factory):
    """The address of a cluster whose one worker has a nanny, and that worker's folder."""
    import distributed

    folder = tmp_path_factory.mktemp("nannied")
    with running(folder, 1) as (address, _):
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield address, folder


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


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


def test_seeds_with_a_plugin_come_back_as_a_local_run_ends(nannied, tmp_path, command):
    (tmp_path / "my_plugin.py").write_text("import my_economy")
    (tmp_path / "my_economy.py").write_bytes(EXAMPLE.read_bytes())
    config = tiny(total_timesteps=320).to_dict() | {"env_id": "CarbonTax-v0", "env": {}}
    (tmp_path / "mine.yaml").write_text(to_yaml(config))
    start = ("--plugin", "my_plugin.py", "train", "mine.yaml", "--out")
    assert command(*start, "away", "--seeds", 1, "--scheduler", nannied[0])[0] == 0
    assert command(*start, "here")[0] == 0
    away, here = tmp_path / "away" / "seed-0", tmp_path / "here"
    assert_same_run(away, here)
    for part in ("", "checkpoints", "figures"):
        assert {*os.listdir(away / part)} == {*os.listdir(here / part)}  # noqa: PTH208


def test_a_job_runs_your_code_as_it_is_here(nannied, tmp_path, monkeypatch):
    address, workers_folder = nannied
    aged = ["imported.py", "later.py", "lab/__init__.py", "lab/part.py"]
    write(workers_folder, dict.fromkeys(aged, "AGE = 'old'"))
    write(tmp_path, dict.fromkeys(aged, "AGE = 'new'"))
    objective = "import econ_env\necon_env.register_welfare('mine')(lambda shown: shown.coin[:, 0])"
    write(tmp_path, {"an_economy.py": EXAMPLE.read_text(), "an_objective.py": objective})
    monkeypatch.syspath_prepend(tmp_path)
    imported = importlib.import_module("imported")
    importlib.import_module("an_economy")
    importlib.import_module("an_objective")
    gym.register("Town-v0", lambda: gym.make("TaxEconomy-v0", skills=[1, 9], welfare="mine"))

    def job():
        import an_objective  # noqa: F401  which registers again what came with the job
        import later

        ages = [imported.AGE, later.AGE, importlib.import_module("lab.part").AGE]
        carbon, town = (gym.make(name).unwrapped for name in ("CarbonTaxContinuous-v0", "Town-v0"))
        settings = [os.getenv("MALLOC_TRIM_THRESHOLD_"), os.getenv("VECLIB_MAXIMUM_THREADS")]
        return ages, list(carbon.instrument_names), town.config.objective, settings

    (result,) = run_jobs([job], scheduler=address)
    assert result == (["new"] * 3, ["carbon_tax"], "mine", [None, "1"])


def test_an_interruption_stops_the_jobs_on_the_workers(nannied, tmp_path):
    lock, note, later = str(tmp_path / "lock"), tmp_path / "note", tmp_path / "later"

    def hold_a_lock():
        import filelock

        with filelock.FileLock(lock):
            note.write_text(tempfile.mkdtemp())
            signal.pause()

    def interrupt():
        if note.exists() and note.read_text():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_jobs([hold_a_lock, later.touch], on_tick=interrupt, scheduler=nannied[0])
    wait_until(lambda: not is_held(lock) and not Path(note.read_text()).exists())
    assert not later.exists()


def test_a_worker_with_other_files_of_ours_is_refused(nannied, command, tmp_path):
    address, workers_folder = nannied
    copy = shutil.copytree(Path(curricula.__file__).parent, workers_folder / "curricula")
    try:
        check_scheduler(address)
        with (copy / "masks.py").open("a") as file:
            file.write("RULE = 'another'\n")
        small = "suite", "no-tax", "--tasks", "labor", "--seeds", 1
        code, text = command(*small, "--out", "out", "--scheduler", address)
    finally:
        shutil.rmtree(copy)
    assert (code, (tmp_path / "out").exists()) == (1, False)
    assert "the same commit of econ-env" in text


def test_a_worker_that_joins_later_is_checked_too(nannied, tmp_path, monkeypatch):
    here = installation.describe() | {"Python": "3.99"}
    monkeypatch.setattr(installation, "describe", lambda: here)
    with pytest.raises(ValueError, match=r"Python is 3\.\d+ on .*, and 3\.99 here"):
        run_jobs([(tmp_path / "ran").touch], scheduler=nannied[0])
    assert not (tmp_path / "ran").exists()


def test_only_the_files_that_a_job_may_need_are_sent(tmp_path, monkeypatch):
    files = {"needed.py": "import helpers.first", "helpers/first.py": "", "private.py": ""}
    write(tmp_path, files | {"helpers/data.csv": "", "large.py": "#" * 2_000_000})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(uploads, "_NOT_SENT", (*uploads._NOT_SENT, *sys.modules))
    sent = uploads.collect(pack([partial(importlib.import_module, "needed")]))
    assert [list(sent[name]) for name in sorted(sent)] == [["helpers/first.py"], ["needed.py"]]
    monkeypatch.setattr(uploads, "MAX_MEGABYTES", 1)
    with pytest.raises(ValueError, match="the largest package, large,"):
        uploads.collect(pack([partial(importlib.import_module, "large")]))


@pytest.mark.parametrize("words", ["suite no-tax", "train ppo --seeds 2"])
def test_a_scheduler_that_does_not_answer_is_named(words, command, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.jobs.cluster._PATIENCE", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        code, text = command(*words.split(), "--out", "out", "--scheduler", address)
    assert (code, (tmp_path / "out").exists()) == (1, False)
    assert f"no Dask scheduler answers at {address}" in text
