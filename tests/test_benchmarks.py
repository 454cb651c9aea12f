"""The commands that the manual credits with its figures run, on small budgets."""

import importlib
import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from baselines.configs.loading import load_config
from benchmarks import audit, learner, runs, world_ladder
from benchmarks.results import Results
from tests.baselines.tiny import tiny

ROOT = Path(__file__).parents[1]


class Quotient(NamedTuple):
    seed: int

    def run(self, dividend):
        return {"return": dividend / self.seed}


def test_a_failed_trial_is_named_and_the_others_are_kept(tmp_path):
    file, trials = tmp_path / "trials.jsonl", [Quotient(0), Quotient(2)]
    with pytest.raises(SystemExit, match=r"Quotient\(seed=0\): division by zero"):
        Results(file).finish(trials, 6)
    assert Results(file).of(trials) == [{"trial": [2], "return": 3}]


def test_every_benchmark_and_config_that_the_manual_names_loads():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    modules = set(re.findall(r"-m (benchmarks\.\w+)", manual))
    configs = set(re.findall(r"benchmarks/\w+\.yaml", manual))
    assert min(len(modules), len(configs)) > 1
    for name in modules - {"benchmarks.savings"}:  # which needs a peer of its own
        importlib.import_module(name)
    for name in configs:
        load_config(ROOT / name)


def test_the_world_ladder_prints_its_three_tables(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["world_ladder", "--episodes", "4"])
    monkeypatch.setattr("econ_env.economies.world.audit._HEATS", ((2, 1),))
    monkeypatch.setattr("econ_env.economies.world.audit._N_FINAL", 2)
    world_ladder.main()
    laffer, *ladders = capsys.readouterr().out.split("\n\n")
    outputs = [float(row.split()[3].replace(",", "")) for row in laffer.splitlines()[2:]]
    assert outputs[0] > outputs[5] > outputs[10]
    assert ["| Best flat |" in table for table in ladders] == [True, True]


def test_the_audit_takes_the_falling_rate_below_the_flat_one():
    (flat, flat_audited, _), (falling, audited, gain) = audit.figures(audit.WORKERS[0], 32)
    assert flat_audited == pytest.approx(flat, rel=0.03)
    assert audited < 0.93 * min(flat, falling)
    assert gain > 10


def test_the_timings_run(tmp_path):
    total, saves = runs.saving(tiny(), tmp_path / "run")
    assert len(saves) > 5
    assert 0 < sum(saves) < total
    assert learner.decisions_per_second(32, n_tries=1) > 0
