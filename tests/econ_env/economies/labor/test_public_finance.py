"""Participation, the revenue requirement, the objectives of utility, and quantile draws."""

import itertools
from statistics import NormalDist

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env import evaluate, optimal_tax
from econ_env.economics.saez import saez_rates_with_participation
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.search import levels as search_levels
from econ_env.economies.labor.search import optimum
from econ_env.economies.labor.search.grid import QUICK
from econ_env.economies.labor.search.rate_tester import RateTester
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.planners import BestFlat, Saez, USFederal
from tests.reference.labor import Labor

LABOR, FLAT = "TaxEconomy-v0", "FlatTaxEconomy-v0"
SQUARE = {"labor_cost": 1, "labor_exponent": 2}  # untaxed, skill w earns w^2 / 2 and gains half
LOG = {"welfare": "isoelastic_utility"}


def started(env_id=LABOR, **keywords):
    env = gym.make(env_id, **keywords).unwrapped
    env.reset(seed=0)
    return env


def last_rates(planner, env_id, **keywords):
    return assess(planner, Episodes(env_id, keywords, 1), scored=False).rates[0, -1]


def test_a_worker_who_gains_nothing_stays_at_home():
    env = started(skills=[8, 8, 8], participation_cost=[15, 16, 17], **SQUARE)
    assert env.step([0] * 7)[4]["employment"] == 1 / 3
    assert env.snapshot()["hours"] == pytest.approx([4, 0, 0], rel=1e-14, abs=0)
    assert env.snapshot()["utility"] == pytest.approx([1, 0, 0], rel=1e-14, abs=0)


def test_drawn_skills_are_independent_of_the_participation_cost():
    workers = started(n_workers=2000, participation_cost=[0, 1e9]).snapshot()
    assert (workers["income"] > 0).tolist() == [True, False] * 1000
    assert np.median(workers["skill"][::2]) == pytest.approx(np.median(workers["skill"][1::2]), 0.1)
    assert (np.diff(workers["skill"]) < 0).any(), "each type has draws of its own"


def test_employment_comes_back_with_a_state_that_does_not_hold_it():
    keywords = {"skills": [1, 9], "participation_cost": 20}
    old, new = (econ_env.make_batch(LABOR, 1, **keywords) for _ in range(2))
    old.reset(seed=0)
    state = old.state_dict()
    del state["economy.outcome.employment"]
    new.load_state_dict(state)
    assert new.info()["employment"] == 0.5


def test_the_participation_formula_of_saez():
    """Everyone who works earns 10, and the costs are uniform, so the elasticity is 1."""
    n, weights = 2000, np.array([0.5, 1.5])
    job = {"skills": np.full(n, 10.0), "max_hours": 1, "labor_cost": 1e-9, "rate_min": -1}
    job["participation_cost"] = 30 * (np.arange(n) + 0.5) / n
    for g in weights:
        # A coin is worth g to whoever gains it by working, and 1 when it is rebated.
        def welfare(shown, g=g):
            rebate = shown.coin[:, -1]
            return rebate + g * (shown.utility.mean(axis=1) - rebate)

        t = last_rates(BestFlat(), FLAT, **job, welfare=welfare)[0]
        assert t / (1 - t) == pytest.approx((1 - g) / 1, abs=0.02)


def test_the_formula_with_participation_gives_each_job_its_tax():
    incomes, g, eta = np.array([10.0, 30]), np.array([1.2, 0.4]), np.array([0.8, 0.6])
    rates = saez_rates_with_participation(incomes, g, np.array([0, 10.0]), 1e-9, eta, -1)
    taxes = np.cumsum(rates * [10, 20])
    assert taxes / (incomes - taxes) == pytest.approx((1 - g) / eta, abs=1e-5)


def test_saez_counts_those_who_stop_working():
    wages = np.append(np.zeros(300), np.geomspace(5, 200, 700))
    keywords = econ_env.calibrate(wages, participation_elasticity=0.5).keywords
    saez, best = (last_rates(each, FLAT, **keywords)[0] for each in (Saez(), BestFlat()))
    keywords["participation_cost"] = 1e9 * (wages == 0)
    unaware = last_rates(BestFlat(), FLAT, **keywords)
    assert saez == pytest.approx(best, abs=0.03)
    assert unaware[0] > best + 0.1


