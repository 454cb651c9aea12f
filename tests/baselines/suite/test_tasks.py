"""A task's Gymnasium envs, and our learners under a user's curriculum."""

from dataclasses import replace

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, VectorEnv

from baselines import TASKS
from baselines.suite.attempt import attempt
from baselines.suite.entrants import from_source
from curricula import Teacher

pytestmark = pytest.mark.filterwarnings("ignore:the tax mask opens")

LABOR = replace(TASKS["labor"], budget=320 + 4 * 40, n_episodes=4)
SMALL = {
    "n_envs": 4,
    "hyperparameters.net_arch": [8],
    "hyperparameters.batch_size": 40,
    "hyperparameters.n_epochs": 1,
}


@pytest.mark.parametrize("continuous", [False, True])
def test_the_gymnasium_envs_play_the_episodes_of_the_sb3_ones(continuous):
    keywords = {"tax_annealing_schedule": (0, 0.2), "mask_penalty": 1}
    sb3 = LABOR.make_envs(3, 5, continuous, **keywords)
    envs = LABOR.make_gym_envs(3, 5, continuous, AutoresetMode.SAME_STEP, **keywords)
    assert isinstance(envs, VectorEnv)
    first = envs.reset()[0]
    np.testing.assert_equal(first, sb3.reset())
    envs.action_space.seed(0)
    for _ in range(25):
        actions = envs.action_space.sample()
        observations, rewards = envs.step(actions)[:2]
        np.testing.assert_equal((observations, rewards.astype("f4")), sb3.step(actions)[:2])
    assert (envs.n_steps, sb3.n_steps, envs.tax_cap[0]) == (75, 75, 0.4)
    again = LABOR.make_gym_envs(3, 0, continuous, **keywords)
    np.testing.assert_equal(again.reset(seed=5)[0], first)


def test_the_gymnasium_envs_refuse_what_the_task_fixes_and_a_runaway():
    with pytest.raises(ValueError, match="leaves free 'max_episode_steps'"):
        LABOR.make_gym_envs(1, 0, max_episode_steps=3)
    envs = LABOR.make_gym_envs(500, 0)
    envs.reset(), envs.step(np.zeros((500, 7), int))
    with pytest.raises(ValueError, match="1,000 steps, which is over"):
        envs.step(np.zeros((500, 7), int))


class Eager(Teacher):
    def teach(self, share, results):
        return share + 0.25


@pytest.mark.parametrize(
    ("keywords", "caps"),
    [
        ({"curriculum": None}, [1, 1, 1, 1]),
        ({"curriculum": (1, 0.2)}, [0, 0, 0.2, 0.4]),
        ({"curriculum": lambda steps: steps / 400, "clock": "steps"}, [0, 0.1, 0.2, 0.3]),
        ({"curriculum": Eager(n_episodes=4)}, [0, 0, 0.25, 0.5]),
    ],
)
def test_a_baseline_trains_under_any_curriculum_and_keeps_to_the_budget(keywords, caps):
    def train(task, seed):
        return task.train_baseline("ppo", seed, overrides=SMALL, **keywords)

    figures, planner, _ = attempt(train, LABOR, 0)
    assert figures["curve"]["tax_cap"] == pytest.approx(caps)
    assert (figures["n_steps"], figures["tax_cap"]) == (LABOR.budget, planner.cap_reached)


def test_a_baselines_own_curriculum_is_the_commands_and_all_arms_meet_the_same_episodes():
    entrant = from_source("ppo", [LABOR], SMALL)
    own = entrant.configs["labor"].curriculum

    def figures(*curriculum, **keywords):
        def train(task, seed):
            return task.train_baseline("ppo", seed, *curriculum, overrides=SMALL, **keywords)

        return attempt(train, LABOR, 1).figures

    expected, other = attempt(entrant.train, LABOR, 1).figures, figures(None)
    for same in (figures(), figures(own.schedule, clock=own.clock)):
        assert (same["score"], same["curve"]) == (expected["score"], expected["curve"])
    assert other["curve"] != expected["curve"]
    assert other["episodes_digest"] == expected["episodes_digest"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a2c", 0), "unknown baseline 'a2c'"),
        (("ppo", -1), "seed"),
        (("ppo", 0, Eager), r"pass an instance, as Eager\("),
    ],
)
def test_a_bad_call_of_a_baseline_names_its_cause(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LABOR.train_baseline(*arguments)
