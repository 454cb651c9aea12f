"""Continuing, extending and refusing, and what bad luck leaves behind."""

import errno
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from baselines import load_planner, train
from baselines.configs.loading import load_config
from baselines.reports.run_report import write_report
from baselines.runs.building import new_run
from baselines.storage import checkpoints, files
from baselines.storage.folder import RunFolder
from econ_env import DivergedError, evaluate
from tests.baselines.tiny import assert_same_run, contents, newest_checkpoint, rows, summary, tiny

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


def test_the_published_score_is_the_best_planners_on_seeds_of_its_own(finished_run):
    result, config = summary(finished_run), load_config(finished_run)
    again = evaluate(
        load_planner(finished_run), config.env_id, config.env, 5, result["final"]["seed"]
    )
    assert (result["score"], result["score_interval"]) == (again.score, list(again.score_interval))
    assert result["final"]["seed"] != result["selection"]["seed"]
    assert (result["timesteps"], result["stop_reason"]) == (1600, "total_timesteps")


def test_evaluation_follows_the_cap_and_reaches_tensorboard(finished_run):
    history = rows(finished_run / "metrics.csv")
    assert [float(row["tax_cap"]) for row in history[:3]] == [0, 0.18, 0.38]
    assert all(float(row["rate_2"]) <= float(row["tax_cap"]) for row in history)
    logged = EventAccumulator(str(finished_run / "tensorboard")).Reload().Scalars("score")
    assert [event.step for event in logged] == [int(row["timesteps"]) for row in history]


def test_a_loaded_planner_obeys_the_cap(finished_run):
    env = gym.make("TaxEconomy-v0", **tiny().env, tax_annealing_schedule=0.1, strict_mask=True)
    action, state = load_planner(finished_run).predict(env.reset(seed=0)[0], deterministic=True)
    assert (env.step(action)[4]["rates"].max(), state) == (0.1, None)


def test_a_finished_run_stays_as_it_is(run, finished_run):
    train(run / "config.yaml", run)
    assert_same_run(run, finished_run)


def test_extending_loses_no_edit_and_no_copy(run):
    shutil.copy(newest_checkpoint(run), run / "checkpoints/step-0 good.npz")
    edited = {}
    for name, note in (("metrics.csv", "mine"), ("config.yaml", "# mine"), ("summary.json", " ")):
        edited[name] = (run / name).read_text() + note
        (run / name).write_text(edited[name])
    with pytest.warns(UserWarning, match="of yours|your copy is kept"):
        train(tiny(total_timesteps=2400), run)
    for name in ("metrics.csv", "config.yaml.bak", "summary.json.bak"):
        assert (run / name).read_text() == edited[name.removesuffix(".bak")]
    assert rows(RunFolder(run).metrics)[-1]["timesteps"] == "2400"
    assert (run / "checkpoints/step-0 good.npz").exists()


def test_a_run_that_nobody_edits_leaves_no_spare_files(run):
    train(tiny(total_timesteps=1680), run)
    assert not [*run.glob("*.new.*"), *run.glob("*.bak")]


def test_extending_rewinds_no_schedule(run):
    before = rows(run / "metrics.csv")
    for budget in (2400, 2400, 3200):
        assert train(tiny(total_timesteps=budget), run)["timesteps"] == budget
    after = rows(run / "metrics.csv")
    assert after[: len(before)] == before
    assert {(row["tax_cap"], row["ent_coef"]) for row in after[len(before) :]} == {("1.0", "0.0")}
    assert load_config(run).curriculum.budget == 1600


def test_from_best_takes_the_best_networks_and_keeps_the_clock():
    run = new_run(tiny())
    first = run.trainer.learner_state()
    run.trainer.advance(400)
    run.return_to_best()
    np.testing.assert_equal(run.trainer.learner_state(), first)
    assert run.trainer.timesteps == 400


def test_from_best_needs_a_budget(run):
    with pytest.raises(ValueError, match="raise total_timesteps"):
        train(tiny(), run, from_best=True)
    assert train(tiny(total_timesteps=1680), run, from_best=True)["timesteps"] == 1680


def test_a_stopper_ends_the_run_for_good(tmp_path):
    config = tiny(stopper={"name": "simple_training", "max_step": 300})
    for _ in range(2):
        result = train(config, tmp_path / "run")
        assert (result["timesteps"], result["stop_reason"][:15]) == (320, "simple_training")


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:900] + b"oops" + b[904:]]
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(run, finished_run, damage):
    file = newest_checkpoint(run)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.warns(UserWarning, match="corrupt.*falling back"):
        train(tiny(), run)
    assert_same_run(run, finished_run)


def test_a_full_disk_leaves_the_last_checkpoint_whole(run, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(run / "checkpoints")
    monkeypatch.setattr(files.os, "fsync", no_space)
    with pytest.raises(OSError, match=r"No space left.*free some space"):
        RunFolder(run).save_checkpoint(9999, {"x": np.zeros(3)})
    assert contents(run / "checkpoints") == before


@pytest.mark.parametrize("preset", ["ppo", "sac", "td3"])
def test_nan_stops_the_run_and_keeps_a_good_checkpoint(preset, tmp_path):
    explosion = {
        "kind": "staircase",
        "warmup": 0,
        "slope": 2,
        "n_stairs": 1,
        "start": 1e-3,
        "end": 1e30,
    }
    with pytest.raises(DivergedError, match="NaN"):
        train(tiny(preset, hyperparameters__learning_rate=explosion), tmp_path / "run")
    weights = checkpoints.read(newest_checkpoint(tmp_path / "run"))["trainer"]["learner"]["weights"]
    assert all(np.abs(array).max() < 1e6 for array in weights.values())
    assert summary(tmp_path / "run")["status"] == "diverged"


def newer_summary(run):
    (run / "summary.json").write_text(json.dumps(summary(run) | {"format_version": 2}))


def newer_checkpoint(run):
    np.savez(newest_checkpoint(run), tree=np.frombuffer(b'{"format_version": 2}', np.uint8))


def no_whole_checkpoint(run):
    for file in (run / "checkpoints").iterdir():
        file.write_bytes(b"")


@pytest.mark.parametrize(
    ("spoil", "changes", "message"),
    [
        (None, {"seed": 1, "env__n_workers": 11}, r"env\.n_workers.*seed"),
        (None, {"total_timesteps": 800}, "total_timesteps"),
        (newer_summary, {}, "upgrade"),
        (newer_checkpoint, {}, "upgrade"),
        (no_whole_checkpoint, {}, "every checkpoint"),
        (lambda run: (run / "config.yaml").unlink(), {}, "other files"),
    ],
)
def test_a_refusal_overwrites_nothing(run, spoil, changes, message):
    if spoil:
        spoil(run)
    before = contents(run)
    with pytest.raises(ValueError, match=message):
        train(tiny(**changes), run)
    assert contents(run) == before


def test_a_second_writer_is_refused(run):
    with RunFolder(run).claim(), pytest.raises(ValueError, match="another process"):
        train(tiny(), run)


def test_a_run_stored_in_format_1_still_opens(tmp_path):
    """The fixture is never regenerated: a new format adds a folder beside it."""
    old = shutil.copytree(Path(__file__).parents[2] / "fixtures/run-format-1", tmp_path / "old")
    stored, config = summary(old), load_config(old)
    again = evaluate(load_planner(old), config.env_id, config.env, 5, stored["final"]["seed"])
    assert again.score == pytest.approx(stored["score"])
    assert write_report([old], old, figures=False)[0].verdicts
    assert train(old / "config.yaml", old, {"total_timesteps": 1776})["timesteps"] == 1776
