import shutil
from pathlib import Path

import numpy as np
import pytest

import econ_env
from baselines import load_planner
from baselines.configs.loading import load_config
from baselines.configs.timetable import opens_at
from baselines.configs.upgrade import upgraded_checkpoint
from baselines.runs.building import new_run
from baselines.runs.deviation import gains_from_deviating
from baselines.runs.training import train
from baselines.storage import checkpoints
from baselines.storage.folder import RunFolder
from baselines.trainers.game.episode import train_periods
from baselines.trainers.game.evolution import EvolvingPlanner
from econ_env import DivergedError
from econ_env.adapters.batch import PlannerBatch
from econ_env.planners import FreeMarket, Policy
from tests.baselines.tiny import rows
from tests.baselines.trainers.game.small import finish, small

FIXTURES = Path(__file__).parents[3] / "fixtures" / "two-level-format-1"
LABOR, WORLD = "labor-two-level", "world-two-level"


@pytest.fixture(scope="module")
def labor_workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    finish(new_run(small())).trainer.policies()["workers"].save(folder / "workers.npz")
    return str(folder)


def test_both_sides_learn_in_the_labor_economy():
    changes = {"total_timesteps": 32_000, "env.skills": [1, 1.5, 2, 3, 4, 6, 9, 14]}
    changes |= {"hyperparameters.workers.batch_size": 128, "evaluation.n_evaluations": 10}
    changes |= {"hyperparameters.planner.learning_rate": 0.003}
    first, *later = finish(new_run(load_config(LABOR, changes))).history
    best = max(later, key=lambda row: row["score"])
    assert first["workers_regret"] > 0.5
    assert later[-1]["workers_regret"] < 0.02
    assert best["score"] > 0.6
    assert best["planner_gap"] == pytest.approx((1 - best["score"]) * first["planner_gap"])


def test_workers_learn_in_the_world():
    config = small(WORLD, first_phase__share=1, top__total_timesteps=960, workers__n_steps=10)
    returns = [row["workers_return"] for row in finish(new_run(config)).history[1:]]
    assert returns[-1] > returns[0] + 1


@pytest.mark.parametrize(
    "config",
    [
        lambda: small(),
        lambda: small("labor-fictitious-play"),
        lambda: small(planner__play="random"),
        lambda: small(
            top__curriculum__schedule={"kind": "gated", "n_episodes": 6}, first_phase__share=0
        ),
        lambda: small(WORLD, first_phase__share=0.2),
        lambda: small(WORLD, first_phase__share=0.8, planner__method="ppo"),
        lambda: small(
            WORLD, planner__play={"name": "saez", "elasticity": 3}, workers__start="trained"
        ),
    ],
)
def test_a_run_that_is_saved_and_restored_equals_an_unbroken_one(config, tmp_path):
    whole, first, second = finish(new_run(config())), new_run(config()), new_run(config())
    while first.trainer.timesteps < 60:
        first.step()
    checkpoints.write(tmp_path / "half.npz", first.state_dict())
    second.load_state_dict(checkpoints.read(tmp_path / "half.npz"))
    np.testing.assert_equal(finish(second).trainer.learner_state(), whole.trainer.learner_state())
    for role, policy in whole.best.policies.items():
        np.testing.assert_equal(second.best.policies[role].members, policy.members)
    assert second.history[-1]["mean_return"] == whole.history[-1]["mean_return"]


