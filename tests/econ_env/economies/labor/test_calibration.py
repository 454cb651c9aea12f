import gymnasium as gym
import numpy as np
import pytest

from econ_env import calibrate, evaluate, optimal_tax
from econ_env.economics.welfare import WELFARE_NAMES
from econ_env.evaluation.ladder import rivals
from econ_env.evaluation.play import Episodes
from econ_env.planners import USFederal

US = [0.10, 0.12, 0.22, 0.24, 0.32, 0.35, 0.37]


def earned(keywords, rates):
    env = gym.make("TaxEconomyContinuous-v0", **keywords, rate_min=-1).unwrapped
    env.reset()
    env.step(np.array(rates, float))
    return env.snapshot()


@pytest.mark.parametrize(
    ("under", "rates"), [("none", [0] * 7), ("us-federal", US), (0.3, [0.3] * 7)]
)
@pytest.mark.parametrize("elasticity", [None, 0.1, 1.5])
def test_the_workers_earn_the_incomes_in_their_order_with_hours_to_spare(under, rates, elasticity):
    incomes = [250, 0, 9.7, 3, 39.475, 41, 90_000, 700]
    found = calibrate(incomes, under, elasticity=elasticity)
    np.testing.assert_allclose(earned(found.keywords, rates)["income"], incomes, rtol=1e-6)
    assert earned(found.keywords, [0] * 7)["hours"].max() < 100
    assert (found.n_at_kinks, found.n_in_gaps) == (2 * (under == "us-federal"), 0)


def test_known_skills_are_recovered():
    skills = np.geomspace(0.5, 20, 9)
    found = calibrate(earned({"skills": skills}, [0.2] * 7)["income"], [0.2] * 7)
    np.testing.assert_allclose(found.skills, skills)


def test_an_income_in_a_gap_goes_to_its_nearer_edge():
    rates = [0.1, 0.7, 0.1, 0.1, 0.1, 0.1, 0.1]
    possible = earned({"skills": np.geomspace(1, 5, 100_000)}, rates)["income"]
    found = calibrate([5, 35, 41, 100], rates)
    nearest = possible[np.abs(possible[:, None] - [35, 41]).argmin(axis=0)]
    np.testing.assert_allclose(
        earned(found.keywords, rates)["income"], [5, *nearest, 100], rtol=1e-3
    )
    assert found.n_in_gaps == 2
    assert found.errors.max() > 0.1


def test_weights_count_as_repeated_rows_and_a_summary_keeps_the_mean():
    weighted = calibrate([50, 10, 200], weights=[2, 5, 1], n_workers=4)
    assert weighted.incomes.tolist() == pytest.approx([10, 10, 30, 125])
    repeated = calibrate(np.repeat([50, 10, 200], [2, 5, 1]), n_workers=4)
    np.testing.assert_allclose(weighted.skills, repeated.skills)


def test_a_few_who_earn_nothing_do_not_hold_most_of_the_weight():
    assert calibrate([0] * 4 + [*np.geomspace(15, 120, 40)]).floor_weight_share < 0.25
    incomes, dollars = [0, 20_000, 40_000, 40_000], {"bracket_cutoffs": [0, 30_000]}
    assert calibrate(incomes, **dollars, income_floor=10_000).floor_weight_share == pytest.approx(
        0.5
    )


@pytest.mark.parametrize("welfare", WELFARE_NAMES)
def test_the_unit_of_the_incomes_changes_no_return(welfare):
    returns = []
    for unit in (1e-6, 1, 1e3):
        own = {"bracket_cutoffs": [0, 12 * unit, 50 * unit], "scale": unit, "rate_step": 0.25}
        keywords = calibrate([0, 0, 9, 20, 35, 70, 200], [0, 0.2, 0.4], **own).keywords
        result = evaluate([0.5, 0.3, 0.4], "TaxEconomy-v0", keywords | {"welfare": welfare}, 1)
        returns.append((result.mean_return, result.score))
    np.testing.assert_allclose(returns, [returns[1]] * 3, rtol=1e-7)


def test_log_utility_counts_the_losses_of_those_who_live_on_the_rebate():
    keywords = calibrate([0, 20, 40, 60], bracket_cutoffs=[0], rate_step=0.5).keywords
    utilities = earned(keywords, [0.1])["utility"]
    assert utilities[0] < keywords["income_floor"]
    welfare = evaluate([0.1], "TaxEconomy-v0", keywords, 1).welfare
    assert welfare == pytest.approx(np.exp(np.log(utilities).mean()))


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (([30_000, 50_000],), {}, "in thousands.*scale=0.001"),
        (([1, -2],), {}, "entry 1 is -2"),
        (([1, np.nan],), {}, "entry 1 is nan"),
        (([0, 0],), {}, "an income above 0"),
        (([1, 2], 1), {}, "nobody works at 100%"),
        (([1, 2], "us-federal"), {"bracket_cutoffs": [0, 5]}, "7 brackets, not 2"),
        (([1, 2],), {"weights": [1]}, "weights must list 2"),
        (([1, 2],), {"elasticity": [1, 1, 1]}, "elasticity lists 3 values for 2 incomes"),
        (([1, 2],), {"elasticity": [1, 0]}, "from 0.05 to 100: entry 1 is 0"),
        (([1, 2],), {"participation_elasticity": -1}, "participation_elasticity must be at least"),
        (([1, 2],), {"participation_cost": 3}, "give participation_elasticity="),
        (([1, 2],), {"labor_exponent": [2, 3]}, "give elasticity="),
        (([1, 2],), {"status_quo": US}, "not the tax that the incomes were earned under"),
        (([1, 2], USFederal), {}, "rates must be numbers"),
    ],
)
def test_bad_input_names_the_cause(arguments, keywords, message):
    with pytest.raises(ValueError, match=message):
        calibrate(*arguments, **keywords)


