"""What a reform does to revenue, and what the state can ask for.

With effort l^2 / 2, skill w earns (1 - t) w^2 under a flat rate t. The pair's mean w^2 is 10, so
revenue is 10 t (1 - t), and the deadweight loss against no tax is Harberger's triangle, 5 t^2.
"""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from econ_env import calibrate, evaluate, optimal_tax

LABOR, FLAT, DYNAMIC = "TaxEconomy-v0", "FlatTaxEconomy-v0", "DynamicTaxEconomy-v0"
PAIR = {"skills": [4, 2], "labor_cost": 0.5, "labor_exponent": 2, "rate_step": 0.5}
INCOMES = [0, 10, 20, 30, 45, 60, 90, 250]


def figures(result):
    return result.mechanical_revenue, result.behavioral_revenue, result.deadweight_loss


@settings(max_examples=15)
@given(st.floats(0, 0.95), st.floats(0, 0.95))
def test_a_flat_reform_has_the_figures_known_on_paper(old, new):
    result = evaluate([new], FLAT, PAIR | {"status_quo": [old], "n_periods": 2}, 2)
    expected = 10 * (new - old) * (1 - old), 10 * new * (old - new), 5 * (new**2 - old**2)
    assert figures(result) == pytest.approx(expected, abs=1e-9)


def test_a_new_top_bracket_falls_only_on_the_income_in_it():
    """The richer earns 16, and then 8, of which 4 are taxed. Its utility falls from 8 to 4."""
    today = {"status_quo": [0], "status_quo_cutoffs": [0], "bracket_cutoffs": [0, 4]}
    assert figures(evaluate([0, 0.5], LABOR, PAIR | today, 1)) == pytest.approx((3, -2, 1))


def test_a_worker_who_quits_loses_only_what_the_job_was_worth():
    """The poorer gained 2 - 1 by working. The richer is as in the last test, but pays 4."""
    result = evaluate([0.5], FLAT, PAIR | {"status_quo": [0], "participation_cost": 1}, 1)
    assert figures(result) == pytest.approx((5, -3, (1 + 2) / 2))


@pytest.mark.parametrize("env_id", [LABOR, DYNAMIC])
def test_the_parts_add_up_to_the_change_from_a_status_quo_on_other_brackets(env_id):
    people = {"n_workers": 12, "n_periods": 3, "rate_step": 0.5, "welfare": "isoelastic_utility"}
    before = evaluate([0.1, 0.6], env_id, people | {"bracket_cutoffs": [0, 40]}, 3)
    today = {"status_quo": [0.1, 0.6], "status_quo_cutoffs": [0, 40], "bracket_cutoffs": [0, 15]}
    after = evaluate([0.2, 0.3], env_id, people | today, 3)
    assert sum(figures(after)[:2]) == pytest.approx(after.revenue - before.revenue)
    assert after.gain == pytest.approx(after.welfare - before.welfare)
    assert (*figures(before), before.gain) == (None,) * 4


def test_a_tenths_gain_is_a_share_of_what_it_had():
    """At 50% they have 3.5 and 6.5, and with no tax they gain -1 and 3.5."""
    result = evaluate([0], FLAT, PAIR | {"status_quo": [0.5]}, 1)
    assert result.gain_shares == pytest.approx([-1 / 3.5, 3.5 / 6.5])


def test_no_floor_moves_the_gain_over_the_status_quo():
    town = calibrate(INCOMES, "us-federal", rate_step=0.25).keywords
    low, high = (evaluate([0.3] * 7, LABOR, town | {"utility_floor": x}, 1) for x in (0.01, 5))
    assert low.gain == pytest.approx(high.gain)
    assert low.score > high.score + 0.05


def test_rates_that_leave_the_poorest_with_less_than_nothing_lose():
    town = calibrate(INCOMES, "us-federal", revenue_requirement=12, rate_step=0.25).keywords
    result = evaluate([0, 0, 0.3, 0.3, 0.35, 0.35, 0.37], LABOR, town, 1)
    assert result.revenue == pytest.approx(11.05, abs=0.005)
    assert result.gain < -2


@pytest.mark.parametrize("env_id", [FLAT, LABOR, "LearningTaxEconomy-v0", DYNAMIC])
def test_a_requirement_beyond_the_top_of_the_laffer_curve_is_refused(env_id):
    """One has no skill, and the other pays at most 16 / 4."""
    pair = PAIR | {"skills": [0, 4], "bracket_cutoffs": [0]}
    pair |= {"elasticity": 1} if env_id == DYNAMIC else {}
    gym.make(env_id, **pair, revenue_requirement=1.99)
    with pytest.raises(ValueError, match="most that can be raised from these workers is 2 for"):
        gym.make(env_id, **pair, revenue_requirement=2.01)


def test_every_way_in_refuses_such_a_requirement_and_counts_on_the_brackets():
    town = calibrate(INCOMES, "us-federal", revenue_requirement=35).keywords  # no flat rate does
    assert evaluate(optimal_tax(**town).rates, LABOR, town, 1).revenue > 35
    for attempt in (
        lambda: calibrate(INCOMES, "us-federal", revenue_requirement=41),
        lambda: optimal_tax(**town | {"revenue_requirement": 41}),
        lambda: evaluate([0.3] * 7, LABOR, town | {"rate_max": 0.4}, 1),
        lambda: gym.make(LABOR, revenue_requirement=500),
    ):
        with pytest.raises(ValueError, match=r"revenue_requirement=\d+ cannot be met"):
            attempt()


def test_a_levy_that_spares_the_poor_can_raise_more():
    pair = PAIR | {"skills": [0, 4], "rebate_weight": [0, 1]}
    gym.make(FLAT, **pair, revenue_requirement=3.9)  # the richer's whole surplus is 8
    with pytest.raises(ValueError, match="leaves some of these workers with less than nothing"):
        gym.make(FLAT, **pair, revenue_requirement=4.1)


def test_a_status_quo_is_levied_though_its_brackets_could_not_meet_the_requirement():
    today = {"status_quo": [0.1, 0.2], "status_quo_cutoffs": [0, 1], "bracket_cutoffs": [0, 4]}
    result = evaluate([0.5] * 2, LABOR, PAIR | today | {"revenue_requirement": 2.5}, 1)
    assert np.isfinite(result.gain)
