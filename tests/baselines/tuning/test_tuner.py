"""The tuner on toy objectives whose answers are known."""

import json
import math
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from baselines import tune_schedule
from baselines.reports import study_report
from baselines.storage.authors import Author
from baselines.tuning import outputs
from baselines.tuning.planning import make_spec
from baselines.tuning.settings import TuningSettings
from baselines.tuning.study import Study
from curricula import Constant, Gate, Staircase
from tests.baselines.tiny import contents, rows

FEW = {"n_seeds": 1, "n_verdict_seeds": 2}


@pytest.fixture
def no_page(monkeypatch):
    monkeypatch.setattr(outputs, "write_study_report", lambda *_: None)


def toy(schedule, seed, bonus=0):
    """Best at warmup 100 and slope 0.01, in a budget of 1,000."""
    if schedule == Constant(1):
        return [(0, 0), (1000, bonus + seed)]
    miss = ((schedule.warmup - 100) / 300) ** 2 + (math.log(schedule.slope / 0.01) / 3) ** 2
    return [(0, 0), (1000, 1 - miss + bonus + seed + 0.01 * math.sin(seed))]


def test_the_tuner_finds_a_known_best_schedule(tmp_path):
    tuned = tune_schedule(toy, tmp_path, 30, budget=1000, n_seeds=2)
    assert tuned.schedule.warmup == pytest.approx(100, abs=30)
    assert tuned.schedule.slope == pytest.approx(0.01, rel=0.3)
    assert tuned.verdict["conclusion"] == "helps"
    assert tuned.verdict["interval"][0] < tuned.verdict["difference"] == pytest.approx(1, abs=0.03)
    assert json.loads((tmp_path / "verdict.json").read_text()) == tuned.verdict
    trials, curves = rows(tmp_path / "trials.csv"), rows(tmp_path / "curves.csv")
    assert [trial["annealing"] for trial in trials] == ["False"] + ["True"] * 29
    assert all(float(t["warmup"]) + 1 / float(t["slope"]) <= 1000 for t in trials[1:])
    seeds = [
        {row["seed"] for row in curves if row["phase"] == phase} for phase in ("search", "verdict")
    ]
    assert (seeds[0], len(seeds[1]), seeds[0] & seeds[1]) == ({"0", "1"}, 5, set())
    assert {file.stem for file in (tmp_path / "figures").glob("*.pdf")} == {
        "map",
        "best-curves",
        "verdict",
    }


def test_the_map_gives_a_repeat_the_value_of_the_trial_that_it_repeats():
    ramp = {"annealing": True, "slope": 2, "value": None}
    trials = [
        {"number": 0, "annealing": False, "value": 0.8},
        ramp | {"number": 1, "warmup": 0, "value": 20},
        ramp | {"number": 2, "warmup": -1, "same_as": 0},
    ]
    drawn = study_report._map(trials, None).rows
    assert [(row["warmup"], row["value"]) for row in drawn] == [(0, 20), (-1, 0.8)]


@pytest.mark.usefixtures("no_page")
def test_luck_is_not_taken_for_evidence(tmp_path):
    def noise(schedule, seed):
        return np.random.default_rng(
            [seed, int(1e6 * schedule(0.2)), int(1e6 * schedule.settles_at)]
        ).normal()

    tuned = tune_schedule(noise, tmp_path, 15, search="random", n_seeds=1)
    assert tuned.verdict["winner"]["value"] > 1
    assert (tuned.schedule, tuned.value) == (Constant(1), noise(Constant(1), 0))
    assert "warmup" not in (tmp_path / "best.yaml").read_text()
    assert tuned.verdict["text"].startswith("No evidence that annealing helps here")


@pytest.mark.usefixtures("no_page")
def test_another_key_cannot_take_the_credit_for_annealing(tmp_path):
    space = {"warmup": [100], "slope": [0.01, 0.1], "kind": ["cosine"], "bonus": [0, 50]}
    with pytest.warns(UserWarning, match="grid has 4 points"):
        tuned = tune_schedule(toy, tmp_path, 9, budget=1000, search="grid", space=space, **FEW)
    assert len({(row["slope"], row["bonus"]) for row in rows(tmp_path / "trials.csv")}) == 5
    assert (tuned.schedule.kind, tuned.schedule.slope, tuned.params) == (
        "cosine",
        0.01,
        {"bonus": 50},
    )
    assert tuned.verdict["difference"] == pytest.approx(1, abs=0.02)