@pytest.mark.parametrize("method", ["ppo", "evolution"])
def test_each_phase_has_its_own_clock_and_the_planner_obeys_the_cap(method):
    ramp = {"kind": "linear", "warmup": 0, "slope": 0.2}
    config = small(
        first_phase={"share": 0.5, "labor_cost": ramp},
        workers__ent_coef=ramp,
        planner__ent_coef=ramp,
        planner__method=method,
        planner__spread=1,
        top__curriculum={"clock": "episodes", "schedule": [0, 0.25]},
        random_share=0,
    )
    trainer, log = new_run(config).trainer, []
    for _ in range(10):
        cap = trainer.tax_cap
        log.append(trainer.advance(1) | {"cap": cap, "top": trainer.batch.government.rates.max()})
    assert [row["labor_cost"] for row in log] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8] + [1] * 5)
    assert [row["cap"] for row in log] == [0] * 6 + [0.25, 0.5, 0.75, 1]
    assert [row["workers_ent_coef"] for row in log] == pytest.approx([0] * 6 + [0.2, 0.4, 0.6, 0.8])
    assert all(row["top"] <= row["cap"] for row in log[5:])
    assert log[6]["top"] == pytest.approx(0.2)
    assert opens_at(config).steps == 9 * 16


def test_a_first_phase_alone_keeps_its_last_workers():
    run = finish(new_run(small(first_phase__share=1)))
    assert run.best.timesteps == 160
    assert {row["tax_cap"] for row in run.history} == {0}