def test_each_worker_can_have_its_own_elasticity():
    found = calibrate([18, 33, 140, 420], 0.25, elasticity=[0.2, 0.2, 0.6, 0.6])
    untaxed = earned(found.keywords, [0] * 7)["income"]
    assert untaxed == pytest.approx([19.07, 34.95, 166.38, 499.13], abs=0.005)


def test_a_slice_gets_the_mean_elasticity_of_its_people():
    found = calibrate([90, 10, 20], weights=[4, 1, 3], n_workers=2, elasticity=[1, 0.8, 0.4])
    assert found.keywords["labor_exponent"] == pytest.approx([1 + 1 / 0.5, 1 + 1 / 1])


def test_own_elasticities_reach_the_workers_in_a_gap():
    rates, incomes = [0.1, 0.7, 0.1, 0.1, 0.1, 0.1, 0.1], [5, 35, 41, 100]
    mixed = calibrate(incomes, rates, elasticity=[1, 0.2, 0.4, 1]).fitted_incomes
    alone = [calibrate(incomes, rates, elasticity=e).fitted_incomes for e in (0.2, 0.4)]
    assert mixed == pytest.approx([5, alone[0][1], alone[1][2], 100], rel=1e-5)


WAGES = np.random.default_rng(0).permutation(np.append(np.zeros(3000), np.geomspace(2, 400, 7000)))


@pytest.mark.parametrize("eta", [0.25, 1])
@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_employment_is_reproduced_and_follows_pay_with_the_elasticity(eta, rate):
    keywords = calibrate(WAGES, 0.2, participation_elasticity=eta).keywords
    np.testing.assert_allclose(earned(keywords, [0.2] * 7)["income"], WAGES, rtol=1e-9)
    employment = np.mean(earned(keywords, [rate] * 7)["income"] > 0)
    assert employment == pytest.approx(0.7 * ((1 - rate) / 0.8) ** eta, abs=5e-4)


def test_people_wait_for_jobs_only_where_workers_respond():
    poor = WAGES < 20
    keywords = calibrate(WAGES, "us-federal", participation_elasticity=0.5 * poor).keywords
    subsidised = earned(keywords, [-0.08, *US[1:]])["income"]
    assert 2 < subsidised[(WAGES == 0) & (subsidised > 0)].max() < 20
    n_before, n_after = (
        np.sum((z > 0) & (z < 9.6 * k)) for z, k in ((WAGES, 1 / 1.2**0.4), (subsidised, 1))
    )
    assert n_after / n_before == pytest.approx(1.2**0.5, abs=0.005)
    assert earned(keywords, [0.6] * 7)["income"][~poor].all()


def test_slices_keep_the_employment_rate():
    found = calibrate(WAGES, weights=np.full(10_000, 0.1), n_workers=30, participation_elasticity=1)
    assert np.count_nonzero(found.fitted_incomes) == 21


def status_quo_row(env_id="TaxEconomy-v0", under="us-federal", **changes):
    keywords = calibrate([5, 30, 90], under).keywords | {"rate_step": 0.5} | changes
    return rivals(Episodes(env_id, keywords, 1)).get("Status quo")


def test_the_status_quo_keeps_its_meaning_under_other_brackets():
    assert status_quo_row(under="none").rates.tolist() == [0] * 7
    assert status_quo_row("FlatTaxEconomy-v0", 0.3).rates.tolist() == [0.3]
    steps = [0.1, 0.1, 0.4, 0.4, 0.4, 0.4, 0.4]
    row = status_quo_row(under=steps, bracket_cutoffs=[0, 20, 39.475, 50])
    assert row.rates.tolist() == [0.1, 0.1, 0.4, 0.4]


@pytest.mark.parametrize(
    "change",
    [
        {"labor_exponent": 3},
        {"labor_cost": 0.001},
        {"max_hours": 10},
        {"participation_cost": 5},
        {"status_quo": [0.5] * 7},
    ],
)
@pytest.mark.parametrize("elasticity", [None, 0.25])
def test_a_keyword_that_would_lose_the_fit_is_refused(change, elasticity):
    keywords = calibrate([5, 30, 900], "us-federal", elasticity=elasticity).keywords | change
    for env_id in ("TaxEconomy-v0", "LearningTaxEconomy-v0"):
        with pytest.raises(ValueError, match=r"mean income of 311\.667 .* set elasticity"):
            gym.make(env_id, **keywords)
    assert earned(keywords | {"fitted_income": None}, US)["income"].sum() > 0


def test_the_objective_is_log_utility_unless_one_is_given():
    keywords = calibrate([5, 30, 90], "us-federal", rate_step=0.5).keywords
    geometric_mean = np.exp(np.log(earned(keywords, US)["utility"]).mean())
    assert evaluate(US, "TaxEconomy-v0", keywords, 1).welfare == pytest.approx(geometric_mean)
    assert calibrate([5, 30], welfare="rawlsian").keywords["welfare"] == "rawlsian"


def test_calibrated_keywords_serve_everywhere():
    found = calibrate([0, 5, 30, 90], "us-federal", participation_elasticity=1, rate_step=0.5)
    assert evaluate(US, "TaxEconomy-v0", found.keywords, 1).employment == 0.75
    assert optimal_tax(**found.keywords).gain >= 0
    kept = {key: value for key, value in found.keywords.items() if key != "skills"}
    again = calibrate([0, 5, 30, 90], "us-federal", participation_elasticity=1, **kept)
    assert again.keywords == found.keywords
