"""The env's clock, cap and horizon."""

import gymnasium as gym
import numpy as np
import pytest

TOP = [20] * 7


def make(env_id="TaxEconomy-v0", **keywords):
    env = gym.make(f"econ_env:{env_id}", **{"n_periods": 2} | keywords)
    env.reset(seed=0)
    return env


def test_only_played_periods_move_the_clock():
    env = make(tax_annealing_schedule=(0, 0.1))
    for seed in range(5):
        env.reset(seed=seed)
    assert (env.unwrapped.completions, env.unwrapped.tax_cap) == (0, 0)
    env.step(TOP)
    env.step(TOP)
    assert (env.unwrapped.completions, env.unwrapped.tax_cap) == (1, 0)
    assert env.reset()[0][0] == np.float32(0.1)


def test_an_outer_time_limit_cannot_freeze_the_clock():
    env = make(tax_annealing_schedule=(0, 0.1), max_episode_steps=1)
    for _ in range(6):
        env.step(TOP)
        env.reset()
    assert env.unwrapped.tax_cap == 0.3


def test_rates_beyond_the_cap_move_to_the_nearest_open_one():
    env = make(tax_annealing_schedule=0.34, rate_min=-0.5, rate_max=0.25)
    info = env.step([0, 7, 10, 12, 13, 14, 15])[4]
    assert info["rates"].tolist() == [-0.15, -0.15, 0, 0.1, 0.15, 0.15, 0.15]
    assert (info["tax_cap"], info["n_clipped"]) == (0.17, 3)
    assert env.unwrapped.action_masks().tolist() == ([0] * 7 + [1] * 7 + [0] * 2) * 7


def test_a_continuous_action_keeps_its_meaning_and_stops_at_the_cap():
    env = make("TaxEconomyContinuous-v0", tax_annealing_schedule=0.33)
    info = env.step([-1 - 1e-7, -0.5, 0, 1, 1 + 1e-7, -0.34, -1])[4]
    assert info["rates"] == pytest.approx([0, 0.25, 0.33, 0.33, 0.33, 0.33, 0], abs=1e-12)
    assert info["n_clipped"] == 3


def test_strict_mask_raises_instead():
    env = make(tax_annealing_schedule=0.15, strict_mask=True)
    with pytest.raises(ValueError, match="cap"):
        env.step([4] * 7)
    assert env.step([3] * 7)[4]["rates"].tolist() == [0.15] * 7


def test_setters_apply_at_once_only_before_the_first_step():
    env = make(tax_annealing_schedule=(100, 0.01))
    inner = env.unwrapped
    inner.set_completions(150)
    assert env.step(TOP)[4]["tax_cap"] == 0.5
    inner.set_tax_cap(0.2)
    assert env.step(TOP)[4]["tax_cap"] == 0.5
    env.reset()
    assert inner.tax_cap == 0.2
    inner.set_tax_cap(None)
    assert inner.tax_cap == 0.51
    inner.set_tax_cap(0.9, now=False)
    assert inner.tax_cap == 0.51
    with pytest.raises(ValueError, match="tax cap"):
        inner.set_tax_cap(1.5)


@pytest.mark.parametrize(
    ("at_horizon", "flags"), [("truncate", (False, True)), ("terminate", (True, False))]
)
def test_the_env_owns_its_horizon(at_horizon, flags):
    env = make(at_horizon=at_horizon)
    first, last = env.step(TOP), env.step(TOP)
    assert (first[0][-1], first[2:4], last[0][-1], last[2:4]) == (0.5, (False, False), 0, flags)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(TOP)


def test_the_reset_observation_shows_the_untaxed_outcome():
    env = make(skills=[1, 2, 30], time_feature=False)
    env.step(TOP)
    np.testing.assert_array_equal(env.reset()[0], env.step([0] * 7)[0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"skills": [1, np.nan]}, "skills"),
        ({"skills": [1, -2]}, "skills"),
        ({"skills": [1, 2], "n_workers": 3}, "n_workers"),
        ({"bracket_cutoffs": [0, 20, 10]}, "bracket_cutoffs"),
        ({"tax_annealing_schedule": (10, -0.1)}, "tax_annealing_schedule: slope"),
        ({"tax_annealing_schedule": "slow"}, "tax_annealing_schedule"),
        ({"tax_annealing_schedule": 2}, "0 to 1"),
        ({"rate_step": 0}, "rate_step"),
        ({"rate_step": 1e-9}, "rate_step"),
        ({"rate_min": -0.12}, "rate_min"),
        ({"labor_exponent": 1}, "labor_exponent"),
        ({"n_workers": 10**12}, "n_workers"),
        ({"n_periods": True}, "n_periods"),
        ({"n_worker": 5}, "did you mean 'n_workers'"),
        ({"welfare": "equality"}, "equality_productivity"),
    ],
)
def test_a_bad_keyword_is_named_when_the_env_is_made(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make("econ_env:TaxEconomy-v0", **keywords)


def test_an_oversized_batch_is_refused_before_allocating():
    with pytest.raises(ValueError, match="limit"):
        gym.make_vec("econ_env:TaxEconomy-v0", 100_000, n_workers=1_000_000)
