"""What a reader sees: steps against income, each planner's name and rates, and plain numbers."""

import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import baselines
from baselines.reports import run_report
from baselines.reports.comparison_panels import comparison_panels
from baselines.reports.comparison_tables import comparison_tables
from baselines.reports.page import Panel, render
from baselines.reports.rate_panel import by_range

ID = "TaxEconomy-v0"
TOWN = {"skills": [1, 2, 4, 12], "bracket_cutoffs": [0, 40, 100], "n_periods": 1}
IN_TOWN = ["ppo", "--episodes", 1, "--set", f"env={json.dumps(TOWN)}"]


def panel(comparison, slug):
    return next(each for each in comparison_panels(comparison) if each.slug == slug)


def drawn(comparison, slug):
    found = panel(comparison, slug)
    found.draw(figure := Figure(), found.rows)
    return figure.axes


def test_marginal_rates_are_steps_against_income():
    [axes] = drawn(baselines.compare([0.1, 0.3, 0.5], ID, TOWN, 1), "rates")
    corners = [[0, 0.1], [40, 0.1], [40, 0.3], [100, 0.3], [100, 0.5], [125, 0.5]]
    assert axes.lines[0].get_xydata().tolist() == corners


def test_a_rate_on_capital_stands_beside_the_steps():
    one = baselines.compare([0.1, 0.3, 0.5], ID, TOWN, 1)
    one["instruments"].append({"label": "capital"})
    for row in (*one["planners"], *one["ladder"]):
        row["rates"].append(0.25)
    steps, side = drawn(one, "rates")
    assert (len(steps.lines[0].get_xdata()), side.lines[0].get_ydata()[0]) == (6, 0.25)


def test_a_status_quo_with_its_own_brackets_is_drawn_and_listed_on_them():
    today = {"status_quo": [0.2, 0.4], "status_quo_cutoffs": [0, 60]}
    one = baselines.compare([0.1, 0.3, 0.5], ID, TOWN | today, 1)
    lines = [line.get_xydata().tolist() for line in drawn(one, "rates")[0].lines]
    assert [[0, 0.2], [60, 0.2], [60, 0.4], [125, 0.4]] in lines
    assert "20.0% on 0-60, 40.0% on 60+" in comparison_tables(one)[-1].caption


def test_typed_reforms_have_names_and_their_rates_are_listed(command):
    reforms = "--rates", "Flat tax = 30%", "--rates", "0,.125,.5", "--rates", "top: 0 0 60%"
    text = command("evaluate", *IN_TOWN, *reforms, "--set", "env.skills=[1, 2]")[1]
    for row in ("Flat tax +30.0 +30.0 +30.0", "Your rates 2 +0.0 +12.5 +50.0", "top +0.0 +0.0 +60"):
        assert re.search(row, text)
    code, text = command("evaluate", *IN_TOWN, "--rates", "a=0", "--rates", "a=1")
    assert (code, "two --rates are named 'a'" in text) == (1, True)


@pytest.mark.parametrize("name", ["Saez", "Free market", "Optimum", "Status quo"])
def test_a_planner_with_a_baselines_name_is_told_apart(name, monkeypatch, tmp_path):
    monkeypatch.setattr(run_report, "write_page", lambda *arguments: arguments[3][0])
    one = baselines.compare({name: [0.9] * 3}, ID, TOWN, 1)
    section = run_report.write_comparison(one, ID, tmp_path)
    assert section.verdicts[0].startswith(f"{name} (yours) trails the strongest baseline")
    assert {table.rows[0][0] for table in section.tables} == {f"{name} (yours)"}
    assert {each.rows[0]["series"] for each in section.panels} == {f"{name} (yours)"}
    assert one["planners"][0]["name"] == name


def test_no_far_larger_reform_flattens_the_reform_chart():
    one = baselines.compare([0.2, 0.2, 0.22], ID, TOWN | {"status_quo": [0.2] * 3}, 1)
    own = np.abs(one["planners"][0]["deciles"]["gains"]).max()
    chart = panel(one, "reform")
    assert own <= max(abs(row["value"]) for row in chart.rows) <= 5 * own
    assert "Free market" not in {row["series"] for row in chart.rows}
    assert "too large for this scale: Optimum" in chart.caption


@pytest.mark.parametrize(
    ("ends", "scale", "tick"),
    [
        ((5e7, 6e7), "linear", "56M"),
        ((1000.001, 1000.009), "linear", "1,000.004"),
        ((-3e-7, 3e-7), "linear", "0.0000002"),
        ((1, 1e7), "log", "1M"),
    ],
)
def test_no_axis_has_an_exponent_or_an_offset(ends, scale, tick):
    seen = []

    def draw(figure, _):
        seen.append(axes := figure.subplots())
        axes.set(yscale=scale, ylim=ends)

    render([Panel("", "", "", [], draw)], ["svg"])
    ticks = [label.get_text() for label in seen[0].get_yticklabels()]
    assert tick in ticks
    assert all(re.fullmatch("\N{MINUS SIGN}?[0-9,.]{1,9}M?", text) for text in ticks)
    assert not seen[0].yaxis.get_offset_text().get_text()


def test_instruments_of_many_ranges_share_axes_by_size():
    sizes = [1, 900, 2, 0.01, 1000, 50_000]
    groups = by_range([{"low": 0, "high": size} for size in sizes])
    found = [[each["high"] for each in group] for group in groups]
    assert found == [[0.01], [1, 2], [900, 1000], [50_000]]
