"""`make_batch`, for both economies."""

import io

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import econ_env
from econ_env.core import threads
from econ_env.planners import BestFlat, Policy, Saez
from tests.reference.world_play import WORLD, random_actions

LABOR = "TaxEconomy-v0"
SMALL = {WORLD: {"n_periods": 3, "period_length": 20}, LABOR: {"n_periods": 3, "n_workers": 4}}
both_economies = pytest.mark.parametrize("env_id", [WORLD, LABOR])


def make(env_id, n_envs=2, seed=0, **keywords):
    return econ_env.make_batch(env_id, n_envs, seed, **SMALL[env_id] | keywords)


def worker_actions(batch, rng):
    if batch.worker_masks is None:
        return rng.uniform(0, 100, (batch.n_envs, 4))
    return random_actions(rng, batch.worker_masks)


def advance(batch, n_steps, level=10):
    rng = np.random.default_rng(0)
    levels = None if batch.planner else np.full((batch.n_envs, 7), level)
    return [batch.step(worker_actions(batch, rng), levels) for _ in range(n_steps)][-1]


def steps_per_period(batch):
    return getattr(batch.config, "period_length", 2)


def assert_same_state(state, other):
    assert all(np.array_equal(state[name], other[name]) for name in state)


@both_economies
def test_replica_i_equals_a_single_env_seeded_s_plus_i(env_id, monkeypatch):
    monkeypatch.setattr(threads, "n_free_threads", lambda: 3)
    monkeypatch.setattr(threads, "_MICROSECONDS_PER_THREAD", 1e-6)
    batch, single, rng = make(env_id, 5, seed=7), make(env_id, 1, seed=10), np.random.default_rng(0)
    step, alone = batch.reset(), single.reset()
    while not step.done:
        actions = worker_actions(batch, rng), rng.integers(21, size=(5, 7))
        step, alone = batch.step(*actions), single.step(*(each[3:4] for each in actions))
        assert all(np.array_equal(a[3], b[0]) for a, b in zip(step[:4], alone[:4], strict=True))
    assert alone.done
    with pytest.raises(ResetNeeded):
        batch.step(*actions)


@both_economies
def test_only_the_first_planner_action_of_a_period_counts(env_id):
    batch = make(env_id)
    batch.reset()
    advance(batch, 1, level=4)
    assert not batch.planner_acts
    advance(batch, steps_per_period(batch) - 1, level=20)
    assert batch.planner_acts
    assert (batch.info()["rates"] == 0.2).all()


@pytest.mark.parametrize(
    ("env_id", "actions", "levels"),
    [(LABOR, [3, 12], [3, 12]), ("TaxEconomyContinuous-v0", [-0.79, 1], [3, 30])],
)
def test_within_a_period_each_replicas_mask_opens_its_own_rates(env_id, actions, levels):
    batch = econ_env.make_batch(env_id, 2, 0, n_workers=4, rate_min=-0.5)
    batch.reset()
    assert (batch.planner_masks.all(), batch.workers_act) == (True, False)
    batch.step(np.zeros((2, 4)), np.c_[actions].repeat(7, axis=1))
    assert (batch.planner_masks == np.tile(np.eye(31)[levels], 7)).all()
    assert batch.workers_act


def test_shaped_rewards_are_pay_less_tax_and_effort_over_untaxed_income():
    batch = make(LABOR, 1, skills=[2, 5, 9, 20], planner=[0.3] * 7, shaped_rewards=True)
    batch.reset()
    untaxed, hours = batch.snapshot()["income"], np.array([[5.0, 20, 25, 30]])
    assert not batch.step(hours).worker_rewards.any()
    utility = 0.7 * hours * [2, 5, 9, 20] - 0.0005 * hours**3.5
    assert batch.step(hours).worker_rewards == pytest.approx(utility / untaxed)
    assert not batch.step(hours).worker_rewards.any()


def test_shaped_rewards_in_the_world_feel_the_tax_sooner_and_add_up_to_the_same():
    def rewards(**keywords):
        batch, found = make(WORLD, planner=[0.5] * 7, period_length=100, **keywords), []
        batch.reset()
        for _ in range(100):
            batch._game.script_actions(batch.info()["rates"], np.ones(2, bool))
            found.append(batch.step(batch._game.worker_actions).worker_rewards.copy())
        return np.array(found)

    plain, shaped = rewards(), rewards(shaped_rewards=True)
    assert shaped.sum(axis=0) == pytest.approx(plain.sum(axis=0))
    assert shaped[-1].min() > plain[-1].min() + 1  # the tax day


@both_economies
def test_the_mask_opens_as_episodes_are_completed(env_id):
    batch = make(env_id, tax_annealing_schedule=(0, 0.25))
    for n_open, cap in ((1, 0), (6, 0.25), (11, 0.5)):
        batch.reset()
        assert (batch.planner_masks.reshape(2, 7, 21).sum(axis=-1) == n_open).all()
        assert advance(batch, 3 * steps_per_period(batch), level=20).done
        assert (batch.info()["rates"] == cap).all()
    assert batch.completions.tolist() == [3, 3]


