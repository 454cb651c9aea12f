"""The dynamic and the flat economy."""

import itertools

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env.evaluation import ladder
from econ_env.evaluation.play import Episodes

DYNAMIC, SKILLS = "DynamicTaxEconomy-v0", np.array([9.0, 1, 4, 2])
UNTAXED_HOURS = (SKILLS / (0.0005 * 3.5)) ** 0.4


def play(actions, seed=0, env_id=DYNAMIC, **keywords):
    env = gym.make(env_id, **keywords).unwrapped
    env.reset(seed=seed)
    steps = [(env.step(action), env.snapshot()) for action in actions]
    return [step[1] for step, _ in steps], [step[4] for step, _ in steps], [s for _, s in steps]


def test_hours_close_half_their_gap_to_the_best_response_under_the_drifting_skill():
    hours = UNTAXED_HOURS
    for after in play([[10] * 7] * 4, skills=SKILLS, elasticity=0.7)[2]:
        hours = (hours + UNTAXED_HOURS * (0.5 * after["skill"] / SKILLS) ** 0.7) / 2
        np.testing.assert_allclose(after["hours"], hours)
        np.testing.assert_allclose(after["income"], hours * after["skill"])


def test_skills_drift_as_stated_and_start_again_at_reset():
    env = gym.make(DYNAMIC, skills=[2.0] * 4000).unwrapped
    for _ in range(2):
        env.reset(seed=0)
        assert set(env.snapshot()["skill"]) == {2}
        first, second = ((env.step([0] * 7), np.log(env.snapshot()["skill"] / 2))[1] for _ in "ab")
    assert first.std() == pytest.approx(0.1, rel=0.05)
    assert np.polyfit(first, second, 1)[0] == pytest.approx(0.9, abs=0.05)


def test_the_elasticity_is_drawn_per_episode_and_hidden_at_reset():
    envs = gym.make_vec(DYNAMIC, 200, skills=SKILLS, skill_noise=0, hours_adjustment=1)
    observations = envs.reset(seed=0)[0]
    assert np.ptp(observations, axis=0).max() == 0
    envs.step(np.full((200, 7), 10))
    drawn = np.log2(UNTAXED_HOURS / [each["hours"] for each in envs.call("snapshot")])
    assert np.ptp(drawn, axis=1).max() < 1e-9
    assert 0.15 <= drawn.min() < 0.18 < 0.77 < drawn.max() <= 0.8


@pytest.mark.parametrize(
    "welfare", ["equality_productivity", lambda shown: shown.utility.min(axis=1)]
)
def test_the_reward_is_measured_from_no_tax_under_the_same_shocks(welfare):
    zero, untaxed, shadows = play([[0] * 7] * 5, welfare=welfare)
    rewards, taxed, _ = play([[k] * 7 for k in (12, 3, 8, 0, 0)], welfare=welfare)
    assert zero == pytest.approx([0] * 5, abs=1e-12)
    gains = [a["welfare"] - b["welfare"] for a, b in zip(taxed, untaxed, strict=True)]
    assert rewards == pytest.approx(np.divide(gains, [s["income"].mean() for s in shadows]))
    assert rewards[3] < rewards[4] < 0, "earlier rates still matter"


def test_with_no_motion_it_is_the_static_economy():
    actions, keywords = (
        [[2, 18, 3, 9, 20, 0, 5]],
        {"max_hours": 25, "skills": np.geomspace(1, 40, 30)},
    )
    still = {"hours_adjustment": 1, "skill_noise": 0, "elasticity": 0.4}
    static = play(actions, env_id="TaxEconomy-v0", **keywords)[0]
    assert play(actions, **keywords, **still)[0] == pytest.approx(static)


def test_hindsight_finds_each_episodes_best_fixed_rates():
    keywords = {"n_workers": 8, "bracket_cutoffs": [0, 60], "rate_step": 0.25, "n_periods": 3}
    planner = ladder.rivals(Episodes(DYNAMIC, keywords, 3))[ladder.BEST_FIXED]
    tried = [
        econ_env.evaluate(rates, DYNAMIC, keywords, 3).returns
        for rates in itertools.product(np.linspace(0, 1, 5), repeat=2)
    ]
    found = econ_env.evaluate(planner, DYNAMIC, keywords, 3)
    assert found.returns == pytest.approx(np.max(tried, axis=0))
    assert found.score is None


def test_a_flat_action_is_that_rate_in_every_bracket():
    env = gym.make("FlatTaxEconomy-v0", tax_annealing_schedule=(-1, 0.3)).unwrapped
    assert env.action_space == gym.spaces.Discrete(21)
    assert env.action_masks().tolist() == [True] * 7 + [False] * 14
    flat = play([7], env_id="FlatTaxEconomy-v0")[0]
    assert flat == pytest.approx(play([[7] * 7], env_id="TaxEconomy-v0")[0])
    batch = econ_env.make_batch("FlatTaxEconomy-v0", 2, n_workers=3)
    batch.reset()
    batch.step(np.zeros((2, 3)), [4, 6])
    assert batch.info()["rates"].tolist() == [[0.2], [0.3]]
    with pytest.raises(ValueError, match="one bracket"):
        gym.make("FlatTaxEconomy-v0", bracket_cutoffs=[0, 10])
