"""The native vector env beside `SyncVectorEnv`: autoreset modes, attributes and seeds."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import econ_env  # noqa: F401

LABOR = "TaxEconomy-v0"
FIRST = {"reset_mask": np.array([True, False, False])}


def both(env_id=LABOR, mode=AutoresetMode.NEXT_STEP, **keywords):
    """Three envs as the native batch, and as Gymnasium's own."""
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, **keywords)
    return native, gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **keywords)


def play(envs, n_steps):
    steps = []
    for _ in range(n_steps):
        steps.append(envs.step(envs.action_space.sample()))
        if (over := steps[-1][2] | steps[-1][3]).any() and envs.autoreset_mode.value == "Disabled":
            steps.append(envs.reset(options={"reset_mask": over}))
    return steps


@pytest.mark.parametrize("env_id", [LABOR, "GatherTradeBuildContinuous-v0"])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("keywords", [{}, {"at_horizon": "terminate"}, {"max_episode_steps": 2}])
def test_each_autoreset_mode_equals_gymnasiums_own(env_id, mode, keywords):
    runs = []
    for envs in both(env_id, mode, n_periods=3, tax_annealing_schedule=(0, 0.2), **keywords):
        envs.action_space.seed(0)
        steps = [envs.reset(seed=5), *play(envs, 7)]
        steps += [envs.reset(options=dict(FIRST)), *play(envs, 8)]  # which end apart
        runs.append([*steps, envs.call("completions"), envs.metadata["autoreset_mode"].value])
    assert data_equivalence(*runs, exact=True)


def test_a_cleanrl_loop_reads_final_info_and_episode_returns():
    envs = RecordEpisodeStatistics(gym.make_vec(LABOR, 2, autoreset_mode="SameStep", n_periods=2))
    envs.reset(seed=0)
    steps = [envs.step(np.full((2, 7), 6)) for _ in range(2)]
    observations, info = steps[1][0], steps[1][4]
    assert info["final_info"]["rates"] == pytest.approx(0.3)
    assert (info["final_obs"][0][-1], observations[0, -1]) == (0, 1)  # the time left
    assert info["episode"]["r"] == pytest.approx(steps[0][1] + steps[1][1])
    assert gym.make_vec(LABOR, 2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_a_bad_mode_and_a_missing_reset_are_refused():
    with pytest.raises(ValueError, match="did you mean 'SameStep'"):
        gym.make_vec(LABOR, 2, autoreset_mode="same_step")
    envs = gym.make_vec(LABOR, 2, autoreset_mode="Disabled", n_periods=1)
    envs.reset(seed=0)
    envs.step(actions := envs.action_space.sample())
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match=r"env 1 is over.*reset_mask"):
        envs.step(actions)


@pytest.mark.parametrize("name", ["spec", "metadata", "action_space", "observation_space"])
def test_a_replica_has_a_single_envs_attributes(name):
    native, sync = both(mode=AutoresetMode.SAME_STEP, n_workers=5, max_episode_steps=4)
    assert native.get_attr(name) == sync.get_attr(name)


def test_set_attr_reaches_each_replica():
    for envs in both():
        envs.set_attr("label", "all")
        envs.set_attr("number", [4, 5, 6])
        assert (envs.get_attr("label"), envs.get_attr("number")) == (("all",) * 3, (4, 5, 6))
        with pytest.raises(ValueError, match="values for 3 env"):
            envs.set_attr("number", [1, 2])
        with pytest.raises(AttributeError, match="tax_cap"):
            envs.set_attr("tax_cap", 0.5)
    with pytest.raises(AttributeError, match="make the env with labor_cost="):
        gym.make_vec(LABOR, 2).set_attr("labor_cost", 1)


def test_seeds_and_generators_are_those_of_single_envs():
    runs = []
    for envs in both():
        run = []
        for seed, options in [(7, None), ([3, None, 2**70], None), (None, None), (20, dict(FIRST))]:
            run += [envs.reset(seed=seed, options=options), envs.np_random_seed]
            run += [[generator.random() for generator in envs.np_random]]
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in (1, 2, 1)])
        runs.append([*run, envs.reset(), envs.np_random_seed])
    assert runs[0][4] == (3, 8, 2**70)
    assert data_equivalence(*runs, exact=True)


@pytest.mark.parametrize("seed", [None, [None, 4, None]])
def test_seeds_that_were_drawn_replay_the_episodes(seed):
    envs = gym.make_vec(LABOR, 3)
    first = envs.reset(seed=seed)[0]
    np.testing.assert_equal(gym.make_vec(LABOR, 3).reset(seed=envs.np_random_seed)[0], first)
