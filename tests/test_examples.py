"""Every example runs, on a small budget."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
TESTED_ELSEWHERE = {"own_economy.py", "two_level_rllib.py"}  # with plug-ins, and in tests/clients
NUMBER = r"(-?[\d,]+\.?\d*)"
# Each example's budget, what it prints with # for a number, and where each number must lie.
CASES = {
    "ppo.py": (4096, "cap 10%, score #", [(0.15, 0.35)]),
    "maskable_ppo.py": (6400, "score #", [(0.75, 1)]),
    "sac.py": (600, "cap 20%, score #", [(0.4, 0.6)]),
    "subprocess_envs.py": (1536, "cap 13%, reward #", [(0.005, 0.1)]),
    "eval_callback.py": (6400, "resumed at cap 100%, best return #", [(1, 1.7)]),
    "cold_start.py": (
        640,
        "open: output #, welfare #\nannealed: output #, welfare #",
        [(-1, 300), (-40, 10), (-1, 1000), (-40, 20)],
    ),
    "two_level_ppo.py": (25_600, "score #", [(0.7, 1)]),  # which needs both sides to learn
    "tune_own_env.py": (256, r"2 fresh seeds .* final return of # by", [(-1900, -900)]),
}


def run(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", sorted({f.name for f in EXAMPLES.glob("*.py")} - TESTED_ELSEWHERE))
def test_an_example_runs(name, tmp_path, monkeypatch, capsys):
    budget, pattern, ranges = CASES[name]
    arguments = [str(EXAMPLES / name), "--steps", str(budget)]
    if name == "subprocess_envs.py":  # its children import it as the main module
        output = run(*arguments, cwd=tmp_path)
    else:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", arguments)
        runpy.run_path(arguments[0], run_name="__main__")
        output = capsys.readouterr().out
    found = re.search(pattern.replace("#", NUMBER), output)
    assert found, output
    for text, (low, high) in zip(found.groups(), ranges, strict=True):
        assert low < float(text.replace(",", "")) < high, output


def test_rl_zoo_trains_with_our_file(tmp_path):
    run(
        *("-m", "rl_zoo3.train", "--algo", "ppo", "--env", "TaxEconomy-v0", "--seed", 0),
        *("--gym-packages", "econ_env", "--conf-file", EXAMPLES / "rl_zoo.yml"),
        *("--n-timesteps", 6400, "--eval-freq", 3200),
        cwd=tmp_path,
    )
    assert np.load(next(tmp_path.rglob("evaluations.npz")))["results"][-1].mean() > 0
