"""Workers who get stuck as they adapt."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import econ_env
from baselines import TASKS, train
from baselines.reports.comparison_tables import ladder_table
from baselines.runs.comparison import Ladder
from baselines.suite.attempt import attempt
from econ_env.evaluation.adaptation import Adaptation, GaveUpError
from econ_env.evaluation.play import Episodes
from econ_env.planners import BestFlat, FreeMarket
from econ_env.workers.policies import load_workers

WORLD = "LearningGatherTradeBuild-v0"
SHORT = {"welfare": "inverse_income_utility", "n_periods": 3}
ONE_ROUND = {"n_episodes": 8, "adapt_steps": 30, "adapt_rounds": 1}

pytestmark = pytest.mark.filterwarnings("ignore:the economy has died")


def idle(policy, from_pay=0):
    """These workers, except that those who are paid more than this only wait."""
    (first, bias), (second, middle), (last, final) = policy.members[0]
    first, bias, second, middle, last = (
        each.copy() for each in (first, bias, second, middle, last)
    )
    first[0], second[0], second[:, 0], last[:, 0] = 0, 0, 0, 0  # one unit of each layer is freed
    first[0, policy.observation_names.index("build_payment")], bias[0] = 20, -from_pay
    second[0, 0], middle[0], last[0, 0] = 1, 0, 50
    return replace(policy, members=[[(first, bias), (second, middle), (last, final)]])


@pytest.mark.parametrize("from_pay", [0, 30], ids=["everyone", "the best builder"])
def test_the_shipped_workers_take_over_from_those_who_are_stuck(from_pay):
    world = SHORT | {"build_payments": [10, 10, 12, 45]}
    stuck, sound = (
        econ_env.evaluate([0.3] * 7, WORLD, world | {"workers": workers}, **ONE_ROUND)
        for workers in (idle(load_workers("trained"), from_pay), "trained")
    )
    assert (stuck.adapted.were_relieved, sound.adapted.were_relieved) == (True, False)
    assert stuck.welfare > 0.7 * sound.welfare > 0


@pytest.mark.parametrize(("pay", "is_relieved"), [(16, True), (1, False)])
def test_an_idle_economy_is_relieved_if_work_would_pay_for_all_together(pay, is_relieved):
    """At either pay, no worker would gain much by starting alone."""
    keywords = SHORT | {"build_payments": pay, "workers": idle(load_workers("trained"))}
    result = econ_env.evaluate([0.6] * 7, WORLD, keywords, **ONE_ROUND)
    assert (result.adapted.were_relieved, result.productivity > 0) == (is_relieved, is_relieved)


def test_the_cold_start_keeps_its_own_workers():
    keywords = SHORT | {"workers": idle(load_workers("trained"))}
    result = econ_env.evaluate([0.3] * 7, "ColdStartGatherTradeBuild-v0", keywords, **ONE_ROUND)
    assert (result.productivity, result.adapted.were_relieved) == (0, False)


def test_the_suite_scores_a_training_that_stalled_the_world_with_its_own_workers():
    keywords = SHORT | {"workers": idle(load_workers("trained"))}
    task = replace(TASKS["world"], env_kwargs=keywords, budget=0, adapt_steps=30, n_episodes=2)
    figures = attempt(lambda *_: [0.3] * 7, task, 0).figures
    assert figures["died"]
    assert figures["score"] < 0


@pytest.fixture(scope="module")
def beyond_relief():
    """Idle workers, in a world with brackets that the shipped ones cannot read."""
    world = SHORT | {"bracket_cutoffs": [0, 50], "build_payments": 30}
    return world | {"workers": idle(gym.make(WORLD, **world).unwrapped.workers)}


def test_workers_who_cannot_be_relieved_give_no_welfare(beyond_relief):
    with pytest.raises(ValueError, match=r"gave up.*would have \d+ by following the script"):
        econ_env.evaluate([0.3] * 2, WORLD, beyond_relief, **ONE_ROUND)


def test_workers_whom_a_tax_stops_have_not_given_up_and_a_table_leaves_out_the_rest(beyond_relief):
    episodes = Episodes(WORLD, beyond_relief, **ONE_ROUND)
    ladder = Ladder._played(episodes, {"None": FreeMarket(), "All": BestFlat(1)}, brief=True)
    table = ladder_table(ladder.compare({"Mine": [1, 1]}))
    assert [row[0] for row in table.rows] == ["Mine *", "All *"]
    assert "gave up under None" in table.caption
    with pytest.raises(GaveUpError):
        Ladder.of_no_tax(episodes)


def test_a_relieved_adaptation_goes_on_from_its_state():
    own = gym.make(WORLD, learning={"net_arch": [8, 8]}, **SHORT).unwrapped.workers
    episodes = Episodes(WORLD, SHORT | {"workers": idle(own)}, adapt_steps=30)
    whole, resumed = (Adaptation(FreeMarket(), episodes, None) for _ in range(2))
    whole.play_round()
    resumed.load_state_dict(whole.state_dict() | {"curve": list(whole.result().curve)})
    for each in (whole, resumed):
        each.play_round()
    assert resumed.result().were_relieved
    np.testing.assert_equal(whole.state_dict(), resumed.state_dict())


def test_a_run_whose_workers_give_up_is_kept_and_says_so(beyond_relief, tmp_path, monkeypatch):
    monkeypatch.setattr("econ_env.evaluation.ladder.rivals", lambda *_: {"All": BestFlat(1)})
    beyond_relief["workers"].save(file := tmp_path / "idle.npz")
    changes = {"env": beyond_relief | {"workers": str(file)}, "total_timesteps": 30, "n_envs": 3}
    changes |= {"curriculum.schedule": None, "hyperparameters.batch_size": 30}
    changes |= {"evaluation": {"n_evaluations": 1, "n_episodes": 2, "n_final_episodes": 2}}
    with pytest.warns(UserWarning, match="the workers gave up"):
        summary = train("learning-ppo", tmp_path / "run", changes)
    assert (summary["status"], summary["final"], summary["mean_return"]) == ("finished", None, None)
    assert "the workers gave up" in (tmp_path / "run" / "report.html").read_text("utf-8")