def test_the_top_rate_of_diamond_and_saez():
    """Skills with index 2.8 earn incomes with index a = 2.8 / (1 + e) = 2."""
    people = {"n_workers": 3000, "skill_draw": "quantiles", "skill_spread": 0.6, "pareto_tail": 2.8}
    skills = started(**people).snapshot()["skill"]
    config = LaborConfig.parse({"bracket_cutoffs": [0, 150], "welfare": "rawlsian", **people})
    top = optimum.best_on_grid(RateTester(config, np.append(0, skills)), QUICK).rates[-1]
    assert top == pytest.approx(1 / (1 + 2 * 0.4), abs=0.03)


@pytest.mark.parametrize("env_id", [LABOR, "DynamicTaxEconomy-v0"])
def test_the_untaxed_reference_pays_the_requirement_too(env_id):
    env = started(env_id, revenue_requirement=5, welfare="rawlsian")
    assert env.step([0] * 7)[1] == pytest.approx(0, abs=1e-12)
    assert env.snapshot()["income"] - env.snapshot()["coin"] == pytest.approx(5)


def test_spending_takes_its_share_of_what_the_requirement_leaves():
    env = started(skills=[0, 8], revenue_requirement=1, public_spending=0.5, **SQUARE)
    env.step([10] * 7)  # an income of 16 pays 8
    assert env.snapshot()["coin"] == pytest.approx([1.5, 9.5])


def test_the_mirrlees_bound_is_given_only_where_it_holds():
    def bound(**keywords):
        keywords |= {"skills": [1, 3, 9], "welfare": "fixed_weight_utility"}
        return next(Episodes(LABOR, keywords, 1).batches()).economy.bounds().get("Mirrlees bound")

    assert bound(revenue_requirement=9) == pytest.approx(bound())
    assert bound(participation_cost=1) is None


@pytest.mark.parametrize("welfare", ["equality_productivity", "isoelastic_utility", "rawlsian"])
def test_the_optimum_equals_an_exhaustive_search_of_the_reference(welfare):
    skills, grid = [9, 1, 4, 2, 12, 3], np.arange(-0.25, 1.1, 0.25)
    keywords = {"bracket_cutoffs": [0, 40, 160], "participation_cost": [5, 30], "welfare": welfare}
    slow = Labor(**keywords, revenue_requirement=3)
    best = max(slow.play(skills, each)[1]["welfare"] for each in itertools.product(grid, repeat=3))
    found = optimal_tax(skills, **keywords, revenue_requirement=3, rate_min=-0.25, rate_step=0.25)
    assert found.welfare == pytest.approx(best)


def typed_trial(n, **keywords):
    rng = np.random.default_rng(0)
    own = {"labor_exponent": rng.uniform(2.5, 6, n), "participation_cost": rng.exponential(15, n)}
    skills = np.sort(3 * rng.lognormal(0, 0.8, n))
    return RateTester(LaborConfig.parse({"skills": skills, **own, **keywords}), skills)


def test_looking_powers_up_changes_no_welfare():
    trial, levels = typed_trial(50), np.random.default_rng(0).integers(21, size=(30, 7))
    env = started(**dict(trial.config) | {"n_periods": 30})
    assert trial.welfare_on_grid(levels) == pytest.approx(
        [env.step(each)[4]["welfare"] for each in levels], rel=1e-12
    )


@pytest.mark.parametrize("changes", [{}, {"participation_cost": [0, 1e9], "labor_exponent": 3.5}])
def test_a_sample_of_many_types_leads_to_the_optimum_of_all(changes, monkeypatch):
    trial = typed_trial(400, **changes)
    whole = optimum.best_on_grid(trial, QUICK)
    monkeypatch.setattr(search_levels, "_MAX_SEARCHED_WORKERS", 200)
    monkeypatch.setattr(search_levels, "_SAMPLE_WITH_TYPES", 200)
    assert optimum.best_on_grid(trial, QUICK).gain > 0.99 * whole.gain
    working = [np.mean(each.utilities(np.zeros(7)) > 0) for each in (trial, trial.sample(200))]
    assert working[1] == pytest.approx(working[0], abs=0.1)


def test_an_optimum_that_leaves_people_under_the_floor_warns():
    keywords = LOG | {"skills": [0, 0, 3, 3], "income_floor": 30, "rate_step": 0.5}
    with pytest.warns(UserWarning, match="leaves 100% .* under income_floor=30"):
        optimal_tax(**keywords)
    with pytest.warns(UserWarning, match="under income_floor"):
        evaluate([0] * 7, LABOR, keywords, 1)


def own_log(shown):
    return np.log(shown.utility.clip(1)).mean(axis=1)


