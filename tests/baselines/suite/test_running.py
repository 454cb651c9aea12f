"""`run_suite` and `econ-env suite`."""

import itertools
import json
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stable_baselines3 import PPO

from baselines import TASKS, load_planner, reference_results, run_suite
from baselines.reports.tables import table_as
from baselines.suite.entrants import from_source
from baselines.suite.running import run_entrants
from econ_env.planners import BestFlat, FreeMarket
from tests.baselines.tiny import contents, rows

FIXTURES = Path(__file__).parents[2] / "fixtures"
SMALL = ("--set", "total_timesteps=2560", "--seeds", 1, "--processes", 1)


def flat(task, seed):
    return BestFlat(0.3 + seed / 10)


def test_the_report_has_your_row_beside_ours(tmp_path):
    results = run_suite(flat, tmp_path, ["labor", "dynamic"], seeds=2, name="flat 1+1")
    assert results[["task", "seed"]].to_numpy().tolist() == [
        [task, seed] for task in ("dynamic", "labor") for seed in (0, 1)
    ]
    table = {row["algorithm"]: row for row in rows(tmp_path / "figures/scores-table.csv")}
    ours = reference_results().query("algorithm == 'sac' and task == 'labor'")
    assert float(table["sac"]["labor"]) == pytest.approx(ours.score.mean())
    assert float(table["flat 1+1"]["IQM"]) == pytest.approx(results.score.median())
    chances = {row["rival"]: row["chance"] for row in rows(tmp_path / "figures/chances-table.csv")}
    assert (chances["no-tax"], chances["ppo"]) == ("1.0", "0.0")
    assert "flat 1+1 & " in (tmp_path / "figures/scores-table.tex").read_text()
    assert {row["series"] for row in rows(tmp_path / "figures/learning-labor.csv")} == {
        *("ppo", "maskable-ppo", "sac", "reference", "best constant")
    }
    assert "flat 1+1 has an interquartile mean" in (tmp_path / "report.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "results.csv").score.tolist() == pytest.approx(results.score)


def test_a_failed_seed_loses_no_other_and_a_stop_loses_nothing(tmp_path, no_page):
    calls, faults = (
        [],
        {0: RuntimeError("out of luck"), 1: None, 2: [0.1] * 3, 4: KeyboardInterrupt()},
    )

    def train(task, seed):
        calls.append(seed)
        if isinstance(outcome := faults.get(seed, FreeMarket()), BaseException):
            raise outcome
        return outcome

    with pytest.warns(UserWarning, match="yours failed on labor with seed"):
        results = run_suite(train, tmp_path, "labor", 4)
    assert results.score.isna().tolist() == [True, True, True, False]
    for cause, error in zip(("out of luck", "can play", "7"), results.error, strict=False):
        assert cause in error
    del faults[0], faults[1], faults[2], calls[:]
    with pytest.raises(KeyboardInterrupt):
        run_suite(train, tmp_path, "labor", 5, resume=True)
    faults.clear()
    results = run_suite(train, tmp_path, "labor", 5, resume=True)
    assert results.score.tolist() == pytest.approx([0] * 5)
    assert calls == [0, 1, 2, 4, 4]


def flat_at(rate):
    return lambda task, seed: BestFlat(rate)


@pytest.mark.parametrize("other", [flat_at(0.1), flat, partial(flat)])
def test_another_function_is_refused_on_any_task_unless_it_resumes(other, tmp_path, no_page):
    first = run_suite(flat_at(0.2), tmp_path, "labor", 1).score.item()
    before = contents(tmp_path)
    for task in ("labor", "dynamic"):
        with pytest.raises(ValueError, match=r"another function.*another name.*resume=True"):
            run_suite(other, tmp_path, task, 2)
    assert contents(tmp_path) == before
    assert run_suite(other, tmp_path, "labor", 1, name="other").score.item() != first
    assert run_suite(other, tmp_path, "labor", 2, resume=True).score[0] == first
    with pytest.raises(ValueError, match="another function"):  # now that the row is a mixture
        run_suite(flat_at(0.2), tmp_path, "labor", 2)


def test_a_function_may_keep_a_log_in_what_it_reads(tmp_path, no_page):
    calls = []

    def train(task, seed):
        calls.append(seed)
        return FreeMarket()

    for n_seeds in (1, 2, 3):
        run_suite(train, tmp_path, "labor", n_seeds)
    assert calls == [0, 1, 2]


def test_a_function_that_cannot_be_compared_trains_and_then_needs_resume(tmp_path, no_page):
    rates = (rate for rate in (0.1, 0.2))

    def train(task, seed):
        return BestFlat(next(rates))

    run_suite(train, tmp_path, "labor", 1)
    with pytest.raises(ValueError, match=r"cannot be compared.*generator"):
        run_suite(train, tmp_path, "labor", 2)
    with pytest.raises(TypeError, match="resume must be True or False"):
        run_suite(train, tmp_path, "labor", 2, resume="no")
    assert run_suite(train, tmp_path, "labor", 2, resume=True).score.notna().all()


def test_a_rule_and_a_function_never_share_a_name(command, tmp_path, no_page):
    run_suite(flat, "out", "labor", 1, name="saez")
    code, text = command("suite", "saez", "--tasks", "labor", "--out", "out", *SMALL)
    assert (code, "came from a function" in text) == (1, True)
    with pytest.raises(ValueError, match="another saez"):
        run_suite(flat, "out", "dynamic", 1, name="Saez")


def test_a_suite_of_the_last_release_goes_on_with_the_same_function(tmp_path, no_page):
    """The fixture is never regenerated. `flat` made its row "yours", and a partial its other."""
    old = shutil.copytree(FIXTURES / "suite-format-1", tmp_path / "old")
    table = (old / "results.csv").read_bytes()
    for function, name in ((flat_at(0.3), "yours"), (partial(flat), "partial"), (flat, "saez")):
        with pytest.raises(ValueError, match="resume=True"):
            run_suite(function, old, "labor", 2, name=name)
    with pytest.warns(UserWarning, match="earlier release"):
        assert run_suite(flat, old, "labor", 2).seconds[0] == 19.3
    assert run_suite(flat, old, "labor", 2).code.nunique() == 1
    assert len(run_suite(partial(flat), old, "labor", 1, name="partial", resume=True)) == 1
    assert len(rows(old / "results.csv")) == 4
    assert (old / "results.csv.bak").read_bytes() == table


def test_the_users_edits_and_own_files_are_spared(tmp_path, no_page):
    run_suite(flat, tmp_path, "labor", 1)
    own = ["results.csv", ".draft.tex.partial", ".a.2024.partial", "results/yours/labor.yaml"]
    for name in own:
        (tmp_path / name).write_text("mine")
    with pytest.warns(UserWarning, match="the new one is results.new.csv"):
        run_suite(flat, tmp_path, "labor", 2)
    assert {(tmp_path / name).read_text() for name in own} == {"mine"}
    assert len(rows(tmp_path / "results.new.csv")) == 2


def test_no_name_hides_another_row(tmp_path, sections):
    scores = {
        name: run_suite(flat_at(rate), tmp_path, "labor", 1, name=name).score.item()
        for name, rate in (("ppo", 0.1), ("ppo (yours)", 0.2))
    }
    shown = {row[0]: row[1].value for row in sections[-1].tables[0].rows}
    assert shown["ppo (yours) (yours)"] == scores["ppo"] != shown["ppo"]
    assert shown["ppo (yours)"] == scores["ppo (yours)"]


def scores_in(section):
    return {row[0]: row[1].value for row in section.tables[0].rows}


@pytest.mark.parametrize("change", [{"version": 2}, {"version": 0}, {"n_episodes": 5}])
def test_two_versions_of_a_task_are_both_kept_and_never_share_a_table(change, tmp_path, sections):
    def train(task, seed):
        return [0.3 if task == TASKS["labor"] else 0.1] * 7

    first = run_suite(train, tmp_path, "labor", 1)
    before = contents(tmp_path / "results")
    second = run_suite(train, tmp_path, [replace(TASKS["labor"], **change)], 1)
    assert contents(tmp_path / "results").items() > before.items()
    assert first.planner.item() != second.planner.item()
    ours, other = sections[::-1] if change == {"version": 2} else sections
    assert scores_in(other) == {"yours": second.score.item()}
    assert (scores_in(ours)["yours"], "ppo" in scores_in(ours)) == (first.score.item(), True)
    assert [each.tables[0].slug for each in sections] == ["scores", "scores-older-versions"]
    assert any("are of its version 0" in text for text in other.verdicts) == (0 in change.values())
    assert run_suite(train, tmp_path, "labor", 1).equals(first)


def test_the_validation_split_has_other_episodes_and_rows_of_its_own(tmp_path, sections):
    tuned = run_suite(flat, tmp_path, "labor", 2, split="validation")
    tested = run_suite(flat, tmp_path, "labor", 1)
    assert (set(tuned.split), set(tested.split)) == ({"validation"}, {"test"})
    assert 0 < abs(tuned.score[0] - tested.score[0]) < 0.1
    assert scores_in(sections[0])["yours"] == tested.score.item()
    assert scores_in(sections[1]) == {"yours": tuned.score.mean()}
    assert "validation" in table_as(".tex", sections[1].tables[0]).partition("bottomrule")[2]
    assert len(rows(tmp_path / "results.csv")) == 3


def test_a_seed_that_repeats_another_is_refused(tmp_path, no_page):
    def train(task, seed):
        envs = task.make_envs(4, seed)
        return PPO("MlpPolicy", envs, n_steps=4, batch_size=16, n_epochs=1, seed=0).learn(16)

    def search(task, seed):  # which may well find the same rates from other episodes
        envs = task.make_gym_envs(4, seed)
        envs.reset(), envs.step(np.full((4, 7), 6))
        return [0.3] * 7

    task = replace(TASKS["labor"], n_episodes=4)
    with pytest.warns(UserWarning, match=r"seed [12]: it repeats seed 0.*PPO\(seed=seed\)"):
        assert run_suite(train, tmp_path, task, 3).score.isna().tolist() == [False, True, True]
    assert run_suite(search, tmp_path, task, 3, name="search").error.isna().all()


def test_each_seed_is_told_of_as_it_ends(tmp_path, no_page, capsys):
    run_suite(flat, tmp_path, "labor", 1, progress=False)
    run_suite(flat, tmp_path, "labor", 2)
    told = capsys.readouterr()
    assert told.out == ""
    assert re.fullmatch(r"\[1/2] .*\n\[2/2] labor, seed 1: score 0.807, 0 steps .*\n", told.err)


@pytest.mark.filterwarnings("ignore:.*earlier release")
def test_a_trained_suite_of_the_last_release_opens_whole_and_goes_on(tmp_path, sections):
    """The fixture is never regenerated. Its `ppo` has a config and a planner, and seeds failed."""
    old = shutil.copytree(FIXTURES / "trained-suite-format-1", tmp_path / "old")
    changes = {"total_timesteps": 7680, "hyperparameters.net_arch": [4]}
    ppo, kept = from_source("ppo", [TASKS["labor"]], changes), contents(old / "results/ppo")
    (stored,), (section,) = run_entrants([ppo], old, 1, None)
    assert stored["curve"]["score"] == pytest.approx(np.divide(stored["curve"]["return"], 1.2325))
    assert [row[:3] for row in section.tables[0].rows[:2]] == [
        ["ppo (yours)", "0.463", "-"],
        ["unlucky", "0.696†", "0.951†"],
    ]
    planner = load_planner(old / "results/ppo/labor-0.npz")
    newer = replace(TASKS["labor"], version=2)
    assert run_suite(lambda *_: planner, old, newer, 1).score.item() == pytest.approx(
        stored["score"]
    )
    assert scores_in(sections[1])["ppo (yours)"] == stored["score"]
    assert run_suite(flat, old, "labor", 2, name="unlucky", resume=True).error.isna().all()
    assert contents(old / "results/ppo") == kept
    assert json.loads((old / "suite.json").read_text()) == {"format_version": 2}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tasks": ["labour"]}, "unknown task 'labour'; choose from: labor, jobs, dynamic"),
        ({"tasks": []}, "choose from"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seeds": [-1]}, "a seed must be at least 0"),
        ({"seeds": range(10**15)}, "at most 1000"),
        ({"seeds": itertools.repeat(0)}, "at most 1000"),
        ({"split": "train"}, "unknown split 'train'; choose from: test, validation"),
        ({"name": "../up"}, "cannot name an algorithm"),
    ],
)
def test_bad_arguments_write_nothing(keywords, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        run_suite(flat, tmp_path / "out", **keywords)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("thesis.tex", "mine", "holds other files"),
        ("suite.json", '{"format_version": 3}', "upgrade econ-env"),
        ("suite.json", "{", "is damaged"),
    ],
)
def test_a_folder_that_is_not_this_suites_is_refused(file, text, message, tmp_path):
    (tmp_path / file).write_text(text)
    with pytest.raises(ValueError, match=message):
        run_suite(flat, tmp_path, "labor", 1)


