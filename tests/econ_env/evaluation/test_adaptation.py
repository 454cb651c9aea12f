import gymnasium as gym
import numpy as np
import pytest

import econ_env
from baselines import compare
from baselines.reports.comparison_tables import ladder_table
from baselines.reports.verdict import verdict
from curricula import Linear, as_schedule
from econ_env.economies.world.learners import LearningWorldConfig
from econ_env.evaluation.adaptation import Adaptation, is_level
from econ_env.evaluation.play import Episodes
from econ_env.planners import Policy, Saez

WORLD, KEYWORDS = "LearningGatherTradeBuild-v0", {"welfare": "inverse_income_utility"}
TINY = KEYWORDS | {"n_periods": 2, "period_length": 10}


def test_a_trend_is_not_level_and_noise_is():
    noise = np.random.default_rng(0).normal(0, 0.5, 60)
    assert is_level(list(50 + noise))
    assert is_level(list(0.1 + noise))
    assert not is_level(list(np.linspace(60, 50, 60) + noise))
    assert not is_level([50.0] * 5)


def test_workers_keep_their_welfare_under_a_tax_that_they_know():
    before, after = (
        econ_env.evaluate([0.25] * 7, WORLD, KEYWORDS | {"workers": "trained"}, 200, adapt_steps=n)
        for n in (0, 6400)
    )
    assert (before.settled, after.settled, after.adapted.n_steps) == (None, True, 12_800)
    assert after.welfare > 0.95 * before.welfare


def test_rounds_go_on_to_the_limit_unless_they_could_never_be_enough(monkeypatch):
    def adapted(**options):
        keywords = TINY | {"workers": "trained"}
        return econ_env.evaluate([0.3] * 7, WORLD, keywords, 2, adapt_steps=4, **options).adapted

    assert adapted()[1:3] == (4, False)
    monkeypatch.setattr(LearningWorldConfig, "decisions_to_settle", 0)
    assert adapted(adapt_rounds=2)[1:3] == (8, False)


@pytest.mark.filterwarnings("ignore:the economy has died")
def test_a_file_carries_the_settings_that_its_workers_ended_with(tmp_path):
    schedules = {"ent_coef": Linear(0, 1 / 160, start=0.2, end=0.1), "labor_cost": Linear(0, 1e-6)}
    env = gym.make(WORLD, learning=schedules | {"vf_coef": 3}, **TINY)
    env.reset(seed=0)
    env.step([0] * 7), env.step([0] * 7)
    env.unwrapped.workers.save(file := tmp_path / "workers.npz")

    def adapted_under(**learning):
        keywords = TINY | {"workers": file, "learning": learning}
        own = econ_env.evaluate([0] * 7, WORLD, keywords, 1, adapt_steps=2).workers.learning
        return [own[name] for name in ("ent_coef", "vf_coef")]

    stored = Policy.load(file).learning
    assert (as_schedule(stored["ent_coef"])(0), stored["labor_cost"]) == pytest.approx((0.15, 1))
    assert adapted_under() == adapted_under(**schedules) == pytest.approx([0.1, 3])
    assert adapted_under(ent_coef=0.01) == [0.01, 3]


def test_an_adaptation_goes_on_from_its_state_as_if_it_had_never_stopped():
    episodes = Episodes(WORLD, TINY | {"workers": "trained"}, adapt_steps=40)
    whole, resumed = (Adaptation(Saez(), episodes, None) for _ in range(2))
    whole.play_round()
    resumed.load_state_dict(whole.state_dict() | {"curve": list(whole.result().curve)})
    for each in (whole, resumed):
        each.play_round()
    np.testing.assert_equal(whole.state_dict(), resumed.state_dict())


@pytest.mark.parametrize(("n_steps", "state"), [(0, "not adapted to"), (4, "not yet settled")])
def test_no_verdict_comes_before_the_workers_have_settled(n_steps, state):
    keywords = TINY | {"workers": "trained"}
    found = compare([0.3] * 7, "GatherTradeBuild-v0", keywords, 4, adapt_steps=n_steps)
    assert state in ladder_table(found).caption
    assert verdict(found, 0, [found]).startswith("No verdict yet")
