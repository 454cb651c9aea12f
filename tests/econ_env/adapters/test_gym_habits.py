"""What scripts written for Gymnasium's own envs expect, and the gate in each interface."""

import copy
import pickle
from functools import partial

import gymnasium as gym
import joblib
import numpy as np
import pytest

import econ_env
from baselines import make_vec_env
from curricula import AnnealedMask
from econ_env.adapters.registry import ENV_IDS

GATE = {"kind": "gated", "n_episodes": 2, "step": 0.25}


def episode(env, seed=None):
    """Something that differs between any two episodes' chance."""
    env.reset(seed=seed)
    env.step(env.action_space.neutral)
    return b"".join(array.tobytes() for array in env.unwrapped.snapshot().values())


@pytest.mark.parametrize("env_id", [name for name in ENV_IDS if "Savings" not in name])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_of_a_new_env_have_streams_of_their_own(env_id, clone):
    env = gym.make(env_id)
    assert len({episode(clone(env)) for _ in range(3)}) == 3


def test_so_do_copies_of_new_batches_and_games():
    for new in (gym.make_vec("TaxEconomy-v0", 2), econ_env.parallel_env("TaxEconomy-v0")):
        copies = [copy.deepcopy(new) for _ in range(3)]
        assert len({(each.reset(), each.snapshot()["skill"].tobytes())[1] for each in copies}) == 3


@pytest.mark.parametrize("env_id", ["TaxEconomy-v0", "GatherTradeBuild-v0"])
def test_np_random_can_be_assigned_and_its_seed_replays_an_episode(env_id):
    env = gym.make(env_id)
    assert episode(env) == episode(env, env.np_random_seed)
    episodes = []
    for seed in (1, 1, 2):
        env.np_random = np.random.default_rng(seed)
        episodes.append(episode(env))
    assert episodes[0] == episodes[1] != episodes[2]


def test_a_vector_envs_seed_replays_its_episodes():
    envs = gym.make_vec("TaxEconomy-v0", 2)
    np.testing.assert_equal(envs.reset()[0], envs.reset(seed=envs.np_random_seed)[0])


@pytest.mark.parametrize("env_id", [name for name in ENV_IDS if "Tax" in name])
@pytest.mark.parametrize("rate_min", [0, -0.5])
def test_a_closed_wrapper_sets_no_tax_and_a_half_open_one_half_the_largest(env_id, rate_min):
    for share in (0.0, 0.5):
        env = AnnealedMask(gym.make(env_id, rate_min=rate_min), share)
        env.reset(seed=0)
        space = env.action_space
        is_box = isinstance(space, gym.spaces.Box)
        top = (
            space.high if is_box else np.full(space.shape, len(env.unwrapped.config.rate_grid) - 1)
        )
        assert env.step(top)[4]["rates"] == pytest.approx(share, abs=1e-6)


def test_our_vec_env_has_what_sb3s_own_offers():
    envs = make_vec_env("TaxEconomy-v0", 2, env_kwargs={"n_workers": 7})
    assert gym.make(envs.get_attr("spec")[1]).unwrapped.config.n_workers == 7
    assert envs.get_attr("metadata")[0] == gym.make("TaxEconomy-v0").metadata
    assert envs.get_attr("action_space") == [envs.action_space] * 2
    assert envs.get_attr("observation_space") == [envs.observation_space] * 2


@pytest.mark.parametrize(("top", "final"), [(4, 1), (20, 0.5)])
def test_an_envs_gate_opens_fully_unless_the_planner_ruins_the_economy(top, final):
    gate = GATE | {"tolerance": 0.2}
    env, caps = (
        gym.make("TaxEconomy-v0", skills=[1, 2], n_periods=1, tax_annealing_schedule=gate),
        [],
    )
    other = copy.deepcopy(env).unwrapped
    for _ in range(40):
        env.reset()
        caps.append(env.step([top] * 7)[4]["tax_cap"])
    assert (caps[:5], caps[-1]) == ([0, 0, 0, 0, 0.25], final)
    other.load_state_dict(env.unwrapped.state_dict())
    assert (other.reset()[0][0], other.mask_opening) == (final, final < 1)


def test_the_game_has_the_gate_too():
    keywords = {"skills": [1, 2], "n_periods": 1, "tax_annealing_schedule": GATE}
    batch = econ_env.make_batch("TaxEconomy-v0", 2, 0, **keywords)
    for _ in range(4):
        batch.reset()
        for _ in range(2):
            batch.step(np.ones((2, 2)), np.zeros((2, 7), int))
    assert batch.tax_cap.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("env_id", ["TaxEconomy-v0", "SavingsEconomy-v0", "GatherTradeBuild-v0"])
@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, num_envs=2)])
def test_joblib_stores_an_env_in_mid_episode_as_pickle_does(env_id, make, tmp_path):
    env = make(env_id, n_periods=2)
    env.reset(seed=0)
    env.step(action := np.full(env.action_space.shape, 6))
    joblib.dump(env, tmp_path / "env")
    np.testing.assert_equal(
        joblib.load(tmp_path / "env", "r").step(action + 1), env.step(action + 1)
    )


def test_joblib_stores_a_game_too(tmp_path):
    game = econ_env.parallel_env("GatherTradeBuild-v0", planner=[0.3] * 7)
    game.reset(seed=0)
    game.step(actions := dict.fromkeys(game.agents, 47))
    joblib.dump(game, tmp_path / "game")
    np.testing.assert_equal(joblib.load(tmp_path / "game").step(actions), game.step(actions))


@pytest.mark.parametrize("make", [gym.make, gym.make_vec, econ_env.parallel_env])
def test_an_unknown_keyword_is_refused_as_python_would_and_as_a_bad_value(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make("TaxEconomy-v0", frameskip=1)
    assert isinstance(caught.value, ValueError)
    with pytest.raises(TypeError, match="AI Economist's keyword: use 'n_workers'"):
        make("TaxEconomy-v0", n_agents=4)
    with pytest.raises(ValueError, match="n_periods") as caught:
        make("TaxEconomy-v0", n_periods=0)
    assert not isinstance(caught.value, TypeError)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec, econ_env.parallel_env])
def test_an_option_that_names_a_keyword_is_refused(make):
    env = make("TaxEconomy-v0")
    env.reset(options={"another_librarys": 1})
    with pytest.raises(ValueError, match="make the env with labor_exponent="):
        env.reset(options={"labor_exponent": 2.25})
