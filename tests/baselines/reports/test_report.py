import json
import re
import shutil

import numpy as np
import pytest

from baselines import train
from baselines.reports.run_report import write_report
from baselines.runs import publishing
from baselines.runs.building import make_trainer
from econ_env import evaluate
from tests.baselines.tiny import rows, summary, tiny


def test_a_run_has_one_offline_page_and_each_figure_with_its_data(finished_run):
    page = (finished_run / "report.html").read_text()
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert f"{summary(finished_run)['score']:.3f}" in page
    for name in ("learning", "rates", "rate-history", "frontier", "gains"):
        assert (finished_run / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    drawn = [
        row["value"]
        for row in rows(finished_run / "figures/learning.csv")
        if row["kind"] == "score"
    ]
    assert drawn == [row["score"] for row in rows(finished_run / "metrics.csv")]


def test_the_page_is_refreshed_during_training(tmp_path, monkeypatch):
    pages = []

    def draw_the_first(paths, out, figures):
        if not pages:
            write_report(paths, out, figures)
            pages.append((out / "report.html").read_text())

    monkeypatch.setattr(publishing, "_FIRST_REPORT_SECONDS", 0)
    monkeypatch.setattr(publishing, "write_report", draw_the_first)
    train(tiny(), tmp_path / "run")
    assert "running at step" in pages[0]
    assert "Provisional" in pages[0]


@pytest.mark.usefixtures("no_report")
def test_seeds_are_grouped_and_names_stay_text(finished_run, tmp_path):
    shutil.copytree(finished_run, tmp_path / "runs/=1+1 $_{ seed0")
    scores = [
        summary(finished_run)["score"],
        train(tiny(seed=1), tmp_path / "runs/=1+1 $_{ seed1")["score"],
    ]
    train(tiny("td3"), tmp_path / "runs/<script>")
    [section] = write_report([tmp_path / "runs"], tmp_path / "out")
    half = 12.706 * np.std(scores, ddof=1) / np.sqrt(2)
    assert section.tables[0].rows[1][:2] == [
        "=1+1 $_{ (2 seeds)",
        f"{np.mean(scores):.3f} ± {half:.3f}",
    ]
    last = [row[0] for row in section.tables[0].rows[-3:]]
    assert last == ["Untrained td3", "Untrained ppo", "Optimum"]
    page = (tmp_path / "out/report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert {"'=1+1 $_{ (2 seeds)", "<script>"} < {
        r["series"] for r in rows(tmp_path / "out/figures/rates.csv")
    }


@pytest.mark.usefixtures("no_report")
def test_each_economy_has_its_own_ladder_even_with_no_score(finished_run, tmp_path):
    assert train(tiny(env={"skills": [2, 2]}), tmp_path / "equal")["score"] is None
    sections = write_report([finished_run, tmp_path / "equal"], tmp_path, figures=False)
    assert [section.tables[0].header[1] for section in sections] == ["score", "return"]
    assert "beats" not in sections[1].verdicts[0]


def test_the_ladder_has_the_network_that_the_run_began_with(finished_run):
    config, final = tiny(), summary(finished_run)["final"]
    untrained = make_trainer(config).policies()["planner"]
    expected = evaluate(untrained, config.env_id, config.env, 5, final["seed"]).score
    scores = {row["name"]: row["score"] for row in final["ladder"]}
    assert scores["Untrained ppo"] == pytest.approx(expected)
    assert expected != pytest.approx(final["planners"][0]["score"])


def test_seeds_are_reported_together_though_one_met_fewer_baselines(finished_run, tmp_path):
    shutil.copytree(finished_run, tmp_path / "runs/seed-0")
    older = shutil.copytree(finished_run, tmp_path / "runs/seed-1")
    stored = summary(older) | {"seed": 1}
    final = stored["final"]
    final["ladder"] = [row for row in final["ladder"] if row["name"] == "Free market"]
    leads = final["planners"][0]["leads"]
    final["planners"][0]["leads"] = {"Free market": leads["Free market"]}
    (older / "summary.json").write_text(json.dumps(stored))
    [section] = write_report([tmp_path / "runs"], tmp_path / "out", figures=False)
    assert "strongest baseline, Free market" in section.verdicts[0]
