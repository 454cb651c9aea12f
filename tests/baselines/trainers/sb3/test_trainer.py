import numpy as np
import pytest
import torch
from stable_baselines3.common.distributions import MultiCategoricalDistribution

from baselines.configs.loading import load_config
from baselines.runs.building import make_trainer
from baselines.storage import checkpoints
from baselines.trainers.features import planner_scaling
from baselines.trainers.sb3.heads import GridDistribution
from tests.baselines.tiny import tiny

GATE = {"kind": "gated", "n_episodes": 12, "step": 0.1, "settled": 9, "tolerance": 9}
SMALL_WORLD = {"n_periods": 4, "period_length": 10, "learning": {"n_steps": 13}}
CONFIGS = {
    **{name: tiny(name) for name in ("ppo", "maskable-ppo", "sac", "td3")},
    "continuous-ppo": tiny("ppo", env_id="TaxEconomyContinuous-v0", hyperparameters__gamma=0.9),
    "auto-sac": tiny("sac", hyperparameters__ent_coef="auto", hyperparameters__gamma=0.9),
    "n-step-sac": tiny("sac", hyperparameters__n_steps=3, hyperparameters__gamma=0.9),
    "world": tiny("world-scripted", env={"n_periods": 4, "period_length": 10}),
    "own-gate": tiny(curriculum__schedule=None, env__tax_annealing_schedule=GATE),
    "learning-ppo": tiny("learning-ppo", env=SMALL_WORLD, curriculum__schedule=GATE),
    "learning-sac": tiny(
        "sac", env_id="LearningTaxEconomyContinuous-v0", curriculum__schedule=GATE
    ),
    "own-clock": tiny(curriculum__schedule=None, env__tax_annealing_schedule=[2, 0.03]),
}


def test_the_time_left_is_scaled_over_the_whole_of_a_long_episode():
    scaling = planner_scaling("TaxEconomy-v0", {"n_periods": 200}, seed=0)
    assert (scaling.mean[-1], scaling.scale[-1]) == pytest.approx((0.5, 12**-0.5), abs=0.01)


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("n_steps", [0, 100, 700])
def test_a_restored_trainer_goes_on_exactly(name, n_steps, tmp_path):
    first = make_trainer(CONFIGS[name])
    first.advance(n_steps)
    checkpoints.write(tmp_path / "state.npz", first.state_dict())
    first.advance(300)
    first.evaluate(range(3))  # which must leave no trace
    expected = first.state_dict()
    second = make_trainer(CONFIGS[name])
    second.load_state_dict(checkpoints.read(tmp_path / "state.npz"))
    second.advance(300)
    np.testing.assert_equal(second.state_dict(), expected)


@pytest.mark.parametrize("name", CONFIGS)
def test_the_exported_policy_acts_as_the_model_does(name):
    trainer = make_trainer(CONFIGS[name])
    trainer.advance(1600)
    observations = trainer._model._last_obs
    assert observations[0, 0] == 1, "the mask is open"
    ours = trainer.policies()["planner"].predict(observations)[0]
    theirs = trainer._model.predict(observations, deterministic=True)[0]
    np.testing.assert_allclose(ours, np.broadcast_to(theirs, ours.shape), atol=1e-4)  # a flat rate


def test_scheduled_settings_reach_sb3_on_their_clocks():
    ramp = {"warmup": 0, "slope": 1 / 960, "start": 0.02, "end": 0.01, "clock": "steps"}
    trainer = make_trainer(
        tiny("sac", hyperparameters__learning_rate=ramp, hyperparameters__ent_coef=[0, 1])
    )
    trainer.advance(480)
    trainer.advance(1)
    assert trainer._model.actor.optimizer.param_groups[0]["lr"] == pytest.approx(0.015)
    assert trainer._model.logger.name_to_value["train/ent_coef"] == pytest.approx(480 / 1600)


def test_sac_sums_as_many_rewards_as_it_is_told_to():
    trainer = make_trainer(CONFIGS["n-step-sac"])
    trainer.advance(700)
    discounts = trainer._model.replay_buffer.sample(200).discounts
    assert float(discounts.min()) == pytest.approx(0.9**3)


