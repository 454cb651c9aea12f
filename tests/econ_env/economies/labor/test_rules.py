"""The kernels against a slow engine and a brute-force search."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from econ_env.economics.welfare import WELFARE_NAMES
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.supply import Tax
from tests.reference.labor import Labor


@st.composite
def economies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    skills = 3 * np.exp(1.5 * rng.standard_normal(draw(st.integers(2, 40))))
    skills[1:] *= rng.random(len(skills) - 1) > 0.1
    n_brackets = draw(st.integers(1, 8))
    keywords = {
        "bracket_cutoffs": [0, *np.cumsum(rng.exponential(60, n_brackets - 1)).tolist()],
        "max_hours": draw(st.sampled_from([5, 30, 100])),
        "labor_cost": draw(st.sampled_from([0.0005, 0.02])),
        "labor_exponent": draw(st.sampled_from([1.3, 2, 3.5, 8])),
        "welfare": draw(st.sampled_from(WELFARE_NAMES)),
        "inequality_aversion": draw(st.sampled_from([0, 0.5, 1, 3])),
        "revenue_requirement": draw(st.sampled_from([0, 0, 0.7])),
        "participation_cost": draw(st.sampled_from([[0], [3], rng.exponential(30, len(skills))])),
    }
    action = draw(st.lists(st.integers(0, 30), min_size=n_brackets, max_size=n_brackets))
    return skills.tolist(), keywords, action


def play(skills, keywords, action):
    try:
        env = gym.make("econ_env:TaxEconomy-v0", skills=skills, rate_min=-0.5, **keywords)
    except ValueError as error:
        assume("cannot be met" not in str(error))
        raise
    env.reset(seed=0)
    _, reward, _, _, info = env.step(action)
    return env.unwrapped.snapshot(), reward, info


@settings(max_examples=300)
@given(economies())
def test_a_period_equals_the_reference(case):
    skills, keywords, action = case
    snapshot, reward, info = play(*case)
    workers, totals = Labor(**keywords).play(skills, info["rates"])
    untaxed, untaxed_totals = Labor(**keywords).play(skills, [0] * len(action))
    assert snapshot["skill"].tolist() == skills
    for name, values in workers.items():
        np.testing.assert_allclose(snapshot[name], values, rtol=1e-9, atol=1e-9, err_msg=name)
    assert {name: info[name] for name in totals} == pytest.approx(totals, rel=1e-9, abs=1e-9)
    gain = totals["welfare"] - untaxed_totals["welfare"]
    if not any(untaxed["income"]):
        untaxed, _ = Labor(**keywords | {"participation_cost": [0]}).play(skills, [0] * len(action))
    assert reward == pytest.approx(gain / np.mean(untaxed["income"]), abs=1e-8)
    kept = snapshot["income"].mean() - snapshot["coin"].mean()
    assert kept == pytest.approx(keywords["revenue_requirement"], abs=1e-6), "the rest is rebated"


@settings(max_examples=40)
@given(economies())
def test_no_other_hours_pay_better(case):
    skills, keywords, _ = case
    snapshot, _, info = play(*case)
    economy, rates = Labor(**keywords), info["rates"].tolist()
    costs = np.resize(economy.participation_cost, len(skills))
    for skill, hours, q in zip(skills, snapshot["hours"], costs, strict=True):
        tried = (economy.payoff(skill, h, rates, q) for h in np.linspace(0, economy.max_hours, 500))
        assert 0 <= hours <= economy.max_hours
        assert economy.payoff(skill, hours, rates, q) >= max(tried) - 1e-9


@settings(max_examples=60)
@given(economies())
def test_calibration_foresees_the_incomes_that_workers_choose(case):
    skills, keywords, _ = case
    snapshot, _, info = play(*case)
    config = LaborConfig.parse({"skills": skills, **keywords})
    tax = Tax(np.array(config.bracket_cutoffs), info["rates"])
    foreseen = config.supply(config.skills).incomes(tax, config.skills * config.max_hours)
    assert foreseen == pytest.approx(snapshot["income"], rel=1e-9)


def test_a_tie_goes_to_the_lower_income():
    # With effort l^2 and 50% on the first 24, skill 8 gets 4 from either 2 hours or 4.
    keywords = {"bracket_cutoffs": [0, 24], "labor_cost": 1, "labor_exponent": 2}
    assert Labor(**keywords).payoff(8, 2, [0.5, 0]) == Labor(**keywords).payoff(8, 4, [0.5, 0])
    assert play([8, 8.001], keywords, [20, 10])[0]["hours"] == pytest.approx([2, 4.0005])


def test_when_nobody_works_all_are_equal():
    _, _, info = play([1, 50], {}, [30] * 7)
    assert (info["productivity"], info["equality"], info["welfare"]) == (0, 1, 0)


def test_a_levy_can_push_equality_below_zero():
    snapshot, _, info = play([0, 50], {}, [0] * 7)
    assert snapshot["coin"][0] < 0
    assert info["equality"] < 0


def test_no_tax_earns_exactly_nothing():
    assert play([1, 2, 30], {}, [10] * 7)[1] == 0


def drawn_skills(n_envs, **keywords):
    envs = gym.make_vec("econ_env:TaxEconomy-v0", n_envs, **keywords)
    envs.reset(seed=0)
    return envs.snapshot()["skill"]


def test_drawn_skills_are_lognormal_with_a_spread_of_their_own():
    logs = np.log(drawn_skills(200, n_workers=2000))
    assert np.median(logs) == pytest.approx(np.log(3), abs=0.01)
    assert np.quantile(logs.std(axis=1), [0.02, 0.5, 0.98]) == pytest.approx(
        [0.51, 0.8, 1.09], abs=0.05
    )


def test_a_pareto_tail_has_its_index():
    top = drawn_skills(1, n_workers=200_000, pareto_tail=2.5)[0, -10_000:]
    assert 1 / np.log(top / top[0]).mean() == pytest.approx(2.5, rel=0.04)


def test_a_welfare_function_is_called_once_per_batch_in_the_order_of_skills():
    shapes = []

    def first_worker(allocation):
        shapes.append(allocation.coin.shape)
        return allocation.utility[:, 0]

    envs = gym.make_vec("econ_env:TaxEconomy-v0", 4, skills=[9, 1, 3], welfare=first_worker)
    envs.reset()
    before = envs.snapshot()
    reward = envs.step(np.full((4, 7), 8))[1]
    gain = envs.snapshot()["utility"][:, 0] - before["utility"][:, 0]
    assert shapes == [(4, 3)] * 2
    np.testing.assert_allclose(reward, gain / before["income"].mean())


@pytest.mark.parametrize("result", [[np.nan], [1.0, 2.0]])
def test_a_bad_welfare_function_is_named(result):
    def my_welfare(allocation):
        return result

    with pytest.raises(ValueError, match="my_welfare"):
        gym.make("econ_env:TaxEconomy-v0", welfare=my_welfare).reset()
