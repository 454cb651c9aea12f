"""A limit on hours that the user did not choose neither stops a response nor misleads learners."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env.evaluation.play import Episodes
from econ_env.planners import BestFlat

LABOR, DYNAMIC, LEARNING = "TaxEconomy-v0", "DynamicTaxEconomy-v0", "LearningTaxEconomy-v0"
STORED = Path(__file__).parents[3] / "fixtures/labor-format-1/episodes.json"


def measured_elasticity(env_id, rate=0.3, **keywords):
    totals = []
    for each in (0.0, rate):
        economy = next(Episodes(env_id, keywords, 30).batches()).economy
        for _ in range(10):
            economy.play_period(np.full((30, economy.config.n_brackets), each), np.ones(30, bool))
        totals.append(economy.incomes().sum())
    return np.log(totals[1] / totals[0]) / np.log(1 - rate)


@pytest.mark.parametrize(
    ("keywords", "elasticity"),
    [
        ({"labor_exponent": 2}, 1),
        ({"labor_exponent": 1.25}, 4),
        ({"labor_exponent": [2, 2], "skills": [1, 2, 4, 12]}, 1),
        ({"labor_cost": [1e-6, 1]}, 0.4),
        ({"skill_median": 300}, 0.4),
        ({"skill_spread": 3}, 0.4),
        ({"pareto_tail": 1.5}, 0.4),
        ({"skills": [30, 4000]}, 0.4),
        ({"skill_distribution": [1, 1, 1, 900]}, 0.4),
        ({"skill_distribution": lambda q: 50 * q**-0.6}, 0.4),
        ({"skills": [10, 150], "rate_min": -1, "rate": -1.0}, 0.4),
    ],
)
def test_workers_respond_with_their_whole_elasticity(keywords, elasticity):
    assert measured_elasticity(LABOR, **keywords) == pytest.approx(elasticity)


@pytest.mark.parametrize("keywords", [{}, {"labor_exponent": 2}, {"skills": [100, 170]}])
def test_drifting_workers_do_too(keywords):
    own = {"elasticity": 3, "hours_adjustment": 1}
    assert measured_elasticity(DYNAMIC, **own, **keywords) == pytest.approx(3)


def test_the_best_flat_rate_at_an_exponent_of_2_is_the_one_on_paper():
    keywords = {"skills": np.geomspace(1, 40, 30), "labor_exponent": 2}
    gini = 1 - econ_env.evaluate([0], "FlatTaxEconomy-v0", keywords, 1).equality
    best = econ_env.evaluate(BestFlat(), "FlatTaxEconomy-v0", keywords, 1)
    assert best.rates[0, 0] == pytest.approx(1 - 0.5 / gini)


@pytest.mark.parametrize("env_id", [LABOR, DYNAMIC, LEARNING, "FlatTaxEconomy-v0"])
@pytest.mark.parametrize(
    "keywords",
    [{}, {"rate_min": -0.5, "labor_exponent": 6}, {"n_workers": 10**6, "n_periods": 999}],
)
def test_the_usual_limit_stays_where_it_suits(env_id, keywords):
    assert Episodes(env_id, keywords).config.max_hours == 100


def test_a_limit_that_is_given_binds():
    assert measured_elasticity(LABOR, skills=[3, 9], labor_exponent=2, max_hours=100) == 0


def test_hours_beyond_all_reason_are_refused():
    with pytest.raises(ValueError, match=r"labor_exponent.*Give elasticity instead"):
        gym.make(LABOR, labor_exponent=1.01)


@pytest.mark.parametrize(
    "keywords",
    [{"labor_exponent": 20}, {"labor_exponent": 20, "max_hours": 100}, {"elasticity": 0.05}],
)
def test_learners_find_their_hours_under_steep_costs(keywords):
    keywords |= {"skills": np.geomspace(1, 12, 100), "n_periods": 250}
    envs, exact = (gym.make_vec(env_id, 4, **keywords) for env_id in (LEARNING, LABOR))
    envs.reset(seed=0), exact.reset(seed=0)
    outputs = [envs.step(np.full((4, 7), 6))[4]["productivity"] for _ in range(250)]
    best = exact.step(np.full((4, 7), 6))[4]["productivity"][0]
    assert np.mean(outputs[-20:]) == pytest.approx(best, rel=0.15)


@pytest.mark.parametrize(
    ("keywords", "fix"),
    [({"max_hours": 1e9}, "Leave max_hours out"), ({"labor_exponent": 1.5}, "give elasticity")],
)
def test_a_range_in_which_learners_get_lost_is_refused(keywords, fix):
    with pytest.raises(ValueError, match=f"max_hours=.*{fix}"):
        gym.make(LEARNING, **keywords)
    game = next(Episodes(LABOR, keywords, 1).batches(as_game=True)).game
    with pytest.raises(ValueError, match=fix):  # where a trainer's workers would learn
        game.worker_accounts(np.zeros((1, 7)), np.zeros((2, 1, 100)))


@pytest.mark.parametrize("case", json.loads(STORED.read_text()))
def test_a_limit_of_100_replays_stored_episodes(case):
    env = gym.make(case["config"]["env_id"], **case["config"]["env"], max_hours=100)
    env.reset(seed=0)
    rewards = [env.step(np.full(env.action_space.shape, level))[1] for level in (6, 12, 3)]
    tolerance = 0.03 if env.unwrapped.workers_learn else 1e-4  # their first network may differ
    assert rewards == pytest.approx(case["rewards"], rel=tolerance, abs=1e-12)
