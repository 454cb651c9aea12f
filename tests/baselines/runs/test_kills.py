"""Real processes, really killed."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from baselines.runs.training import train
from tests.baselines.tiny import assert_same_run, newest_checkpoint, summary, tiny

# The real command, which sends itself a signal at a chosen call of a chosen function.
DOOMED = """
import os, pkgutil, sys
from baselines import cli

owner, name, nth, number = sys.argv[1:5]
owner, calls = pkgutil.resolve_name(owner), []
original = getattr(owner, name)

def doomed(*args, **kwargs):
    calls.append(1)
    if len(calls) == int(nth):
        os.kill(os.getpid(), int(number))
    return original(*args, **kwargs)

setattr(owner, name, doomed)
del sys.argv[1:5]
cli.main()
"""
MID_ROLLOUT = ("baselines.trainers.sb3.vec_env:TaxVecEnv", "step_wait", 47)
INSIDE_A_SAVE = ("numpy.lib.format", "write_array", 30)
AFTER_A_CHECKPOINT = ("baselines.storage.folder:RunFolder", "save_metrics", 4)


def start(config, folder, moment, number):
    arguments = [*moment, int(number), "train", config, "--out", folder]
    command = [sys.executable, "-c", DOOMED, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])


@pytest.mark.usefixtures("no_report")
def test_a_run_killed_again_and_again_equals_an_unbroken_one(tmp_path, config_file):
    config, broken, saved = tiny("sac"), tmp_path / "broken", []
    for moment in (MID_ROLLOUT, INSIDE_A_SAVE, AFTER_A_CHECKPOINT):
        killed = start(config_file(config), broken, moment, signal.SIGKILL)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        saved.append(int(newest_checkpoint(broken).stem.removeprefix("step-")))
        if moment == INSIDE_A_SAVE:
            assert list((broken / "checkpoints").glob(".*.partial"))
    assert 47 * 8 - 1600 / 10 <= saved[0] <= saved[-1] < 1600
    assert saved == sorted(saved)
    train(config, broken)
    train(config, tmp_path / "unbroken")
    assert_same_run(broken, tmp_path / "unbroken")
    assert not list(broken.rglob("*.partial"))


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_exits(number, tmp_path, config_file, finished_run):
    stopped = start(config_file(tiny()), tmp_path / "run", MID_ROLLOUT, number)
    assert stopped.returncode == 128 + number
    assert all("is compiling" in line for line in stopped.stderr.splitlines())
    assert "Saved at step 400" in stopped.stdout
    assert summary(tmp_path / "run")["status"] == "interrupted"
    train(tiny(), tmp_path / "run")
    assert_same_run(tmp_path / "run", finished_run)
