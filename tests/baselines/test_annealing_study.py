"""The manual's study of annealing, and the demo that shows it."""

import re
import sys
from pathlib import Path

import pytest
from PIL import Image

from benchmarks import demo
from benchmarks.annealing import report
from benchmarks.annealing.design import ANNEALED, OPEN, PARTS, Part
from benchmarks.annealing.trials import AnnealingTrial
from benchmarks.results import Results

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("part", PARTS)
def test_the_manual_has_the_figures_of_the_stored_trials(part, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(report, "save_picture", lambda *_: None)
    report.report(
        Part(*part), Results(ROOT / "benchmarks/annealing/published/trials.jsonl"), tmp_path
    )
    rows = re.findall(r"^\| (?!arm)[^|]+(\|.*)", capsys.readouterr().out, re.MULTILINE)
    manual = (ROOT / "docs/studies.md").read_text("utf-8")
    own = rows if part[1] == "ppo" else rows[2:]  # the fixed rates are listed once
    assert len(own) >= 2
    assert [row for row in own if row not in manual] == []


def test_from_a_cold_start_only_the_workers_behind_a_closed_mask_keep_working():
    arms = Part("cold", "ppo").arms()
    trials = (
        AnnealingTrial("cold", "ppo", arms[name].schedule, 102, 1280) for name in (OPEN, ANNEALED)
    )
    taxed, spared = (trial.run()["curves"]["productivity"][-1] for trial in trials)
    assert spared > 3 * taxed


def test_the_demo_ends_with_a_table_curves_and_two_worlds(tmp_path, capsys, monkeypatch):
    def in_this_process(jobs, n_processes, on_tick):
        return [(job(), on_tick())[0] for job in jobs]

    monkeypatch.setattr(demo, "run_jobs", in_this_process)
    options = ["--out", str(tmp_path), "--steps", "320", "--frames", "2", "--seed", "1"]
    monkeypatch.setattr(sys, "argv", ["demo", *options])
    demo.main()
    text = capsys.readouterr().out
    assert text.count("100%") >= 3
    assert re.search(r"no tax +-?[\d.]+ +-?[\d.]+ +[\d,]+ +0% ", text)
    assert Image.open(tmp_path / "worlds.gif").size == (2 * 326, 372)
    assert (tmp_path / "curves.png").is_file()
