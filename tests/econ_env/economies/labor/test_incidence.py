"""The figures of a reform, for two workers whose incomes are known on paper.

With effort l^2 / 2, skill w earns (1 - t) w^2 under a flat rate t, and gains half of what it keeps.
"""

import pytest

from econ_env import evaluate

PAIR = {"skills": [4, 2], "labor_cost": 0.5, "labor_exponent": 2, "rate_step": 0.5}


def reform(rate, **keywords):
    return evaluate([rate], "FlatTaxEconomy-v0", PAIR | keywords, n_episodes=2)


def test_revenue_and_inequality():
    result = reform(0.5)  # incomes of 8 and 2, which become 6.5 and 3.5
    assert (result.revenue, result.employment) == (2.5, 1)
    assert (result.pretax_gini, result.gini) == pytest.approx((0.3, 0.15))
    assert (result.pretax_top_10_share, result.top_1_share) == pytest.approx((0.16, 0.013))


def test_employment_and_revenue_before_the_requirement():
    result = reform(0.5, participation_cost=1, revenue_requirement=1)
    assert (result.revenue, result.employment) == (2, 0.5)
    assert result.by_episode["employment"].tolist() == [0.5, 0.5]


def test_winners_and_losers_are_counted_against_the_status_quo():
    # Utilities, from the poorer: 2 and 8 with no tax, and 3 and 4.5 at 50%.
    assert reform(0.5).deciles == {"gains": [1, -3.5], "winners": [1, 0], "losers": [0, 1]}
    back = reform(0, status_quo=[0.5]).deciles
    assert back == {"gains": [-1, 3.5], "winners": [0, 1], "losers": [1, 0]}
    assert reform(0.5, status_quo=[0.5]).deciles["winners"] == [0, 0]


def test_workers_of_different_types_are_ranked_by_what_they_could_earn():
    same_incomes = {"skills": [4, 20], "labor_cost": [0.5, 50]}
    assert reform(0.5, **same_incomes).incidence["gains_by_skill"] == pytest.approx([0.1, -0.35])


@pytest.mark.parametrize(
    "env", [{"bracket_cutoffs": [0, 15, 60]}, {"bracket_cutoffs": [0, 40, 99], "rate_max": 0.5}]
)
@pytest.mark.parametrize("env_id", ["TaxEconomy-v0", "DynamicTaxEconomy-v0"])
def test_the_status_quo_is_levied_on_its_own_brackets(env_id, env):
    today = {"status_quo": [0.1, 0.6], "status_quo_cutoffs": [0, 40], "rate_step": 0.5}
    moved = evaluate([0.3] * 3, env_id, today | env, n_episodes=2).deciles
    kept = evaluate([0.3] * 2, env_id, today | {"bracket_cutoffs": [0, 40]}, n_episodes=2).deciles
    assert moved["gains"] == pytest.approx(kept["gains"])
    assert moved["winners"] == kept["winners"]
    assert moved["gains"][0] < 0 < moved["gains"][-1]
