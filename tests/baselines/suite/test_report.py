"""The suite's tables and figures, and `econ-env report` on suites."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from baselines.reports.suite_report import suite_section
from baselines.reports.suite_scores import FEWEST_SEEDS
from baselines.reports.tables import table_as
from baselines.suite.running import ORDER
from tests.baselines.tiny import contents

OLD = Path(__file__).parents[2] / "fixtures/suite-format-1"


def results(name, scores, curve=(0.1, 0.8), **changes):
    """Seeds on one task. A score of None has failed, and a seed's curve moves with its score."""
    common = {"algorithm": name, "task": "labor", "task_version": 1, "task_digest": "a"}
    common |= {"split": "test", "budget": 100, "learns": True, "code": None}
    common |= {"died": False, "settled": None, "ranks": True}
    return [
        common
        | {"seed": seed, "score": score, "error": "no luck" if score is None else None}
        | {"n_steps": 90 + seed}
        | {"curve": {"timesteps": [50, 100], "score": np.add(curve, score or 0).tolist()}}
        | changes
        for seed, score in enumerate(scores)
    ]


OURS = [
    *results("ppo", np.linspace(0.94, 0.96, 10).tolist()),
    *results("best-constant", [0.89], learns=False),
    *results("no-tax", [0.0], learns=False),
]


def drawn(panel):
    figure = Figure()
    panel.draw(figure, panel.rows)
    return figure, figure.axes[0]


@pytest.mark.parametrize("n_seeds", [1, 2, FEWEST_SEEDS - 1, FEWEST_SEEDS])
def test_too_few_seeds_get_no_interval_and_no_verdict(n_seeds):
    section = suite_section(results("mine", [0.97 + i / 100 for i in range(n_seeds)]), OURS, ORDER)
    scores, chances, _ = section.tables
    has_interval = [
        "±" in scores.rows[0][1],
        *(row[-1] != "-" for row in (scores.rows[0], *chances.rows)),
        *(panel.rows[0]["low"] is not None for panel in section.panels),
        "too few seeds" not in section.verdicts[0],
    ]
    assert set(has_interval) == {n_seeds >= FEWEST_SEEDS}


def test_a_task_that_does_not_rank_keeps_its_column_and_leaves_the_iqm():
    check = results("mine", [0.1], task="world", task_digest="b", ranks=False)
    both = suite_section(results("mine", [0.9]) + check, OURS, ORDER).tables[0]
    assert both.rows[0][:4] == ["mine", "0.900", "0.100", "0.900"]
    assert "leaves out world" in both.footnotes[0]
    assert suite_section(check, OURS, ORDER).tables[0].rows[0][:3] == ["mine", "0.100", "-"]


def test_one_seed_of_a_rule_is_too_few_where_workers_learn():
    rule = results("saez", [0.5], learns=False, settled=True)
    chances = suite_section(results("mine", [0.1, 0.2, 0.6, 0.7, 0.8]), rule, ORDER).tables[1]
    assert chances.rows[0][-3:] == ["0.60", "-", "-"]


def test_failed_and_unsettled_rows_are_marked_in_every_form():
    yours = [
        *results("failing", [0.9, None, None, None]),
        *results("hasty", [0.9], settled=False),
        *results("hopeless", [None]),
        *results("sound", [0.9], settled=True),
    ]
    scores, chances, seeds = suite_section(yours, OURS, ORDER).tables
    assert [row[1:3] for row in scores.rows[:4]] == [
        [cell, cell] for cell in ("0.900†", "0.900‡", "-†", "0.900")
    ]
    latex = table_as(".tex", scores)
    assert r"failing & 0.900$^\dagger$ & 0.900$^\dagger$ & " in latex
    assert r"\multicolumn{5}{l}{\footnotesize $^\ddagger$ On some seeds the workers" in latex
    assert 'failing,0.9,,"Some seeds failed, and are left out."' in table_as(".csv", scores)
    assert r"sound & hasty & 1 & 0.50$^\ddagger$" in table_as(".tex", chances)
    counts = dict(seeds.rows)
    assert (counts["failed seeds of failing"], counts["most steps of ppo"]) == ("3", "99")


