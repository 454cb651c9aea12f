import json

import gymnasium as gym
import numpy as np
import pytest

from curricula import AnnealedMask, Curriculum, Gate, Linear, as_schedule

GATE = {"kind": "gated"}


def shares(curriculum, output, n_episodes, seed=0, noise=0.0):
    """The share before each episode of one step, where `output(share, episode)` is the metric."""
    rng, seen = np.random.default_rng(seed), []
    for episode in range(n_episodes):
        seen.append(curriculum.share)
        values = output(seen[-1], episode) + noise * rng.standard_normal(curriculum.n_envs)
        curriculum.step(0.0, {"productivity": values})
        curriculum.end_episodes()
    return np.array(seen)


def test_the_share_changes_only_between_episodes_on_any_clock():
    curriculum = Curriculum((0, 0.25), "steps", n_envs=2)
    curriculum.step()
    assert (curriculum.share, curriculum.opening) == (0, True)
    curriculum.end_episodes()
    assert (curriculum.share, curriculum.cap(0.7)) == (0.5, 0.35)
    curriculum.step()
    assert curriculum.opening, "until the episode under the old share has ended"
    curriculum.end_episodes()
    assert (curriculum.share, curriculum.opening) == (1, False)


def test_counted_episodes_are_per_replica_and_idle_resets_do_not_count():
    curriculum = Curriculum((0, 0.5), n_envs=2)
    curriculum.end_episodes()
    curriculum.step()
    curriculum.end_episodes(np.array([True, False]))
    assert curriculum.share == 0
    curriculum.end_episodes()
    assert curriculum.share == 0.5
    assert (Curriculum().share, Curriculum().opening) == (1, False)


def test_a_schedule_that_names_its_clock_is_read_on_it():
    schedule = as_schedule(Linear(0, 1, clock="progress").to_dict())
    assert Curriculum(schedule, "episodes", budget=10).share_at(3) == pytest.approx(0.3)
    with pytest.raises(TypeError, match="progress clock's budget"):
        AnnealedMask(gym.make("Pendulum-v1"), schedule)
    with pytest.raises(ValueError, match=r"counts episodes.*progress"):
        gym.make("econ_env:TaxEconomy-v0", tax_annealing_schedule=schedule)


@pytest.mark.parametrize(("n_envs", "n_episodes"), [(1, 2500), (32, 100), (256, 40)])
def test_a_gate_opens_fully_in_a_healthy_economy_and_by_one_step_at_most(n_envs, n_episodes):
    curriculum = Curriculum(GATE, n_envs=n_envs)
    seen = shares(curriculum, lambda share, _: 100 - 20 * share, n_episodes, noise=20)
    assert (seen[0], seen[-1], curriculum.opening) == (0, 1, False)
    assert set(np.diff(seen).round(9)) == {0, 0.05}


def test_a_gate_waits_while_workers_fall_behind_and_goes_on_when_they_catch_up():
    def output(share, episode):
        return 10 if share > 0.32 and episode < 100 else 100

    seen = shares(Curriculum(GATE, n_envs=32), output, 200, noise=3)
    assert (seen[99], seen[-1]) == (0.35, 1)


def test_a_gate_sees_a_slow_slide_against_the_best_that_it_has_seen():
    gate = Curriculum(GATE | {"tolerance": 0.2}, n_envs=64)
    assert shares(gate, lambda share, _: 100 - 48 * share, 100)[-1] == 0.45


def test_a_gate_waits_while_workers_are_still_learning():
    seen = shares(Curriculum(GATE, n_envs=64), lambda _, episode: 1.2 ** min(episode, 20), 40)
    assert (seen[21], seen[-1] > 0.5) == (0, True)


def test_a_gate_goes_on_from_its_state_and_ignores_a_clock():
    whole, first, second = (
        Curriculum(GATE | {"clock": "steps"}, "progress", n_envs=5) for _ in "abc"
    )
    for each in (whole, first):
        shares(each, lambda *_: 50, 70, noise=9)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    ends = [shares(each, lambda *_: 50, 70, seed=1, noise=9).tolist() for each in (whole, second)]
    assert ends[0] == ends[1]
    assert 0 < ends[0][0] < ends[0][-1]
    with pytest.raises(ValueError, match="no gate"):
        second.load_state_dict(Curriculum((0, 1)).state_dict())


def test_a_wrapper_gates_on_the_return_and_says_when_it_stays_closed():
    def cost(_):  # the return collapses once a tenth is open
        return -100.0 if env.open_share >= 0.1 else -1.0

    inner = gym.wrappers.TransformReward(gym.make("Pendulum-v1", max_episode_steps=2), cost)
    env = AnnealedMask(inner, GATE)
    for _ in range(100):
        env.reset(seed=0)
        env.step(np.zeros(1))
        env.step(np.zeros(1))
    other = AnnealedMask(inner, Gate())
    other.load_state_dict(env.state_dict())
    assert (other.open_share, other.completions, other.mask_opening) == (0.1, 100, True)
    with pytest.warns(UserWarning, match="still mostly closed, at 10%"):
        env.close()


def test_bad_gates_are_refused():
    with pytest.raises(ValueError, match=r"'output'.*return.*welfare, equality, productivity"):
        gym.make("econ_env:TaxEconomy-v0", tax_annealing_schedule=GATE | {"metric": "output"})
    with pytest.raises(ValueError, match=r"'x'.*return, a, b"):
        Curriculum(Gate("x")).step(0, {"a": 1, "b": 2})
    with pytest.raises(ValueError, match="finite number"):
        Curriculum(Gate("a")).step(0, {"a": np.nan})
    with pytest.raises(ValueError, match="did you mean 'tolerance'"):
        Curriculum(GATE | {"tolerence": 1})


@pytest.mark.parametrize(("metric", "opens"), [("level", True), ("return", False)])
def test_an_info_key_is_averaged_over_an_episode_and_rewards_are_summed(metric, opens):
    curriculum = Curriculum(Gate(metric, n_episodes=2))
    for length in (1, 1, 5, 5):
        for _ in range(length):
            curriculum.step(1.0, {"level": 1.0})
        curriculum.end_episodes()
    assert (curriculum.share > 0) == opens
