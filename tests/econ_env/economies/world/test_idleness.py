"""The warning about scripted workers who would build nothing."""

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from tests.reference.world_play import WORLD

pytestmark = pytest.mark.filterwarnings("error")


def started(**keywords):
    env = gym.make(WORLD, **keywords)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"eta": 1}, "repay its labor with eta=1"),
        ({"labor_cost": 1}, "repay its labor with labor_cost=1"),
        ({"build_payments": 2}, "repay its labor with build_payments of at most 2"),
        ({"build_labor": 500, "move_labor": 9}, "build_labor=500.*move_labor=9"),
        ({"n_workers": 200}, "n_workers=200.*fewer workers"),
        ({"layout": ["W...", "...."]}, "no stone"),
        ({"layout": ["W..@..S", "...@..."]}, "reach both wood and stone"),
    ],
)
def test_idle_workers_are_explained_once_whatever_the_tax(keywords, cause):
    env = started(**keywords)
    with pytest.warns(UserWarning, match=f"scripted workers.*{cause}"):
        env.step([4] * 7)
    env.reset()
    env.step([0] * 7)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"n_workers": 2},
        {"n_workers": 40},
        {"n_workers": 200, "layout": econ_env.generate_layout(60)},
        {"eta": 0.5},
        {"regen_prob": 0},
        {"n_periods": 1000},
        {"n_periods": 1, "period_length": 2},
    ],
)
def test_workers_whom_only_tax_or_time_stops_get_no_warning(keywords):
    started(**keywords).step([20] * 7)


def test_other_workers_get_no_warning():
    started(eta=1, period_length=2, workers=lambda seen, _: np.zeros((1, 4), int)).step([0] * 7)
    batch = econ_env.make_batch(WORLD, 1, eta=1)
    batch.reset()
    batch.step([[0] * 4], [[0] * 7])
