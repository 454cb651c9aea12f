"""The manual's reform study, on a made-up file."""

import numpy as np
import pytest

import baselines
import econ_env
from econ_env.evaluation.ladder import rivals, row
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess, known_answers
from examples import reform


@pytest.mark.filterwarnings("ignore:.*the (tax )?mask")
def test_the_study_runs_from_the_file_to_its_tables(tmp_path, no_report, monkeypatch):
    wages = np.append(np.zeros(100), 60_000 * -np.diff(np.linspace(1, 0, 401) ** 0.5) * 400)
    rows = np.r_[np.c_[wages, np.ones(500), np.full(500, 40)], [[0, 900, 70]]]
    np.savetxt(
        file := tmp_path / "cps.csv", rows, "%d", ",", header="e00200p,s006,age_head", comments=""
    )
    every = reform.responses
    monkeypatch.setattr(reform, "responses", lambda wages: {"jobs": every(wages)["jobs"]})
    tables = reform.study(
        file, tmp_path, 100, {"total_timesteps": 80, "n_envs": 8, "hyperparameters.batch_size": 80}
    )
    today, best, learned, _ = ([cell.value for cell in line[1:]] for line in tables["reform"].rows)
    assert today[:3] == pytest.approx([10, 12, 22])
    assert today[9] == pytest.approx(80), "the retired are left out"
    assert best[8] == pytest.approx(1)
    assert best[7] > learned[7]
    assert sum(best[-3:-1]) == pytest.approx(best[10] - today[10]), "the change in revenue"
    assert tables["top-rate"].rows[0][1].value == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(
    ("env_id", "change"),
    [
        ("TaxEconomy-v0", {"bracket_cutoffs": [0, 15, 50]}),
        ("TaxEconomy-v0", {"rate_max": 0.25}),
        ("FlatTaxEconomy-v0", {"bracket_cutoffs": [0]}),
        ("LearningTaxEconomy-v0", {"bracket_cutoffs": [0, 15]}),
    ],
)
def test_the_ladder_keeps_a_status_quo_that_the_env_cannot_set(env_id, change):
    own = {"bracket_cutoffs": [0, 12, 50], "rate_step": 0.25, "n_periods": 2}
    keywords = econ_env.calibrate([0, 10, 30, 90], [0, 0.2, 0.4], **own).keywords | change
    episodes = Episodes(env_id, keywords, 1, adapt_steps=10 * env_id.startswith("Learning"))
    today = row("Status quo", assess(rivals(episodes)["Status quo"], episodes))
    assert today["reform"]["revenue"] == pytest.approx((0.2 * (18 + 38) + 0.4 * 40) / 4)
    assert not any(today["deciles"]["gains"])
    best = known_answers(episodes).returns[0]
    assert today["score"] == pytest.approx(today["mean_return"] / best)


def test_a_report_counts_winners_against_a_status_quo_on_other_brackets(tmp_path):
    today = {"status_quo": [0.1, 0.6], "status_quo_cutoffs": [0, 40], "bracket_cutoffs": [0, 9, 70]}
    keywords = today | {"n_workers": 10, "n_periods": 2, "rate_step": 0.5}
    baselines.compare([0.3] * 3, "DynamicTaxEconomy-v0", keywords, 2, out=tmp_path)
    assert "Your planner: winners" in (tmp_path / "report.html").read_text(encoding="utf-8")
