from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_env
from econ_env.economies.savings.utility import equivalent_consumption, utility_of

ID = "SavingsEconomy-v0"
SMALL = {"n_assets": 25, "n_skills": 3, "discount": 0.8, "bracket_cutoffs": [0, 40]}
STORED = Path(__file__).parents[3] / "fixtures/savings-format-1"


def played(action, **keywords):
    """The first period's reward, info and snapshot."""
    env = gym.make(ID, **SMALL | keywords)
    env.reset()
    _, reward, *_, info = env.step(action)
    return reward, info, env.unwrapped.snapshot()


def measured_elasticities(**keywords):
    before, after = (played([level, level, 0], **keywords)[2] for level in (0, 6))
    pay = [seen["income"] / seen["hours"] for seen in (before, after)]
    return np.log(after["hours"] / before["hours"]) / np.log(0.7 * pay[1] / pay[0])


@pytest.mark.parametrize("limit", [None, 22])
@pytest.mark.parametrize("elasticity", [0.05, 0.4, 1, 10])
def test_elasticity_leaves_the_untaxed_economy_as_it_is(elasticity, limit):
    _, usual, usually_seen = played([0] * 3, max_hours=limit)
    reward, info, seen = played([0] * 3, max_hours=limit, elasticity=elasticity)
    assert abs(reward) < 1e-7
    for name in ("welfare", "capital", "interest_rate", "wealth_gini"):
        assert info[name] == pytest.approx(usual[name], rel=1e-6)
    for name in ("income", "hours", "consumption"):
        np.testing.assert_allclose(seen[name], usually_seen[name], rtol=1e-6)


@pytest.mark.parametrize("elasticity", [0.1, 1, 4])
def test_hours_respond_as_asked_under_either_keyword(elasticity):
    for keywords in ({"elasticity": elasticity}, {"labor_exponent": 1 + 1 / elasticity}):
        assert measured_elasticities(**keywords) == pytest.approx([elasticity] * 3, rel=1e-5)


def test_the_usual_elasticity_changes_nothing_and_a_higher_one_makes_a_tax_dearer():
    low, same, high = (played([6, 10, 4], elasticity=each)[0] for each in (0.2, 0.4, 1))
    assert low > same > high
    assert same == pytest.approx(played([6, 10, 4])[0], rel=1e-6)
    with pytest.raises(ValueError, match="elasticity or labor_exponent"):
        gym.make(ID, elasticity=1, labor_exponent=2)


@pytest.mark.parametrize("gap", [-1e-16, 3e-16, 1e-11, -0.9e-4, 1.1e-4])
def test_all_figures_are_continuous_at_a_risk_aversion_of_one(gap):
    def figures(risk_aversion):
        keywords = SMALL | {"risk_aversion": risk_aversion, "n_periods": 3}
        result = econ_env.evaluate([0.3, 0.3, 0.2], ID, keywords, n_episodes=1)
        gains = result.incidence["charts"]["gains"]["y"]
        return [result.mean_return, result.welfare, *result.incidence["figures"].values(), *gains]

    assert figures(1 + gap) == pytest.approx(figures(1), rel=1e-6 + 50 * abs(gap))


@settings(derandomize=True, deadline=None)
@given(st.floats(1e-6, 1e6), st.floats(0.2, 10) | st.floats(1 - 2e-4, 1 + 2e-4))
def test_a_consumption_is_equivalent_to_its_own_utility(consumption, risk_aversion):
    order = 1 - risk_aversion
    found = equivalent_consumption(utility_of(consumption, order), order)
    assert found == pytest.approx(consumption, rel=1e-9)


def test_welfare_is_the_equal_consumption_that_is_as_good():
    _, untaxed, seen = played([0] * 3)
    assert untaxed["welfare"] == pytest.approx(1 / (seen["mass"] / seen["consumption"]).sum())
    reward, taxed, _ = played([6, 6, 4])
    assert taxed["welfare"] / untaxed["welfare"] == pytest.approx(1 / (1 - reward))


@pytest.mark.parametrize(
    "keywords",
    [
        {"risk_aversion": 10, "labor_cost": 1e12, "labor_exponent": 1.2},
        {"labor_cost": 1e-30, "labor_exponent": 1.2},
    ],
    ids=["tiny", "huge"],
)
def test_incomes_beyond_the_range_of_floats_are_refused_by_name(keywords):
    with pytest.raises(ValueError, match=r"risk_aversion.*labor_cost, labor_exponent"):
        gym.make(ID, **keywords)


@pytest.mark.parametrize("labor_cost", [1e-30, 1e12])
def test_within_that_range_the_scale_changes_no_reward(labor_cost):
    usual = played([6, 6, 4], risk_aversion=10)[0]
    assert played([6, 6, 4], risk_aversion=10, labor_cost=labor_cost)[0] == pytest.approx(usual)


def test_an_episode_of_format_1_goes_on_under_its_limit_on_hours():
    keywords = yaml.safe_load((STORED / "config.yaml").read_text())["env"]
    state = dict(np.load(STORED / "episode.npz"))
    actions, rewards = state.pop("next_actions"), state.pop("next_rewards")
    env = gym.make(ID, **keywords, max_hours=100)
    env.reset()
    env.unwrapped.load_state_dict(state)
    assert [env.step(action)[1] for action in actions] == pytest.approx(rewards, rel=1e-9)