def test_the_fused_distribution_equals_sb3s():
    torch.manual_seed(0)
    logits, actions = torch.randn(4, 15), torch.randint(5, (4, 3))
    ours = GridDistribution([5] * 3, smooth=False).proba_distribution(logits)
    theirs = MultiCategoricalDistribution([5] * 3).proba_distribution(logits)
    torch.testing.assert_close(ours.log_prob(actions), theirs.log_prob(actions))
    torch.testing.assert_close(ours.entropy(), theirs.entropy())
    ours.proba_distribution(torch.tensor([1.0, 2, 1, 3, 9] * 3).log().repeat(9000, 1))
    ours.apply_masking(np.tile([0, 1, 1, 1, 0], (9000, 3)))
    assert np.bincount(ours.sample().ravel()) / 27_000 == pytest.approx(
        [0, 2 / 6, 1 / 6, 3 / 6], abs=0.01
    )


def test_training_learns():
    changes = {"total_timesteps": 25_600, "n_envs": 32, "env.skills": np.geomspace(1, 12, 20)}
    trainer = make_trainer(load_config("maskable-ppo", changes))
    trainer.advance(25_600)
    assert trainer.evaluate(range(1), scored=True).score > 0.9


@pytest.mark.parametrize("preset", ["ppo", "sac"])
def test_steady_rates_depend_on_the_cap_alone(preset):
    seen = np.random.default_rng(0).random((20, 100), np.float32)
    for is_steady in (True, False):
        trainer = make_trainer(tiny(preset, hyperparameters__steady_rates=is_steady))
        trainer.advance(400)
        planner = trainer.policies()["planner"]
        rows = seen[:, : len(planner.observation_names)]
        rows[:, 0] = 1
        choices = planner.chances(rows) if preset == "ppo" else planner.predict(rows)[0]
        assert (choices == choices[0]).all() == is_steady


def test_steady_rates_may_depend_on_the_entries_that_they_name():
    trainer = make_trainer(tiny("sac", hyperparameters__steady_rates=["rate_2"]))
    planner = trainer.policies()["planner"]
    names = np.array(planner.observation_names)
    ones = np.ones(len(names))
    changes = planner.predict(ones - np.eye(len(names)))[0] - planner.predict(ones)[0]
    assert names[np.abs(changes).max(axis=1) > 1e-5].tolist() == ["tax_cap", "rate_2"]
    with pytest.raises(ValueError, match="observation in steady_rates 'rate_9'"):
        make_trainer(tiny("sac", hyperparameters__steady_rates=["rate_9"]))


@pytest.mark.parametrize("preset", ["ppo", "maskable-ppo", "sac"])
def test_a_flat_rate_learns_and_is_exported_for_every_bracket(preset):
    trainer = make_trainer(config := tiny(preset, hyperparameters__flat_rate=True))
    trainer.advance(config.total_timesteps)
    result, model = trainer.evaluate(range(4)), trainer._model
    observations = next(config.episodes(range(4)).batches()).observe()
    own = model.predict(observations, deterministic=True)[0]
    assert result.rates[:, 0, :1] == pytest.approx((own + 1) / 2 if preset == "sac" else own / 10)
    assert np.ptp(result.rates, axis=2).max() == 0
    assert result.mean_return > 0


@pytest.mark.parametrize("preset", ["savings-ppo", "savings-sac"])
def test_a_flat_rate_leaves_the_rate_on_capital_free(preset):
    changes = {"hyperparameters.flat_rate": True, "n_envs": 2, "curriculum.schedule": None}
    trainer = make_trainer(config := load_config(preset, changes))
    trainer.advance(200)
    observations = np.random.default_rng(0).normal(size=(50, *trainer._env.observation_space.shape))
    observations[:, 0] = 1  # the cap
    own = trainer._model.predict(observations, deterministic=True)[0]
    exported = trainer.policies()["planner"].predict(observations)[0]
    assert exported == pytest.approx(own[:, [0] * config.economy.n_brackets + [1]], abs=1e-3)
    assert (own[:, 0] != own[:, 1]).any()


def test_a_flat_rate_changes_nothing_where_there_is_only_one():
    configs = (load_config("dqn", {"hyperparameters.flat_rate": each}) for each in (False, True))
    np.testing.assert_equal(*(make_trainer(config).learner_state() for config in configs))


@pytest.mark.parametrize("smooth_head", [False, True])
@pytest.mark.parametrize("flat_rate", [False, True])
def test_an_untaxed_start_has_a_mean_rate_of_8_percent(smooth_head, flat_rate):
    settings = {"untaxed_start": True, "smooth_head": smooth_head, "flat_rate": flat_rate}
    config = load_config({"hyperparameters": settings, "n_envs": 2})
    planner = make_trainer(config).policies()["planner"]
    chances = planner.chances(next(config.episodes(range(1)).batches()).observe()[0])
    assert chances @ config.economy.rate_grid == pytest.approx([0.077] * 7, abs=0.01)
