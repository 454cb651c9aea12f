import numpy as np
import pytest

from baselines.configs.loading import load_config
from baselines.runs.building import new_run
from baselines.trainers.game.pools import mix
from econ_env.planners import Policy
from tests.baselines.trainers.game.small import finish

# Rock, paper and scissors, where rock wins double. Its one equilibrium is (1/4, 1/2, 1/4).
PAYOFFS = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]])


def always(action):
    layer = np.zeros((3, 1), np.float32), 50 * np.eye(3, dtype=np.float32)[action]
    return Policy([[layer]], "relu", "categorical", [], ["nothing"])


def test_mixing_best_responses_finds_a_known_equilibrium():
    averages = [always(0), always(2)]
    for k in range(1, 301):
        for me in (0, 1):
            response = (PAYOFFS @ averages[1 - me].chances([0])).argmax()
            averages[me] = mix(averages[me], always(response), 1 / k, max_members=1000)
    for average in averages:
        assert average.chances([0]) == pytest.approx([0.25, 0.5, 0.25], abs=0.05)
        assert average.member_weights == pytest.approx([1 / 300] * 300)


def test_a_constant_rate_forgets_and_a_full_pool_drops_its_lightest():
    average = always(0)
    for action in (1, 2):
        average = mix(average, always(action), 0.1, max_members=3)
    assert average.chances([0]) == pytest.approx([0.81, 0.09, 0.1])
    average = mix(average, always(0), 0.5, max_members=3)
    assert average.chances([0]) == pytest.approx(np.array([0.905, 0, 0.05]) / 0.955)


def test_exploitability_falls_over_the_rounds():
    changes = {"total_timesteps": 32_000, "env.skills": [1, 1.5, 2, 3, 4, 6, 9, 14]}
    changes |= {"hyperparameters.n_episodes": 5, "hyperparameters.workers.batch_size": 128}
    configs = [load_config("labor-fictitious-play", changes | {"seed": seed}) for seed in range(3)]
    regrets = []
    for run in map(finish, map(new_run, configs)):
        regrets.append([row["workers_regret"] for row in run.history])
    before, after_one_round, *_, at_the_end = np.mean(regrets, axis=0)  # one seed's is noisy
    assert at_the_end < 0.8 * after_one_round < before
    untrained, *_, last = run.history
    assert last["planner_gap"] < 0.75 * untrained["planner_gap"]
    assert len(run.trainer.policies()["planner"].members) == run.history[-1]["round"] == 5