def test_frozen_workers_stay_and_learning_ones_start_where_others_ended(labor_workers):
    start = econ_env.planners.Policy.load(f"{labor_workers}/workers.npz")
    frozen = finish(new_run(small(workers__start=labor_workers, workers__play="frozen")))
    np.testing.assert_equal(frozen.trainer.policies()["workers"].members, start.members)
    assert frozen.history[0]["tax_cap"] == 1, "there is no first phase"
    taken_up = new_run(small(workers__start=labor_workers)).trainer.policies()["workers"]
    for ours, theirs in zip(taken_up.members[0], start.members[0], strict=True):
        np.testing.assert_allclose(ours[1], theirs[1], atol=1e-5)
    np.testing.assert_equal(taken_up.training_layer, start.training_layer)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (lambda start: small(WORLD, workers__start=start), r"shape \(6,\).*shape \(109,\)"),
        (lambda _: small(workers__start="trained"), r"shape \(109,\).*shape \(6,\)"),
        (
            lambda _: small(WORLD, workers__start="trained", top__env__worker_view="full"),
            r"shape \(109,\).*shape \(1227,\)",
        ),
        (
            lambda start: small(workers__start=start, top__env__bracket_cutoffs=[0, 1, 2]),
            r"shape \(6,\).*shape \(7,\)",
        ),
        (lambda start: small(workers__start=start, top__env__max_hours=50), "acts in"),
        (lambda _: small(planner__play=[0.1, 0.2, 0.3]), "must hold 2 numbers"),
        (lambda _: small(planner__play="frozen"), "say which planner"),
        (lambda _: small(planner__play="sez"), "did you mean 'saez'"),
        (lambda _: small(workers__play="frozen"), "need a workers.start"),
        (lambda _: small(workers__play="scripted", planner__play=0.2), "neither side learns"),
        (lambda _: small(WORLD, top__env__workers="trained"), "drop env.workers"),
        (lambda _: small(WORLD, top__algo="fictitious-play", top__hyperparameters={}), "labor"),
    ],
)
def test_sides_that_do_not_fit_are_refused_before_anything_is_written(
    config, message, labor_workers, tmp_path
):
    with pytest.raises(ValueError, match=message):
        train(config(labor_workers), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("role", ["workers", "planner"])
def test_a_phase_that_diverges_names_the_side_and_keeps_its_last_checkpoint(role, tmp_path):
    wild = {"kind": "linear", "warmup": 0.3, "slope": 100, "start": 0.001, "end": 1e30}
    with pytest.raises(DivergedError, match=f"{role}.learning_rate.*checkpoint is kept"):
        train(small(**{f"{role}__learning_rate": wild}), tmp_path)
    state = RunFolder(tmp_path).load_checkpoint(print)["trainer"]
    assert state["timesteps"] > 0
    assert np.abs(state["learner"][role]["weights"]).max() < 100
    assert RunFolder(tmp_path).read_summary()["status"] == "diverged"
    assert load_planner(tmp_path, latest=True).rate_grid


def test_evolution_finds_the_best_flat_rate_and_exports_what_it_plays():
    keywords = {"skills": [1, 2, 4, 9], "n_periods": 4}
    batch = PlannerBatch("TaxEconomy-v0", 16, keywords)
    planner = EvolvingPlanner(batch, 16, ["level"])
    planner.pace = {"learning_rate": 0.02, "spread": 0.1}
    for seed in range(60):
        list(train_periods(planner, batch, seed, 1.0))
    found = econ_env.evaluate(planner.policy, "TaxEconomy-v0", keywords, 1).rates
    best = econ_env.evaluate(econ_env.planners.BestFlat(), "TaxEconomy-v0", keywords, 1).rates
    np.testing.assert_allclose(found, best, atol=0.06)
    planner.load_state_dict({"mean": [0, 0.11, 0.6, -0.4, 0, 0, 0, 0.31, 0.2]})
    planner.pace = {"learning_rate": 0, "spread": 0}
    list(train_periods(planner, batch, 0, 1.0))
    exported = econ_env.evaluate(planner.policy, "TaxEconomy-v0", keywords, 1).rates[0]
    np.testing.assert_allclose(exported[-1], batch.government.rates[0])
    assert exported[:, 0].tolist() == [0.5, 0.4, 0.3, 0.2]


def test_a_gate_waits_for_the_first_phase():
    gate = {"kind": "gated", "metric": "tax_cap", "step": 0.5, "n_episodes": 2, "settled": 9}
    config = small(first_phase__share=0.5, top__curriculum__schedule=gate)
    trainer = new_run(config).trainer
    caps = [(trainer.advance(1), trainer.tax_cap)[1] for _ in range(7)]
    assert caps == [0] * 6 + [0.5]


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("name", ["labor", "fictitious", "world"])
def test_a_run_that_was_stopped_in_format_1_goes_on_with_its_own_networks(name, tmp_path):
    """The fixtures are never regenerated: a new format adds a folder beside them."""
    folder = RunFolder(shutil.copytree(FIXTURES / name, tmp_path / name))
    run = new_run(config := load_config(folder.path))
    stored = upgraded_checkpoint(folder.load_checkpoint(print), config)
    run.load_state_dict(stored)
    for role in ("workers", "planner"):
        ours, theirs = run.trainer.policies()[role], Policy.load(folder.policy_file(role, True))
        for layer, expected in zip(ours.members[-1], theirs.members[-1], strict=True):
            np.testing.assert_allclose(layer[0], expected[0], atol=1e-5)
            np.testing.assert_allclose(layer[1], expected[1], atol=1e-4)
    workers, expected = (
        s["learner"]["workers"] for s in (run.state_dict()["trainer"], stored["trainer"])
    )
    workers, expected = workers.get("response", workers), expected.get("response", expected)
    np.testing.assert_equal(workers["optimizer"], expected["optimizer"])
    before = rows(folder.metrics)
    assert train(folder.config, folder.path)["timesteps"] == 160
    assert rows(folder.metrics)[: len(before)] == before


def test_mirrored_variations_meet_the_same_population():
    batch = PlannerBatch("TaxEconomy-v0", 4, {"n_workers": 3, "n_periods": 1})
    planner = EvolvingPlanner(batch, 4, ["level"])
    planner.pace = {"learning_rate": 0, "spread": 0.1}
    list(train_periods(planner, batch, 0, 1.0))
    first, second, third, fourth = batch.economy.skills().tolist()
    assert first == second != third == fourth


def test_a_worker_who_deviates_from_idling_at_a_cost_finds_the_gain():
    """Untrained workers pay for random moves, and one who learns stops making them."""
    config = small(WORLD, workers__n_steps=10, workers__learning_rate=0.02)
    naive = new_run(config).trainer.policies()["workers"]
    found = gains_from_deviating(config, FreeMarket(), naive, 1.0, 320, 8, lambda _: None)
    assert np.mean([row["gain"] for row in found]) > 1.5
