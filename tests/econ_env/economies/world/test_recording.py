"""`record_episode`, for both economies, and the world's renderers."""

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env.planners import USFederal
from tests.reference.world_play import WORLD


def by_worker(table, name):
    return np.bincount(table["worker"], table[name])


def test_the_worlds_log_is_the_evaluated_episode_and_adds_up():
    recording = econ_env.record_episode(USFederal(), WORLD, seed=3)
    table, totals = recording.table(), recording.totals()
    assert {column.shape for column in table.values()} == {(4000,)}
    played = econ_env.evaluate(USFederal(), WORLD, n_episodes=1, seed=3)
    assert totals["coin"].sum() == pytest.approx(played.productivity)
    earned = totals["build_income"] + totals["trade_income"]
    assert totals["coin"] == pytest.approx(earned - totals["tax"] + totals["transfer"])
    left = totals["gathered"] + totals["bought"] - totals["sold"] - 2 * totals["built"]
    assert (left == totals["wood"] + totals["stone"]).all()
    for name in ("built", "wood_sold", "stone_gathered", "tax", "transfer", "build_income"):
        assert by_worker(table, name) == pytest.approx(totals[name])
    assert set(table["action_name"][table["built"] == 1]) == {"build"}
    assert set(table["tick"][table["tax"] > 0] % 100) == {99}
    middle = (table["income_so_far"] >= 39.475) & (table["income_so_far"] < 84.2)
    assert set(table["marginal_rate"][middle]) == {0.22}


def test_the_labor_log_has_a_row_for_each_period_and_worker():
    keywords = {"skills": [9, 2, 5], "n_periods": 2}
    recording = econ_env.record_episode([0.2] * 7, "TaxEconomy-v0", keywords)
    table, totals = recording.table(), recording.totals()
    assert (table["period"].tolist(), totals["skill"].tolist()) == ([0, 0, 0, 1, 1, 1], [9, 2, 5])
    assert totals["tax"] == pytest.approx(0.2 * by_worker(table, "income"))
    assert totals["transfer"] == pytest.approx([totals["tax"].mean()] * 3)
    assert len(recording.frames()) == 2


def test_frames_are_pictures_of_different_ticks():
    first, last = econ_env.record_episode([0] * 7, WORLD, {"n_periods": 2}, n_frames=2).frames()
    assert (first.dtype, first.shape) == (np.uint8, (368, 640, 3))
    assert (first != last).any()


def test_a_log_over_the_limit_is_refused():
    with pytest.raises(ValueError, match="over the limit of 5,000,000"):
        econ_env.record_episode([0] * 7, WORLD, {"n_periods": 100_000})


def test_ansi_shows_the_map():
    keywords = {"layout": ["W.@", "S.."], "start_positions": [(0, 1), (1, 2)]}
    env = gym.make(WORLD, render_mode="ansi", **keywords)
    env.reset(seed=0)
    assert env.render().splitlines()[1:3] == ["W 0 @", "S . 1"]
