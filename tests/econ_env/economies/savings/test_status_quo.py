"""A taxed start, and gains as shares of consumption."""

import gymnasium as gym
import numpy as np
import pytest

from econ_env import evaluate
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.paths import fine_start
from econ_env.economies.savings.references import references
from econ_env.economies.savings.state import CONSUMPTION, INCOME, MASS

ID = "SavingsEconomy-v0"
SMALL = {"n_assets": 25, "n_skills": 3, "discount": 0.8, "bracket_cutoffs": [0, 40]}
TODAY = [0.2, 0.4, 0.3]


@pytest.mark.parametrize("keywords", [{}, {"elasticity": 1}])
def test_an_episode_starts_where_the_status_quo_would_have_led(keywords):
    untaxed = gym.make(ID, **SMALL, **keywords, n_periods=400)
    untaxed.reset()
    last = [untaxed.step([4, 8, 6]) for _ in range(400)][-1][4]
    taxed = gym.make(ID, **SMALL, **keywords, status_quo=TODAY)
    first, _ = taxed.reset()
    observation, reward, *_, info = taxed.step([4, 8, 6])
    for name in ("capital", "interest_rate", "wealth_gini", "welfare"):
        assert info[name] == pytest.approx(last[name], rel=1e-6)
    assert reward == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(first[-8:], observation[-8:], rtol=1e-6)


def test_gains_are_measured_against_the_status_quo():
    keywords = SMALL | {"status_quo": TODAY, "n_periods": 3}
    same, untaxed = (evaluate(rates, ID, keywords, 1) for rates in (TODAY, [0] * 3))
    by_tenth = same.incidence["charts"]["gains-by-wealth"]
    assert [same.gain, *by_tenth["y"]] == pytest.approx([0] * 11, abs=1e-5)
    assert "against the status quo" in by_tenth["caption"]
    assert untaxed.gain < -5
    assert references(SavingsConfig.parse(keywords))["Status quo"].tolist() == TODAY


def test_a_higher_capital_tax_gains_what_a_solver_with_a_tauchen_chain_finds():
    result = evaluate([0.4] * 7 + [0.5], ID, {"status_quo": [0.4] * 7 + [0.2]}, 1)
    assert result.incidence["net_gain"] == pytest.approx(0.64, abs=0.02)


@pytest.mark.parametrize("keywords", [{}, {"status_quo": [0.1, 0.1, 0.3], "risk_aversion": 3}])
def test_a_gain_is_the_share_of_more_consumption_that_is_as_good(keywords):
    result = evaluate([0.3, 0.3, 0.2], ID, SMALL | keywords | {"n_periods": 1}, 1)
    start = fine_start(config := SavingsConfig.parse(SMALL | keywords))
    mass, net = start.replica.households[0, [MASS, CONSUMPTION]]
    pay = start.replica.prices["wage"] * start.params.skills
    hours = start.replica.earnings[0, INCOME] / pay
    spent = net + config.labor_cost * hours[:, None] ** config.labor_exponent
    order = 1 - config.risk_aversion
    utility = (mass * (net + result.gain / 100 * spent) ** order).sum() / order
    assert 100 * start.gain(utility) == pytest.approx(result.incidence["net_gain"], rel=0.005)
    assert 1 < result.gain < 0.9 * result.incidence["net_gain"]


@pytest.mark.parametrize("rates", [[0.2, 0.4], [20, 40, 30], 0.3])
def test_a_status_quo_needs_one_share_for_each_instrument(rates):
    with pytest.raises(ValueError, match="status_quo"):
        gym.make(ID, **SMALL, status_quo=rates)
