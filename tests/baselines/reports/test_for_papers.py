import numpy as np
import pytest
from matplotlib.figure import Figure
from stable_baselines3 import PPO

import baselines
import econ_env
from baselines.reports import drawing
from baselines.reports.comparison_panels import comparison_panels
from baselines.reports.comparison_tables import comparison_tables
from baselines.reports.groups import mean_comparison
from baselines.reports.page import render
from baselines.reports.tables import Number, Table, save_table
from tests.baselines.tiny import rows, summary

ID, FEW = "TaxEconomy-v0", {"skills": [1, 2, 4, 12], "bracket_cutoffs": [0, 40], "n_periods": 2}


def test_your_own_model_gets_the_report_of_a_run(tmp_path):
    model = PPO("MlpPolicy", baselines.make_vec_env(ID, 1, 0, FEW), seed=0)
    planners = {"mine": model, "typed": [0.1, 0.5]}
    found = baselines.compare(planners, ID, FEW | {"status_quo": [0.2, 0.2]}, 2, out=tmp_path)
    assert found["planners"][0]["score"] == econ_env.evaluate(model, ID, FEW, 2).score
    assert "typed trails the strongest" in (tmp_path / "report.html").read_text()
    table = {row["planner"]: row for row in rows(tmp_path / "figures/ladder-table.csv")}
    assert float(table["typed"]["score"]) == found["planners"][1]["score"]
    assert {"Status quo", "Saez", "Optimum"} < table.keys()
    winners = {row["planner"]: row for row in rows(tmp_path / "figures/winners-table.csv")}
    assert [float(winners["typed: winners"][k]) for k in "14"] == [100, 0]
    pdf = (tmp_path / "figures/reform.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_a_comparison_never_replaces_a_runs_report(finished_run):
    with pytest.raises(ValueError, match="that run's own report"):
        baselines.compare([0.3] * 2, ID, FEW, 2, out=finished_run)


def test_a_table_keeps_exact_numbers_and_its_text_stays_text(tmp_path):
    table = Table(["planner", "gain, %"], [[r"=\input{x}_1", Number(-1234.5678, [-1236, -1232])]])
    save_table(tmp_path / "t.csv", table), save_table(tmp_path / "t.tex", table)
    assert list(rows(tmp_path / "t.csv")[0].values()) == [r"'=\input{x}_1", "-1234.5678", "2.0"]
    latex = (tmp_path / "t.tex").read_text()
    assert r"planner & gain, \% \\" in latex
    assert r"=\textbackslash{}input\{x\}\_1 & $-$1,235 $\pm$ 2 \\" in latex


def test_rates_and_gains_have_bands_over_seeds(finished_run):
    one = summary(finished_run)["final"]
    shifted = {
        key: np.add(one["planners"][0][key], 0.02).tolist() for key in ("rates", "gains_by_skill")
    }
    both = mean_comparison([one, one | {"planners": [one["planners"][0] | shifted]}])
    panels = {panel.slug: panel.rows[0] for panel in comparison_panels(both)}
    for row in (panels["rates"], panels["gains"]):
        assert row["high"] - row["low"] == pytest.approx(2 * 12.706 * 0.01, rel=1e-3)


def test_four_seeds_get_a_table_of_interquartile_means():
    one = baselines.compare([0.1, 0.5], ID, FEW, 1)
    seeds = [one | {"planners": [one["planners"][0] | {"score": x}]} for x in (0.5, -9, 0.7, 1)]
    _, middle, low, high = comparison_tables(mean_comparison(seeds))[1].rows[0]
    assert low.value < middle.value == pytest.approx(0.6)
    assert high.value > 0.6
    assert "interquartile" not in str(comparison_tables(mean_comparison(seeds[:3])))


def test_many_brackets_make_a_curve_and_thin_ones_are_flagged():
    cutoffs = [0, *range(20, 130, 10)]
    skills = [1.0] * 30 + [3.0] * 2  # who earn 13 and 59 with no tax
    keywords = {"skills": skills, "bracket_cutoffs": cutoffs, "rate_step": 0.5, "n_periods": 1}
    panel = comparison_panels(baselines.compare([0.2] * 12, ID, keywords, 1))[0]
    assert panel.title == "Marginal rates against income"
    assert [row["people"] for row in panel.rows[:6]] == [30, 0, 0, 0, 2, 0]
    assert "sampling noise: 20-30, 30-40" in panel.caption
    assert render([panel], ["png"])["png"]


def test_labels_sit_on_their_lines_and_not_on_each_other():
    axes, levels = (
        Figure((5, 4)).subplots(),
        {"Optimum": 1, "Saez": 0.97, "Best flat": 0.93, "No": 0},
    )
    drawing.label_levels(axes, levels)
    assert {text.get_text(): text.get_position()[1] for text in axes.texts} == levels
    boxes = [text.get_window_extent() for text in axes.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