@both_economies
def test_a_cap_set_after_the_first_step_waits_for_the_reset(env_id):
    batch = make(env_id, tax_annealing_schedule=(0, 0.1))
    batch.reset()
    batch.set_completions(5)
    advance(batch, 1)
    batch.set_completions(9)
    batch.set_tax_cap(0.2)
    assert batch.tax_cap.tolist() == [0.5, 0.5]
    batch.reset()
    assert batch.tax_cap.tolist() == [0.2, 0.2]


@both_economies
@pytest.mark.parametrize("n_steps", [2, 3])
def test_a_saved_state_continues_alike(env_id, n_steps):
    batch, other, file = make(env_id), make(env_id, seed=99), io.BytesIO()
    batch.reset()
    step = advance(batch, n_steps)
    np.savez(file, **batch.state_dict())
    other.load_state_dict(np.load(io.BytesIO(file.getvalue())))
    assert all(map(np.array_equal, step, other.last_step()))
    assert all(map(np.array_equal, advance(batch, 3), advance(other, 3)))
    assert all(map(np.array_equal, batch.reset(), other.reset()))


@both_economies
@pytest.mark.parametrize("n_steps", [0, 1])
@pytest.mark.parametrize(
    ("workers", "planner", "message"),
    [
        (np.full((2, 4), 101), np.ones((2, 7)), "worker 0 in env 0 is 101"),
        (np.full((2, 4), -1), np.ones((2, 7)), "must lie in"),
        (np.full((2, 4), np.nan), np.ones((2, 7)), "must lie in"),
        (np.ones((2, 3)), np.ones((2, 7)), r"shape \(2, 4\)"),
        (np.ones((2, 4)), np.full((2, 7), 21), "bracket 0 in env 0 is 21"),
        (np.ones((2, 4)), np.full((2, 7), 0.5), "must lie in"),
        (np.ones((2, 4)), [[1] * 7, [1]], r"shape \(2, 7\)"),
    ],
)
def test_bad_actions_raise_and_change_nothing(env_id, n_steps, workers, planner, message):
    batch = make(env_id)
    batch.reset()
    for _ in range(n_steps):
        advance(batch, 1)
    before = batch.state_dict()
    with pytest.raises(ValueError, match=message):
        batch.step(workers, planner)
    assert_same_state(before, batch.state_dict())


@both_economies
def test_planner_takes_rates_a_baseline_or_a_policy_file(env_id, tmp_path):
    bias = np.tile(np.eye(21, dtype=np.float32)[6], 7)
    probe = make(env_id)
    names, grid = probe.planner_observation_names, probe.config.rate_grid.tolist()
    layer = np.zeros((147, len(names)), np.float32), bias
    Policy([[layer]], "tanh", "categorical", [7], names, grid).save(tmp_path / "planner.npz")
    for planner in ([0.3] * 7, np.full((2, 7), 0.3), BestFlat(0.3), tmp_path / "planner.npz"):
        batch = make(env_id, planner=planner)
        batch.reset()
        advance(batch, 1)
        assert (batch.info()["rates"] == 0.3).all()
    with pytest.raises(ValueError, match="pass no planner_actions"):
        batch.step(np.zeros((2, 4)), np.zeros((2, 7)))
    with pytest.raises(ValueError, match=r"30% is 0\.3"):
        make(env_id, planner=[30] * 7)


def test_a_baseline_planner_is_shown_the_incomes_of_learning_workers():
    batch = make(LABOR, planner=Saez(0.4))
    batch.reset()
    advance(batch, 6)
    assert batch.info()["rates"].any()


def test_workers_who_best_respond_replay_the_gymnasium_labor_economy():
    keywords, levels = {"skills": [9.0, 2.0, 30.0, 5.0]}, [2, 9, 4, 12, 6, 8, 3]
    env, batch = gym.make(LABOR, **keywords), econ_env.make_batch(LABOR, 1, **keywords)
    assert (env.reset()[0] == batch.reset().planner_obs[0]).all()
    observation, reward, *_ = env.step(levels)
    best = env.unwrapped.snapshot()
    announced = batch.step(np.zeros((1, 4)), [levels])
    seen = dict(zip(batch.worker_observation_names, announced.worker_obs[0].T, strict=True))
    assert seen["rate_3"] == pytest.approx([0.6] * 4)
    assert seen["log_skill"].argsort().tolist() == [1, 3, 0, 2]
    assert not announced.worker_rewards.any()
    assert not announced.planner_rewards.any()
    worked = batch.step([best["hours"]])
    assert worked.worker_rewards[0] == pytest.approx(best["utility"])
    assert worked.planner_rewards[0] == pytest.approx(reward)
    assert worked.planner_obs[0] == pytest.approx(observation)


def test_workers_is_not_a_keyword_of_the_game():
    with pytest.raises(ValueError, match="here you play the workers"):
        make(WORLD, workers="trained")