@pytest.mark.usefixtures("no_page")
def test_it_finds_a_schedule_that_never_opens_fully(tmp_path):
    def best_at_42(schedule, seed):
        return -abs(schedule(1) - 0.42)

    space = {"warmup": [0.3], "slope": [0.6, 2], "end": [0.8, 1]}
    tuned = tune_schedule(best_at_42, tmp_path, 5, search="grid", space=space, n_seeds=1)
    assert tuned.verdict["winner"]["params"] == {"warmup": 0.3, "slope": 0.6, "end": 1}


@pytest.mark.usefixtures("no_page")
@pytest.mark.parametrize(
    ("own", "drawn"),
    [
        (Staircase(5, 9, 0.1, 0.42, 3), [Staircase(0, 2, 0.1, 0.42, 3), Gate()]),
        (Gate(step=0.25), [Staircase(0, 2), Gate(step=0.25)]),
        (Constant(0.42), [Staircase(0, 2), Gate()]),
    ],
)
def test_the_users_own_schedule_is_tried_and_what_is_not_searched_is_kept(own, drawn, tmp_path):
    tried = []

    def prefers_own(schedule, seed):
        tried.append(schedule)
        return (schedule == own) * (2 + seed % 2) + seed % 3

    space = {"warmup": [0], "slope": [2], "kind": ["staircase", "gated"]}
    tuned = tune_schedule(prefers_own, tmp_path, 4, schedule=own, search="grid", space=space)
    assert list(dict.fromkeys(tried)) == list(dict.fromkeys([Constant(1), own, *drawn]))
    assert tuned.schedule == own
    spreads = [float(row["spread"]) for row in rows(tmp_path / "trials.csv")[:2]]
    assert spreads == pytest.approx([1, np.std([2, 4, 4], ddof=1)])


@pytest.mark.parametrize("space", [{"start": [-0.1]}, {"end": {"low": 0.5, "high": 42}}])
def test_a_share_outside_0_to_1_is_refused_by_name(space, tmp_path):
    with pytest.raises(ValueError, match=f"every {next(iter(space))} to try"):
        tune_schedule(toy, tmp_path, 2, space=space)


@pytest.mark.usefixtures("no_page")
def test_the_area_counts_a_closed_mask_as_a_cost(tmp_path):
    def follows_the_cap(schedule, seed):
        return [(step, schedule(step / 10)) for step in range(11)]

    tuned = tune_schedule(follows_the_cap, tmp_path, 3, objective="area", **FEW)
    assert (tuned.schedule, tuned.value, tuned.verdict["conclusion"]) == (Constant(1), 1, "hurts")


@pytest.mark.usefixtures("no_page")
def test_trials_is_a_total_and_resuming_repeats_nothing(tmp_path):
    calls = []

    def interrupted_once(schedule, seed):
        calls.append(schedule)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return toy(schedule, seed)

    with pytest.raises(KeyboardInterrupt):
        tune_schedule(interrupted_once, tmp_path, 4, budget=1000, **FEW)
    assert [row["state"] for row in rows(tmp_path / "trials.csv")] == ["COMPLETE"] * 2 + ["RUNNING"]
    for n_trials, n_calls in ((4, 5 + 4), (4, 5 + 4)):
        tune_schedule(interrupted_once, tmp_path, n_trials, budget=1000, **FEW)
        assert len(calls) == n_calls
    assert calls[2] == calls[3]
    tune_schedule(toy, tmp_path, 8, budget=1000, resume=True, **FEW)
    assert len({row["warmup"] for row in rows(tmp_path / "trials.csv")}) == 8


@pytest.mark.usefixtures("no_page")
def test_another_space_is_refused(tmp_path):
    tune_schedule(toy, tmp_path, 2, **FEW)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=r"space\.warmup"):
        tune_schedule(toy, tmp_path, 4, space={"warmup": {"low": 0, "high": 0.1}}, **FEW)
    assert contents(tmp_path) == before


def cap_times(sign):
    return lambda schedule, seed: sign * schedule(0.01) * (9 + seed % 2 / 10)


