import copy
import csv
import json
import warnings

import gymnasium as gym
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import env_util
from stable_baselines3.common.callbacks import BaseCallback, EvalCallback
from stable_baselines3.common.logger import configure

import econ_env
from baselines import CurriculumCallback, StopperCallback, make_vec_env
from curricula import Gate

ID, SMALL = "TaxEconomy-v0", {"n_workers": 5, "n_periods": 2}

pytestmark = pytest.mark.filterwarnings("ignore:the tax mask opens")


class Spy(BaseCallback):
    """Checks each step against the cap that the policy saw, and records the caps."""

    def __init__(self):
        super().__init__()
        self.caps, self.n_clipped = [], 0

    def _on_step(self):
        for observation, info in zip(self.model._last_obs, self.locals["infos"], strict=True):
            assert observation[0] == np.float32(info["tax_cap"])
            assert np.abs(info["rates"]).max() <= info["tax_cap"]
            self.n_clipped += info["n_clipped"]
        self.caps.append(info["tax_cap"])
        return True


def ppo(envs, algorithm=PPO):
    return algorithm("MlpPolicy", envs, n_steps=4, batch_size=4, n_epochs=1, seed=0)


@pytest.mark.parametrize("make", [make_vec_env, env_util.make_vec_env])
@pytest.mark.parametrize(
    ("clock", "schedule"),
    [("episodes", (1, 0.25)), ("steps", (8, 1 / 32)), ("progress", (1 / 6, 1.5))],
)
def test_every_clock_holds_from_the_first_step(make, clock, schedule):
    spy = Spy()
    model = ppo(make(ID, n_envs=4, env_kwargs=SMALL), MaskablePPO)
    model.learn(48, [CurriculumCallback(schedule, clock), spy])
    assert spy.caps == np.repeat([0, 0, 0.25, 0.5, 0.75, 1], 2).tolist()
    assert spy.n_clipped == 0


def test_an_algorithm_without_masks_obeys_too():
    spy = Spy()
    model = SAC(
        "MlpPolicy", make_vec_env("TaxEconomyContinuous-v0", 2, 0, SMALL), learning_starts=20
    )
    model.learn(40, [CurriculumCallback((0, 0.1)), spy])
    assert spy.n_clipped > 0
    assert spy.caps[-1] == 0.9


@pytest.mark.parametrize("own", [True, False])
def test_the_cap_is_copied_to_evaluation_envs(own):
    evaluated = [gym.make(ID, tax_annealing_schedule=(999, 1)), make_vec_env(ID, 2)]
    envs = make_vec_env(ID, 2, 0, SMALL | {"tax_annealing_schedule": (0, 0.1) if own else None})
    ppo(envs).learn(16, CurriculumCallback(None if own else (0, 0.1), eval_envs=evaluated))
    assert [evaluated[0].unwrapped.tax_cap, *evaluated[1].get_attr("tax_cap")] == [0.4] * 3


def test_two_schedules_are_refused():
    with pytest.raises(ValueError, match="two schedules"):
        ppo(gym.make(ID, tax_annealing_schedule=(0, 0.1))).learn(4, CurriculumCallback((0, 0.1)))


@pytest.mark.parametrize(("slope", "n_warnings"), [(0.2, 1), (0.1, 0)])
def test_a_mask_that_opens_within_five_updates_is_warned_of(slope, n_warnings):
    with warnings.catch_warnings(record=True, action="always") as caught:
        ppo(make_vec_env(ID, 2, 0, SMALL)).learn(8, CurriculumCallback((50, slope)))
    assert sum("updates" in str(warning.message) for warning in caught) == n_warnings


@pytest.mark.parametrize("own", [True, False])
def test_the_clock_survives_a_restart(own):
    def learn(state):
        keywords = SMALL | {"tax_annealing_schedule": (0, 0.1) if own else None}
        callback, spy = CurriculumCallback(None if own else (0, 0.4), "progress"), Spy()
        if state:
            callback.load_state_dict(json.loads(state))
        ppo(make_vec_env(ID, 2, 0, keywords)).learn(8 if state else 16, [callback, spy])
        return json.dumps(callback.state_dict()), spy.caps

    assert learn(learn(None)[0])[1] == [0.4, 0.4, 0.5, 0.5]


def test_a_stopper_ends_learning():
    callback = StopperCallback({"name": "simple_training", "max_step": 21})
    assert ppo(make_vec_env(ID, 2, 0, SMALL)).learn(1000, callback).num_timesteps == 22
    assert "simple_training" in callback.stop_reason


@pytest.mark.parametrize("own", [True, False])
def test_a_plateau_waits_for_the_mask(own):
    envs = make_vec_env(ID, 2, 0, SMALL | {"tax_annealing_schedule": (10, 0.1) if own else None})
    evaluation = EvalCallback(
        make_vec_env(ID, 1, 9, SMALL), n_eval_episodes=1, eval_freq=2, verbose=0
    )
    plateau = StopperCallback({"name": "plateau", "patience": 2, "min_delta": 99}, evaluation)
    callbacks = (
        [evaluation, plateau] if own else [CurriculumCallback((10, 0.1)), evaluation, plateau]
    )
    assert ppo(envs).learn(1000, callbacks).num_timesteps == 22 * 4
    with pytest.raises(ValueError, match="EvalCallback"):
        StopperCallback("plateau")


