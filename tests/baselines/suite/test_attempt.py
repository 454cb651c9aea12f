"""The budget, and the workers whom a planner meets."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from stable_baselines3 import PPO, SAC

import econ_env
from baselines import TASKS, make_vec_env
from baselines.configs.loading import load_config
from baselines.suite.attempt import attempt
from baselines.suite.rules import follow_rule
from baselines.trainers.sb3.trainer import SB3Trainer
from econ_env.planners import BestFlat, FreeMarket

LABOR = replace(TASKS["labor"], budget=1000, n_episodes=8)
WORLD = replace(
    TASKS["cold-start"], budget=1280, adapt_steps=40, n_episodes=2, measure=lambda r: r.welfare
)


def play(envs, n_steps, level=4):
    envs.reset()
    for _ in range(n_steps // envs.num_envs):
        envs.step(np.full((envs.num_envs, 7), level))
    return envs


def ppo(envs, n_steps):
    return PPO("MlpPolicy", envs, n_steps=n_steps, batch_size=8 * n_steps, n_epochs=1, seed=0)


def test_all_envs_of_a_training_share_one_budget():
    def train(task, seed, more=0):
        play(task.make_envs(10, seed), 600), play(task.make_envs(5, seed), 400 + more)
        return FreeMarket()

    assert attempt(train, LABOR, 0).figures["n_steps"] == 1000
    with pytest.raises(ValueError, match="1,010 steps, which is over the task's budget of 1,000"):
        attempt(lambda task, seed: train(task, seed, 10), LABOR, 0)


def test_an_env_stops_a_training_that_runs_away():
    envs = LABOR.make_envs(50, 0)
    with pytest.raises(ValueError, match="over the task's budget"):
        play(envs, 10**9)
    assert envs.n_steps == 1150


def test_a_model_may_finish_its_last_update_and_take_no_other():
    def learner(n_steps, make=lambda task: task.make_envs(8, 0)):
        return lambda task, seed: ppo(make(task), 6).learn(n_steps)

    assert attempt(learner(1000), LABOR, 0).figures["n_steps"] == 1008
    for train in (learner(1009), learner(1009, lambda task: make_vec_env(task.env_id, 8))):
        with pytest.raises(ValueError, match="1,056 steps"):
            attempt(train, LABOR, 0)


def test_neighbouring_seeds_and_the_test_share_no_episode():
    firsts = [LABOR.make_envs(4, seed).reset() for seed in (0, 1, LABOR.test_seed)]
    firsts.append(next(LABOR.episodes().batches()).observe())
    assert len(np.unique(np.vstack(firsts), axis=0)) == 20
    np.testing.assert_equal(LABOR.make_envs(4, 1).reset(), firsts[1])


def test_our_baselines_meet_the_episodes_that_a_users_model_meets():
    theirs = PPO("MlpPolicy", LABOR.make_envs(4, 3), seed=3).env.reset()
    ours = SB3Trainer(
        load_config({"seed": 3, "curriculum": {"schedule": None}}), LABOR.make_envs(4, 3)
    )
    np.testing.assert_equal(ours._model._last_obs, theirs)


def test_only_the_keywords_of_training_are_free():
    with pytest.raises(ValueError, match="unknown keyword that a task leaves free 'n_workers'"):
        LABOR.make_envs(1, 0, n_workers=2)


def test_a_continuous_model_is_scored_under_its_cap_as_evaluate_scores_it():
    def train(task, seed):
        envs = task.make_envs(10, seed, continuous=True, tax_annealing_schedule=(0, 0.05))
        return SAC("MlpPolicy", envs, learning_starts=1000, buffer_size=1000, seed=seed).learn(400)

    figures, model, _ = attempt(train, LABOR, 0)
    own = econ_env.evaluate(model, "TaxEconomyContinuous-v0", None, 8, LABOR.test_seed)
    assert (figures["value"], figures["tax_cap"]) == (own.mean_return, pytest.approx(0.2))


def test_the_curve_holds_the_returns_without_the_penalty():
    def train(task, seed):
        play(task.make_envs(10, seed, tax_annealing_schedule=(2, 1)), 400, level=8)
        return FreeMarket()

    curve = attempt(train, LABOR, 0).figures["curve"]
    assert (curve["timesteps"], curve["tax_cap"]) == ([100, 200, 300, 400], [0, 0, 0, 1])
    assert curve["return"][:3] == pytest.approx([0, 0, 0], abs=1e-6)
    assert curve["return"][3] > 0.5


@pytest.mark.parametrize("n_steps", [0, 640, 1280])
def test_the_workers_learn_for_the_whole_budget_whatever_the_planner_used(n_steps):
    made = []

    def train(task, seed):
        task.make_envs(1, seed)
        made.append(play(task.make_envs(32, seed), n_steps + 32 * (n_steps == 0)))
        return BestFlat(0.2)

    attempt(train, WORLD, 0)
    assert made[0].batch.workers.n_decisions == pytest.approx(400 * 1280, rel=0.03)


def test_from_a_cold_start_the_flat_rate_comes_in_behind_a_closed_mask():
    flat, constant = (
        attempt(partial(follow_rule, rule), WORLD, 0).figures
        for rule in ("best-flat", "best-constant")
    )
    assert (flat["curve"]["tax_cap"], flat["mean_rate"]) == ([0] * 4, 0)
    assert (constant["tax_cap"], constant["mean_rate"]) == (1, pytest.approx(0.3))


def test_the_best_constant_of_the_drawn_world_comes_in_behind_a_closed_mask_too():
    world = replace(WORLD, name="world")
    figures = attempt(partial(follow_rule, "best-constant"), world, 0).figures
    assert figures["curve"]["tax_cap"] == [0] * 4


def test_the_worlds_reference_taxes_more_where_one_builder_is_paid_more():
    episodes = TASKS["world"].episodes().without_learning()._replace(n_episodes=12)
    rates = episodes.play(follow_rule("best-flat", TASKS["world"], 0)).rates
    batch = econ_env.make_batch("GatherTradeBuild-v0", 12, build_payments="drawn")
    batch.reset(seed=episodes.seed)
    by_highest_pay = batch.snapshot()["build_payment"].max(axis=1).argsort()
    assert np.ptp(rates, axis=(1, 2)).max() == 0
    assert (np.diff(rates[by_highest_pay, 0, 0]) > 0).all()


@pytest.mark.parametrize("trained_on", [[], [True], [False, True]])
def test_a_planner_with_no_spaces_plays_by_its_envs_or_by_its_actions(trained_on):
    def train(task, seed):
        for envs in [task.make_envs(2, seed, continuous) for continuous in trained_on][-1:]:
            play(envs, 20, level=0)
        return lambda observations: np.full((len(observations), 7), -0.4)

    assert attempt(train, LABOR, 0).figures["mean_rate"] == pytest.approx(0.3)


def test_a_seed_meets_the_same_people_in_the_suite_in_a_run_and_under_any_mask():
    def first_skills(schedule, envs=None):
        settings = {"n_envs": 2, "seed": 3, "curriculum": {"schedule": schedule}}
        state = SB3Trainer(load_config(settings), envs).state_dict()["env"]
        return state["economy.skill"]

    expected = first_skills(None)
    np.testing.assert_equal(first_skills([50, 0.01]), expected)
    np.testing.assert_equal(first_skills([50, 0.01], LABOR.make_envs(2, 3)), expected)
