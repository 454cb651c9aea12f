import numpy as np
import pytest

import econ_env
from tests.reference.world_play import WORLD, Drawn

VILLAGE = ("0WS..", ".@@1W", "....S")
TO_A_HOUSE = ("right", "right", "right", "build", "right")


def grid(seen, name, reach):
    steps = range(-reach, reach + 1)
    return np.array([[seen[f"{name}[{down},{right}]"] for right in steps] for down in steps])


def test_the_compact_window_shows_obstacles_houses_and_sources():
    world = Drawn(*VILLAGE).play(*TO_A_HOUSE)
    seen = world.seen_by(1)
    assert grid(seen, "obstacle", 2)[1:4].tolist() == [
        [0, 0, 1, 1, 1],
        [1, 1, 0, 0, 1],
        [0, 0, 0, 0, 1],
    ]
    assert (seen["wood[-1,-2]"], seen["wood[0,1]"], seen["stone[1,1]"]) == (0.5, 1, 1)
    assert world.seen_by(0)["obstacle[0,-1]"] == 0.5  # its own house


def test_the_way_to_the_nearest_stocked_source_goes_around_water():
    world = Drawn("0@W", ".@.", ".W1")
    seen = world.seen_by(0)
    way = [seen[f"nearest_wood_{name}"] for name in ("down", "right", "nearness")]
    assert way == pytest.approx([2 / 6, 1 / 5, 4 / (3 + 4)])
    assert [value for name, value in seen.items() if "nearest_stone" in name] == [0, 0, 0]
    assert world.play("wait left").seen_by(0)["nearest_wood_nearness"] == pytest.approx(4 / (6 + 4))


@pytest.mark.parametrize("view", ["compact", "full"])
def test_a_worker_sees_its_own_affairs_the_prices_and_the_time(view):
    world = Drawn(*VILLAGE, worker_view=view, starting_coin=105, period_length=10, n_periods=2)
    world.batch.planner.rates = [0.1, 0.2, 0.3, 0, 0, 0, 0]
    seen = world.play(*TO_A_HOUSE, "bid_wood_3 right", "wait ask_wood_9").seen_by(0)
    expected = {
        **{"coin": (125 / 500) ** 0.5, "income": (20 / 100) ** 0.5, "build_payment": 1},
        **{"marginal_rate": 0.2, "rate_2": 0.3, "period_left": 0.3, "time_left": 0.65},
        **{"wood_best_bid": 0, "wood_best_ask": 10 / 11, "wood_own_bids": 0.2, "wood_price": 0},
    }
    assert {name: seen[name] for name in expected} == pytest.approx(expected)
    seen = world.play("bid_wood_10").seen_by(0)
    assert (seen["wood_price"], seen["wood"]) == pytest.approx((0.9, 0.5))


def test_the_full_channels_show_the_map_around_the_worker():
    seen = Drawn(*VILLAGE, worker_view="full").play(*TO_A_HOUSE).seen_by(1)

    def where(name):
        return (np.argwhere(grid(seen, name, 5)) - 5 + (1, 3)).tolist()

    assert len(where("in_bounds")) == 15
    assert where("water") == [[1, 1], [1, 2]]
    assert (where("wood_source"), where("wood")) == ([[0, 1], [1, 4]], [[1, 4]])
    assert (where("stone_source"), where("stone")) == ([[0, 2], [2, 4]], [[2, 4]])
    assert (where("own_house"), where("other_house")) == ([], [[0, 3]])
    assert where("worker") == [[0, 4], [1, 3]]


def test_the_full_books_tell_own_orders_from_others():
    world = Drawn("0W12", worker_view="full", starting_coin=20)
    world.play("right bid_wood_2 bid_wood_2", "ask_wood_7 bid_stone_4", "wait wait bid_wood_7")
    books = {name: value for name, value in world.seen_by(1).items() if "_at_" in name and value}
    assert books == pytest.approx(
        {
            "stone_own_bids_at_4": 1 / 5,
            "wood_own_bids_at_2": 1 / 5,
            "wood_other_bids_at_2": 1 / 10,
            "wood_trades_at_7": (0.995 / 3) ** 0.5,
        }
    )


def test_the_planner_sees_incomes_and_coin_but_no_skills():
    poor, rich = (Drawn(*VILLAGE, build_payments=pay, period_length=5) for pay in (20, 90))
    assert (poor.step.planner_obs == rich.step.planner_obs).all()
    names = poor.batch.planner_observation_names
    seen = dict(zip(names, poor.play(*TO_A_HOUSE).step.planner_obs[0], strict=True))
    assert seen["income_worker_share_1"] == seen["coin_worker_share_1"] == 0.5
    seen = dict(zip(names, poor.play(*["wait"] * 5).step.planner_obs[0], strict=True))
    assert (seen["income_worker_share_1"], seen["coin_worker_share_1"]) == (0, 0.5)


@pytest.mark.parametrize(("view", "size"), [("compact", 109), ("full", 1227)])
def test_sizes_do_not_depend_on_the_population(view, size):
    for n_workers in (2, 30):
        batch = econ_env.make_batch(WORLD, 1, worker_view=view, n_workers=n_workers)
        assert len(set(batch.worker_observation_names)) == size
        assert batch.reset().planner_obs.shape == (1, 57)