@pytest.mark.parametrize("curve", [(0, 0.1), (-6, 0)])
def test_a_learning_curve_has_its_title_both_levels_and_all_of_every_band(curve):
    yours = results("mine", [0.1, 0.2, 0.5, 0.9, 1.4], curve)
    panel = suite_section(yours, OURS, ORDER).panels[1]
    figure, axes = drawn(panel)
    assert figure.get_suptitle() == "labor"
    levels = {text.get_text(): text.get_position()[1] for text in axes.texts}
    assert levels == {"reference": 1, "best constant": 0.89}
    ends = [row[end] for row in panel.rows if "low" in row for end in ("low", "high")]
    assert axes.get_ylim()[0] < min(ends) < max(ends) < axes.get_ylim()[1]


def test_one_seeds_plunge_does_not_lift_a_band_above_every_seed():
    panel = suite_section(results("mine", [0, 0, 0, 0, -35]), [], ORDER).panels[1]
    assert max(row["high"] for row in panel.rows if "high" in row) == 0.8


def test_the_overview_spans_the_rivals_and_cuts_no_interval():
    yours = results("mine", [0.90, 0.91, 0.92, 0.93, 0.94])
    left, right = drawn(suite_section(yours, OURS, ORDER).panels[0])[1].get_xlim()
    assert 0.87 < left < 0.89 < 0.955 < right < 0.97
    wide = results("saez", [0.3, 0.4, 0.6, 0.9, 1.0], learns=False, settled=True)
    panel = suite_section(yours, OURS + wide, ORDER).panels[0]
    (low,) = (row["low"] for row in panel.rows if row["series"] == "saez")
    assert 0 < drawn(panel)[1].get_xlim()[0] < low


def test_the_command_compares_folders_and_their_text_stays_text(command, tmp_path):
    for owner in ("ann/suite", "bo/suite"):
        shutil.copytree(OLD, tmp_path / owner)
    row = json.loads((OLD / "results/yours/labor.jsonl").read_text())
    row |= {"algorithm": "=<b>&", "task": "../../up", "task_digest": "a"}
    row["curve"] = {"timesteps": [1], "return": [1], "score": [1]}
    (tmp_path / "bo/suite/results/yours/up.jsonl").write_text(json.dumps(row))
    before = contents(tmp_path / "ann")
    code, text = command("report", "ann/suite", "bo/suite", "ann/suite")
    assert (code, "ann/suite/yours" in text, "bo/suite/yours" in text) == (0, True, True), text
    assert contents(tmp_path / "ann") == before
    figures = tmp_path / "comparison-figures"
    assert "<td>=&lt;b&gt;&amp;</td>" in (tmp_path / "comparison.html").read_text("utf-8")
    assert "\n'=<b>&," in (figures / "scores-table.csv").read_text("utf-8")
    assert (figures / "learning-______up.pdf").is_file()


@pytest.mark.parametrize(
    ("line", "other", "message"),
    [
        ("", "suite", "holds no results yet"),
        ("", "elsewhere", "elsewhere is no suite's folder"),
        ("[]", "suite", "labor.jsonl is damaged"),
        ('{"algorithm": "yours"}', "suite", "labor.jsonl is damaged"),
    ],
)
def test_the_command_refuses_a_folder_that_it_cannot_report(
    line, other, message, command, tmp_path
):
    (tmp_path / "suite/results/yours").mkdir(parents=True)
    (tmp_path / "suite/results/yours/labor.jsonl").write_text(line)
    shutil.copy(OLD / "suite.json", tmp_path / "suite")
    code, text = command("report", "suite", other)
    assert (code, message in text) == (1, True), text
