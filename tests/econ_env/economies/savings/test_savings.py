import gymnasium as gym
import numpy as np
import pytest

import baselines
import econ_env
from baselines.reports.comparison_tables import ladder_table
from baselines.reports.verdict import verdict
from econ_env.economies.savings.audit import audit, lifetime_utility
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.paths import env_start, fine_start
from econ_env.economies.savings.references import references
from econ_env.economies.savings.searches import best_constant
from econ_env.economies.savings.skills import fine_chain, rouwenhorst
from tests.reference.savings import Savings

ID = "SavingsEconomy-v0"
SMALL = {"n_assets": 25, "n_skills": 3, "discount": 0.8, "bracket_cutoffs": [0, 40]}


def started(**keywords):
    env = gym.make(ID, **keywords)
    env.reset(seed=0)
    return env


def twin_of(env):
    config = env.unwrapped.config
    return Savings(config, env.unwrapped.snapshot(), rouwenhorst(config)[2])


@pytest.mark.parametrize(
    "keywords",
    [{}, {"risk_aversion": 1, "max_hours": 25}, {"risk_aversion": 3.5, "skill_persistence": -0.3}],
)
def test_each_period_equals_the_slow_twins(keywords):
    env = started(n_assets=40, n_skills=4, **keywords)
    twin = twin_of(env)
    for action in np.random.default_rng(0).integers(17, size=(8, 8)):
        info = env.step(action)[4]
        expected = twin.step(info["rates"])
        assert {name: info[name] for name in expected} == pytest.approx(
            expected, rel=1e-4, abs=1e-6
        )
    np.testing.assert_allclose(env.unwrapped.snapshot()["mass"], twin.mass, atol=1e-4)


def test_a_group_splits_where_no_wage_clears_the_market():
    env, n_splits = started(n_skills=2, n_assets=20, bracket_cutoffs=[0, 200]), 0
    for level in range(6, 18):
        env.reset()
        twin, info = twin_of(env), env.step([level, 0, 0])[4]
        assert info["output"] == pytest.approx(twin.step(info["rates"])["output"], rel=1e-6)
        n_splits += twin.is_split
    assert n_splits


@pytest.mark.parametrize(
    ("action", "interest", "ratio"), [([0] * 8, 0.00983, 4.01), ([6] * 7 + [4], 0.03295, 3.19)]
)
def test_held_rates_lead_to_the_steady_state_of_a_solver_on_500_points(action, interest, ratio):
    env = started(n_periods=400)
    info = [env.step(action)[4] for _ in range(400)][-1]
    assert info["interest_rate"] == pytest.approx(interest, abs=2e-4)
    assert info["capital"] / info["output"] == pytest.approx(ratio, abs=0.01)


def test_the_interest_rate_is_that_of_table_2_of_aiyagari_at_low_risk():
    """His hours are fixed, as ours are when everyone would work more than the limit."""
    env = started(max_hours=1, risk_aversion=1, skill_persistence=0.6, skill_spread=0.2)
    assert env.step([0] * 8)[4]["interest_rate"] == pytest.approx(0.04091, abs=5e-5)


def test_skills_have_the_spread_and_persistence_asked_for():
    config = SavingsConfig.parse({"n_skills": 5, "skill_spread": 0.4, "skill_persistence": 0.7})
    logs, shares, transition = rouwenhorst(config)
    assert shares @ transition == pytest.approx(shares)
    assert (shares @ logs**2, transition @ logs) == (pytest.approx(0.16), pytest.approx(0.7 * logs))


def test_the_fine_chain_has_them_too_on_close_levels():
    logs, shares, transition = fine_chain(SavingsConfig.parse({"skill_persistence": 0.7}))
    assert shares @ transition == pytest.approx(shares)
    assert shares @ logs**2 == pytest.approx(0.36, rel=1e-3)
    assert shares @ (logs * (transition @ logs)) == pytest.approx(0.7 * 0.36, rel=1e-3)
    assert np.diff(logs) == pytest.approx(0.12)


def test_no_tax_gains_nothing_and_all_tax_leaves_a_poor_economy_that_recovers():
    env = started(n_periods=400)
    assert max(abs(env.step([0] * 8)[1]) for _ in range(5)) < 1e-7
    ruined = [env.step([20] * 8) for _ in range(150)]
    recovered = [env.step([0] * 8) for _ in range(200)]
    assert all(step[0] in env.observation_space for step in ruined + recovered)
    assert -200 < ruined[-1][1] < -10
    assert ruined[-1][4]["output"] < 1
    assert abs(recovered[-1][1]) < 0.01


def test_the_mask_covers_the_capital_rate_and_a_negative_interest_rate_is_not_taxed():
    env = started(tax_annealing_schedule=0.2)
    assert env.unwrapped.instrument_names[6:] == ["rate_6", "capital_rate"]
    assert env.step([20] * 8)[4]["rates"].tolist() == [0.2] * 8
    _, reward, *_, info = started(risk_aversion=5).step([0] * 7 + [20])
    assert info["interest_rate"] < 0
    assert abs(reward) < 1e-7


