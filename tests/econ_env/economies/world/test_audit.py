"""The audit, on paths of rates whose answer is plain."""

import pickle

import numpy as np
import pytest
from stable_baselines3 import PPO

import econ_env
from baselines import compare, make_vec_env
from baselines.reports.comparison_tables import ladder_table
from baselines.reports.verdict import verdict
from econ_env.economies.world.habits import Habit, habits_for, impose
from econ_env.evaluation.play import Episodes
from tests.reference.rate_path import RatePath

WORLD, KEYWORDS = "GatherTradeBuild-v0", {"welfare": "inverse_income_utility"}
SHORT = KEYWORDS | {"n_periods": 4}
HOLIDAY = RatePath([0.6, 0.6, 0.6, 0])


@pytest.mark.parametrize("workers", ["scripted", "trained"])
def test_a_flat_rate_keeps_its_welfare_and_a_tax_holiday_loses_much_of_it(workers):
    flat, holiday = (
        econ_env.evaluate(planner, WORLD, SHORT | {"workers": workers}, 64)
        for planner in ([0.25] * 7, HOLIDAY)
    )
    assert flat.audited_welfare == pytest.approx(flat.welfare, rel=0.05)
    assert holiday.audited_welfare < 0.85 * min(holiday.welfare, flat.audited_welfare)
    assert holiday.audit.habits[3]
    assert holiday.audit.largest_gain == pytest.approx(holiday.audit.gains.mean(axis=0).max())


@pytest.mark.parametrize("workers", ["scripted", "trained"])
def test_a_worker_who_waits_builds_only_to_pay_its_way_and_then_builds_its_hoard(workers):
    episodes, none = Episodes(WORLD, SHORT | {"workers": workers}, 16), Habit.none(4)
    offered = habits_for(22, np.repeat([[[0.6], [0.6], [0.6], [0]]], 7, axis=2), [0] * 7)
    waiting = next(each for each in offered if each.name.startswith("builds only"))
    incomes = {none: [], waiting: []}
    for habit, seen in incomes.items():

        def steer(batch, habit=habit, seen=seen):
            impose(batch.game, [[none] * 3 + [habit]] * batch.n_envs)
            batch.workers.after_step = lambda: seen.append(batch.game.incomes()[:, 3].mean())

        returns = episodes.play(HOLIDAY, steer=steer).returns
        assert (returns == episodes.play(HOLIDAY).returns).all() == (habit == none)
    usual, held = (np.array(seen[99::100]) for seen in incomes.values())
    assert (np.abs(held[:3]) < usual[3] / 4).all()
    assert held[3] > 1.5 * usual[3]


def test_only_a_tax_that_rises_with_income_is_worth_stopping_for():
    def stops(rates):
        return [h.stop for h in habits_for(22, np.tile(rates, (1, 10, 1)), [0, 40, 160])][-1]

    assert stops([0.1, 0.1, 0.7]) == pytest.approx(0.11)
    assert stops([0.7, 0.3, 0.1]) == stops([0.3] * 3) == np.inf


def test_it_judges_the_model_that_was_evaluated_and_survives_pickling():
    tiny = KEYWORDS | {"n_periods": 2, "period_length": 40}
    model = PPO("MlpPolicy", make_vec_env(WORLD, 2, 0, tiny), n_steps=8, batch_size=16, seed=0)
    model.learn(16)
    early, late = (econ_env.evaluate(model, WORLD, tiny, 4) for _ in range(2))
    expected = early.audited_welfare
    model.policy.action_net.bias.data[:] = np.nan  # which torch refuses to play
    assert pickle.loads(pickle.dumps(late)).audited_welfare == expected


def test_other_economies_and_a_users_function_are_not_audited():
    assert econ_env.evaluate([0.3] * 7, "TaxEconomy-v0", n_episodes=1).audited_welfare is None
    idle = {"workers": lambda seen, masks: np.zeros(seen.shape[:2], int), "period_length": 2}
    found = compare([0.3] * 7, WORLD, SHORT | idle, 2)
    assert ladder_table(found).rows[0].count("not audited") == 1
    assert verdict(found, 0, [found]) == "Your planner is not audited, so there is no verdict."


def test_a_verdict_goes_by_the_audited_figure():
    found = compare(RatePath([0.5, 0.5, 0]), WORLD, KEYWORDS | {"n_periods": 3}, 32)
    ours, flat = found["planners"][0], next(r for r in found["ladder"] if r["name"] == "Best flat")
    lead = ours["leads"]["Best flat"]["mean"]
    assert lead == pytest.approx(ours["audited_welfare"] - flat["audited_welfare"])
    assert lead < ours["welfare"] - flat["welfare"] - 3
    assert "trails" in verdict(found, 0, [found])
    assert {"audited welfare", "largest gain"} <= set(ladder_table(found).header)
