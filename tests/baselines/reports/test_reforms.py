"""The tables and panels of a reform, and those of runs that were stored before they existed."""

import json
import shutil
from pathlib import Path

import pytest

import baselines
from baselines.reports.comparison_panels import comparison_panels
from baselines.reports.comparison_tables import comparison_tables
from baselines.reports.groups import find_runs, group_seeds, mean_comparison
from baselines.reports.page import render
from baselines.reports.verdict import verdict
from baselines.storage.folder import RunFolder

STORED = Path(__file__).parents[2] / "fixtures/reforms-format-1"
TOWN = {  # with no tax, the one who can work earns 16
    **{"skills": [0, 4], "labor_cost": 0.5, "labor_exponent": 2, "n_periods": 1},
    **{"bracket_cutoffs": [0, 4], "rate_step": 0.25, "welfare": "rawlsian"},
    **{"status_quo": [0.25, 0.25], "revenue_requirement": 1.25},
}


@pytest.fixture(scope="module")
def reform():
    return baselines.compare({"Mine": [0, 0.5]}, "TaxEconomy-v0", TOWN, 1)


def first_row(comparison, slug):
    table = next(table for table in comparison_tables(comparison) if table.slug == slug)
    return dict(zip(table.header[1:], (cell.value for cell in table.rows[0][1:]), strict=True))


def test_the_table_leads_with_the_gain_and_says_why_a_shortfall_loses(reform):
    """The income falls from 12 to 8, and its tax from 3 to 2."""
    cells = first_row(reform, "ladder")
    assert next(iter(cells.items())) == ("gain over the status quo", pytest.approx(-0.5))
    assert cells["left with less than nothing, %"] == 50
    assert "Mine raises 1.000 per worker, where 1.250 is" in comparison_tables(reform)[0].caption
    assert "gain over the status quo -0.500 against" in verdict(reform, 0, [reform])


def test_the_revenue_table_and_the_gains_as_shares_of_income(reform):
    expected = {"mechanical revenue": 0.5, "behavioral revenue": -1, "change in revenue": -0.5}
    assert first_row(reform, "revenue") == pytest.approx(expected | {"deadweight loss": 0.75})
    shares = {"1": 100 * -0.5 / 0.25, "2": 100 * -1 / 9.25}
    assert first_row(reform, "gains") == pytest.approx(shares)


def test_the_average_rate_is_drawn_beside_the_marginal_one(reform):
    marginal, average, *others = comparison_panels(reform)
    assert (marginal.slug, average.slug) == ("rates", "average-rates")
    mine = {row["income"]: row["value"] for row in average.rows if row["series"] == "Mine"}
    assert (mine[4], mine[5]) == pytest.approx((0, 0.1))
    shares = next(panel for panel in others if panel.slug == "reform-shares")
    assert render([average, shares], ["png"])["png"]


def test_the_gain_of_several_seeds_has_an_interval_over_them(reform):
    seeds = [reform | {"planners": [reform["planners"][0] | {"gain": x}]} for x in (1, 3)]
    assert comparison_tables(mean_comparison(seeds))[0].rows[0][1] == "2.000 ± 12.706"


def test_a_planner_whose_gain_was_not_found_gets_no_verdict(reform):
    lost = reform | {"planners": [reform["planners"][0] | {"gain": None, "leads": {}}]}
    assert (
        verdict(lost, 0, [lost]) == "Mine has no gain over the status quo, so there is no verdict."
    )


def test_a_stored_reform_gets_its_gain():
    final = RunFolder(STORED / "reform").read_summary()["final"]
    today = next(row for row in final["ladder"] if row["name"] == "Status quo")
    gain = final["planners"][0]["welfare"] - today["welfare"]
    assert first_row(final, "ladder")["gain over the status quo"] == gain != 0


def test_a_stored_savings_run_is_ranked_by_its_own_gains_and_apart_from_new_ones(tmp_path):
    summary = RunFolder(STORED / "savings").read_summary()
    final = summary["final"]
    gain = final["planners"][0]["figures"]["gain if foreseen, %"]
    assert first_row(final, "ladder")["net gain if foreseen, %"] == gain
    best = max(final["ladder"], key=lambda row: row["figures"]["gain if foreseen, %"])
    assert f"trails the strongest baseline, {best['name']}: net gain" in verdict(final, 0, [final])
    for row in (*summary["selection"]["planners"], *summary["selection"]["ladder"]):
        row["gain_name"] = "gain if foreseen, %"
    newer = shutil.copytree(STORED / "savings", tmp_path / "newer")
    (newer / "summary.json").write_text(json.dumps(summary | {"seed": 1}))
    assert len(group_seeds(find_runs([STORED / "savings", newer]))) == 2
