"""What every registered id promises."""

import copy
import io
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common import env_checker, env_util

import baselines
from econ_env.adapters.registry import ENV_IDS

ANNEALED = {"tax_annealing_schedule": [0, 0.3], "n_periods": 3, "time_feature": True}

pytestmark = [
    pytest.mark.parametrize("env_id", ENV_IDS),
    pytest.mark.filterwarnings("ignore:this schedule has opened"),
]


def rollout(env, n_steps, seed=0):
    """Random play, with resets, in a single or vector env."""
    env.action_space.seed(seed)
    steps = []
    for _ in range(n_steps):
        steps.append(env.step(env.action_space.sample()))
        if isinstance(env, gym.Env) and any(steps[-1][2:4]):
            steps.append(env.reset())
    return steps


def started(env_id, seed=1, **keywords):
    env = gym.make(env_id, **ANNEALED | keywords)
    env.reset(seed=seed)
    return env


def of_size(env_id, n):
    return {"n_skills" if "Savings" in env_id else "n_workers": n}


def frozen(env_id):
    """A batch shares its workers, so it equals single envs only while they do not learn."""
    if not ENV_IDS[env_id].learns:
        return {}
    env = started(env_id)
    rollout(env, 4)
    return {"workers": env.unwrapped.workers, "workers_learn": False}


def numbers(data):
    if isinstance(data, dict | list | tuple):
        parts = [data[key] for key in sorted(data)] if isinstance(data, dict) else data
        return np.concatenate([[], *map(numbers, parts)])
    return np.ravel(data).astype(float)


def alike(env_id, a, b, exact=True):
    """The matrix products of a network round differently in a batch."""
    if not ENV_IDS[env_id].learns:
        return data_equivalence(a, b, exact)
    return np.allclose(numbers(a), numbers(b), rtol=1e-4, atol=1e-5)


def same(a, b):
    return data_equivalence(a, b, exact=True)


def test_both_checkers_pass_without_warnings(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id).unwrapped)
        env_checker.check_env(gym.make(env_id))


def test_the_same_seed_gives_the_same_run_and_no_global_generator_moves(env_id):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert same(rollout(started(env_id), 8), rollout(started(env_id), 8))
    is_random = "Savings" not in env_id
    assert same(rollout(started(env_id), 8), rollout(started(env_id, seed=2), 8)) != is_random
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize(
    "keywords", [{}, {"at_horizon": "terminate", "max_episode_steps": 3}, {"max_episode_steps": 2}]
)
def test_the_native_batch_equals_single_envs(env_id, keywords):
    runs, keywords = [], keywords | frozen(env_id)
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec(env_id, 3, vectorization_mode=mode, **ANNEALED | keywords)
        steps = [envs.reset(seed=5), *rollout(envs, 5)]
        steps += [envs.reset(options={"reset_mask": np.array([True, False, False])})]
        runs.append([*steps, *rollout(envs, 12), envs.call("completions")])
    assert alike(env_id, *runs)


def test_a_threaded_batch_equals_single_envs(env_id):
    keywords = frozen(env_id)
    envs = gym.make_vec(env_id, 700, time_feature=True, n_periods=10, **keywords)
    envs.reset(seed=10)
    actions = envs.action_space.sample()
    observations = envs.step(actions)[0]
    for i in (0, 350, 699):
        single = started(env_id, 10 + i, tax_annealing_schedule=None, n_periods=10, **keywords)
        assert alike(env_id, single.step(actions[i])[0], observations[i])


def test_the_sb3_batch_equals_sb3s_own(env_id):
    runs = []
    for make in (baselines.make_vec_env, env_util.make_vec_env):
        envs, steps = make(env_id, n_envs=3, seed=4, env_kwargs=ANNEALED | frozen(env_id)), []
        envs.action_space.seed(0)
        first = envs.reset()
        for _ in range(8):
            obs, rewards, dones, infos = envs.step(
                np.array([envs.action_space.sample() for _ in range(3)])
            )
            episodes = [info.pop("episode", {"r": 0, "l": 0}) for info in infos]
            steps.append([obs, rewards, dones, infos, [[float(e["r"]), e["l"]] for e in episodes]])
        runs.append([first, steps])
    assert alike(env_id, *runs, exact=False)


def test_a_state_dict_restores_everything_through_a_file(env_id):
    env, file = started(env_id), io.BytesIO()
    rollout(env, 4)
    np.savez(file, **env.unwrapped.state_dict())
    file.seek(0)
    other = started(env_id, seed=99)
    other.unwrapped.load_state_dict(np.load(file))
    assert same(rollout(env, 8), rollout(other, 8))


def test_a_state_dict_that_does_not_fit_changes_nothing(env_id):
    env = started(env_id)
    state = env.unwrapped.state_dict()
    for bad in (
        started(env_id, **of_size(env_id, 3)).unwrapped.state_dict(),
        state | {"format_version": 99},
        {},
    ):
        with pytest.raises(ValueError, match="state dict"):
            env.unwrapped.load_state_dict(bad)
    assert same(env.unwrapped.state_dict(), state)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alone(env_id, clone):
    env = started(env_id)
    rollout(env, 4)
    other = clone(env)
    assert same(rollout(env, 6), rollout(other, 6))


def test_the_spec_round_trips_through_json(env_id):
    env = started(env_id)
    other = gym.make(EnvSpec.from_json(env.spec.to_json()))
    other.reset(seed=1)
    assert same(rollout(env, 5), rollout(other, 5))


@pytest.mark.parametrize("mode", ["vector_entry_point", "async"])
def test_no_rate_exceeds_the_cap(env_id, mode):
    envs = gym.make_vec(
        env_id, 2, vectorization_mode=mode, tax_annealing_schedule=(1, 0.17), n_periods=2
    )
    envs.reset(seed=0)
    infos = [step[4] for step in rollout(envs, 27) if step[4]]
    envs.close()
    assert all((np.abs(info["rates"]).max(axis=1) <= info["tax_cap"]).all() for info in infos)
    assert [info["tax_cap"][0] for info in infos[::2]] == [0, 0, 0.17, 0.34, 0.51, 0.68, 0.85, 1, 1]


def test_observations_are_named_bounded_and_of_one_size(env_id):
    env = started(env_id)
    names = env.unwrapped.observation_names
    assert len(set(names)) == env.observation_space.shape[0]
    assert names[1 : 1 + np.size(env.action_space.sample())] == env.unwrapped.instrument_names
    assert env.observation_space.is_bounded()
    assert env.observation_space == started(env_id, **of_size(env_id, 5)).observation_space
    assert all(step[0] in env.observation_space for step in rollout(env, 15))
    assert started(env_id, time_feature=False).unwrapped.observation_names == names[:-1]


def test_both_render_modes_show_the_state(env_id):
    for mode in ("ansi", "rgb_array"):
        env = started(env_id, render_mode=mode, tax_annealing_schedule=None)
        before = env.render()
        rollout(env, 1)
        assert not same(before, env.render())


def test_a_bad_action_changes_nothing(env_id):
    env = started(env_id)
    state, good = env.unwrapped.state_dict(), np.ravel(env.action_space.sample()).tolist()
    for bad in (
        [*good[1:], 21],
        [*good[1:], -2],
        [*good[1:], np.nan],
        good[1:],
        [good],
        "abc",
        None,
    ):
        with pytest.raises(ValueError, match="action"):
            env.step(bad)
    assert same(env.unwrapped.state_dict(), state)
