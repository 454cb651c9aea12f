"""`parallel_env`, for both economies."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
import supersuit
from gymnasium.error import ResetNeeded
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

import econ_env
from econ_env.adapters.registry import ENV_IDS
from tests.reference.world_play import WORLD

LABOR = "TaxEconomy-v0"
GAMES = [name for name in ENV_IDS if name.startswith(("Flat", "Gather", "Tax"))]
both_economies = pytest.mark.parametrize("env_id", [WORLD, LABOR])
pytestmark = pytest.mark.filterwarnings("error")


def make(env_id, **keywords):
    short = {"period_length": 2} if env_id.startswith("Gather") else {}
    return econ_env.parallel_env(env_id, n_workers=3, n_periods=5, **short | keywords)


def idle(env):
    return {agent: [5] * 7 if agent == "planner" else 0 for agent in env.agents}


@pytest.mark.parametrize("env_id", GAMES)
@pytest.mark.parametrize("planner", [None, [0.2] * 7])
def test_pettingzoos_own_tests_pass(env_id, planner):
    parallel_api_test(make(env_id, planner=planner, tax_annealing_schedule=(0, 0.3)))
    parallel_seed_test(lambda: make(env_id, planner=planner))


@pytest.mark.parametrize("env_id", GAMES)
def test_observations_lie_in_their_spaces_and_are_never_overwritten(env_id):
    env = make(env_id)
    first, _ = env.reset(seed=0)
    kept = {agent: seen["observation"].copy() for agent, seen in first.items()}
    while env.agents:
        seen, *_ = env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        assert all(seen[agent] in env.observation_space(agent) for agent in env.possible_agents)
    assert all((first[agent]["observation"] == kept[agent]).all() for agent in kept)


@pytest.mark.parametrize("env_id", GAMES)
def test_the_state_is_what_everyone_observes(env_id):
    env = make(env_id)
    with pytest.raises(ResetNeeded):
        env.state()
    history = [(env.reset(seed=0)[0], env.state())]
    while env.agents:
        seen, *_ = env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        history.append((seen, env.state()))
    for seen, state in history:
        assert state in env.state_space
        assert state.tolist() == [x for agent in seen for x in seen[agent]["observation"]]


@both_economies
def test_the_state_is_the_same_under_a_fixed_planner_and_in_turns(env_id):
    env, fixed = make(env_id), parallel_to_aec(make(env_id, planner=[0.2] * 7))
    env.reset(seed=0)
    fixed.reset(seed=0)
    assert (fixed.state_space, fixed.state().tolist()) == (env.state_space, env.state().tolist())


def test_supersuit_makes_each_worker_of_each_game_an_env():
    games = supersuit.pettingzoo_env_to_vec_env_v1(make(WORLD, planner=[0.2] * 7))
    envs = supersuit.concat_vec_envs_v1(games, 2)
    assert envs.reset(seed=0)[0]["action_mask"].shape == (6, 50)
    ends = [envs.step(np.zeros(6, int))[2].sum() for _ in range(11)]
    assert ends == [0] * 9 + [6, 0]


def test_the_dynamic_economy_has_no_game():
    with pytest.raises(ValueError, match="cannot be played or trained: use TaxEconomy-v0"):
        make("DynamicTaxEconomy-v0")


def test_agents_and_masks():
    world, labor = make(WORLD, tax_annealing_schedule=(-1, 0.1)), make(LABOR, planner=[0] * 7)
    seen, _ = world.reset(seed=0)
    assert list(seen) == ["planner", "worker_0", "worker_1", "worker_2"]
    assert [mask.sum() for mask in seen["planner"]["action_mask"]] == [3] * 7
    assert {agent: list(parts) for agent, parts in labor.reset(seed=0)[0].items()} == {
        f"worker_{i}": ["observation"] for i in range(3)
    }


@both_economies
@pytest.mark.parametrize("at_horizon", ["terminate", "truncate"])
def test_everyone_ends_together_and_the_planner_is_told_when_it_acts(env_id, at_horizon):
    env = make(env_id, at_horizon=at_horizon)
    acts = [env.reset(seed=0)[1]["planner"]["acts"]]
    while env.agents:
        *_, terminations, truncations, infos = env.step(idle(env))
        acts.append(infos["planner"]["acts"])
    assert acts == [True, False] * 5 + [True]
    assert set(terminations.values()) == {at_horizon == "terminate"}
    assert set(truncations.values()) == {at_horizon == "truncate"}
    assert (infos["planner"]["rates"].tolist(), env.completions) == ([0.25] * 7, 1)
    with pytest.raises(ResetNeeded):
        env.step({})


@pytest.mark.parametrize("env_id", GAMES)
def test_info_has_the_same_keys_types_and_shapes_from_the_reset_on(env_id):
    def layout(infos):
        return [(a, k, type(v), np.shape(v)) for a in infos for k, v in infos[a].items()]

    env = make(env_id, tax_annealing_schedule=(0, 0.3))
    infos = env.reset(seed=0)[1]
    first = layout(infos)
    assert set(infos["planner"]) == {"acts", *ENV_IDS[env_id].info_keys}
    while env.agents:
        infos = env.step({agent: env.action_space(agent).sample() for agent in env.agents})[4]
        assert layout(infos) == first


@both_economies
def test_info_has_the_rates_in_force_and_counts_a_closed_action_once(env_id):
    env = make(env_id, tax_annealing_schedule=(-1, 0.1))
    env.reset(seed=0)
    within, at_end = (env.step(idle(env))[4]["planner"] for _ in range(2))
    assert (within["rates"].tolist(), within["tax_cap"]) == ([0.1] * 7, 0.1)
    assert (within["n_clipped"], within["mask_penalty"], at_end["n_clipped"]) == (0, 0, 7)
    assert at_end["mask_penalty"] == pytest.approx(0.4 * 0.15 * 0.1 * env.usual_gain)
    np.testing.assert_equal(at_end, {k: v[0] for k, v in env._game.info().items()} | {"acts": True})


@both_economies
def test_out_of_turn_the_planners_mask_opens_only_the_rates_in_force(env_id):
    def open_levels(step):
        masks = step[0]["planner"]["action_mask"]
        assert np.hstack(masks).tolist() == env.action_masks().tolist()
        return [np.flatnonzero(mask).tolist() for mask in masks]

    env = make(env_id, tax_annealing_schedule=(-1, 0.2))
    env.reset(seed=0)
    for asked, in_force in (([0, 1, 2, 3, 4, 5, 20], [0, 1, 2, 3, 4, 4, 4]), ([2] * 7, [2] * 7)):
        assert open_levels(env.step(idle(env) | {"planner": asked})) == [[k] for k in in_force]
        assert open_levels(env.step(idle(env))) == [[0, 1, 2, 3, 4]] * 7


@both_economies
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"worker_1": ...}, r"no action for \['worker_1'\]"),
        ({"planner": ...}, r"no action for \['planner'\]"),
        ({"worker_7": 0}, "unknown agent 'worker_7'"),
        ({"worker_2": 500}, "worker 2 in env 0 is 500"),
        ({"worker_2": None}, "must be numbers"),
        ({"planner": [21] * 7}, "must lie in"),
        ({"planner": 3}, "must be numbers of shape"),
    ],
)
def test_bad_actions_raise_and_change_nothing(env_id, change, message):
    env = make(env_id)
    env.reset(seed=0)
    before = env.state_dict()
    with pytest.raises(ValueError, match=message):
        env.step({agent: a for agent, a in (idle(env) | change).items() if a is not ...})
    assert all(np.array_equal(before[name], value) for name, value in env.state_dict().items())


@both_economies
def test_a_fresh_env_continues_from_a_saved_state(env_id):
    env, other = make(env_id, render_mode="ansi"), make(env_id, render_mode="ansi")
    env.reset(seed=0)
    env.step(idle(env))
    other.load_state_dict(env.state_dict())
    assert other.step(idle(other))[1] == env.step(idle(env))[1]
    assert other.render() == env.render()


@both_economies
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_by_itself(env_id, clone):
    def finish(env):
        n_steps = 0
        while env.agents:
            env.step(dict.fromkeys(env.agents, 46))
            n_steps += 1
        return n_steps, env.state_dict()["rates"].tolist(), env.snapshot()["utility"].tolist()

    env = make(env_id, planner=econ_env.planners.Random())
    env.reset(seed=0)
    assert finish(clone(env)) == finish(env)


def test_a_labor_user_imports_neither_matplotlib_nor_pettingzoo():
    code = (
        f"import sys, gymnasium, econ_env; gymnasium.make({LABOR!r}); "
        "print({'pettingzoo', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
