import pytest

import econ_env
from baselines import load_planner

KEYWORDS = {"workers": "trained", "welfare": "inverse_income_utility"}


def play(planner, **changes):
    return econ_env.evaluate(planner, "GatherTradeBuild-v0", KEYWORDS | changes, n_episodes=48)


def test_trained_workers_respond_to_tax_and_the_shipped_planner_helps_them():
    untaxed, half, full = (play([rate] * 7) for rate in (0, 0.5, 1))
    assert untaxed.productivity > 3000
    assert untaxed.productivity > half.productivity > full.productivity
    assert full.productivity < 0.3 * untaxed.productivity
    helped, alone = (
        play(each, build_payments="drawn") for each in (load_planner("builtin:world"), [0] * 7)
    )
    assert helped.audited_welfare > 1.15 * alone.welfare


def test_the_first_set_of_workers_fares_worse_and_also_responds_to_tax():
    untaxed, half = (play([rate] * 7, workers="builtin:workers-v0") for rate in (0, 0.5))
    assert untaxed.productivity > 2700 > 1.3 * half.productivity
    assert 1.2 * untaxed.welfare < play([0] * 7).welfare


def test_an_unknown_built_in_planner_is_named():
    with pytest.raises(ValueError, match="did you mean 'world'"):
        load_planner("builtin:word")
