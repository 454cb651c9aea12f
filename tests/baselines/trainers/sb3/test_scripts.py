"""The scripts that people write first give the right number, or say why they do not."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import env_util
from stable_baselines3.common.callbacks import CallbackList, EvalCallback
from stable_baselines3.common.vec_env import VecNormalize

import econ_env
from baselines import (
    CurriculumCallback,
    StopperCallback,
    make_vec_env,
    restore_training,
    save_training,
)
from curricula import AnnealedMask
from tests.baselines.trainers.sb3.test_callbacks import ID, SMALL, Spy, ppo

LEARNING = "LearningTaxEconomy-v0"
FAST = SMALL | {"learning": {"n_steps": 3}}
GATE = {"kind": "gated", "n_episodes": 2, "step": 0.25, "settled": 99, "tolerance": 99}

pytestmark = pytest.mark.filterwarnings("ignore:the tax mask opens")
no_warning = pytest.mark.filterwarnings("error", "ignore:the tax mask opens")


def evaluation_of(env, every=4):
    return EvalCallback(env, n_eval_episodes=1, eval_freq=every, verbose=0, warn=False)


def first_weights(env):
    return env.get_attr("workers")[-1].members[0][0][0]


@pytest.mark.parametrize("make", [make_vec_env, env_util.make_vec_env])
def test_with_no_callback_a_warmup_cannot_judge_and_a_model_keeps_to_its_cap(make, tmp_path):
    def new_envs():
        return make(ID, n_envs=2, env_kwargs=SMALL | {"tax_annealing_schedule": (2, 0.05)})

    with pytest.raises(ValueError, match=r"cap at 0%\. Add baselines\.CurriculumCallback\(\)"):
        ppo(new_envs()).learn(16, evaluation_of(new_envs()))
    (model := ppo(new_envs()).learn(16)).save(tmp_path / "model")
    for each in (model, PPO.load(tmp_path / "model")):
        assert econ_env.evaluate(each, ID, SMALL, 1).rates.max() == 0.1
    assert econ_env.evaluate(model, ID, SMALL, 1, tax_cap=1).rates.max() > 0.1
    with pytest.raises(ValueError, match="pass tax_cap="):
        econ_env.evaluate(PPO.load(tmp_path / "model", new_envs()), ID, SMALL, 1)


def test_both_hold_for_a_wrappers_mask_too():
    env, other, judge = (AnnealedMask(gym.make(ID, **SMALL), (0, 0.1)) for _ in range(3))
    with pytest.raises(ValueError, match=r"used for evaluation.*only 0% open"):
        ppo(other).learn(4, evaluation_of(judge))
    assert econ_env.evaluate(ppo(env).learn(4), ID, SMALL, 1).rates.max() == 0.2


def test_a_model_is_shown_observations_as_vec_normalize_showed_them(tmp_path):
    envs = VecNormalize(make_vec_env(ID, 2, 0, SMALL))
    model = ppo(envs).learn(16)

    class ByHand:
        def predict(self, observations, deterministic):
            return model.predict(envs.normalize_obs(observations), deterministic=deterministic)

    with warnings.catch_warnings(action="error"):
        ours, by_hand = (econ_env.evaluate(each, ID, SMALL, 3) for each in (model, ByHand()))
    np.testing.assert_equal(ours.rates, by_hand.rates)
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"VecNormalize\.load"):
        econ_env.evaluate(PPO.load(tmp_path / "model"), ID, SMALL, 1)
    with pytest.raises(ValueError, match="under VecNormalize"):
        econ_env.evaluate(PPO.load(tmp_path / "model", make_vec_env(ID, 2, 0, SMALL)), ID, SMALL, 1)


@pytest.mark.parametrize("holder", ["callback", "wrapper", "env"])
def test_a_plateau_waits_for_the_mask_whatever_holds_it_and_however_deep(holder):
    schedule = (10, 0.1)
    env = gym.make(ID, **SMALL, tax_annealing_schedule=schedule if holder == "env" else None)
    evaluation = evaluation_of(make_vec_env(ID, 1, 9, SMALL), 2)
    plateau = StopperCallback({"name": "plateau", "patience": 2, "min_delta": 99}, evaluation)
    curriculum = [CallbackList([CurriculumCallback(schedule)])] * (holder == "callback")
    model = ppo(AnnealedMask(env, schedule) if holder == "wrapper" else env)
    model.learn(1000, [CallbackList([*curriculum, evaluation, plateau])])
    assert model.num_timesteps == 22 * 2


def test_an_evaluation_that_never_runs_cannot_feed_a_stopper():
    with pytest.raises(ValueError, match="eval_freq=0"):
        StopperCallback("plateau", evaluation_of(make_vec_env(ID, 1), 0))


def test_a_callback_drives_a_gate_and_says_when_it_stays_closed():
    spy, curriculum = Spy(), CurriculumCallback(GATE, "progress")
    model = ppo(make_vec_env(ID, 2, 0, SMALL), MaskablePPO)
    for _ in range(2):
        model.learn(16, [curriculum, spy], reset_num_timesteps=False)
    assert spy.caps[::2] == [0, 0, 0, 0.25, 0.5, 0.75, 1, 1]
    assert not curriculum.mask_opening
    for own in (True, False):
        envs = make_vec_env(
            ID, 2, 0, SMALL | {"tax_annealing_schedule": {"kind": "gated"} if own else None}
        )
        with pytest.warns(UserWarning, match="still mostly closed"):
            ppo(envs).learn(8, CurriculumCallback(None if own else {"kind": "gated"}))


def test_a_clock_stored_in_format_1_still_opens():
    spy, curriculum = Spy(), CurriculumCallback((0, 1), "progress")
    curriculum.load_state_dict({"format_version": 1, "steps": 16, "budget": 40})
    ppo(make_vec_env(ID, 2, 0, SMALL)).learn(8, [curriculum, spy])
    assert spy.caps == [0.4, 0.4, 0.5, 0.5]


@no_warning
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, SAC])
@pytest.mark.parametrize("native", [True, False])
def test_evaluation_envs_get_the_training_workers_frozen(algorithm, native):
    env_id = LEARNING.replace("-", "Continuous-") if algorithm is SAC else LEARNING
    envs = make_vec_env(env_id, 2, 0, FAST) if native else gym.make(env_id, **FAST)
    judges = (
        make_vec_env(env_id, 2, 9, FAST)
        if native
        else env_util.make_vec_env(env_id, 2, 9, env_kwargs=FAST)
    )
    exact = gym.make(ID)
    model = SAC("MlpPolicy", envs, learning_starts=8) if algorithm is SAC else ppo(envs, algorithm)
    model.get_env().reset()
    before = first_weights(model.get_env())
    model.learn(16, [CurriculumCallback(eval_envs=[judges, exact]), evaluation_of(judges)])
    assert np.array_equal(first_weights(judges), first_weights(model.get_env()))
    assert not np.array_equal(first_weights(judges), before)
    assert judges.get_attr("workers_learn") == [False, False]


@pytest.mark.parametrize("frozen", [True, False])
def test_an_evaluation_env_whose_workers_know_nothing_is_refused(frozen):
    judge = gym.make(LEARNING, **SMALL, workers_learn=not frozen)
    with pytest.raises(ValueError, match=r"know nothing.*CurriculumCallback"):
        ppo(make_vec_env(LEARNING, 2, 0, SMALL)).learn(8, evaluation_of(judge))


def test_so_is_one_whose_workers_would_learn_as_they_are_scored():
    model = ppo(make_vec_env(LEARNING, 2, 0, SMALL)).learn(8)
    keywords = SMALL | {"workers": model.get_env().get_attr("workers")[0]}
    model.learn(8, evaluation_of(make_vec_env(LEARNING, 1, 9, keywords | {"workers_learn": False})))
    with pytest.raises(ValueError, match=r"learn as they are scored.*CurriculumCallback"):
        model.learn(8, evaluation_of(make_vec_env(LEARNING, 1, 9, keywords)))


@pytest.mark.parametrize("make", [make_vec_env, env_util.make_vec_env])
@pytest.mark.parametrize("own", [None, GATE, [0, 0.1]])
def test_one_call_saves_workers_and_curriculum_and_one_restores_them(make, own, tmp_path):
    def new():
        envs = make(LEARNING, n_envs=2, seed=0, env_kwargs=FAST | {"tax_annealing_schedule": own})
        return envs, None if own else CurriculumCallback(GATE)

    (envs, curriculum), (other, restored), spy = new(), new(), Spy()
    save_training(ppo(envs).learn(16, curriculum), tmp_path / "lr0.1", curriculum)
    restore_training(tmp_path / "lr0.1.zip", other, restored)
    np.testing.assert_equal(first_weights(other), first_weights(envs))
    model = PPO.load(tmp_path / "lr0.1.zip", other)
    model.learn(8, [*filter(None, [restored]), spy], reset_num_timesteps=False)
    assert spy.caps[0] == envs.get_attr("tax_cap")[-1] > 0
    econ_env.evaluate([0] * 7, LEARNING, SMALL | {"workers": tmp_path / "lr0.1-workers.npz"}, 1)
    with pytest.raises(ValueError, match="CurriculumCallback"):
        restore_training(tmp_path / "lr0.1", other, None if restored else CurriculumCallback(GATE))
