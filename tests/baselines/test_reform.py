"""The manual's reform study, on a made-up file."""

import numpy as np
import pytest

from benchmarks import reform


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
    today, best, learned, _ = ([cell.value for cell in row[1:]] for row in tables["reform"].rows)
    assert today[:3] == pytest.approx([10, 12, 22])
    assert today[8] == pytest.approx(80), "the retired are left out"
    assert best[7] == pytest.approx(1)
    assert learned[7] < 1
    assert tables["top-rate"].rows[0][1].value == pytest.approx(2, abs=0.3)
