"""A run knows what it is: its config, its files, its cap and whether it has been rewound."""

import json
import shutil
import signal
from pathlib import Path

import pytest

import econ_env
from baselines import load_planner, train
from baselines.configs.loading import load_config, to_yaml
from baselines.runs.resuming import config_for
from baselines.runs.training import Interrupted, Watcher, train_in
from baselines.storage.folder import RunFolder
from econ_env.planners.policy import SHIPPED
from tests.baselines.tiny import assert_same_run, contents, summary, tiny
from tests.baselines.trainers.game.small import small

pytestmark = pytest.mark.usefixtures("no_report")


def stop_at(config, folder, step, from_best=False):
    class Stop(Watcher):
        def progress(self, run):
            if run.trainer.timesteps >= step:
                signal.raise_signal(signal.SIGINT)

    with pytest.raises(Interrupted):
        train_in(RunFolder(folder), config_for(RunFolder(folder), config), Stop(), from_best)


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


@pytest.mark.parametrize(
    ("key", "value"),
    [("seed", 5), ("env.welfare", "fixed_weight_utility"), ("curriculum.schedule.slope", 3)],
)
def test_an_edited_config_file_is_refused_with_the_key(run, key, value):
    (run / "config.yaml").write_text(to_yaml(load_config(run, {key: value}).to_dict()))
    before = contents(run)
    with pytest.raises(ValueError, match=key):
        train(run / "config.yaml", run)
    assert contents(run) == before


def test_other_commands_refuse_it_too_and_so_does_a_run_in_format_1(run, command, tmp_path):
    old = shutil.copytree(Path(__file__).parents[2] / "fixtures/run-format-1", tmp_path / "old")
    for folder, message in ((run, "env.n_workers"), (old, "has been edited")):
        edited = load_config(folder, {"env.n_workers": 12})
        (folder / "config.yaml").write_text(to_yaml(edited.to_dict()))
        for words in (["evaluate", folder], ["replay", folder], ["train", folder, "--out", folder]):
            code, text = command(*words)
            assert (code, message in text) == (1, True)


def test_a_larger_budget_in_the_config_file_extends_the_run(run):
    (run / "config.yaml").write_text(to_yaml(tiny(total_timesteps=1680).to_dict()))
    assert train(run / "config.yaml", run)["timesteps"] == 1680


def test_a_larger_budget_typed_into_a_format_1_run_does_not_stretch_its_schedules(tmp_path):
    old = shutil.copytree(Path(__file__).parents[2] / "fixtures/run-format-1", tmp_path / "old")
    first = load_config(old).total_timesteps
    text = (old / "config.yaml").read_text()
    (old / "config.yaml").write_text(text.replace(f"steps: {first}", f"steps: {2 * first}"))
    config = config_for(RunFolder(old), old)
    assert (config.first_budget, config.total_timesteps) == (first, 2 * first)


@pytest.mark.parametrize(
    "changes",
    [{"env__rate_max": 1}, {"env__skill_spread": [0.5, 1.1]}, {"stopper": {"name": "none"}}],
)
def test_spelling_out_a_default_changes_nothing(run, finished_run, changes):
    train(tiny(**changes), run)
    assert_same_run(run, finished_run)


def test_from_best_rewinds_once_however_often_it_is_stopped(run, finished_run, tmp_path):
    longer, whole = tiny(total_timesteps=2400), shutil.copytree(finished_run, tmp_path / "whole")
    train(longer, whole, from_best=True)
    stop_at(longer, run, 1760, from_best=True)
    for _ in range(2):
        train(longer, run, from_best=True)
    assert_same_run(run, whole)


@pytest.mark.parametrize("key", ["env.workers", "workers.start", "planner.play"])
def test_a_run_outlives_the_files_that_it_names(key, tmp_path, command):
    file = tmp_path / "given.npz"
    shutil.copy(SHIPPED / ("world-planner.npz" if "planner" in key else "workers-v0.npz"), file)
    if key == "env.workers":
        world = {"n_periods": 2, "period_length": 20, "workers": str(file)}
        config = tiny("world-scripted", env=world, total_timesteps=160, evaluation__n_evaluations=1)
    else:
        config = small("world-two-level", **{key.replace(".", "__"): str(file)})
    train(config, tmp_path / "whole")
    stop_at(config, tmp_path / "run", 80)
    file.write_bytes(b"something else")
    train(config, tmp_path / "run")
    assert summary(tmp_path / "run")["final"] == summary(tmp_path / "whole")["final"]
    file.unlink()
    assert command("replay", tmp_path / "run", "--frames", 1)[0] == 0


def test_evaluate_needs_no_checkpoints(run, command):
    shutil.rmtree(run / "checkpoints")
    assert json.loads(command("evaluate", run, "--json")[1]) == summary(run)["final"]


def test_a_run_that_ended_under_a_cap_says_so_and_a_flag_opens_it(command, tmp_path):
    train(config := tiny(curriculum__schedule=0.2, total_timesteps=800), "run")
    assert "Learned planner (cap 20%)" in command("evaluate", "run")[1]
    capped = json.loads(command("evaluate", "run", "--json")[1])
    assert (capped["tax_cap"], max(capped["planners"][0]["rates"])) == (0.2, pytest.approx(0.2))
    text = command("evaluate", "run", "--json", "--open")[1]
    opened = json.JSONDecoder().raw_decode(text)[0]
    assert (opened["tax_cap"], max(opened["planners"][0]["rates"]) > 0.2) == (1, True)
    assert "never played rates beyond 20%" in text
    for source in ("run", "run/planner.npz"):
        result = econ_env.evaluate(load_planner(source), config.env_id, config.env, 1)
        assert result.rates.max() == 0.2


def test_evaluate_scores_a_folder_of_seeds(run, command, tmp_path):
    shutil.copytree(run, tmp_path / "seeds" / "seed-0")
    scores = [summary(run)["score"], train(tiny(seed=1), tmp_path / "seeds" / "seed-1")["score"]]
    found = json.loads(command("evaluate", "seeds", "--json")[1])
    assert found["planners"][0]["score"] == pytest.approx(sum(scores) / 2)
    assert "mean of 2 seeds" in command("evaluate", "seeds")[1]


def test_a_score_far_above_the_grids_optimum_is_flagged(command):
    options = "evaluate", "ppo", "--episodes", 2, "--set", "env.n_workers=10"
    assert "Best flat (!)" in command(*options, "--set", "env.rate_step=1")[1]
    assert "(!)" not in command(*options)[1]
    with pytest.warns(UserWarning, match="well above the best.*lower rate_step"):
        econ_env.evaluate([0.4] * 7, "TaxEconomy-v0", {"n_workers": 10, "rate_step": 1}, 2)