@pytest.mark.parametrize("n_workers", [10, 300])
@pytest.mark.parametrize(
    "welfare", ["isoelastic_utility", own_log, "rawlsian", lambda shown: shown.utility.min(axis=1)]
)
def test_saez_finds_the_best_flat_rate_of_any_objective(welfare, n_workers):
    people = {"skills": np.append([0, 0], np.geomspace(1, 20, n_workers - 2)), "welfare": welfare}
    people["n_periods"] = 40 if n_workers < 20 else 10  # few are pooled with their untaxed past
    saez, best = (last_rates(each, FLAT, **people)[0] for each in (Saez(), BestFlat()))
    assert saez == pytest.approx(best, abs=0.02 if n_workers < 20 else 0.005)


def test_under_log_utility_saez_beats_us_federal_rates():
    saez, federal = (evaluate(each, LABOR, LOG, 4).score for each in (Saez(), USFederal()))
    assert saez > 0.93 > federal


@pytest.mark.parametrize("env_id", [LABOR, "DynamicTaxEconomy-v0"])
def test_quantiles_put_each_worker_at_its_own(env_id):
    quantiles = (np.arange(6) + 0.5) / 6
    keywords = {"n_workers": 6, "skill_draw": "quantiles", "labor_cost": [0.002, 0.001]}
    lognormal = started(env_id, **keywords, skill_spread=0.7).snapshot()["skill"]
    assert lognormal == pytest.approx(
        [3 * np.exp(NormalDist(0, 0.7).inv_cdf(q)) for q in quantiles]
    )
    own = started(env_id, **keywords, skill_distribution=lambda q: 10 * q).snapshot()["skill"]
    assert own == pytest.approx(10 * quantiles)


def test_in_the_game_any_work_costs_and_is_regretted():
    batch = econ_env.make_batch(
        LABOR, 1, skills=[8, 8, 8], participation_cost=[20, 20, 6], **SQUARE
    )
    batch.reset()
    seen = batch.step(np.zeros(3), [0] * 7).worker_obs
    assert seen[0, :, -1] == pytest.approx([20 / 32, 20 / 32, 6 / 32])
    assert batch.step([4, 0, 0]).worker_rewards[0].tolist() == [-4, 0, 0]
    assert batch.info()["employment"] == 1 / 3
    assert batch._game.regrets(np.zeros((1, 7)))[0] * 32 / 3 == pytest.approx([4, 0, 10])


def test_workers_who_learn_stay_at_home_when_work_does_not_pay():
    keywords = {"skills": np.geomspace(2, 8, 40), "participation_cost": [5, 1e4]}
    env = started("LearningTaxEconomy-v0", **keywords, n_periods=1000)
    for _ in range(1000):
        env.step([0] * 7)
    learned = evaluate(
        [0] * 7, "LearningTaxEconomy-v0", keywords | {"workers": env.workers, "rate_step": 0.5}, 1
    )
    assert learned.employment == 0.5


@pytest.mark.parametrize(
    ("welfare", "judge"),
    [("rawlsian", min), ("isoelastic_utility", Labor(inequality_aversion=2).equal_equivalent)],
)
def test_the_world_has_these_objectives(welfare, judge):
    keywords = {
        "welfare": welfare,
        "inequality_aversion": 2,
        "n_periods": 3,
        "bracket_cutoffs": [0],
    }
    env = started("GatherTradeBuild-v0", **keywords)
    assert env.step([4])[4]["welfare"] == pytest.approx(judge(env.snapshot()["utility"]))
    own = {"welfare": lambda shown: np.array([judge(u) for u in shown.utility])}
    named, given = (last_rates(Saez(), "GatherTradeBuild-v0", **keywords | k) for k in ({}, own))
    assert named == pytest.approx(given, abs=1e-3)
    assert named.any()


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        ("DynamicTaxEconomy-v0", {"participation_cost": 1}, "participation_cost: must be 0"),
        (LABOR, {"participation_cost": [1, -1]}, "participation_cost: must be from 0"),
        (LABOR, {"participation_cost": [1, 2, 3]}, "3 values for 100 workers"),
        (LABOR, {"revenue_requirement": -1}, "revenue_requirement"),
        (LABOR, {"inequality_aversion": -1}, "inequality_aversion"),
        (LABOR, {"skill_draw": "even"}, "skill_draw.*'quantiles'"),
        (LABOR, {"status_quo": [0.1], "status_quo_cutoffs": [0, 5]}, "status_quo_cutoffs must"),
        (LABOR, {"status_quo": [30], "status_quo_cutoffs": [0]}, "30% is 0.3"),
    ],
)
def test_bad_keywords_name_the_fix(env_id, keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **keywords)
