"""Runs on the ids whose workers learn, and what `tune` makes of schedules."""

import json
import re
import shutil
from pathlib import Path

import gymnasium as gym
import pytest

import econ_env
from baselines import load_planner, train, tune_schedule
from baselines.configs.loading import load_config
from baselines.runs import adapting
from baselines.tuning import outputs
from baselines.tuning.configs import plan_study, tune_config
from tests.baselines.tiny import rows, summary, tiny

WORLD = {"n_periods": 2, "period_length": 20, "welfare": "inverse_income_utility"}
FEW = {"n_seeds": 1, "n_verdict_seeds": 2}
GATE = {"kind": "gated"}


def learning(**changes):
    return tiny(
        "learning-ppo", **{"total_timesteps": 320, "evaluation__n_evaluations": 2} | changes
    )


@pytest.fixture
def no_page(monkeypatch):
    monkeypatch.setattr(outputs, "write_study_report", lambda *_: None)


def tune(config, out, n_trials, **settings):
    data = config.to_dict() | {"tuning": FEW | settings}
    return tune_config(plan_study(data, out, n_trials, None, "study"), out, None, lambda *_: None)


@pytest.mark.parametrize(
    "changes",
    [{"env": WORLD}, {"env_id": "LearningTaxEconomy-v0", "env__n_workers": 20}],
    ids=["world", "labor"],
)
@pytest.mark.filterwarnings("ignore:the economy has died")
def test_train_publishes_the_score_after_adaptation(changes, command, config_file, tmp_path):
    config = learning(curriculum__schedule=GATE, **changes)
    code, text = command("train", config_file(config), "--out", "run")
    assert code == 0
    assert re.search("adapted to each planner for (32 to 64|128) steps", text)
    assert "gate is still mostly closed" in text
    assert "gate is still mostly closed" in (tmp_path / "run" / "report.html").read_text()
    result = summary(tmp_path / "run")
    terms = {"n_episodes": 5, "seed": result["final"]["seed"], "tax_cap": result["tax_cap"]}
    before, after = (
        econ_env.evaluate(
            load_planner("run"),
            config.env_id,
            config.env | {"workers": "run"},
            **terms,
            adapt_steps=n,
        )
        for n in (0, 32)
    )
    assert before.mean_return != after.mean_return == result["mean_return"]
    assert json.loads(command("evaluate", "run", "--json")[1]) == result["final"]
    assert command("replay", "run", "--frames", 1)[0] == 0
    assert command("exploit", "run", "--steps", 16, "--episodes", 2)[0] == 0


@pytest.mark.usefixtures("no_report")
@pytest.mark.filterwarnings("ignore:the gate", "ignore:the economy has died")
def test_adapt_takes_such_a_run_and_one_in_format_1(command, monkeypatch, tmp_path):
    monkeypatch.setattr(adapting, "run_jobs", lambda jobs, *_: [job() for job in jobs])
    options = ["--steps", 32, "--episodes", 4, "--flat", 0.3, "--elasticities", 3, "--rounds"]
    train(learning(env=WORLD, curriculum__schedule=None), "run")
    assert command("adapt", "run", *options, 1)[0] == 0
    fixture = Path(__file__).parents[2] / "fixtures/two-level-format-1/world"
    result = shutil.copytree(fixture, tmp_path / "old") / "adaptation" / "adaptation.json"
    curves = []
    for n_rounds in (1, 2):
        assert command("adapt", "old", *options, n_rounds)[0] == 0
        curves.append(json.loads(result.read_text())["planners"][0]["curve"])
    assert curves[1][: len(curves[0])] == curves[0] != curves[1]


@pytest.mark.usefixtures("no_page", "no_report")
def test_tune_optimises_the_audited_return_after_adaptation_and_tries_the_gate_once(tmp_path):
    config = learning(env=WORLD, curriculum__schedule=None)
    space = {"warmup": [0.1, 0.2], "slope": [4], "kind": ["gated"]}
    verdict = tune(config, tmp_path / "study", 3, search="grid", space=space)
    trials = rows(tmp_path / "study" / "trials.csv")
    row = train(config, tmp_path / "run")["final"]["planners"][0]
    assert float(trials[0]["value"]) == pytest.approx(
        row["audited_welfare"] - row["welfare"] + row["mean_return"]
    )
    assert [(t["state"], t["same_as"]) for t in trials[1:]] == [("COMPLETE", ""), ("PRUNED", "1")]
    assert "fresh seeds (1000 to 1001), the best schedule (the gate)" in verdict["text"]


@pytest.mark.usefixtures("no_page")
def test_tune_trains_no_schedule_twice_and_names_a_coarse_budget(tmp_path):
    short = {"total_timesteps": 160, "evaluation__n_evaluations": 1, "curriculum__schedule": None}
    config = tiny(**short)
    space = {"warmup": {"low": 0, "high": 0.3}, "slope": {"low": 1000, "high": 2000}}
    with pytest.warns(UserWarning, match="only 5 episodes"):
        verdict = tune(config, tmp_path, 5, space=space)
    states = [trial["state"] for trial in rows(tmp_path / "trials.csv")]
    assert states == ["COMPLETE"] * 3 + ["PRUNED"] * 2, "it opens after one episode, or after two"
    assert "2 of the 5 trials would have repeated" in verdict["text"]
    with pytest.warns(UserWarning, match="only 5 episodes"):
        again = tune(
            tiny(**short, env__rate_max=1),
            tmp_path,
            5,
            space=space,
        )
    assert again == verdict


@pytest.mark.usefixtures("no_page")
@pytest.mark.filterwarnings("ignore:the budget gives")
def test_tune_keeps_the_start_and_end_of_a_schedule_and_the_defaults_of_an_old_study(tmp_path):
    own = {"warmup": 0, "slope": 3, "start": 0.1, "end": 0.42}
    changes = {"total_timesteps": 160, "evaluation__n_evaluations": 1, "curriculum__schedule": own}
    tune(tiny(**changes, format_version=1), tmp_path, 2)
    verdict = tune(tiny(**changes), tmp_path, 3)
    ends = [(trial["start"], trial["end"]) for trial in rows(tmp_path / "trials.csv")]
    assert ends == [("", ""), ("0.1", "0.42"), ("0.1", "0.42")]
    best = load_config(tmp_path / "best.yaml")
    assert (best.schedule is not None) == (verdict["conclusion"] == "helps")
    assert best.economy.mask_penalty == 0


@pytest.mark.usefixtures("no_page")
def test_a_tuned_schedule_of_progress_is_not_read_as_episodes(tmp_path):
    def train_one(schedule, seed):
        return gym.make("TaxEconomy-v0", tax_annealing_schedule=schedule).unwrapped.tax_cap

    with pytest.raises(ValueError, match="this schedule reads progress"):
        tune_schedule(train_one, tmp_path / "progress", 3, **FEW)
    with pytest.raises(ValueError, match="this schedule reads steps"):
        tune_schedule(train_one, tmp_path / "steps", 3, budget=500, clock="steps", **FEW)
    assert tune_schedule(train_one, tmp_path / "episodes", 3, budget=500, **FEW).value == 1
    config = tiny(curriculum={"schedule": {"warmup": 0, "slope": 2, "clock": "progress"}})
    assert config.new_curriculum().share_at(400) == 0.5


def test_a_gate_has_no_timetable(command):
    code, text = command("schedule", "ppo", "--set", "curriculum.schedule={kind: gated}")
    assert (code, "no timetable" in text) == (1, True)
