"""A user's function is a schedule, and a user's teacher goes wherever the gate goes."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_env
from baselines.configs.loading import load_config
from curricula import AnnealedMask, Curriculum, Linear, Schedule, Teacher

ID, SMALL = "TaxEconomy-v0", {"n_workers": 4, "n_periods": 2, "bracket_cutoffs": [0]}


class Zigzag(Teacher):
    """Opens to a half, closes to a quarter, and so on."""

    def teach(self, share, results):
        self.info.setdefault("seen", []).append(dict(results, share=share))
        return 0.25 if len(self.info["seen"]) % 2 == 0 else 0.5


class Square(Schedule):
    def __init__(self, length):
        self.length = length

    def __call__(self, clock):
        return min(clock / self.length, 1) ** 2


def own(schedule):
    return gym.make(ID, **SMALL, tax_annealing_schedule=schedule).unwrapped


def wrapped(schedule):
    return AnnealedMask(gym.make(ID, **SMALL), schedule)


def top_rates(env, n_episodes):
    """The rate that each episode allows a planner who asks for all."""
    rates = []
    for episode in range(n_episodes):
        env.reset(seed=episode)
        env.step([20])
        rates.append(env.step([20])[-1]["rates"].item())
    return rates


@pytest.mark.parametrize("hold", [own, wrapped])
@pytest.mark.parametrize("schedule", [Square(2), lambda episode: np.minimum(episode / 2, 1) ** 2])
def test_a_function_or_a_subclass_is_read_on_its_holders_clock(hold, schedule):
    env = hold(schedule)
    assert env.mask_opening
    assert top_rates(env, 4) == [0, 0.25, 1, 1]
    assert not env.mask_opening


def test_a_function_never_reads_a_progress_above_1():
    curriculum = Curriculum(lambda progress: progress**2 / 2, "progress", budget=10)
    assert [curriculum.share_at(steps) for steps in (5, 10, 12)] == [0.125, 0.5, 0.5]
    assert (curriculum.opening_at(9), curriculum.opening_at(10)) == (True, False)


@pytest.mark.parametrize("hold", [own, wrapped])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -0.1, 1.5, None, "half", [0.5], True])
def test_a_bad_share_names_its_source_and_the_clock(hold, bad):
    def my_ramp(episode):
        return bad if episode == 3 else 0.5

    class Sloppy(Teacher):
        def teach(self, share, results):
            return bad

    with pytest.raises(ValueError, match=r"my_ramp returned .* episodes clock read 3, .*0 to 1"):
        top_rates(hold(my_ramp), 5)
    with pytest.raises(ValueError, match=r"Sloppy returned .* after 3 episodes, .*0 to 1"):
        top_rates(hold(Sloppy(n_episodes=3)), 5)


@pytest.mark.parametrize("hold", [own, wrapped])
def test_a_teacher_sees_means_may_close_the_mask_and_goes_on_from_its_state(hold, tmp_path):
    teacher = Zigzag(n_episodes=2)
    env = hold(teacher)
    assert top_rates(env, 5) == [0, 0, 0.5, 0.5, 0.25]
    played = econ_env.evaluate([0.5], ID, SMALL, 2, seed=2)
    second = teacher.info["seen"][1]
    assert second["share"] == 0.5
    assert second["return"] == pytest.approx(played.mean_return), "with no penalty in it"
    assert second["productivity"] == pytest.approx(played.productivity)

    env.reset()
    if hold is own:
        np.savez(tmp_path / "state.npz", **env.state_dict())
        state = dict(np.load(tmp_path / "state.npz"))
    else:
        state = json.loads(json.dumps(env.state_dict()))
    other = hold(restored := Zigzag(n_episodes=2))
    other.load_state_dict(state)
    assert restored.info == teacher.info
    assert top_rates(other, 4) == top_rates(env, 4) == [0.25, 0.5, 0.5, 0.25]


def test_one_teacher_serves_many_envs_and_each_starts_afresh():
    teacher = Zigzag(n_episodes=1)
    assert top_rates(own(teacher), 2) == top_rates(own(teacher), 2) == [0, 0.5]


@settings(max_examples=30)
@given(st.integers(1, 5), st.integers(1, 9), st.integers(0, 2**32))
def test_a_group_is_the_episodes_since_the_last(n_envs, n_episodes, seed):
    teacher, rng = Zigzag(n_episodes), np.random.default_rng(seed)
    curriculum = Curriculum(teacher, n_envs=n_envs)
    running, group, expected = [[] for _ in range(n_envs)], [], []
    for _ in range(60):
        rewards, ends = rng.normal(size=n_envs), rng.random(n_envs) < 0.4
        curriculum.step(rewards, {"twice": 2 * rewards, "text": ["a"] * n_envs})
        curriculum.end_episodes(ends)
        for episode, reward, is_over in zip(running, rewards, ends, strict=True):
            episode.append(reward)
            if is_over:
                group.append([np.sum(episode), 2 * np.mean(episode)])
                episode.clear()
        if len(group) >= n_episodes:
            expected.append(np.mean(group, axis=0))
            group = []
    seen = [[each["return"], each["twice"]] for each in teacher.info["seen"]]
    np.testing.assert_allclose(seen, expected, atol=1e-9)


def test_what_cannot_be_saved_is_refused_at_once():
    class Hoarder(Teacher):
        def teach(self, share, results):
            self.info["by_number"] = {1: share}
            return share

    with pytest.raises(TypeError, match=r"Hoarder keeps .* could not be saved"):
        top_rates(own(Hoarder(1)), 2)
    with pytest.raises(ValueError, match="pass an instance"):
        own(Hoarder)


class Steeper(Linear):
    def __call__(self, clock):
        return super().__call__(2 * clock)


@pytest.mark.parametrize("code", [Square(2), lambda _: 0.5, Steeper(0, 0.1), Zigzag()])
def test_a_config_holds_no_code(code):
    with pytest.raises(ValueError, match="plain data"):
        load_config({"curriculum": {"schedule": code}})
    with pytest.raises(ValueError, match="plain data"):
        load_config({"env": {"tax_annealing_schedule": code}})


def test_workers_may_learn_at_the_pace_of_a_function():
    def play(rate):
        learning = {"n_steps": 2, "net_arch": [4], "learning_rate": rate}
        env = gym.make("LearningTaxEconomy-v0", **SMALL, learning=learning)
        top_rates(env, 3)
        return env.unwrapped.workers

    workers = play(lambda _: 0.01)
    np.testing.assert_equal(workers.members, play(0.01).members)
    assert workers.learning["learning_rate"] == 0.01
    with pytest.raises(ValueError, match=r"lambda> returned -1 after \d+ decisions"):
        play(lambda _: -1)


def test_a_gate_of_format_1_goes_on_as_it_would_have():
    folder = Path(__file__).parents[1] / "fixtures/states-format-1"
    env, caps = own({"kind": "gated", "n_episodes": 3, "tolerance": 0.1}), []
    env.load_state_dict(dict(np.load(folder / "gate.npz")))
    for _ in range(120):
        *_, is_over, info = env.step([20])
        caps.append(info["tax_cap"])
        if is_over:
            env.reset()
    assert caps == json.loads((folder / "gate-caps.json").read_text())