@pytest.mark.filterwarnings("ignore:the tax mask opens")
def test_the_command_trains_a_baseline_and_refuses_to_mix_configs(command, tmp_path, no_page):
    arguments = ("suite", "maskable-ppo", "saez", "--tasks", "labor", "--out", "out", *SMALL)
    code, text = command(*arguments)
    assert (code, "maskable-ppo (yours)" in text) == (0, True)
    folder = tmp_path / "out/results/maskable-ppo"
    stored = json.loads((folder / "labor.jsonl").read_text())
    replayed = run_suite(lambda *_: load_planner(folder / "labor-0.npz"), "again", "labor", 1)
    assert (stored["n_steps"], stored["score"]) == (2560 + 320, replayed.score.item())
    noted = "# mine\n" + (folder / "labor.yaml").read_text()
    (folder / "labor.yaml").write_text(noted)
    assert "2 of them done" in command(*arguments, "--seeds", 2)[1]
    assert (folder / "labor.yaml").read_text() == noted
    code, text = command(*arguments, "--set", "hyperparameters.n_epochs=1")
    assert (code, "hyperparameters.n_epochs (stored 3, given 1)" in text) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a2c", "unknown algorithm 'a2c'; choose from: ppo, maskable-ppo, sac, no-tax"),
        ("ppo --tasks labor,moon", "unknown task 'moon'; choose from: labor, jobs"),
        ("ppo --split dev", "unknown split 'dev'"),
        ("saez --tasks savings", "exists only in labor, jobs, dynamic"),
        ("dqn", "has an env_id that is in none of the tasks"),
        ("ppo --set total_timesteps=300000", "labor-learners has a budget of 256,000"),
        ("ppo --set env.n_periods=3", "the task labor fixes its economy: drop env.n_periods"),
        ("ppo --set stopper=plateau", "a stopper needs evaluations"),
        ("own.yaml --tasks labor", "trains workers of its own"),
    ],
)
def test_the_command_refuses_what_does_not_fit(arguments, message, command, tmp_path):
    (tmp_path / "own.yaml").write_text("algo: two-level")
    code, text = command("suite", *arguments.split(), "--out", "out")
    assert (code, message in text, (tmp_path / "out").exists()) == (1, True, False), text


def test_a_config_runs_on_the_task_of_its_economy_or_else_on_all(tmp_path):
    (file := tmp_path / "mine.yaml").write_text("algo: td3\nenv: {mask_penalty: 0}")
    mine, preset = (from_source(each, list(TASKS.values()), {}) for each in (str(file), "td3"))
    assert (mine.name, list(mine.configs)) == ("mine", list(TASKS))
    assert list(preset.configs) == ["labor", "jobs"]
    assert list(from_source("jobs-ppo", list(TASKS.values()), {}).configs) == ["jobs"]
    world = mine.configs["world"]
    assert (world.env_id, world.total_timesteps) == (
        "LearningGatherTradeBuildContinuous-v0",
        64_000,
    )
    assert world.env == {**TASKS["world"].env_kwargs, "mask_penalty": 0}
