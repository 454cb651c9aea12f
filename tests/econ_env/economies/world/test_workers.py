"""The Gymnasium ids, under each kind of `workers=`."""

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env.planners import Policy, Saez
from tests.reference.world_play import WORLD

SHORT = {"n_periods": 3, "period_length": 40}


def play(env, seed=0, level=4):
    env.reset(seed=seed)
    rewards = [env.step([level] * 7)[1] for _ in range(env.unwrapped.config.n_periods)]
    return rewards, env.unwrapped.snapshot()


def worker_policy(n_actions=50, **keywords):
    names = econ_env.make_batch(WORLD, 1, **keywords).worker_observation_names
    weight = np.random.default_rng(0).normal(0, 0.1, (n_actions, len(names))).astype(np.float32)
    return Policy([[(weight, np.zeros(n_actions, np.float32))]], "tanh", "categorical", [], names)


def last_open_action(observations, masks):
    return (masks * np.arange(50)).argmax(axis=-1)


def test_scripted_workers_produce_less_as_tax_rises():
    made = [
        econ_env.evaluate([rate] * 7, WORLD, n_episodes=20).productivity
        for rate in (0, 0.25, 0.5, 0.75, 1)
    ]
    assert made[0] > 2000
    assert made == sorted(made, reverse=True)
    assert made[-1] < 0.3 * made[0]


@pytest.mark.parametrize("pay", [11, 16])
def test_scripted_workers_with_equal_pay_are_better_off_without_a_tax(pay):
    equals = {"build_payments": pay, "welfare": "isoelastic_utility", "inequality_aversion": 0}
    untaxed, taxed = (econ_env.evaluate([rate] * 7, WORLD, equals, 40) for rate in (0, 0.3))
    assert untaxed.welfare > 1.1 * taxed.welfare


def test_poor_builders_sell_to_good_ones():
    envs = gym.make_vec(WORLD, 20)
    envs.reset(seed=0)
    for _ in range(10):
        envs.step(np.zeros((20, 7), int))
    means = {name: values.mean(axis=0) for name, values in envs.snapshot().items()}
    assert means["sales"][0] > means["built"][0] * means["build_payment"][0]
    assert means["purchases"][3] > 5 * means["sales"][3]
    assert means["built"][3] > means["built"][:3].sum()
    assert (means["utility"] > 0).all()


@pytest.mark.parametrize("keywords", [{"labor_cost": 0}, {"move_labor": 0}, {"n_workers": 100}])
def test_scripted_workers_cope_with_other_economies(keywords):
    assert econ_env.evaluate([0] * 7, WORLD, keywords, n_episodes=1).productivity > 1000


def test_a_tax_helps_the_poor_under_saez():
    keywords = {"welfare": "inverse_income_utility"}
    untaxed, saez = (econ_env.evaluate(p, WORLD, keywords, 20) for p in ([0] * 7, Saez(2.0)))
    assert saez.welfare > 1.04 * untaxed.welfare
    assert saez.score is None


def test_a_function_plays_the_same_game_as_in_make_batch():
    rewards, after = play(gym.make(WORLD, workers=last_open_action, starting_coin=9, **SHORT))
    batch, ticks = econ_env.make_batch(WORLD, 1, seed=0, starting_coin=9, **SHORT), []
    step = batch.reset()
    while not step.done:
        step = batch.step(last_open_action(step.worker_obs, batch.worker_masks), [[4] * 7])
        ticks.append(step.planner_rewards[0])
    assert rewards == pytest.approx(np.reshape(ticks, (3, 40)).sum(axis=1))
    assert all((after[name] == values[0]).all() for name, values in batch.snapshot().items())


def test_a_policy_its_file_and_its_folder_play_alike_under_a_seed(tmp_path):
    policy = worker_policy()
    policy.save(tmp_path / "workers.npz")
    sources = policy, tmp_path / "workers.npz", str(tmp_path)
    envs = [gym.make(WORLD, workers=source, **SHORT) for source in sources]
    labors = [play(env)[1]["labor"].tolist() for env in envs]
    assert labors[0] == labors[1] == labors[2] != play(envs[0], seed=1)[1]["labor"].tolist()
    assert min(labors[0]) > 10


def test_a_custom_welfare_function_sets_the_reward():
    rewards, after = play(gym.make(WORLD, welfare=lambda shown: shown.coin.min(axis=1), **SHORT))
    assert sum(rewards) == pytest.approx(after["coin"].min())
    assert sum(rewards) > 0


@pytest.mark.parametrize(
    ("workers", "message"),
    [
        (lambda: "nowhere", "there is no file nowhere"),
        (lambda: 3, "a function of observations and masks"),
        (lambda: worker_policy(worker_view="full"), r"shape \(1227,\).*shape \(109,\)"),
        (lambda: worker_policy(n_actions=6), "6 actions, not 50"),
        (lambda: lambda observations, masks: masks.sum(axis=-1) + 50, "must lie in Discrete"),
    ],
)
def test_unfit_workers_are_refused(workers, message):
    with pytest.raises(ValueError, match=message):
        play(gym.make(WORLD, workers=workers()))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("workers.cell", 10**9),
        ("workers.cell", -1),
        ("workers.cell", 0),
        ("workers.coin", -5),
        ("workers.n_orders", 9),
        ("workers.escrow", 1e3),
        ("cells", 0),
        ("books.worker", 99),
        ("books.price", 200),
        ("ledger.depth", 10**6),
        ("ledger.tick", 100),
        ("ledger.until_regrowth", -1e9),
    ],
)
def test_a_damaged_state_is_refused_and_changes_nothing(key, value):
    env = gym.make(WORLD).unwrapped
    env.reset(seed=0)
    for _ in range(3):
        env.step([0] * 7)
    state, key = env.state_dict(), f"economy.{key}"
    with pytest.raises(ValueError, match="damaged"):
        env.load_state_dict(state | {key: np.full_like(state[key], value)})
    assert all(np.array_equal(array, state[name]) for name, array in env.state_dict().items())