@pytest.mark.parametrize(
    "keywords",
    [{"discount": 1}, {"skill_persistence": -1}, {"max_assets": 2000}, {"rate_min": -0.1}],
    ids=str,
)
def test_bad_keywords_are_refused_by_name(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        gym.make(ID, **keywords)


def test_a_chosen_end_of_the_grid_is_refused_once_the_rich_pile_up_there():
    env = started(**SMALL, max_assets=5000)
    state = env.unwrapped.state_dict()
    state["economy.mass"][:, -1] = 2e-6
    state["economy.consumption"] /= 1e6  # they plan to spend next to nothing
    env.unwrapped.load_state_dict(state)
    with pytest.raises(ValueError, match="ends at 5,000: raise max_assets"):
        env.step([0] * 3)


def test_households_who_foresee_a_path_plan_best_for_the_prices_that_they_cause():
    env = started(**SMALL)
    twin, start = twin_of(env), env_start(env.unwrapped.config)
    rates = np.array([[0.2, 0.3, 0]] * 3 + [[0.4, 0.4, 0.9]] * 2 + [[0.3, 0.3, 0.2]])
    found, markets, utilities, mass = audit(start, rates), [], [], twin.mass
    for period, (consumption, savings) in enumerate(found.plans):
        markets.append(twin.market((mass * twin.assets).sum(), rates[min(period, 5)]))
        utilities.append(twin.utility(mass, consumption))
        mass = twin.moved(mass, savings)
    for t in range(8):
        best = twin.plan(found.plans[t + 1, 0], markets[t][3], markets[t][2], markets[t + 1][2])
        np.testing.assert_allclose(found.plans[t, 0], best[0], rtol=1e-4)
    value = 0.2 * sum(0.8**t * utility for t, utility in enumerate(utilities))
    assert found.foreseen == pytest.approx(start.utility / value - 1, abs=1e-3)
    by_household = (twin.mass * lifetime_utility(start, found.plans)).sum()
    assert by_household == pytest.approx(value, rel=1e-3)


def test_the_audit_shows_a_planner_who_lives_on_surprise():
    start = env_start(SavingsConfig.parse({}))
    held = audit(start, np.array([[0.3] * 7 + [0.2]]))
    assert held[:2] == pytest.approx((0.230, 0.245), abs=0.003)
    late_levy, alternating = (
        audit(start, np.array([[0.3] * 7 + [rate] for rate in on_capital]))
        for on_capital in ([0] * 15 + [1] * 3 + [0.3], [0, 1] * 50 + [0.4])
    )
    assert late_levy.surprised > alternating.surprised
    assert late_levy.foreseen < alternating.foreseen - 0.005


def test_no_reference_and_no_audit_rewards_a_rate_that_fits_the_gaps_between_levels():
    keywords = {"n_assets": 25, "discount": 0.8, "bracket_cutoffs": [0, 70, 90], "rate_step": 0.1}
    config, spike, flat = SavingsConfig.parse(keywords), [0.4, 0.9, 0.4, 0.2], [0.4] * 3 + [0.2]
    coarse = [audit(env_start(config), np.array([each])).foreseen for each in (spike, flat)]
    assert coarse[0] > coarse[1]
    spiked, level = (
        econ_env.evaluate(each, ID, keywords | {"n_periods": 3}, 1).incidence["net_gain"]
        for each in (spike, flat)
    )
    assert spiked < level
    best = config.rate_grid[best_constant(config.rules())]
    assert np.ptp(best[0, :3]) < 0.21
    assert 100 * audit(fine_start(config), best).foreseen > level


def test_the_ladder_ranks_its_searches_and_the_report_has_its_panels(tmp_path):
    keywords = SMALL | {"rate_step": 0.2, "n_periods": 30}
    found = baselines.compare([0.2] * 3, ID, keywords, n_episodes=2, out=tmp_path)
    rows = {row["name"]: row for row in found["ladder"] + found["planners"]}
    surprised, foreseen = (
        {name: row["figures"][f"gain if {how}, %"] for name, row in rows.items()}
        for how in ("surprised", "foreseen")
    )
    assert foreseen["Best constant"] > foreseen["Your planner"] > 1 > abs(foreseen["Free market"])
    assert max(foreseen, key=foreseen.get) == "Best path"
    assert max(surprised, key=surprised.get) == "Best path if surprised"
    table = ladder_table(found)
    assert (table.header[1], "welfare" in table.header) == ("gain if foreseen, %", False)
    assert table.rows[0][1].value == foreseen["Your planner"]
    lead = found["planners"][0]["leads"]["Best path"]["mean"]
    assert lead == pytest.approx(foreseen["Your planner"] - foreseen["Best path"])
    assert "trails the strongest baseline, Best path: gain if" in verdict(found, 0, [found])
    for name in ("capital", "wealth", "gains", "gains-by-wealth"):
        assert (tmp_path / f"figures/{name}.pdf").exists()


def test_a_short_episode_does_not_cut_the_best_path_off_at_its_levy_on_capital():
    keywords = SMALL | {"rate_step": 0.2, "n_periods": 2}
    rows = references(SavingsConfig.parse(keywords))
    path, constant = (
        econ_env.evaluate(rows[name], ID, keywords, 1) for name in ("Best path", "Best constant")
    )
    assert path.gain >= constant.gain


def test_a_return_is_discounted():
    env = started(**SMALL, n_periods=5)
    expected = sum(0.8**t * env.step([4] * 3)[1] for t in range(5))
    result = econ_env.evaluate([0.2] * 3, ID, SMALL | {"n_periods": 5}, n_episodes=1)
    assert result.mean_return == pytest.approx(expected)