@pytest.mark.usefixtures("no_page")
def test_another_function_never_gets_the_first_ones_verdict(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    assert tune_schedule(cap_times(-1), one, 2, **FEW).verdict["conclusion"] == "helps"
    before = contents(one)
    same_database, other_database = f"sqlite:///{one}/study.db", f"sqlite:///{tmp_path}/other.db"
    for out, storage in ((one, None), (two, same_database), (one, other_database)):
        with pytest.raises(ValueError, match=r"another function.*resume=True"):
            tune_schedule(cap_times(1), out, 2, storage=storage, **FEW)
    assert contents(one) == before
    assert tune_schedule(cap_times(1), two, 2, **FEW).verdict["conclusion"] == "hurts"
    assert tune_schedule(cap_times(1), one, 2, resume=True, **FEW).verdict["conclusion"] == "helps"


@pytest.mark.usefixtures("no_page")
def test_a_study_belongs_to_the_first_function_that_finishes_a_seed(tmp_path):
    def stopped(schedule, seed):
        raise KeyboardInterrupt

    def join(digest):
        settings, author = TuningSettings.parse(FEW).scaled_to(1), Author(digest, resume=False)
        return Study.joined(
            make_spec(settings, {"budget": 1}, {}, 0, 2, tmp_path, None, "econ-env", author)
        )

    with pytest.raises(KeyboardInterrupt):
        tune_schedule(stopped, tmp_path, 2, **FEW)
    with join("slow") as slow, join("fast") as fast:
        slow.register()
        fast.register()
        job = slow.claim()
        fast.record(fast.claim(), [[0, 1]])
        with pytest.raises(ValueError, match="another function"):
            slow.record(job, [[0, 2]])
        assert [trial.value for trial in fast.trials()] == [None, 1]


@pytest.mark.usefixtures("no_page")
def test_edited_results_are_spared(tmp_path):
    tune_schedule(toy, tmp_path, 2, **FEW)
    files = [tmp_path / name for name in ("best.yaml", "trials.csv", "curves.csv", "verdict.json")]
    for file in files:
        file.write_text("mine")
    with pytest.warns(UserWarning, match="holds something of yours"):
        tuned = tune_schedule(toy, tmp_path, 3, **FEW)
    assert {file.read_text() for file in files} == {"mine"}
    assert json.loads((tmp_path / "verdict.new.json").read_text()) == tuned.verdict
    assert len(rows(tmp_path / "trials.new.csv")) == 3


@pytest.mark.usefixtures("no_page")
@pytest.mark.filterwarnings("ignore:.*is from an earlier release")
@pytest.mark.parametrize("resume", [False, True])
def test_a_study_of_the_last_release_goes_on_if_its_curves_repeat(resume, tmp_path):
    """The fixture is never regenerated. Its function always returned 1, and was stopped."""
    old = shutil.copytree(
        Path(__file__).parents[2] / "fixtures/stopped-study-format-1", tmp_path / "o"
    )

    def other(schedule, seed):
        return 1 if schedule == Constant(1) else 2

    with pytest.raises(ValueError, match=r"does not repeat.*resume=True"):
        tune_schedule(other, old, 4, **FEW)
    tune_schedule(other if resume else lambda *_: 1, old, 4, resume=resume, **FEW)
    assert [float(row["value"]) for row in rows(old / "trials.csv")] == [1, 1, 1, 1 + resume]
    with pytest.raises(ValueError, match="another function"):
        tune_schedule(lambda schedule, seed: 1, old, 4, **FEW)


def test_failures_are_recorded_and_the_study_goes_on(tmp_path):
    def fragile(schedule, seed, fate="fine"):
        if fate == "dies":
            os._exit(1)
        return {"fine": 1, "nan": math.nan}[fate]

    space = {"warmup": [0], "slope": [2], "fate": ["fine", "nan", "dies", "=<b>"]}
    tune_schedule(fragile, tmp_path, 5, search="grid", space=space, n_processes=1, **FEW)
    trials = {row["fate"]: (row["state"], row["error"]) for row in rows(tmp_path / "trials.csv")}
    assert trials["fine"] == ("COMPLETE", "")
    for fate, cause in (("nan", "NaN"), ("dies", "process died"), ("'=<b>", "KeyError")):
        assert (trials[fate][0], cause in trials[fate][1]) == ("FAIL", True)
    assert "<b>" not in (tmp_path / "report.html").read_text()


@pytest.mark.usefixtures("no_page")
def test_a_study_whose_first_trials_all_fail_stops_until_it_is_fixed(tmp_path):
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        tune_schedule(lambda schedule, seed: 1 / 0, tmp_path, 50, **FEW)
    assert len(rows(tmp_path / "trials.csv")) == 3
    tune_schedule(toy, tmp_path, 2, **FEW)
    assert [row["state"] for row in rows(tmp_path / "trials.csv")] == ["COMPLETE"] * 2


@pytest.mark.usefixtures("no_page")
@pytest.mark.filterwarnings("ignore:.*is from an earlier release")
def test_a_study_stored_in_format_1_still_opens(tmp_path):
    """The fixture is never regenerated: a new format adds a folder beside it."""
    old = shutil.copytree(Path(__file__).parents[2] / "fixtures/study-format-1", tmp_path / "old")
    before = rows(old / "trials.csv")
    tune_schedule(toy, old, 4, budget=1000, **FEW)
    assert rows(old / "trials.csv")[:-1] == [row | {"spread": ""} for row in before]
