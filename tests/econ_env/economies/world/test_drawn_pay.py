"""Worlds that draw their pay, and the shipped workers in worlds of other pay."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_env
from econ_env.adapters.batch import PlannerBatch
from econ_env.planners import FreeMarket

WORLD, DRAWN = "GatherTradeBuild-v0", {"build_payments": "drawn"}


def begun(n_envs, seed, **keywords):
    batch = PlannerBatch(WORLD, n_envs, DRAWN | keywords, as_game=True)
    batch.seed(seed)
    batch.reset(batch.everyone)
    return batch


def payments(batch):
    return batch.snapshot()["build_payment"]


@settings(max_examples=10)
@given(st.integers(2, 12), st.integers(0, 2**40))
def test_the_pay_runs_from_nearly_equal_to_one_who_earns_four_times_as_much(n_workers, seed):
    pay = payments(begun(200, seed, n_workers=n_workers))
    lead = pay[:, -1] / pay[:, :-1].mean(axis=1)
    assert 1.1 <= lead.min() < 1.2
    assert 3.7 < lead.max() <= 4
    assert (np.diff(pay) > 0).all()
    assert (pay[:, -2] < 1.1 * pay[:, 0]).all()
    np.testing.assert_allclose(pay.mean(axis=1), 16)


def test_a_seed_fixes_the_pay_and_the_next_episode_draws_again():
    batch = begun(3, seed=5)
    first = payments(batch)
    assert np.array_equal(first[2], payments(begun(1, seed=7))[0])
    batch.reset(np.array([True, False, True]))
    assert (payments(batch) != first).all(axis=1).tolist() == [True, False, True]


def test_a_worker_sees_its_own_pay_and_the_planner_sees_none():
    batch = begun(2, seed=0)
    entry = batch.game.worker_observation_names.index("build_payment")
    np.testing.assert_allclose(20 * batch.game.worker_obs[..., entry], payments(batch), rtol=1e-6)
    assert np.array_equal(*batch.observe())


def test_a_state_dict_holds_the_pay():
    env, other = (gym.make(WORLD, **DRAWN).unwrapped for _ in range(2))
    env.reset(seed=0), other.reset(seed=1)
    other.load_state_dict(env.state_dict())
    assert env.step([4] * 7)[1] == other.step([4] * 7)[1] > 0


def test_another_word_is_refused():
    with pytest.raises(ValueError, match='or "drawn"'):
        gym.make(WORLD, build_payments="random")


@pytest.mark.parametrize("pay", ["drawn", 16, 40, [10, 10, 12, 45]])
def test_shipped_workers_do_about_as_well_as_the_script_or_better_under_any_usual_pay(pay):
    utility = {"build_payments": pay, "welfare": "isoelastic_utility", "inequality_aversion": 0}
    shipped, scripted = (
        econ_env.evaluate(FreeMarket(), WORLD, utility | {"workers": workers}, 16).welfare
        for workers in ("trained", "scripted")
    )
    assert shipped > 0.9 * scripted > 0


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        ({"build_payments": [10, 10, 10, 500]}, "from 5 to 60, not 500"),
        ({"build_payments": 1}, "from 5 to 60, not 1"),
        ({"labor_cost": 2}, "with this labor_cost and no tax, worker"),
    ],
)
def test_shipped_workers_are_refused_in_a_world_that_they_cannot_play(world, cause):
    with pytest.raises(ValueError, match=f"{cause}.*Let them adapt.*train new"):
        gym.make(WORLD, workers="trained", **world)
    gym.make("LearningGatherTradeBuild-v0", workers="trained", **world)


def test_they_play_a_new_world_that_they_can_and_adapt_to_one_that_they_cannot():
    gym.make(WORLD, workers="trained", regen_prob=0.02)
    far = {"workers": "trained", "build_payments": 3, "n_periods": 2, "period_length": 10}
    result = econ_env.evaluate(lambda seen: np.zeros(7, int), WORLD, far, 2, adapt_steps=20)
    assert result.workers is not None
