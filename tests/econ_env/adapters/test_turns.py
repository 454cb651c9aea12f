"""The game in turns, as RLlib gets it. These tests need no RLlib."""

import subprocess
import sys

import numpy as np
import pytest

import econ_env
from econ_env.adapters.turns import Turns

LABOR, WORLD = "TaxEconomy-v0", "GatherTradeBuild-v0"
WORKERS = ["worker_0", "worker_1"]
SMALL = {"n_workers": 2, "n_periods": 2}


def choose(agent):
    return [8] * 7 if agent == "planner" else 2  # hours, or an order in the world


def play(env):
    """Who observed, from the reset on, and what each action was paid."""
    seen, _ = env.reset(seed=3)
    turns, paid, over = [list(seen)], {agent: [] for agent in env.agents}, False
    while not over:
        for agent in seen:
            paid[agent].append(0)
        seen, rewards, terminated, truncated, infos = env.step({a: choose(a) for a in seen})
        assert all(seen[agent] in env.observation_spaces[agent] for agent in seen)
        assert list(seen) == list(rewards) == list(infos)
        for agent, reward in rewards.items():
            if reward:  # which an agent who has not acted yet could not get
                paid[agent][-1] += reward
        turns.append(list(seen))
        over = terminated["__all__"] or truncated["__all__"]
    return turns, paid


def test_an_agent_is_asked_only_when_its_action_counts():
    everyone = ["planner", *WORKERS]
    assert play(Turns(LABOR, **SMALL))[0] == [["planner"], WORKERS] * 2 + [everyone]
    assert play(Turns(LABOR, planner=[0.3] * 7, **SMALL))[0] == [WORKERS] * 3
    ticks = [everyone, WORKERS, WORKERS]
    assert play(Turns(WORLD, period_length=3, **SMALL))[0] == ticks * 2 + [everyone]


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [(LABOR, {}), (WORLD, {"period_length": 2, "welfare": "rawlsian", "starting_coin": 50})],
)
def test_each_action_is_paid_all_that_followed_it(env_id, keywords):
    game, rewards = econ_env.parallel_env(env_id, **SMALL | keywords), []
    game.reset(seed=3)
    while game.agents:
        rewards.append(game.step({agent: choose(agent) for agent in game.agents})[1])
    for agent, paid in play(Turns(env_id, **SMALL | keywords))[1].items():
        by_step = np.reshape([each[agent] for each in rewards], (len(paid), -1))
        assert paid == pytest.approx(by_step.sum(axis=1))
        assert any(paid)


@pytest.mark.parametrize(("env_id", "n_rates"), [(WORLD, 7), ("FlatTaxEconomy-v0", 1)])
def test_the_planners_mask_is_flat_and_annealed(env_id, n_rates):
    seen = Turns(env_id, tax_annealing_schedule=(-1, 0.1)).reset(seed=0)[0]["planner"]
    assert seen["action_mask"].tolist() == ([1] * 3 + [0] * 18) * n_rates
    assert seen["observations"][0] == pytest.approx(0.1)


def test_an_action_out_of_turn_is_refused():
    env = Turns(LABOR, **SMALL)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"the turn of \['planner'\]"):
        env.step(dict.fromkeys(WORKERS, 20))


def test_rllib_is_imported_only_when_asked_for_and_its_absence_names_the_fix():
    code = "import sys; sys.modules['ray'] = None; import econ_env; print(1); import econ_env.rllib"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "1"
    assert "pip install 'ray[rllib]'" in done.stderr
