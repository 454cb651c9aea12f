"""Every example runs, on a small budget."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
BUDGETS = {"ppo.py": 4096, "sac.py": 600, "subprocess_envs.py": 512, "tune_own_env.py": 256}
BUDGETS["learning_workers.py"] = 1280
EXPECTED = {
    "learning_workers.py": r"open: cap 100%, output .*\nannealed: cap 0%, output ",
    "ppo.py": r"cap 10%, score 0\.\d+",
    "maskable_ppo.py": r"score 0\.\d+",
    "sac.py": r"cap 20%, score 0\.\d+",
    "subprocess_envs.py": r"cap 3%, reward 0\.\d+",
    "eval_callback.py": r"resumed at cap 100%, best return (?!0\.000)\d\.\d+",
    "train_workers_pettingzoo.py": r"and after: -?\d",
    "tune_own_env.py": r"fresh seeds",
}


def run(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", sorted(file.name for file in EXAMPLES.glob("*.py")))
def test_an_example_runs(name, tmp_path, monkeypatch, capsys):
    arguments = [str(EXAMPLES / name), "--steps", str(BUDGETS.get(name, 6400))]
    if name == "subprocess_envs.py":  # its children import it as the main module
        output = run(*arguments, cwd=tmp_path)
    else:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", arguments)
        runpy.run_path(arguments[0], run_name="__main__")
        output = capsys.readouterr().out
    assert re.search(EXPECTED[name], output), output


def test_rl_zoo_trains_with_our_file(tmp_path):
    run(
        *("-m", "rl_zoo3.train", "--algo", "ppo", "--env", "TaxEconomy-v0", "--seed", 0),
        *("--gym-packages", "econ_env", "--conf-file", EXAMPLES / "rl_zoo.yml"),
        *("--n-timesteps", 6400, "--eval-freq", 3200),
        cwd=tmp_path,
    )
    assert np.load(next(tmp_path.rglob("evaluations.npz")))["results"][-1].mean() > 0
