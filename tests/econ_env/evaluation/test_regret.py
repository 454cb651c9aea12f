import gymnasium as gym
import numpy as np
import pytest

import econ_env
from econ_env.planners import Policy


def twenty_hours(observations, masks):
    assert (observations.ndim, masks) == (3, None)
    return np.full(observations.shape[:2], 20.0)


def test_regret_matches_a_search_over_hours():
    skills, cutoffs, rates = np.array([9.0, 1, 4]), [0, 40, 160], np.array([0.1, 0.7, 0.2])
    keywords = {"skills": skills, "bracket_cutoffs": cutoffs, "n_periods": 1}
    names = econ_env.make_batch("TaxEconomy-v0", 1, **keywords).worker_observation_names
    layer = np.zeros((1, len(names)), np.float32), np.float32([-0.6])  # everyone works 20 hours
    workers = Policy([[layer]], "relu", "clip", [1], names, action_range=[0, 100])

    def utility(hours):
        taxed = np.clip((skills * hours)[..., None] - cutoffs, 0, [40, 120, np.inf])
        return skills * hours - taxed @ rates - 0.0005 * hours**3.5

    gains = utility(np.linspace(0, 100, 200_001)[:, None]).max(axis=0) - utility(20)
    untaxed = skills * (skills / (0.0005 * 3.5)) ** 0.4
    exact = econ_env.evaluate(rates, "TaxEconomy-v0", keywords, 2)
    for rule in (workers, twenty_hours):
        result = econ_env.evaluate(rates, "TaxEconomy-v0", keywords | {"workers": rule}, 2)
        assert result.workers_regret == pytest.approx(gains.mean() / untaxed.mean(), rel=1e-4)
        assert result.productivity == pytest.approx(20 * skills.sum())
        assert (result.score, exact.workers_regret) == (exact.score, None)


def test_a_function_plays_the_workers_of_an_env_and_its_mistakes_are_named():
    env = gym.make("FlatTaxEconomy-v0", skills=[1, 2], workers=twenty_hours)
    env.reset(seed=0)
    assert env.step(0)[4]["productivity"] == 60
    env = gym.make("TaxEconomy-v0", workers=lambda seen, _: -twenty_hours(seen, None))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="workers' actions must lie in"):
        env.step([0] * 7)
    with pytest.raises(ValueError, match="must be scripted in the dynamic economy"):
        gym.make("DynamicTaxEconomy-v0", workers=twenty_hours)
