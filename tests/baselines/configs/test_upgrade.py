"""Stored runs go on exactly as they began. The fixtures are never regenerated."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from baselines import load_planner, train
from baselines.configs.config import fingerprint
from baselines.configs.loading import load_config, read_source
from baselines.configs.upgrade import PRESETS_OF_VERSION_1
from baselines.storage.folder import RunFolder
from econ_env.planners import Policy
from tests.baselines.tiny import summary, tiny

FIXTURE = Path(__file__).parents[2] / "fixtures/unpenalised-format-1"
LABOR = json.loads((FIXTURE.parent / "labor-format-1/episodes.json").read_text())
COMMAND = {"curriculum__schedule": [0.05, 1.2], "total_timesteps": 3200}

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture
def stopped(tmp_path):
    return shutil.copytree(FIXTURE / "run", tmp_path / "run")


def distance_from_the_stored_ending(folder):
    ours, stored = load_planner(folder, latest=True), load_planner(FIXTURE / "last-planner.npz")
    return np.abs(ours.members[0][-1][0] - stored.members[0][-1][0]).max()


def test_only_a_config_of_version_1_has_no_mask_penalty():
    assert load_config({"format_version": 1}).economy.mask_penalty == 0
    assert load_config({"format_version": 1, "env": {"mask_penalty": 2}}).economy.mask_penalty == 2
    assert load_config(load_config({}).to_dict()).economy.mask_penalty == 1


@pytest.mark.parametrize("version", ["1", " 1", 1.0])
def test_version_1_is_upgraded_however_it_is_written(version):
    assert load_config({"format_version": version}) == load_config({"format_version": 1})


@pytest.mark.parametrize(
    ("source", "overrides"),
    [
        ({"format_version": 1, "preset": "dynamic-ppo"}, {}),
        ({"format_version": "1", "preset": "dynamic-ppo-v1"}, {}),
        ({"preset": "world-two-level-equality"}, {"format_version": 1}),
        ("td3", {"format_version": 1}),
    ],
)
def test_a_config_of_version_1_cannot_name_a_preset_that_has_changed(source, overrides):
    with pytest.raises(ValueError, match="has changed since"):
        load_config(source, overrides)


def test_the_presets_that_version_1_may_name_have_not_changed():
    """Whoever changes one of them takes it off the list, and updates this digest."""
    presets = [read_source({"format_version": 1, "preset": each}) for each in PRESETS_OF_VERSION_1]
    assert fingerprint(presets) == "931c5e340961"


def test_the_same_command_ends_a_stored_run_as_its_own_release_did(stopped, tmp_path):
    setup = RunFolder(stopped).comparable_summary()["setup"]
    for _ in range(2):
        train(tiny(**COMMAND), stopped)
    train(tiny(**COMMAND), tmp_path / "new")
    assert distance_from_the_stored_ending(stopped) < 1e-4
    assert distance_from_the_stored_ending(tmp_path / "new") > 1e-2
    assert summary(stopped)["setup"] == setup != summary(tmp_path / "new")["setup"]
    assert summary(stopped)["economy"] == summary(tmp_path / "new")["economy"]


@pytest.mark.filterwarnings("ignore:the economy has died")
@pytest.mark.parametrize("name", ["learning", "trained", "long"])
def test_a_stored_run_keeps_its_workers_their_settings_and_its_scaling(name, tmp_path):
    fixtures = FIXTURE.parent / "workers-format-1"
    run = shutil.copytree(fixtures / name, tmp_path / name)
    train(run, run)
    for file in fixtures.glob(f"{name}-last-*"):
        ours = Policy.load(run / "latest" / file.name.rpartition("-")[2])
        for (weight, _), (stored, _) in zip(
            ours.members[0], Policy.load(file).members[0], strict=True
        ):
            np.testing.assert_allclose(weight, stored, atol=2e-4)


def test_a_stored_config_keeps_the_shipped_workers_that_it_named():
    stored = load_config(FIXTURE.parent / "config-format-2.yaml")
    assert stored.env["workers"] == "builtin:workers-v1"
    sides = {"algo": "two-level", "hyperparameters": {"workers": {"start": "trained"}}}
    configs = [load_config(sides | {"format_version": version}) for version in (1, 2, 3)]
    names = [config.hyperparameters.workers.start for config in configs]
    assert names == ["builtin:workers-v0", "builtin:workers-v1", "trained"]


def test_a_stored_config_keeps_the_shipped_planner_that_it_named():
    sides = {"planner": {"play": "builtin:world"}, "device": "cpu"}
    old = load_config({"format_version": 1, "algo": "two-level", "hyperparameters": sides})
    seen = np.ones((2, len(load_planner("builtin:world").observation_names)), np.float32)
    seen[1, -1] = 0.1  # the time left
    first, last = load_planner(old.hyperparameters.planner.play).predict(seen)[0][:, 0]
    assert first > last
    for name in ("builtin:world-v1", "builtin:cold-start-v1"):
        assert np.ptp(load_planner(name).predict(seen)[0]) == 0


@pytest.mark.parametrize("task", ["labor", "dynamic", "labor-learners", "world", "cold-start"])
def test_a_config_of_version_2_keeps_the_planner_that_shipped_with_it(task):
    data = {"algo": "two-level", "hyperparameters": {"planner": {"play": f"builtin:{task}"}}}
    configs = [load_config(data | {"format_version": version}) for version in (2, 3)]
    names = [config.hyperparameters.planner.play for config in configs]
    assert names == [f"builtin:{task}-v1", f"builtin:{task}"]
    old, new = (load_planner(name).members[0][-1][1] for name in names)
    assert not np.array_equal(old, new)


def test_a_config_may_name_a_preset_as_it_was_called_and_the_command_names_the_new_one():
    assert load_config({"preset": "maskable-ppo-v1"}) == load_config("maskable-ppo-long")
    with pytest.raises(ValueError, match=r"now called td3$"):
        load_config("td3-v1")


def test_a_stored_run_cannot_gain_a_penalty_midway(stopped):
    with pytest.raises(ValueError, match=r"env\.mask_penalty"):
        train(tiny(**COMMAND, env__mask_penalty=1), stopped)


@pytest.mark.parametrize("case", LABOR)
def test_a_stored_labor_economy_plays_as_it_did(case):
    config = load_config(case["config"])
    env = gym.make(config.env_id, **config.env)
    env.reset(seed=0)
    rewards = [env.step(np.full(env.action_space.shape, level))[1] for level in (6, 12, 3)]
    tolerance = 0.03 if config.workforce.learn else 1e-4  # new workers' first network may differ
    assert rewards == pytest.approx(case["rewards"], rel=tolerance, abs=1e-12)


def test_a_stored_calibration_keeps_its_fit():
    stored = LABOR[-2]["config"]
    with pytest.raises(ValueError, match="set elasticity"):
        load_config(stored, {"env.labor_exponent": 3})
    env = load_config(stored, {"env.elasticity": 1}).env
    assert env["fitted_income"] == pytest.approx(165)


def test_a_savings_config_of_version_1_keeps_its_limit_on_hours():
    config = load_config(FIXTURE.parent / "savings-format-1/config.yaml")
    assert config.economy.max_hours == 100
    assert load_config("savings-ppo").economy.max_hours is None
