"""Worker types, spending, rebates and distributions, against a search over hours."""

import itertools

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env.planners import BestFlat, Saez

SKILLS, CUTOFFS = np.array([9.0, 1, 4, 2, 12, 3]), [0, 40, 160]
OWN = {
    "skills": SKILLS,
    "bracket_cutoffs": CUTOFFS,
    "rate_step": 0.25,
    "max_hours": 60,
    "labor_exponent": [2.8, 4],
    "labor_cost": [0.0005, 0.002, 0.0001],
    "rebate_weight": [1, 3],
    "public_spending": 0.2,
}


def tax(incomes, rates):
    return np.clip(incomes[..., None] - CUTOFFS, 0, [40, 120, np.inf]) @ rates


def stepped(action, env_id="TaxEconomy-v0", **keywords):
    env = gym.make(env_id, **keywords).unwrapped
    env.reset(seed=0)
    info = env.step(action)[4]
    return env.snapshot(), info


@pytest.mark.parametrize("action", [[0, 0, 0], [1, 3, 0], [3, 1, 2]])
def test_each_type_plays_its_best_response_and_gets_its_share_of_the_rebate(action):
    after, info = stepped(action, **OWN)
    cost, exponent = np.resize(OWN["labor_cost"], 6), np.resize(OWN["labor_exponent"], 6)
    hours = np.linspace(0, 60, 60_001)[:, None]
    utility = SKILLS * hours - tax(SKILLS * hours, info["rates"]) - cost * hours**exponent
    np.testing.assert_allclose(after["hours"], hours[utility.argmax(axis=0), 0], atol=2e-3)
    rebates = after["coin"] - after["income"] + after["tax"]
    np.testing.assert_allclose(
        rebates, 0.8 * after["tax"].sum() * np.resize([1, 3], 6) / 12, atol=1e-9
    )
    np.testing.assert_allclose(after["coin"] - after["utility"], cost * after["hours"] ** exponent)


def test_learning_workers_of_those_types_earn_the_same_by_the_same_hours():
    after, _ = stepped([1, 3, 0], **OWN)
    batch = econ_env.make_batch("TaxEconomy-v0", 1, **OWN)
    batch.reset()
    batch.step(np.zeros(6), [1, 3, 0])
    np.testing.assert_allclose(batch.step(after["hours"]).worker_rewards[0], after["utility"])


@pytest.mark.parametrize("welfare", ["equality_productivity", "inverse_income_utility"])
def test_the_optimum_follows_the_economy(welfare):
    keywords = OWN | {"welfare": welfare, "income_floor": 30}
    env = gym.make("TaxEconomy-v0", n_periods=1000, **keywords)
    env.reset()
    best = max(env.step(action)[4]["welfare"] for action in itertools.product(range(5), repeat=3))
    assert econ_env.optimal_tax(**keywords).welfare == pytest.approx(best)


def test_drawn_types_are_scored_against_their_own_optimum():
    keywords = {"n_workers": 6, "labor_exponent": [2.5, 6], "rebate_weight": [0, 1, 2]}
    env = gym.make("TaxEconomy-v0", **keywords).unwrapped
    env.reset(seed=3)
    best = econ_env.optimal_tax(env.snapshot()["skill"], **keywords)
    result = econ_env.evaluate(best.rates, "TaxEconomy-v0", keywords, 1, seed=3)
    assert result.score == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("change", [{"public_spending": 0.25}, {"rebate_weight": [1, 2, 4, 8]}])
def test_saez_finds_the_best_flat_rate_under_other_rebates(change):
    keywords = {"skills": np.geomspace(1, 30, 40), "welfare": "fixed_weight_utility"}
    saez, best, plain = (
        econ_env.evaluate(planner, "FlatTaxEconomy-v0", keywords | own, 1).rates[0, -1, 0]
        for planner, own in ((Saez(0.4), change), (BestFlat(), change), (BestFlat(), {}))
    )
    assert saez == pytest.approx(best, abs=1e-4)
    assert abs(best - plain) > 0.004


def test_a_quantile_function_is_called_once_a_batch_and_keeps_each_replicas_stream():
    shapes = []

    def pareto(quantiles):
        shapes.append(quantiles.shape)
        return (1 - quantiles) ** -0.5

    envs = gym.make_vec("TaxEconomy-v0", 3, n_workers=2000, skill_distribution=pareto)
    shapes.clear()  # of the look at its tails, which fits max_hours
    envs.reset(seed=0)
    assert shapes == [(3, 2000)]
    skills = envs.call("snapshot")[0]["skill"]
    assert np.median(skills) == pytest.approx(2**0.5, rel=0.05)
    alone, _ = stepped([0] * 7, n_workers=2000, skill_distribution=pareto)
    np.testing.assert_array_equal(alone["skill"], skills)
    assert set(stepped([0] * 7, skill_distribution=[7, 2])[0]["skill"]) == {2, 7}


@pytest.mark.parametrize("env_id", ["TaxEconomy-v0", "GatherTradeBuild-v0"])
def test_the_floor_limits_the_weight_of_the_poorest(env_id):
    after, info = stepped([4] * 7, env_id, welfare="inverse_income_utility", income_floor=1e9)
    assert info["welfare"] == pytest.approx(after["utility"].mean())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"labor_exponent": [2, 3, 4]}, "3 values for 100 workers"),
        ({"labor_cost": [1, -1]}, "labor_cost: must be from"),
        ({"rebate_weight": 0}, "public_spending=1"),
        ({"skills": [1, 2], "skill_distribution": [1, 2]}, "not both"),
        ({"skill_distribution": lambda q: q[0]}, "'<lambda>' returned shape"),
        ({"skill_distribution": lambda q: q - 1}, "outside 0 to"),
        ({"welfare": lambda shown: "high"}, "'<lambda>' must return numbers"),
        ({"n_agents": 4}, "AI Economist's keyword: use 'n_workers'"),
        ({"episode_length": 1000}, "'n_periods'.*counts ticks"),
        ({"isoelastic_eta": 0.2}, "'eta' in GatherTradeBuild-v0"),
    ],
)
def test_a_bad_economy_names_the_fix(keywords, message):
    with pytest.raises(ValueError, match=message):
        stepped([0] * 7, **keywords)


def test_nothing_is_spent_from_a_deficit():
    """A subsidy's whole cost is levied on the workers, whatever share of revenue is spent."""
    env = gym.make("TaxEconomy-v0", skills=[1, 4], rate_min=-0.5, public_spending=0.4)
    env.reset(seed=0)
    env.step([0] * 7)
    workers = env.unwrapped.snapshot()
    assert workers["tax"].sum() < -1
    assert workers["coin"].sum() == pytest.approx(workers["income"].sum())
