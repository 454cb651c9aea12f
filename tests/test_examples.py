"""Every example runs, on a small budget."""

import re
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from examples import demo

EXAMPLES = Path(__file__).parents[1] / "examples"
TESTED_ON_THEIR_OWN = {"demo.py", "own_economy.py", "reform.py", "two_level_rllib.py"}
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
        [(-1, 1000), (-70, 10), (-1, 1000), (-70, 20)],
    ),
    "suite.py": (9600, "labor +#", [(0.5, 0.95)]),
    "suite_own_ppo.py": (3200, "labor +#", [(0.6, 0.95)]),
    "suite_teacher.py": (7680, "labor +# +#", [(0.05, 0.5), (0.01, 0.2)]),
    "two_level_ppo.py": (25_600, "score #", [(0.7, 1)]),  # which needs both sides to learn
    "tune_own_env.py": (256, r"2 fresh seeds .* final return of # by", [(-1900, -900)]),
}


def run(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_example_has_a_test():
    assert {file.name for file in EXAMPLES.glob("*.py")} == {*CASES, *TESTED_ON_THEIR_OWN}


@pytest.mark.parametrize("name", CASES)
def test_an_example_runs(name, tmp_path, monkeypatch, capsys):
    budget, pattern, ranges = CASES[name]
    arguments = [str(EXAMPLES / name), "--steps", str(budget)]
    arguments += ["--tasks", "labor"] * name.startswith("suite")
    if name.startswith("suite_"):  # one example that draws the report is enough
        monkeypatch.setattr("baselines.reports.suite_report.write_page", lambda *_: None)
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


def test_the_demo_ends_with_a_table_curves_and_two_worlds(tmp_path, capsys, monkeypatch):
    def in_this_process(jobs, n_processes, on_tick):
        return [(job(), on_tick())[0] for job in jobs]

    monkeypatch.setattr(demo, "run_jobs", in_this_process)
    monkeypatch.setattr(demo, "TASK", replace(demo.TASK, n_episodes=4, measure=lambda r: r.welfare))
    options = ["--out", str(tmp_path), "--steps", "320", "--frames", "2", "--seed", "1"]
    monkeypatch.setattr(sys, "argv", ["demo", *options])
    demo.main()
    text = capsys.readouterr().out
    assert text.count("100%") >= 3
    assert re.search(r"no tax +never +-?[\d.]+ +-?[\d.]+ +[\d,]+ +0% ", text)
    assert Image.open(tmp_path / "worlds.gif").size == (2 * 326, 394)
    assert (tmp_path / "curves.png").is_file()


def test_rl_zoo_trains_with_our_file(tmp_path):
    run(
        *("-m", "rl_zoo3.train", "--algo", "ppo", "--env", "TaxEconomy-v0", "--seed", 0),
        *("--gym-packages", "econ_env", "--conf-file", EXAMPLES / "rl_zoo.yml"),
        *("--n-timesteps", 6400, "--eval-freq", 3200),
        cwd=tmp_path,
    )
    assert np.load(next(tmp_path.rglob("evaluations.npz")))["results"][-1].mean() > 0
