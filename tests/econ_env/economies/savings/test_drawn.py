"""Episodes that draw their economy, each of which must be the one that its numbers give."""

import itertools

import gymnasium as gym
import numpy as np
import pytest

import baselines
from econ_env import evaluate
from econ_env.economies.savings import references
from econ_env.economies.savings.config import SavingsConfig

ID = "SavingsEconomy-v0"
SMALL = {"n_assets": 20, "n_skills": 3, "discount": 0.7, "bracket_cutoffs": [0], "n_periods": 5}
TWO = SMALL | {"skill_spread": [0.3, 0.8], "n_drawn_values": 2}
FOUR = TWO | {"risk_aversion": [1, 2]}


def economy_of(env):
    seen = env.unwrapped.snapshot()
    return {name: seen[name].item() for name in ("skill_spread", "risk_aversion")}


def economies_of(keywords, n_episodes):
    """Those of `evaluate`'s episodes."""
    env, found = gym.make(ID, **keywords), []
    for seed in range(n_episodes):
        env.reset(seed=seed)
        found.append(economy_of(env))
    return found


def test_the_values_span_each_range_and_are_drawn_about_equally_often():
    keywords = SMALL | {"skill_spread": (0.4, 0.8), "risk_aversion": (0.5, 2), "n_drawn_values": 3}
    pairs = [tuple(each.values()) for each in economies_of(keywords, 450)]
    drawn, counts = np.unique(pairs, axis=0, return_counts=True)
    assert list(map(tuple, drawn)) == list(itertools.product([0.4, 0.6, 0.8], [0.5, 1, 2]))
    assert 30 < counts.min() < counts.max() < 70


@pytest.mark.parametrize("more", [{}, {"status_quo": [0.2, 0.3], "elasticity": 1}])
def test_each_replica_plays_the_economy_that_its_seed_draws_in_a_single_env(more):
    envs, single = gym.make_vec(ID, 8, **FOUR, **more), gym.make(ID, **FOUR, **more)
    actions = np.random.default_rng(0).integers(12, size=(3, 8, 2))
    first, _ = envs.reset(seed=5)
    steps = [envs.step(action) for action in actions]
    for replica in range(8):
        single.reset(seed=5 + replica)
        fixed = gym.make(ID, **SMALL, **more, **economy_of(single))
        np.testing.assert_array_equal(first[replica], fixed.reset()[0])
        for action, (seen, rewards, *_) in zip(actions, steps, strict=True):
            expected, reward, *_ = fixed.step(action[replica])
            assert (seen[replica].tolist(), rewards[replica]) == (expected.tolist(), reward)
    assert len(np.unique(first, axis=0)) > 2


def test_a_replica_draws_anew_at_its_own_resets_and_at_no_others():
    envs, single = gym.make_vec(ID, 2, **FOUR, autoreset_mode="Disabled"), gym.make(ID, **FOUR)
    envs.reset(seed=0)
    single.reset(seed=1)
    seen = []
    for _ in range(8):
        envs.reset(options={"reset_mask": np.array([True, False])})
        seen.append(envs.reset(options={"reset_mask": np.array([False, True])})[0][1])
        np.testing.assert_array_equal(seen[-1], single.reset()[0])
    assert len(np.unique(seen, axis=0)) > 1


def test_the_first_observation_tells_the_economies_apart():
    first, _ = gym.make_vec(ID, 40, **FOUR).reset(seed=0)
    gaps = [np.abs(a - b).max() for a, b in itertools.combinations(np.unique(first, axis=0), 2)]
    assert len(gaps) == 6
    assert min(gaps) > 0.02


def test_a_state_dict_carries_the_economy_and_the_later_draws():
    env, other = (gym.make(ID, **FOUR, render_mode="ansi") for _ in range(2))
    env.reset(seed=0)
    other.reset(seed=1)
    assert economy_of(env) != economy_of(other)
    env.step([4, 4])
    other.unwrapped.load_state_dict(state := env.unwrapped.state_dict())
    assert other.step([6, 2])[1] == env.step([6, 2])[1]
    assert f"spread {economy_of(env)['skill_spread']}" in other.render()
    assert all((env.reset()[0] == other.reset()[0]).all() for _ in range(5))
    with pytest.raises(ValueError, match="cannot draw"):
        other.unwrapped.load_state_dict(state | {"economy.drawn": 4})


def test_the_penalty_is_in_units_of_all_the_economies():
    low, high = (
        gym.make(ID, **SMALL, skill_spread=each).unwrapped.usual_gain for each in (0.3, 0.8)
    )
    large = TWO | {"n_assets": 700}  # of which one replica holds people enough
    assert 1.5 * low < gym.make(ID, **large).unwrapped.usual_gain < 0.9 * high


def test_every_episode_is_audited_in_its_own_economy():
    drawn = evaluate([0.3, 0.2], ID, TWO, 14)
    fixed = [evaluate([0.3, 0.2], ID, SMALL | each, 1) for each in economies_of(TWO, 14)]
    assert drawn.merits() == pytest.approx([each.gain for each in fixed])
    for name, figure in drawn.incidence["figures"].items():
        assert figure == pytest.approx(np.mean([each.incidence["figures"][name] for each in fixed]))


def test_the_best_constant_by_return_is_the_best_of_all_in_both_economies_together():
    keywords = TWO | {"rate_step": 0.2}
    grid = list(itertools.product(range(6), repeat=2))
    total = np.zeros(len(grid))
    for spread in TWO["skill_spread"]:
        envs = gym.make_vec(ID, len(grid), **keywords | {"skill_spread": spread})
        envs.reset()
        total += sum(0.7**t * envs.step(grid)[1] for t in range(5))
    rows = references.references(SavingsConfig.parse(keywords))
    found = evaluate(rows[references.BEST_CONSTANT_BY_RETURN], ID, keywords, 6).rates
    np.testing.assert_allclose(found, np.broadcast_to(grid[total.argmax()], found.shape) * 0.2)


def test_rows_that_know_the_economy_lead_those_that_do_not_each_by_its_own_measure():
    keywords = TWO | {"rate_step": 0.1, "n_periods": 3}
    found = baselines.compare([0.2, 0.2], ID, keywords, n_episodes=6)
    gains, returns = (
        {row["name"]: row[measure] for row in found["ladder"]}
        for measure in ("gain", "mean_return")
    )
    assert gains[references.BEST_CONSTANT_FOR_EACH] > gains[references.BEST_CONSTANT] + 0.1
    assert max(returns, key=returns.get) == references.BEST_PATH_BY_RETURN
    rows = references.references(SavingsConfig.parse(keywords))
    own = evaluate(rows[references.BEST_CONSTANT_FOR_EACH], ID, keywords, 6).rates
    for rates, economy in zip(own, economies_of(keywords, 6), strict=True):
        fixed = keywords | economy
        best = references.references(SavingsConfig.parse(fixed))[references.BEST_CONSTANT]
        np.testing.assert_array_equal(rates, evaluate(best, ID, fixed, 1).rates[0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"skill_spread": [0.8, 0.2]}, "skill_spread: must be one number, or a low and a high"),
        ({"skill_spread": [0, 0.5]}, "skill_spread: must be from"),
        ({"risk_aversion": [1, 2, 3]}, "risk_aversion: must be one number"),
        ({"n_drawn_values": 7}, "n_drawn_values"),
        ({"skill_spread": [0.3, 0.8], "max_assets": 200}, "where skill_spread is 0.*max_assets"),
    ],
    ids=str,
)
def test_a_bad_range_is_refused_by_name(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **SMALL | keywords)
