"""A closed action costs the learner reward, and changes nothing else."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_env
from curricula import AnnealedMask
from econ_env.adapters.registry import ENV_IDS

IDS = [name for name, each in ENV_IDS.items() if "econ_env." in each.family.economy.__module__]
LABOR = "TaxEconomy-v0"


def first_step(env, action):
    env.reset(seed=0)
    _, reward, _, _, info = env.step(action)
    return reward, info


def largest(space):
    return space.high if isinstance(space, gym.spaces.Box) else getattr(space, "nvec", 21) - 1


@pytest.mark.parametrize("env_id", IDS)
def test_the_largest_action_costs_a_quarter_of_the_weight_at_half_and_nothing_at_the_ends(env_id):
    env, free = (gym.make(env_id, tax_annealing_schedule=0.5, mask_penalty=p) for p in (1, 0))
    action = largest(env.action_space)
    (reward, info), (earned, free_info) = first_step(env, action), first_step(free, action)
    weight = 6 if "Continuous" in env_id else 0.4
    assert info["mask_penalty"] == pytest.approx(weight / 4 * env.unwrapped.usual_gain)
    assert (reward, free_info["mask_penalty"]) == (earned - info["mask_penalty"], 0)
    for cap in (0, env.unwrapped.config.largest_rate):
        env.unwrapped.set_tax_cap(cap)
        assert first_step(env, action)[1]["mask_penalty"] == 0


@pytest.mark.parametrize(
    ("env_id", "keywords", "rate"),
    [
        (LABOR, {}, 0.5),
        (LABOR, {"welfare": "rawlsian"}, 0.6),
        ("GatherTradeBuild-v0", {}, 0.3),
        ("GatherTradeBuild-v0", {"welfare": "inverse_income_utility", "period_length": 300}, 0.3),
    ],
)
def test_the_usual_gain_is_near_what_a_good_flat_rate_earns(env_id, keywords, rate):
    earned = econ_env.evaluate([rate] * 7, env_id, keywords, 8).mean_return / 10
    assert 0.6 < gym.make(env_id, **keywords).unwrapped.usual_gain / earned < 1.5


@settings(max_examples=25)
@given(st.lists(st.integers(0, 30), min_size=7, max_size=7), st.floats(0, 1), st.floats(0, 5))
def test_it_is_in_proportion_to_the_mean_excess_of_taxes_and_subsidies(action, cap, weight):
    env = gym.make(LABOR, n_workers=5, rate_min=-0.5, mask_penalty=weight).unwrapped
    env.set_tax_cap(cap)
    excess = (np.abs(env.config.rate_grid[action]) - cap).clip(0).mean()
    expected = weight * 0.4 * excess * cap * env.usual_gain
    assert first_step(env, action)[1]["mask_penalty"] == pytest.approx(expected, abs=1e-6)


def test_a_batch_charges_each_replica_as_a_single_env_does():
    keywords, actions = {"tax_annealing_schedule": 0.2}, np.array([[2] * 7, [9] * 7, [20] * 7])
    native = gym.make_vec(LABOR, 3, **keywords)
    singles = gym.make_vec(LABOR, 3, "sync", **keywords)
    (rewards, info), (expected, single_info) = (first_step(e, actions) for e in (native, singles))
    np.testing.assert_allclose(rewards, expected)
    np.testing.assert_allclose(info["mask_penalty"], single_info["mask_penalty"])
    assert 0 == info["mask_penalty"][0] < info["mask_penalty"][1] < info["mask_penalty"][2]


def test_a_game_charges_the_planner_once_as_each_period_ends():
    def rewards(penalty):
        keywords = {"tax_annealing_schedule": 0.5, "period_length": 3, "mask_penalty": penalty}
        game = econ_env.make_batch("GatherTradeBuild-v0", 1, 0, **keywords)
        game.reset()
        steps = [game.step([[0] * 4], [[20] * 7]).planner_rewards[0] for _ in range(6)]
        return np.array(steps), game.info()["mask_penalty"][0]

    (charged, penalty), (free, _) = rewards(1), rewards(0)
    assert penalty > 0
    np.testing.assert_allclose(free - charged, [0, 0, penalty] * 2)


def test_neither_a_score_nor_a_gate_counts_it():
    class Greedy:
        def predict(self, observations):
            return np.full((len(observations), 7), 20), None

    capped = econ_env.evaluate(Greedy(), LABOR, n_episodes=3, tax_cap=0.3)
    assert capped.mean_return == econ_env.evaluate([0.3] * 7, LABOR, n_episodes=3).mean_return

    def gate(penalty):
        schedule = {"kind": "gated", "metric": "return"}
        env = gym.make(LABOR, tax_annealing_schedule=schedule, mask_penalty=penalty)
        env.unwrapped.set_tax_cap(0.5)
        assert (first_step(env, [20] * 7)[1]["mask_penalty"] > 0) == (penalty > 0)
        return env.unwrapped.curriculum.state_dict()["teaching"]["running"]["return"]

    np.testing.assert_allclose(gate(5), gate(0))


@settings(max_examples=60)
@given(
    st.lists(st.floats(-1, 1, width=32), min_size=7, max_size=7),
    st.integers(0, 1000),
    st.sampled_from(
        [{}, {"rate_min": -0.5}, {"rate_min": -0.8, "rate_max": 0.4, "rate_step": 0.1}]
    ),
    st.booleans(),
)
def test_a_wrapper_and_the_envs_own_mask_give_the_same_answers(point, permille, grid, continuous):
    env_id, share = "TaxEconomyContinuous-v0" if continuous else LABOR, permille / 1000
    own = gym.make(env_id, n_workers=5, tax_annealing_schedule=share, **grid)
    wrapped = AnnealedMask(gym.make(env_id, n_workers=5, **grid), share)
    action = np.float32(point)
    if not continuous:
        action = np.round((action + 1) / 2 * (own.action_space.nvec - 1)).astype(int)
        assert np.array_equal(wrapped.action_masks(), own.unwrapped.action_masks())
    (reward, info), (expected, own_info) = first_step(wrapped, action), first_step(own, action)
    np.testing.assert_allclose(info["rates"], own_info["rates"], atol=1e-6)
    assert info["mask_penalty"] == pytest.approx(own_info["mask_penalty"], abs=1e-6)
    assert reward == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("penalty", [-1, float("nan"), float("inf"), True, "high"])
def test_a_bad_penalty_is_refused_by_name(penalty):
    with pytest.raises(ValueError, match="mask_penalty"):
        gym.make(LABOR, mask_penalty=penalty)
    with pytest.raises((ValueError, TypeError), match="penalty"):
        AnnealedMask(gym.make(LABOR), 0.5, penalty=penalty)


def test_the_cold_start_differs_from_the_learning_world_only_in_defaults():
    def state(env_id, **keywords):
        env = gym.make(env_id, period_length=20, tax_annealing_schedule=0.1, **keywords)
        return first_step(env, [5] * 7)[0], env.unwrapped.state_dict()

    cold, often = "ColdStartGatherTradeBuild-v0", {"n_steps": 10}
    own = {"labor_cost": 1, "ent_coef": 0.13, "normalize_advantage": False}
    same = {"welfare": "inverse_income_utility", "learning": often | own}
    np.testing.assert_equal(state(cold, learning=often), state(f"Learning{cold[9:]}", **same))
    assert ENV_IDS[cold].without_learning({}) == (cold[9:], {"welfare": same["welfare"]})
