"""The commands that the manual credits with its figures run, on small budgets."""

import importlib
import re
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from baselines.configs.loading import load_config, read_source
from baselines.suite.learners import config_on
from baselines.suite.tasks import TASKS, Task
from baselines.tuning.configs import plan_study
from benchmarks import (
    cold_start,
    flat_rates,
    learner,
    mask,
    penalty,
    runs,
    shipped_workers,
    trials,
    untaxed_start,
)
from tests.baselines.tiny import tiny

ROOT = Path(__file__).parents[1]
CONFIGS = sorted([*ROOT.glob("benchmarks/*.yaml"), *ROOT.glob("benchmarks/*/*.yaml")])


def test_every_benchmark_that_the_manual_names_loads(monkeypatch):
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    modules = set(re.findall(r"-m (benchmarks\.\w+)", manual))
    configs = set(re.findall(r"benchmarks/[\w/-]+\.yaml", manual))
    assert min(len(modules), len(configs)) > 1
    for peer in ("", ".blocks.support.het_support", ".hetblocks.hh_sim"):
        monkeypatch.setitem(sys.modules, f"sequence_jacobian{peer}", Mock())
    for name in modules:
        importlib.import_module(name)
    assert [name for name in configs if not (ROOT / name).is_file()] == []


@pytest.mark.parametrize("file", CONFIGS, ids=lambda f: f.stem)
def test_a_config_is_accepted_by_its_command(file, tmp_path):
    if file.parent.name == "tuning":
        assert len(plan_study(read_source(file), tmp_path, 6, None, "study").settings.space) > 2
    else:
        assert load_config(file).total_timesteps > 100_000


def test_the_timings_run(tmp_path):
    total, saves = runs.saving(tiny(), tmp_path / "run")
    assert len(saves) > 5
    assert 0 < sum(saves) < total
    (speeds,) = learner.measure({"two": learner.Case(learner._LEARNING, n_threads=2)}, 2).values()
    assert speeds.shape == (2,)
    assert speeds.min() > 0


def test_the_studies_of_the_workers_run(monkeypatch):
    monkeypatch.setattr(flat_rates, "ADAPT_STEPS", 10)
    monkeypatch.setattr(flat_rates, "N_DRAWN_EPISODES", 16)
    figures = flat_rates.measure(flat_rates.Trial("drawn", 0.45, 0))
    assert figures["fourth"] > figures["first"]
    assert untaxed_start.measure(untaxed_start.Trial(320, 0))["output"] > 100
    phase = shipped_workers.PHASES[-1]._replace(n_steps=1)
    assert shipped_workers.train(None, phase, 0).learning["learning_rate"] == 0.0003


def test_the_studies_of_the_mask_run_and_go_on_after_a_stop(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(penalty, "SCHEDULES", {("labor", 320): ["-1 0.5"]})
    options = [
        "--out",
        str(tmp_path / "penalty.csv"),
        "--learners",
        "MaskablePPO",
        "SAC",
        "--seeds",
    ]
    for seeds in (["0"], ["0", "1"]):
        monkeypatch.setattr(sys, "argv", ["penalty", *options, *seeds])
        penalty.main()
    rows = trials.read(tmp_path / "penalty.csv")
    assert len(rows) == len(capsys.readouterr().out.splitlines()) == 8
    assert all(-9 < float(row["score"]) < 1 for row in rows)

    task = replace(TASKS["cold-start"], n_episodes=2, measure=lambda result: result.welfare)
    monkeypatch.setattr(cold_start.demo, "TASK", task)
    figures = cold_start.measure(cold_start.Trial("annealed", 320, 0))
    assert figures["works_at"] is None
    assert figures["welfare"] < 0


def test_the_ablation_pairs_its_arms_on_fresh_seeds(tmp_path, monkeypatch, capsys):
    def train_baseline(task, algorithm, seed, curriculum="own", overrides=None):
        assert config_on(task, {"baseline": algorithm}, overrides or {})
        return [0.3 if curriculum else 0.0] * 7

    monkeypatch.setattr(Task, "train_baseline", train_baseline)
    monkeypatch.setitem(TASKS, "labor-learners", replace(TASKS["labor-learners"], n_episodes=2))
    monkeypatch.setattr("baselines.suite.running.write_suite_report", lambda *_: (None, []))
    options = ["--out", str(tmp_path), "--tasks", "labor-learners", "--seeds", "2"]
    monkeypatch.setattr(sys, "argv", ["mask", *options])
    mask.main()
    leads = re.findall(r"(\S+) leads the open mask by (\S+), on 2", capsys.readouterr().out)
    assert {arm: float(lead) > 0 for arm, lead in leads} == {
        "annealed": True,
        "gated": True,
        "untaxed-start": False,
    }
    assert {row["seed"] for row in trials.read(tmp_path / "results.csv")} == {"3000", "3001"}
