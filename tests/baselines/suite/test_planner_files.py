"""A seed's planner is kept where it can be, and never as a pickle."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO, SAC, TD3
from stable_baselines3.common.vec_env import VecNormalize

from baselines import TASKS, load_planner, run_suite
from baselines.suite import running
from baselines.suite.planner_files import planner_file

LABOR = replace(TASKS["labor"], n_episodes=4)


def small():
    return {"policy_kwargs": {"net_arch": [8]}, "seed": 0}


@pytest.mark.parametrize(
    ("algorithm", "continuous"),
    [(PPO, False), (PPO, True), (MaskablePPO, False), (SAC, True), (TD3, True)],
)
def test_a_stock_model_is_kept_as_a_policy_that_repeats_its_score(
    algorithm, continuous, tmp_path, sections
):
    def train(task, seed):
        own = {"buffer_size": 10} if algorithm in (SAC, TD3) else {}
        return algorithm("MlpPolicy", task.make_envs(2, seed, continuous), **small(), **own)

    with pytest.warns(UserWarning, match="no record of their training"):
        stored = run_suite(train, tmp_path, LABOR, 1)
    planner = load_planner(tmp_path / stored.planner.item())
    again = run_suite(lambda *_: planner, tmp_path / "again", LABOR, 1)
    assert again.score.item() == pytest.approx(stored.score.item(), abs=1e-5)


def test_a_model_that_a_policy_would_misread_keeps_its_weights():
    envs = VecNormalize(LABOR.make_envs(4, 0))
    model = PPO("MlpPolicy", envs, n_steps=10, batch_size=40, n_epochs=1, **small()).learn(40)
    file = planner_file(model, LABOR, 1.0)
    arrays = np.load(io.BytesIO(file.data), allow_pickle=False)
    assert (file.ending, set(arrays)) == (".arrays.npz", set(model.policy.state_dict()))


def test_a_module_keeps_its_weights_rates_their_values_and_a_function_nothing():
    module = torch.nn.Linear(2, 1).bfloat16()
    weights, rates = (planner_file(each, LABOR, 1.0).data for each in (module, [0.25] * 7))
    assert np.load(io.BytesIO(weights))["weight"].tolist() == module.weight.tolist()
    assert np.load(io.BytesIO(rates))["rates"].tolist() == [0.25] * 7
    assert planner_file(lambda observations: 0, LABOR, 1.0) is None


def test_a_planner_that_cannot_be_saved_keeps_its_score(tmp_path, no_page, monkeypatch):
    monkeypatch.setattr(running, "planner_file", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="could not be saved"):
        results = run_suite(lambda *_: [0.3] * 7, tmp_path, LABOR, 1)
    assert (results.score.item() > 0, results.planner.item()) == (True, None)
