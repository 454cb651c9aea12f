"""The rules on tiny hand-drawn worlds, and the frequencies of the chances."""

import numpy as np
import pytest

import econ_env
from tests.reference.world_play import Drawn

N_ENVS = 4000
POOR = {"welfare": "inverse_income_utility", "labor_cost": 0.001, "n_periods": 1}


def assert_share(flags, expected):
    assert np.mean(flags) == pytest.approx(
        expected, abs=4 * np.sqrt(expected * (1 - expected) / np.size(flags))
    )


def test_a_contested_cell_goes_to_one_worker_at_random_and_the_rest_pay_nothing():
    world = Drawn(".2.", "0W1", n_envs=N_ENVS).play("right left down")
    after = world.batch.snapshot()
    won = (after["position"] == (1, 1)).all(axis=-1)
    assert (won.sum(axis=1) == 1).all()
    assert (after["labor"] == 2 * won).all()
    assert (after["wood"] == won).all()
    for worker in range(3):
        assert_share(won[:, worker], 1 / 3)


def test_utility_is_continuous_where_eta_reaches_1():
    near, at = (
        econ_env.evaluate([0.2] * 7, "GatherTradeBuild-v0", POOR | {"eta": eta}, 2).welfare
        for eta in (0.9999999999999999, 1)
    )
    assert near == at


def test_a_masked_action_is_a_wait_even_if_the_way_clears():
    world = Drawn("01.", n_envs=50).play("right right")
    assert (world.batch.snapshot()["position"] == [(0, 0), (0, 2)]).all()
    for masked in ("build", "bid_wood_1", "ask_stone_0", "left", "up"):
        assert not world.allows(0, masked)
        assert world.play(masked)["labor"] == [0, 1]


def test_a_house_needs_goods_and_a_plot_and_admits_only_its_owner():
    world = Drawn("0WS.1").play("right", "right")
    assert not world.allows(0, "build")  # on a source
    world.play("right", "build", "left")
    assert (world["coin"], world["wood"], world["stone"]) == ([20, 0], [0, 0], [0, 0])
    assert world["labor"] == [4 + 2 + 10, 0]
    assert world.allows(0, "right")
    assert not world.allows(1, "left")


def test_goods_in_escrow_cannot_be_built_with():
    world = Drawn("0WS.1").play("right", "right", "right", "ask_wood_5")
    assert world["wood"] == [1, 0]
    assert not world.allows(0, "build")


@pytest.mark.parametrize(
    ("ticks", "price"),
    [
        (["wait bid_wood_8", "ask_wood_3"], 8),
        (["ask_wood_3", "wait bid_wood_8"], 3),
        (["ask_wood_3 bid_wood_8"], 3),
    ],
)
def test_the_price_is_the_older_orders_or_else_the_asks(ticks, price):
    world = Drawn("0W1", starting_coin=10).play("right", *ticks)
    assert (world["coin"], world["wood"]) == ([10 + price, 10 - price], [0, 1])


def test_a_worker_never_trades_with_itself():
    world = Drawn("0W1", starting_coin=10).play("right", "ask_wood_2", "bid_wood_9")
    assert (world["wood_sold"], world["coin_in_escrow"]) == ([0, 0], [9, 0])


@pytest.mark.parametrize(("delay", "wood"), [(50, [0, 1]), (51, [1, 0])])
def test_an_order_can_trade_for_fifty_more_ticks(delay, wood):
    world = Drawn("0W1", starting_coin=10)
    world.play("right bid_wood_4", *["wait"] * (delay - 1), "ask_wood_4")
    assert (world["wood"], world["coin_in_escrow"]) == (wood, [0, 0])


def test_tax_beyond_the_coin_outside_escrow_is_forgiven():
    world = Drawn("0WS.1", rate=1.0, period_length=6)
    world.play("right", "right", "right", "build", "bid_wood_10", "bid_stone_7")
    assert world["tax"] == [3, 0]
    assert world["coin"] == [17 + 1.5, 1.5]
    assert world.play(*["wait"] * 6)["tax"] == [3, 0]  # no debt, and a rebate is no income


def test_a_loss_pays_nothing():
    world = Drawn("0W1", rate=0.5, period_length=2, starting_coin=10)
    world.play("right", "ask_wood_8 bid_wood_8")
    assert (world["income"], world["tax"], world["coin"]) == ([8, -8], [4, 0], [16, 4])


def test_a_worker_who_stays_on_a_source_gathers_each_time_it_restocks():
    world = Drawn("0S1", regen_prob=1).play("right", "wait", "wait")
    assert (world["stone"], world["labor"]) == ([3, 0], [4, 0])


def test_every_labor_keyword_and_log_utility_reach_the_rules():
    labors = {"move_labor": 1000, "gather_labor": 100, "build_labor": 10, "order_labor": 1}
    world = Drawn("0WS.1", eta=1, labor_cost=0.5, **labors)
    world.play("right", "right", "right", "build", "bid_wood_0")
    assert world["labor"] == [3211, 0]
    assert world["utility"] == pytest.approx([np.log(20) - 0.5 * 3211, 0])


def test_the_bonus_has_its_frequency():
    world = Drawn("0WS1", n_envs=N_ENVS, gather_bonus=[0.3, 0.8]).play("right left")
    after = world.batch.snapshot()
    assert_share(after["wood"][:, 0] == 2, 0.3)
    assert_share(after["stone"][:, 1] == 2, 0.8)


def test_drawn_bonuses_are_half_of_a_capped_lomax():
    bonus = Drawn("01", n_envs=N_ENVS, gather_bonus=None).batch.snapshot()["gather_bonus"]
    assert_share(bonus == 1, 3.0**-3)
    assert_share(bonus > 0.25, 1.5**-3)


def test_each_source_restocks_independently_with_regen_prob():
    world = Drawn("0WS1", n_envs=N_ENVS, regen_prob=0.2).play("right left")
    wood, stone = world.batch.snapshot()["stocked"][:, 0, 1:3].T
    assert_share(wood, 0.2)
    assert_share(stone, 0.2)
    assert_share(wood & stone, 0.04)
    later = world.play("left right", "wait").batch.snapshot()["stocked"][:, 0, 1:3]
    assert_share(later, 1 - 0.8**3)
