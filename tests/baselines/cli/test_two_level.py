import json

import numpy as np
import pytest

from baselines import load_planner
from baselines.configs.loading import load_config
from baselines.runs import adapting
from baselines.runs.deviation import gains_from_deviating
from baselines.runs.training import train
from econ_env.workers.policies import load_workers
from tests.baselines.tiny import rows, summary
from tests.baselines.trainers.game.small import small
from tests.reference.rate_path import RatePath


@pytest.fixture(scope="module")
def world_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world") / "run"
    train(small("world-two-level", workers__start="trained", top__env__period_length=50), folder)
    return folder


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(adapting, "run_jobs", lambda jobs, *_: [job() for job in jobs])


def test_a_world_run_keeps_its_final_planner_and_plays_with_its_own_workers(world_run, command):
    result = summary(world_run)
    assert result["best_timesteps"] == result["timesteps"]
    np.testing.assert_equal(
        load_planner(world_run).members, load_planner(world_run, latest=True).members
    )
    assert "No verdict yet" in (world_run / "report.html").read_text()
    assert json.loads(command("evaluate", world_run, "--json")[1]) == result["final"]
    assert command("replay", world_run, "--frames", 1)[0] == 0
    assert len(rows(world_run / "replay.csv")) == 2 * 50 * 4


@pytest.mark.usefixtures("in_this_process")
def test_adapt_gives_everyone_the_same_terms_and_keeps_its_work(world_run, command):
    options = ["--steps", 32, "--rounds", 2, "--episodes", 10, "--flat", "0 100%"]
    code, text = command("adapt", world_run, *options, "--elasticities", 3)
    assert code == 0
    assert "have not settled" in text
    found = json.loads((world_run / "adaptation" / "adaptation.json").read_text())
    planners = {row["name"]: row for row in (*found["planners"], *found["ladder"])}
    assert {row["adapted"]["n_steps"] for row in planners.values()} == {64}
    assert planners["Flat 0%"]["audited_welfare"] == planners["Free market"]["audited_welfare"]
    assert planners["Flat 100%"]["welfare"] != planners["Flat 100%"]["welfare_before"]
    assert planners["Flat 100%"]["equality"] > planners["Flat 0%"]["equality"]
    files = {f: f.stat().st_mtime_ns for f in (world_run / "adaptation").rglob("*.npz")}
    assert command("adapt", world_run, *options, "--elasticities", 3)[0] == 0
    assert files == {f: f.stat().st_mtime_ns for f in (world_run / "adaptation").rglob("*.npz")}


def test_a_subsidy_does_not_get_the_rounds_of_a_tax(world_run):
    workers = load_workers("trained")
    episodes = adapting.episodes_for(load_config(world_run), workers, 2, 32, 1)
    assert len({adapting._stem(name, workers, episodes) for name in ("Flat 9%", "Flat -9%")}) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--flat", "30"], "30% is 0.3"),
        (["--flat", "some"], "--flat takes numbers"),
        (["--elasticities", "-1"], "elasticity"),
        (["--workers", "nowhere"], "no file nowhere"),
    ],
)
def test_adapt_refuses_bad_flags(flags, message, world_run, command):
    code, text = command("adapt", world_run, *flags)
    assert code == 1
    assert message in text


def test_exploit_finds_the_gain_from_waiting_for_a_tax_holiday():
    config = small("world-two-level", top__env__n_periods=8, top__env__period_length=100)
    sides = RatePath([0.6] * 6 + [0, 0]), load_workers("trained")
    builder = gains_from_deviating(config, *sides, 1.0, 8, 32, lambda _: None)[3]
    assert builder["interval"][0] > 5
    assert builder["how"] != "learns a response"


def test_exploit_bounds_the_gain_in_the_world(world_run, command):
    found = json.loads(command("exploit", world_run, "--steps", 32, "--episodes", 4, "--json")[1])
    assert [row["worker"] for row in found["workers"]] == [0, 1, 2, 3]
    assert found["lower_bound"] == pytest.approx(
        max(0, np.mean([r["gain"] for r in found["workers"]]))
    )


def test_a_labor_run_reports_both_exploitabilities(command, config_file, tmp_path):
    code, text = command("train", config_file(small()), "--out", "run")
    assert code == 0
    assert "workers' regret is" in text
    assert "Exploitability" in (tmp_path / "run" / "report.html").read_text()
    found = json.loads(command("exploit", "run", "--json")[1])
    assert found == summary(tmp_path / "run")["exploitability"]
    assert min(found.values()) > 0
    assert "econ-env evaluate" in command("adapt", "run")[1]


def test_exploit_needs_learned_workers(finished_run, command):
    assert "no learned workers" in command("exploit", finished_run)[1]
