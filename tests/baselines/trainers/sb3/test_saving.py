"""A model carries its cap and its workers, through whatever saves it."""

import shutil
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import env_util
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    CheckpointCallback,
    EvalCallback,
)
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

import econ_env
from baselines import CurriculumCallback, compare, make_vec_env, restore_training, save_training
from curricula import AnnealedMask
from econ_env.planners import Policy
from tests.baselines.tiny import contents
from tests.baselines.trainers.sb3.test_callbacks import ID, SMALL, Spy, ppo
from tests.baselines.trainers.sb3.test_scripts import (
    FAST,
    GATE,
    LEARNING,
    evaluation_of,
    first_weights,
)

SCHEDULE = (0, 0.05)

pytestmark = pytest.mark.filterwarnings(
    "ignore:the tax mask opens", "ignore:Training and eval env", "ignore:the economy has died"
)


class First(BaseCallback):
    """Stops at the first step, and keeps what it met."""

    def _on_training_start(self):
        env = self.training_env
        self.weights = first_weights(env) if env.has_attr("workers") else None

    def _on_step(self):
        self.cap = self.locals["infos"][0]["tax_cap"]
        self.skills = {tuple(each["skill"]) for each in self.training_env.env_method("snapshot")}
        return False


def first_step(model, *callbacks):
    model.learn(1, [*callbacks, first := First()], reset_num_timesteps=False)
    return first


@pytest.mark.parametrize("make", [make_vec_env, env_util.make_vec_env])
@pytest.mark.parametrize("n_envs", [1, 5])
@pytest.mark.parametrize("own", [True, False])
def test_a_checkpoint_goes_on_with_any_number_of_envs(make, n_envs, own, tmp_path):
    def new(n):
        keywords = FAST | {"tax_annealing_schedule": SCHEDULE if own else None}
        envs = make(LEARNING, n_envs=n, seed=0, env_kwargs=keywords)
        return envs, CurriculumCallback(None if own else SCHEDULE)

    envs, curriculum = new(2)
    ppo(envs).learn(24, [CheckpointCallback(12, tmp_path), curriculum])
    others, resumed = new(n_envs)
    model = PPO.load(tmp_path / "rl_model_24_steps", others)
    first = first_step(model, resumed)
    assert first.cap == 0.3
    assert np.array_equal(first.weights, envs.get_attr("workers")[0].members[0][0][0])


@pytest.mark.parametrize(
    ("schedule", "clock", "cap"),
    [((0, 1 / 80), "steps", 0.3), ((0, 0.3), "progress", 0.3), (GATE, "episodes", 1)],
)
def test_every_clock_goes_on_even_if_the_schedule_is_left_out(schedule, clock, cap, tmp_path):
    model = ppo(make_vec_env(ID, 2, 0, SMALL)).learn(24, CurriculumCallback(schedule, clock))
    model.save(tmp_path / "model")
    for callback in (CurriculumCallback(schedule, clock), CurriculumCallback()):
        loaded = PPO.load(tmp_path / "model", make_vec_env(ID, 3, 0, SMALL))
        assert first_step(loaded, callback).cap == pytest.approx(cap)
    loaded = PPO.load(tmp_path / "model", make_vec_env(ID, 3, 0, SMALL))
    with pytest.raises(ValueError, match="cannot go on under a schedule on the episodes clock"):
        first_step(loaded, CurriculumCallback(SCHEDULE))


@pytest.mark.parametrize("with_callback", [True, False])
def test_each_resumption_plays_new_episodes(with_callback, tmp_path):
    model, met = ppo(make_vec_env(ID, 2, 0, SMALL)), []
    for _ in range(3):
        met += first_step(model, *[CurriculumCallback()] * with_callback).skills
        save_training(model, tmp_path / "model")
        restore_training(tmp_path / "model", envs := make_vec_env(ID, 2, 0, SMALL))
        model = PPO.load(tmp_path / "model", envs)
    assert len(set(met)) == 6


@pytest.mark.parametrize(
    "make", [make_vec_env, partial(env_util.make_vec_env, vec_env_cls=SubprocVecEnv)]
)
def test_an_evaluation_with_the_training_keywords_is_right_and_so_is_its_best_model(make, tmp_path):
    keywords = FAST | {"tax_annealing_schedule": SCHEDULE}
    judge = make(f"econ_env:{LEARNING}", n_envs=1, seed=7, env_kwargs=keywords)
    evaluation = EvalCallback(judge, None, None, 1, 7, None, tmp_path, verbose=0)
    model = ppo(make_vec_env(LEARNING, 2, 0, keywords))
    model.learn(16, [CallbackList([evaluation]), CallbackList([CurriculumCallback()])])
    judge.close()
    best = PPO.load(tmp_path / "best_model", make_vec_env(LEARNING, 1))
    result = econ_env.evaluate(best, LEARNING, FAST, 1, seed=7)
    assert (result.tax_cap, result.rates.max()) == (0.15, 0.15)
    assert evaluation.best_mean_reward == pytest.approx(result.mean_return, abs=1e-5)


def test_a_training_env_that_judges_goes_on_learning_and_so_does_a_judge_that_trains():
    env, judge = (gym.make(LEARNING, **FAST) for _ in range(2))
    ppo(env).learn(8, CurriculumCallback(SCHEDULE, eval_envs=[env, judge]))
    assert (env.unwrapped.workers_learn, judge.unwrapped.workers_learn) == (True, False)
    ppo(judge).learn(4, [CurriculumCallback(), spy := Spy()])
    assert (judge.unwrapped.workers_learn, spy.caps[0]) == (True, 1)


