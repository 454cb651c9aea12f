"""Every period of a training counts, and it is scored with its envs' cap and workers."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO

import econ_env
from baselines import TASKS, CurriculumCallback, load_planner, make_vec_env
from baselines.suite.attempt import attempt
from econ_env.adapters import onlookers
from econ_env.planners import BestFlat, FreeMarket, Saez
from tests.baselines.suite.test_attempt import LABOR, WORLD, play


def step(envs, n_steps=10):
    envs.reset()
    for _ in range(n_steps):
        envs.step(np.full((envs.num_envs, 7), 4))


def highest(observations):
    return np.full((len(observations), 7), 20)


def in_a_thread(task):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(step, gym.make_vec(task.env_id, 4)).result()


@pytest.mark.parametrize(
    ("use", "n_steps"),
    [
        (lambda task: step(gym.make_vec(task.env_id, 4)), 40),
        (lambda task: step(gym.make_vec(task.env_id, 2, "sync")), 20),
        (lambda task: play(make_vec_env(task.env_id, 4), 40), 40),
        (lambda task: step(TASKS["labor"].make_gym_envs(4, 0), 11), 40),  # and one that resets
        (lambda task: econ_env.evaluate([0.2] * 7, task.env_id, n_episodes=2), 3 * 20),
        (in_a_thread, 40),
    ],
)
def test_a_period_counts_wherever_it_is_played(use, n_steps):
    def train(task, seed):
        use(task)
        return FreeMarket()

    assert attempt(train, LABOR, 0).figures["n_steps"] == n_steps
    with pytest.raises(ValueError, match="over the task's budget"):
        attempt(train, replace(LABOR, budget=n_steps - 5), 0)
    assert onlookers.OF_THIS_PROCESS == []


def test_the_periods_that_a_warning_needs_do_not_count():
    def train(task, seed):
        envs = task.make_envs(64, seed)
        envs.batch.workers.n_decisions = 10**9  # from when the envs ask if the economy has died
        play(envs, 640)
        assert envs._watchdog._untaxed_output
        return FreeMarket()

    task = replace(TASKS["labor-learners"], n_episodes=2)
    assert attempt(train, task, 0).figures["n_steps"] == 640


def in_forked_envs():
    envs = gym.vector.AsyncVectorEnv([lambda: gym.make("TaxEconomy-v0")], context="fork")
    try:
        step(envs)
    finally:
        envs.close(terminate=True)


def in_a_new_process():
    code = "import econ_env; econ_env.evaluate([0] * 7, 'TaxEconomy-v0', n_episodes=1)"
    subprocess.run([sys.executable, "-c", code], capture_output=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("use", [in_forked_envs, in_a_new_process])
def test_a_period_in_another_process_is_refused_and_only_during_a_training(use):
    files = []

    def train(task, seed):
        files.append(Path(os.environ["ECON_ENV_WATCH"]))
        use()
        return FreeMarket()

    with pytest.raises(ValueError, match=r"another process.*make_gym_envs"):
        attempt(train, LABOR, 0)
    assert not files[0].exists()
    in_forked_envs()


@pytest.mark.parametrize(
    "planner",
    [
        lambda envs: highest,
        lambda envs: [0.9] * 7,
        lambda envs: Saez(),
        lambda envs: BestFlat(),
        lambda envs: load_planner("builtin:labor"),
        lambda envs: PPO("MlpPolicy", envs, seed=0).policy,
    ],
)
def test_every_kind_of_planner_is_scored_under_the_cap_of_its_most_used_envs(planner):
    def train(task, seed):
        envs = play(task.make_envs(4, seed, tax_annealing_schedule=0.1), 80)
        step(task.make_gym_envs(4, seed))  # an evaluation with the mask open
        return planner(envs)

    figures, _, result = attempt(train, LABOR, 0)
    assert [figures["tax_cap"], result.rates.max()] == pytest.approx([0.1, 0.1])


def test_a_checkpoint_keeps_the_cap_of_its_own_record():
    def train(task, seed):
        envs = task.make_envs(4, seed)
        model = PPO("MlpPolicy", envs, n_steps=10, batch_size=40, n_epochs=1, seed=seed)
        model.learn(40, CurriculumCallback(0.3))
        envs.env_method("set_tax_cap", 0.1)
        play(envs, 40)
        return model.policy

    assert attempt(train, LABOR, 0).figures["tax_cap"] == pytest.approx(0.3)


def test_a_network_whose_mask_never_opened_is_refused():
    def train(task, seed):
        step(task.make_gym_envs(4, seed, tax_annealing_schedule=(50, 0.01)))
        return highest

    with pytest.raises(ValueError, match="ended at a cap of 0"):
        attempt(train, LABOR, 0)


def test_a_world_is_refused_if_its_workers_learned_in_other_envs():
    def train(task, seed):
        step(task.make_gym_envs(1, seed))
        step(gym.make_vec(task.env_id, 2, **task.env_kwargs))
        return highest

    with pytest.raises(ValueError, match="20 steps with workers outside the task's envs, and 10"):
        attempt(train, WORLD, 0)


def test_a_tasks_workers_cannot_be_set_but_its_evaluation_envs_follow_the_training():
    envs, gym_envs = WORLD.make_envs(1, 0), WORLD.make_gym_envs(1, 0)
    for call in (envs.env_method, gym_envs.call):
        with pytest.raises(ValueError, match="the task cold-start fixes its workers"):
            call("set_workers", gym_envs.workers)
    envs.env_method("follow", 0.2, gym_envs.workers)
    assert envs.get_attr("workers_learn") == [False]


def test_a_worlds_curve_is_the_score_of_its_training_episodes_welfare():
    welfare = []

    def train(task, seed):
        envs = task.make_gym_envs(2, seed)
        step(envs, 9)
        welfare.append(envs.step(np.zeros((2, 7), int))[-1]["welfare"].mean())
        return FreeMarket()

    task = replace(WORLD, budget=20)
    (score,) = attempt(train, task, 0).figures["curve"]["score"]
    assert task.untaxed + score * (task.reference - task.untaxed) == pytest.approx(
        *welfare, abs=0.02
    )