def test_the_vec_env_writes_a_monitor_file_and_returns_fresh_arrays(tmp_path):
    envs = make_vec_env(ID, 3, seed=0, env_kwargs=SMALL, monitor_dir=tmp_path / "logs")
    envs.reset()
    steps = [envs.step(np.full((3, 7), 5)) for _ in range(2)]
    envs.close()
    assert not np.shares_memory(steps[0][0], steps[1][0])
    assert not np.shares_memory(steps[0][1], steps[1][1])
    returns = steps[0][1] + steps[1][1]
    assert [info["episode"]["r"] for info in steps[1][3]] == pytest.approx(returns, abs=1e-5)
    assert len((tmp_path / "logs/monitor.csv").read_text().splitlines()) == 2 + 3


SMALL_NET = {"policy_kwargs": {"net_arch": [4]}}
ON_POLICY, OFF_POLICY = {"n_steps": 4, **SMALL_NET}, {"learning_starts": 40, **SMALL_NET}
EVERY_ALGORITHM = {
    stable_baselines3.A2C: ON_POLICY,
    stable_baselines3.DDPG: OFF_POLICY,
    stable_baselines3.DQN: OFF_POLICY,
    stable_baselines3.TD3: OFF_POLICY,
    sb3_contrib.ARS: {"n_delta": 1, "n_eval_episodes": 3},
    sb3_contrib.CrossQ: OFF_POLICY,
    sb3_contrib.QRDQN: OFF_POLICY,
    sb3_contrib.RecurrentPPO: ON_POLICY | {"batch_size": 8, "n_epochs": 1},
    sb3_contrib.TQC: OFF_POLICY,
    sb3_contrib.TRPO: ON_POLICY | {"batch_size": 8},
}


@pytest.mark.parametrize("algorithm", EVERY_ALGORITHM, ids=lambda each: each.__name__)
def test_the_mask_opens_under_every_algorithm(algorithm):
    seen = []

    def ramp(progress):
        seen.append(progress)
        return progress / 2

    env_id = "FlatTaxEconomy-v0" if "DQN" in algorithm.__name__ else "TaxEconomyContinuous-v0"
    policy = "MlpLstmPolicy" if algorithm is sb3_contrib.RecurrentPPO else "MlpPolicy"
    settings = copy.deepcopy(EVERY_ALGORITHM[algorithm])
    model = algorithm(policy, make_vec_env(env_id, 2, 0, SMALL), **settings)
    model.learn(48, CurriculumCallback(ramp, "progress"))
    assert len(set(seen)) > 10
    assert econ_env.evaluate(model, env_id, SMALL, 1).tax_cap == 0.5


def test_ars_may_train_in_an_env_that_anneals_itself_and_under_a_teacher():
    for own, given in ((0, 0.125), None), (None, Gate(None, 0.25, 99, 99, 2)):
        envs = make_vec_env(
            "TaxEconomyContinuous-v0", 2, 0, SMALL | {"tax_annealing_schedule": own}
        )
        model = sb3_contrib.ARS("MlpPolicy", envs, n_delta=1, n_eval_episodes=2)
        model.learn(32, callback := CurriculumCallback(given))
        assert callback.tax_cap == 0.5


@pytest.mark.parametrize(("unit", "n_warnings"), [("step", 0), ("episode", 1)])
def test_a_train_freq_has_a_unit(unit, n_warnings):
    env = gym.make("TaxEconomyContinuous-v0", n_workers=5)
    model = SAC("MlpPolicy", env, train_freq=(4, unit), learning_starts=99)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.learn(1, CurriculumCallback((20, 0.1)))
    assert sum("2.5 updates of 40 steps" in str(each.message) for each in caught) == n_warnings


def test_the_log_shows_what_the_mask_does(tmp_path):
    class Keep(BaseCallback):
        def _on_step(self):
            infos.extend(self.locals["infos"])
            return True

    model, infos = ppo(make_vec_env(ID, 2, 0, SMALL)), []
    model.set_logger(configure(str(tmp_path), ["csv"]))
    model.learn(8, [CurriculumCallback(0.3), Keep()])
    (row,) = csv.DictReader((tmp_path / "progress.csv").read_text().splitlines())
    for name in ("tax_cap", "mask_penalty", "welfare", "productivity"):
        mean = np.mean([info[name] for info in infos])
        assert float(row[f"curriculum/{name}"]) == pytest.approx(mean) != 0
    clipped = np.mean([info["n_clipped"] for info in infos]) / 7
    assert float(row["curriculum/clipped_share"]) == pytest.approx(clipped) != 0


@pytest.mark.parametrize("make", [make_vec_env, env_util.make_vec_env])
def test_every_arm_of_a_seed_meets_the_same_people(make):
    class Census(BaseCallback):
        def _on_step(self):
            skills.append([each["skill"] for each in self.training_env.env_method("snapshot")])
            return True

    met = []
    for given, own in [(None, None), (None, (0, 0.1)), ((0, 0.1), None), (Gate(), None), (1, None)]:
        skills, envs = [], make(ID, n_envs=2, env_kwargs=SMALL | {"tax_annealing_schedule": own})
        callbacks = [Census(), CurriculumCallback(given)] if given else Census()
        with warnings.catch_warnings(action="ignore"):
            ppo(envs).learn(8, callbacks).learn(8, callbacks)
        met.append(skills)
    assert len(np.unique(met[0])) > 30
    for each in met[1:]:
        np.testing.assert_equal(each, met[0])
