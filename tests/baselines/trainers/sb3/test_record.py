"""A planner is trained on, and scored, as its record says. Otherwise it is refused."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import econ_env
from baselines import CurriculumCallback, compare, make_vec_env, save_training
from curricula import AnnealedMask
from tests.baselines.trainers.sb3.test_callbacks import ID, SMALL, Spy, ppo
from tests.baselines.trainers.sb3.test_saving import SCHEDULE, First
from tests.baselines.trainers.sb3.test_scripts import FAST, GATE, LEARNING, first_weights
from tests.curricula.test_own_curricula import Zigzag

CONTINUOUS = "TaxEconomyContinuous-v0"

pytestmark = pytest.mark.filterwarnings("ignore:the tax mask opens", "ignore:the economy has died")


def envs_of(env_id=ID, keywords=SMALL, schedule=None):
    return make_vec_env(env_id, 2, 0, keywords | {"tax_annealing_schedule": schedule})


def cap_of(planner, env_id=ID):
    return econ_env.evaluate(planner, env_id, SMALL, 1).tax_cap


@pytest.mark.parametrize("reset", [True, False])
@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("restart", [True, False])
def test_learn_goes_on_from_the_record_or_restarts_and_keeps_the_workers(
    reset, own, restart, tmp_path
):
    def new(**keywords):
        envs = envs_of(LEARNING, FAST, SCHEDULE if own else None)
        return envs, CurriculumCallback(None if own else SCHEDULE, **keywords)

    envs, callback = new()
    model = ppo(envs).learn(24, callback)
    model.save(tmp_path / "model")
    trained = first_weights(envs)
    for each in (model, PPO.load(tmp_path / "model", new()[0])):
        callback, first = new(restart=restart)[1], First()
        each.learn(1, [callback, first], reset_num_timesteps=reset)
        assert first.cap == (0 if restart else 0.3)
        assert np.array_equal(first.weights, trained)


def test_a_restart_happens_once_and_may_change_the_kind_of_curriculum():
    model = ppo(envs_of()).learn(8, CurriculumCallback(GATE))
    with pytest.raises(ValueError, match="restart=True"):
        model.learn(8, CurriculumCallback(SCHEDULE))
    callback, spy = CurriculumCallback((0, 0.25), "progress", restart=True), Spy()
    model.learn(8, [callback, spy]).learn(8, [callback, spy])
    assert spy.caps[::2] == [0, 0.125, 0.25, 0.375]


@pytest.mark.parametrize(
    ("new", "caps"), [(lambda: lambda episode: episode / 10, [0.4, 0.5]), (Zigzag, [0.5, 0.25])]
)
def test_code_must_be_given_again_and_then_goes_on(new, caps, tmp_path):
    def callback():
        return CurriculumCallback(Zigzag(2) if new is Zigzag else new())

    ppo(envs_of()).learn(16, callback()).save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"annealed by .*(lambda|Zigzag).* again"):
        PPO.load(tmp_path / "model", envs_of()).learn(8, CurriculumCallback())
    model, spy = PPO.load(tmp_path / "model", envs_of()), Spy()
    assert cap_of(model) == caps[0]
    model.learn(8, [callback(), spy])
    assert spy.caps[::2] == caps


@pytest.mark.parametrize("learning_rate", [0, 1e-3])
def test_later_training_outdates_the_record(learning_rate, tmp_path):
    model = PPO("MlpPolicy", envs_of(), learning_rate, n_steps=4, batch_size=4, n_epochs=1)
    assert cap_of(model.learn(16, CurriculumCallback(0.2))) == 0.2
    model.set_env(envs_of())
    model.learn(16).save(tmp_path / "model")
    assert cap_of(model) is cap_of(PPO.load(tmp_path / "model")) is None


def test_a_record_from_the_middle_of_a_bare_training_is_outdated_by_its_rest(tmp_path):
    class SaveOnce(BaseCallback):
        def _on_step(self):
            if self.n_calls == 3:
                save_training(self.model, tmp_path / "model")
            return True

    assert cap_of(ppo(envs_of(schedule=SCHEDULE)).learn(24, SaveOnce())) == 0.3
    assert cap_of(PPO.load(tmp_path / "model")) == 0.05


def test_an_interrupted_update_keeps_the_record(monkeypatch):
    def train_and_stop(model):
        train(model)
        raise KeyboardInterrupt

    model, train, first = ppo(envs_of()), PPO.train, First()
    with monkeypatch.context() as patch:
        patch.setattr(PPO, "train", train_and_stop)
        with pytest.raises(KeyboardInterrupt):
            model.learn(99, CurriculumCallback(SCHEDULE))
    model.set_env(envs_of())
    model.learn(1, [CurriculumCallback(), first])
    assert first.cap == 0.1


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_the_record_comes_with_the_policy_and_with_its_parameters(algorithm, tmp_path):
    def new():
        small = {"n_steps": 4, "batch_size": 4} if algorithm is PPO else {"learning_starts": 12}
        return algorithm("MlpPolicy", envs_of(CONTINUOUS), policy_kwargs={"net_arch": [4]}, **small)

    model, other = new().learn(16, CurriculumCallback(0.3)), new()
    model.save(tmp_path / "model")
    other.set_parameters(tmp_path / "model")
    for planner in (model.policy, algorithm.load(tmp_path / "model").policy, other):
        assert cap_of(planner, CONTINUOUS) == 0.3
    model.policy.load_state_dict(new().policy.state_dict())
    for planner in (model, model.policy):
        with pytest.warns(UserWarning, match="play with the mask open"):
            assert cap_of(planner, CONTINUOUS) is None


WAYS_TO_PLAY = {
    "evaluate": lambda planner, **cap: econ_env.evaluate(planner, ID, SMALL, 2, **cap),
    "compare": lambda planner, **cap: compare({"a": [0] * 7, "b": planner}, ID, SMALL, 2, **cap),
    "record": lambda planner, **cap: econ_env.record_episode(planner, ID, SMALL, **cap),
    "game": lambda planner, **cap: econ_env.make_batch(ID, 2, planner=planner, **SMALL, **cap),
}
MISFITS = {
    "rate_min": (
        lambda: envs_of(keywords=SMALL | {"rate_min": -0.25}),
        "from -0.25 to 1.*rate_min",
    ),
    "rate_step": (lambda: envs_of(keywords=SMALL | {"rate_step": 0.1}), "11.*21.*rate_step"),
    "same size": (
        lambda: envs_of(keywords=SMALL | {"rate_min": -0.5, "rate_max": 0.5}),
        "rate grid is not the env's",
    ),
    "scaled": (
        lambda: gym.wrappers.NormalizeObservation(gym.make(ID, **SMALL)),
        "observation space is not the env's.*NormalizeObservation",
    ),
    "stacked": (lambda: VecFrameStack(envs_of(), 2), "shape.*VecFrameStack"),
    "continuous": (lambda: envs_of(CONTINUOUS), "fit TaxEconomyContinuous-v0"),
}


@pytest.mark.parametrize("misfit", MISFITS)
def test_a_planner_that_would_be_misread_is_refused_before_any_play(misfit, monkeypatch):
    make_envs, cause = MISFITS[misfit]
    model = ppo(make_envs()).learn(8)
    monkeypatch.delattr("econ_env.adapters.batch.PlannerBatch.play")
    for play in WAYS_TO_PLAY.values():
        for planner in (model, model.policy):
            with pytest.raises(ValueError, match=cause):
                play(planner)


@pytest.mark.parametrize("holder", ["callback", "env", "wrapper"])
def test_a_training_that_ends_in_its_warmup_is_refused_with_the_steps_that_it_needs(holder):
    def new_env():
        env = gym.make(ID, **SMALL, tax_annealing_schedule=(100, 0.01) if holder == "env" else None)
        return AnnealedMask(env, (100, 0.01)) if holder == "wrapper" else env

    model = ppo(DummyVecEnv([new_env] * 3))
    model.learn(12, CurriculumCallback((100, 0.01)) if holder == "callback" else None)
    for play in WAYS_TO_PLAY.values():
        with pytest.raises(ValueError, match=r"cap of 0.* 600 steps.* 1,200.*tax_cap="):
            play(model)
    assert WAYS_TO_PLAY["evaluate"](model, tax_cap=0.5).rates.max() > 0
    assert WAYS_TO_PLAY["game"](model, tax_cap=0.5).tax_cap.tolist() == [0.5, 0.5]


def test_a_game_holds_its_planner_to_the_recorded_cap_and_to_its_own_schedule():
    model = ppo(envs_of()).learn(8, CurriculumCallback(0.3))
    for schedule, cap in ((None, 0.3), (0.8, 0.3), (0.1, 0.1)):
        game = econ_env.make_batch(ID, 1, planner=model, **SMALL, tax_annealing_schedule=schedule)
        assert game.reset().planner_obs[0, 0] == np.float32(cap)


def test_a_function_plays_and_a_predict_with_no_state_is_refused():
    def flat(observations):
        return np.full((len(observations), 7), 6)

    class NoState:
        predict = staticmethod(flat)

    expected = econ_env.evaluate([0.3] * 7, ID, SMALL, 2).mean_return
    assert WAYS_TO_PLAY["evaluate"](flat).mean_return == pytest.approx(expected)
    assert WAYS_TO_PLAY["record"](flat, tax_cap=0.2).rates.max() == 0.2
    with pytest.raises(TypeError, match=r"NoState.predict must return a tuple \(actions, state\)"):
        WAYS_TO_PLAY["evaluate"](NoState())
    with pytest.raises(TypeError, match="pass the model itself"):
        WAYS_TO_PLAY["evaluate"](ppo(envs_of()).predict)


def test_a_users_own_evaluate_policy_is_not_taken_for_sb3s():
    def evaluate_policy(env):
        return env.reset(seed=0)[0][0]

    assert evaluate_policy(gym.make(ID, tax_annealing_schedule=SCHEDULE)) == 0
    assert evaluate_policy(AnnealedMask(gym.make(ID), SCHEDULE)) == 1


OLD = Path(__file__).parents[3] / "fixtures/models-format-1"
TINY = {"n_workers": 4, "n_periods": 2, "bracket_cutoffs": [0]}
TINY_LEARNING = TINY | {"learning": {"net_arch": [4], "n_steps": 3}}
OLD_GATE = {"kind": "gated", "n_episodes": 4, "step": 0.125, "settled": 99, "tolerance": 99}
OLD_ENVS = {
    "callback": lambda: envs_of(LEARNING, TINY_LEARNING),
    "normalized": lambda: VecNormalize(envs_of(ID, TINY)),
    "gated": lambda: envs_of(ID, TINY),
    "own": lambda: envs_of(ID, TINY, OLD_GATE),
    "wrapped": lambda: AnnealedMask(gym.make(ID, **TINY), SCHEDULE),
    "bare": None,
}


@pytest.mark.parametrize("name", OLD_ENVS)
def test_a_model_of_format_1_is_scored_and_goes_on_as_it_did(name):
    expected = json.loads((OLD / "expected.json").read_text())[name]
    env_id, keywords = (LEARNING, TINY_LEARNING) if name == "callback" else (ID, TINY)
    result = econ_env.evaluate(PPO.load(OLD / name), env_id, keywords, 3)
    assert result.tax_cap == expected["tax_cap"]
    assert result.mean_return == pytest.approx(expected["mean_return"], rel=1e-4)
    for reset in (True, False) if OLD_ENVS[name] else ():
        model = PPO.load(OLD / name, OLD_ENVS[name]())
        model.learn(16, CurriculumCallback(), reset_num_timesteps=reset)
        assert model.get_env().env_method("open_cap")[0][0] == expected["cap_16_steps_on"]
