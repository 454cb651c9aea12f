"""`elasticity` changes the response to a tax, and nothing else."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_env
from econ_env import calibrate, evaluate, optimal_tax
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.search.rate_tester import RateTester
from econ_env.evaluation.play import Episodes
from econ_env.planners import BestFlat
from tests.econ_env.economies.labor.test_rules import economies
from tests.reference.labor import Labor

LABOR, FLAT = "TaxEconomy-v0", "FlatTaxEconomy-v0"
STILL = {"skill_noise": 0}
US = [0.10, 0.12, 0.22, 0.24, 0.32, 0.35, 0.37]
WAGES = np.random.default_rng(0).permutation([0, 0, 0, 9.7, 39.475, *np.geomspace(2, 900, 55)])


def played(rates, env_id=LABOR, n_periods=1, **keywords):
    """The workers after these periods, in the episode of seed 0."""
    economy = next(Episodes(env_id, keywords, 1).batches()).economy
    for _ in range(n_periods):
        economy.play_period(np.full((1, economy.config.n_brackets), rates, float), np.ones(1, bool))
    return economy.snapshot(0)


@pytest.mark.parametrize("elasticity", [0.05, 1, 10, [0.2, 1.5]])
@pytest.mark.parametrize("people", [{}, {"max_hours": 20}, {"labor_cost": [1e-6, 0.01]}])
def test_untaxed_workers_stay_as_they_are_and_all_respond(elasticity, people):
    own = people | {"elasticity": elasticity}
    same = {"skills": (untaxed := played(0, **own))["skill"]}
    for name in ("hours", "income"):
        assert untaxed[name] == pytest.approx(played(0, **same, **people)[name], rel=1e-12)
    measured = np.log(played(0.3, **own)["income"] / untaxed["income"]) / np.log(0.7)
    assert measured == pytest.approx(np.resize(elasticity, 100))


def test_the_response_to_a_subsidy_is_not_cut_short():
    untaxed, subsidised = (played(t, elasticity=3, rate_min=-1)["income"] for t in (0, -1))
    assert subsidised == pytest.approx(8 * untaxed)


@settings(max_examples=60)
@given(economies(), st.sampled_from([0.05, 0.3, 1, 4]))
def test_each_worker_plays_the_references_best_response(case, elasticity):
    skills, keywords, action = case
    shared = {name: keywords[name] for name in ("bracket_cutoffs", "max_hours")}
    rates, x = np.array(action) / 20 - 0.5, 1 + 1 / elasticity
    after = played(rates, skills=skills, elasticity=elasticity, rate_min=-0.5, **shared)
    for i, skill in enumerate(skills):
        hours = Labor(**shared).best_hours(skill, 0 * rates) or 1
        own = Labor(**shared, labor_cost=skill / (x * hours ** (x - 1)), labor_exponent=x)
        assert after["hours"][i] == pytest.approx(best := own.best_hours(skill, rates), abs=1e-8)
        effort = after["coin"][i] - after["utility"][i]
        assert effort == pytest.approx(own.labor_cost * best**x, rel=1e-7, abs=1e-7)


def test_the_best_flat_rate_is_the_one_on_paper():
    keywords = {"skills": np.geomspace(1, 40, 30), "elasticity": 1}
    gini = 1 - evaluate([0], FLAT, keywords, 1).equality
    assert evaluate(BestFlat(), FLAT, keywords, 1).rates[0, 0] == pytest.approx(1 - 0.5 / gini)


def test_the_same_people_stay_at_home_with_no_tax():
    costs = {"participation_cost": [20, 60]}
    working = [played(0, **costs, **own)["income"] > 0 for own in ({}, {"elasticity": 2})]
    assert 0.2 < working[0].mean() < 0.8
    assert working[0].tolist() == working[1].tolist()


def test_the_mirrlees_bound_follows_it():
    keywords = {"skills": np.geomspace(1, 20, 40), "welfare": "fixed_weight_utility"}
    same = calibrate(played(0, **keywords)["income"], elasticity=1, income_floor=1).keywords
    ours, theirs = (
        next(Episodes(LABOR, each, 1).batches()).economy.bounds()["Mirrlees bound"]
        for each in (keywords | {"elasticity": 1}, same | {"welfare": keywords["welfare"]})
    )
    assert ours == pytest.approx(theirs)


def test_workers_in_the_game_bear_the_same_costs():
    keywords = {"skills": [9, 0, 4, 2], "elasticity": [0.1, 2], "participation_cost": [1, 0]}
    exact = played(0.4, **keywords)
    batch = econ_env.make_batch(LABOR, 1, **keywords)
    assert batch.reset().worker_obs[0, :, -1] == pytest.approx([0.1, 2, 0.1, 2])
    batch.step(np.zeros(4), [8] * 7)
    assert batch.step(exact["hours"]).worker_rewards[0] == pytest.approx(exact["utility"])


def test_a_state_dict_holds_the_drawn_workers_own_costs():
    old, new = (gym.make(LABOR, elasticity=0.1, max_hours=25).unwrapped for _ in range(2))
    old.reset(seed=0)
    new.load_state_dict(old.state_dict())
    assert new.step([3] * 7)[1] == old.step([3] * 7)[1]
    assert new.snapshot()["utility"].tolist() == old.snapshot()["utility"].tolist()


@pytest.mark.parametrize("elasticity", [0.05, 1.5, [0.2, 1]])
@pytest.mark.parametrize(
    "fit", [{}, {"elasticity": np.linspace(0.1, 1, 60)}, {"participation_elasticity": 0.5}]
)
def test_calibrated_workers_keep_their_incomes_under_the_status_quo(elasticity, fit):
    keywords = calibrate(WAGES, "us-federal", **fit).keywords | {"elasticity": elasticity}
    assert played(US, **keywords)["income"] == pytest.approx(WAGES)


@pytest.mark.parametrize("under", [0.25, [0.1, 0.7, 0.1, 0.1, 0.1, 0.1, 0.1]])
def test_it_gives_the_economy_that_calibration_would(under):
    """Where rates fall, a higher elasticity widens the gap, and some must leave their income."""
    first = calibrate(WAGES, under, participation_elasticity=0.5 * (under == 0.25))
    again = calibrate(
        first.fitted_incomes, under, elasticity=1, participation_elasticity=0.5 * (under == 0.25)
    )
    for rates in (under, 0.5, US):
        ours = played(rates, **first.keywords, elasticity=1)
        assert ours["utility"] == pytest.approx(played(rates, **again.keywords)["utility"], 1e-5)


def test_a_sample_of_calibrated_workers_keeps_the_response():
    keywords = calibrate(WAGES, 0.25, participation_elasticity=0.5).keywords | {"elasticity": 1}
    whole = RateTester(config := LaborConfig.parse(keywords), config.skills)
    assert np.isin(whole.sample(20).potentials, whole.potentials).all()
    assert np.isin(WAGES[WAGES > 0].round(6), (0.75 * whole.potentials).round(6)).all()


def test_the_optimum_falls_as_it_rises():
    keywords = calibrate(WAGES, 0.25, bracket_cutoffs=[0]).keywords
    low, high = (optimal_tax(**keywords, elasticity=e).rates[0] for e in (0.1, 1))
    assert low > high + 0.2


@pytest.mark.parametrize("hidden", [{}, {"elasticity": 2}])
def test_the_dynamic_economy_keeps_the_fit_too(hidden):
    keywords = calibrate(WAGES, "us-federal").keywords | STILL | hidden
    for n_periods in (0, 3):
        after = played(US, "DynamicTaxEconomy-v0", n_periods, **keywords)
        assert after["income"] == pytest.approx(WAGES)
    assert evaluate([0] * 7, "DynamicTaxEconomy-v0", keywords, 2).mean_return == pytest.approx(0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"elasticity": 1, "labor_exponent": 2}, "elasticity or labor_exponent, not both"),
        ({"elasticity": 0}, "elasticity: must be from 0.05 to 10"),
        ({"elasticity": [1, 2, 3]}, "elasticity lists 3 values for 100 workers"),
    ],
)
def test_bad_keywords_name_the_fix(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(LABOR, **keywords)