def test_scores_and_tables_use_the_models_cap_and_workers_unless_told_otherwise(tmp_path):
    envs = make_vec_env(LEARNING, 2, 0, FAST)
    ppo(envs).learn(16, CurriculumCallback(SCHEDULE)).save(tmp_path / "model")
    model, told = PPO.load(tmp_path / "model"), FAST | {"workers": envs.get_attr("workers")[0]}
    expected = econ_env.evaluate(model, LEARNING, told, 2, tax_cap=0.2)
    assert econ_env.evaluate(model, LEARNING, FAST, 2).mean_return == expected.mean_return
    assert econ_env.record_episode(model, LEARNING, FAST).rates.max() == 0.2
    row, flat = compare({"model": model, "flat": [0.5] * 7}, LEARNING, FAST, 2)["planners"]
    assert (row["mean_return"], row["tax_cap"]) == (expected.mean_return, 0.2)
    assert flat["mean_return"] == econ_env.evaluate([0.5] * 7, LEARNING, told, 2).mean_return
    new = FAST | {"workers": gym.make(LEARNING, **FAST).unwrapped.workers}
    assert econ_env.evaluate(model, LEARNING, new, 2).mean_return != expected.mean_return


def test_frozen_workers_are_carried_but_learned_ones_leave_the_plain_id_its_script():
    world, short = "GatherTradeBuild-v0", {"n_periods": 2, "period_length": 30}

    def output(model, **workers):
        return econ_env.evaluate(model, world, short | workers, 2).productivity

    for env_id, met in ((world, "trained"), (f"Learning{world}", "scripted")):
        envs = make_vec_env(env_id, 1, 0, short | {"workers": "trained"})
        model = ppo(envs).learn(4, CurriculumCallback())
        assert output(model, workers="trained") != output(model, workers="scripted")
        assert output(model) == output(model, workers=met)


def test_a_model_that_trains_on_with_no_callback_forgets_the_old_cap():
    model = ppo(make_vec_env(ID, 2, 0, SMALL | {"tax_annealing_schedule": SCHEDULE}))
    model.learn(16, CurriculumCallback()).learn(8, reset_num_timesteps=False)
    assert econ_env.evaluate(model, ID, SMALL, 1).tax_cap == 0.3


def test_a_wrappers_mask_is_carried_and_followed_too(tmp_path):
    env, judge, other = (AnnealedMask(gym.make(ID, **SMALL), SCHEDULE) for _ in range(3))
    ppo(env).learn(8, [evaluation_of(judge), CurriculumCallback()]).save(tmp_path / "model")
    assert (judge.unwrapped.tax_cap, judge.open_share) == (0.2, 1)
    first_step(PPO.load(tmp_path / "model", other), CurriculumCallback())
    assert other.open_share == 0.2


def test_vec_normalize_is_carried_too(tmp_path):
    env_id = "TaxEconomyContinuous-v0"
    envs = VecNormalize(make_vec_env(env_id, 2, 0, SMALL))
    model = SAC("MlpPolicy", envs, learning_starts=99).learn(16, CurriculumCallback())
    model.save(tmp_path / "model")
    raw = SAC.load(tmp_path / "model", make_vec_env(env_id, 2, 0, SMALL))
    seen = envs.normalize_obs(gym.make(env_id, **SMALL).reset(seed=0)[0])
    by_hand = (model.predict(seen, deterministic=True)[0] + 1) / 2
    assert econ_env.evaluate(raw, env_id, SMALL, 1).rates[0, 0] == pytest.approx(by_hand, abs=1e-6)
    with pytest.raises(ValueError, match="wrap the new envs"):
        first_step(raw, CurriculumCallback())
    fresh = VecNormalize(make_vec_env(env_id, 2, 0, SMALL))
    first_step(SAC.load(tmp_path / "model", fresh), CurriculumCallback())
    assert fresh.obs_rms.count == pytest.approx(envs.obs_rms.count + 4)


@pytest.mark.parametrize("failing", [(Policy, "save"), (PPO, "save"), (Policy, "to_array")])
def test_saving_is_all_or_nothing(failing, tmp_path, monkeypatch):
    save_training(model := ppo(make_vec_env(LEARNING, 2, 0, FAST)).learn(8), tmp_path / "model")
    before = contents(tmp_path)
    monkeypatch.setattr(*failing, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save_training(model.learn(8), tmp_path / "model")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("n_envs", [4, 32])
def test_files_of_format_1_go_on_at_their_cap_or_are_refused(n_envs, tmp_path):
    """The fixture reached a cap of 0.5 with 8 envs."""
    old = shutil.copytree(Path(__file__).parents[3] / "fixtures/training-format-1", tmp_path / "f")
    plain = {"n_workers": 4, "n_periods": 2, "bracket_cutoffs": [0]}
    learning = plain | {"learning": {"net_arch": [4]}}

    def resume(clock, env_id=LEARNING, keywords=learning):
        envs, callback = (
            make_vec_env(env_id, n_envs, 0, keywords),
            CurriculumCallback(SCHEDULE, clock),
        )
        restore_training(old / "mine", envs, callback)
        return first_step(ppo(envs), callback)  # SB3's own file holds code for one Python

    first = resume("episodes")
    assert first.cap == 0.5
    np.testing.assert_allclose(
        first.weights, Policy.load(old / "mine-workers.npz").members[0][0][0]
    )
    with pytest.raises(ValueError, match="the clock that it had"):
        resume("steps")
    with pytest.raises(ValueError, match="had workers who learn"):
        resume("episodes", ID, plain)
