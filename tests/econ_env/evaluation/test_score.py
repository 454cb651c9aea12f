import pickle

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import trim_mean

from econ_env import evaluate, optimal_tax
from econ_env.economies.labor.economy import LaborEconomy
from econ_env.economies.labor.search.one_schedule import BestSchedule
from econ_env.evaluation import ladder
from econ_env.evaluation.intervals import (
    chance_of_beating,
    interquartile_mean,
    mean_interval,
    ratio_interval,
    t_quantile,
)
from econ_env.evaluation.play import Episodes
from econ_env.planners import BestFlat, FreeMarket, Random, Saez, USFederal

ID = "TaxEconomy-v0"
FIXED_WEIGHTS = {"welfare": "fixed_weight_utility"}


class Greedy:
    """Has SB3's `predict`, and always asks for the top rate."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return np.full((len(observation), 7), 20), None


def test_a_score_runs_from_no_tax_to_the_optimum():
    keywords = {"skills": [1, 2, 3, 5, 20], "rate_step": 0.1, "tax_annealing_schedule": (100, 0.01)}
    assert evaluate(FreeMarket(), ID, keywords).score == 0
    assert evaluate(optimal_tax(**keywords).rates, ID, keywords).score == pytest.approx(1)


def test_episode_i_is_the_env_seeded_seed_plus_i():
    result, env, rewards, gains = (
        evaluate([0.4] * 7, ID, n_episodes=3, seed=7),
        gym.make(ID),
        [],
        [],
    )
    for seed in (7, 8, 9):
        env.reset(seed=seed)
        gains.append(optimal_tax(env.unwrapped.snapshot()["skill"]).gain)
        rewards.append(env.step([8] * 7)[1])
    assert result.returns == pytest.approx(10 * np.array(rewards))
    assert result.score == pytest.approx(sum(rewards) / sum(gains), abs=2e-3)
    assert result.score_interval[0] < result.score < result.score_interval[1]


def test_there_is_no_score_where_taxing_gains_nothing():
    result = evaluate(USFederal(), ID, {"skills": [3, 3, 3]})
    assert result.score is None
    assert result.mean_return < 0


def test_a_model_plays_under_the_cap_that_is_given():
    assert evaluate(Greedy(), ID, n_episodes=2, tax_cap=0.3).rates.max() == 0.3
    assert evaluate(Greedy(), ID, n_episodes=2).productivity == 0


def test_the_ladder_is_in_order_and_saez_is_a_fair_rival():
    episodes = Episodes(ID, FIXED_WEIGHTS, 30, 0)
    scores = {name: evaluate(p, *episodes[:4]).score for name, p in ladder.rivals(episodes).items()}
    assert sorted(scores, key=scores.get) == [
        *("Free market", "US federal", "Random", "Best flat"),
        *("Best single schedule", "Saez", "Optimum"),
    ]
    assert min(scores["Saez"], evaluate(Saez(0.4), *episodes[:4]).score) > 0.95
    assert ladder.bound_rows(episodes)[0]["score"] > scores["Optimum"] == pytest.approx(1)
    assert not ladder.bound_rows(episodes._replace(env_kwargs={}))


@pytest.mark.parametrize(("env_id", "n_periods"), [(ID, 1), ("DynamicTaxEconomy-v0", 3)])
def test_the_best_single_schedule_is_the_best_of_a_grid_small_enough_to_list(env_id, n_periods):
    keywords = {"bracket_cutoffs": [0, 40], "rate_step": 0.25, "n_periods": n_periods}
    grid = [(low / 4, high / 4) for low in range(5) for high in range(5)]
    best = max(grid, key=lambda rates: evaluate(rates, env_id, keywords, 200).mean_return)
    assert (evaluate(BestSchedule(), env_id, keywords, 3).rates == best).all()


def test_the_ladder_has_a_best_single_schedule_only_where_populations_differ():
    assert ladder.BEST_SCHEDULE in ladder.rivals(Episodes(ID, {}, 1))
    assert ladder.BEST_SCHEDULE not in ladder.rivals(Episodes(ID, {"skills": [1, 2, 5]}, 1))


def test_tasks_weigh_alike_in_the_interquartile_mean_and_keep_their_own_seeds():
    assert interquartile_mean([1], [2] * 5, [4] * 10, [9, 9]) == (3, (3, 3))
    middle, (low, high) = interquartile_mean([0, 2], [1] * 8, [3] * 8, [4, 5])
    assert (middle, low, high) == (2.25, 2, 2.5)


@pytest.mark.parametrize("sizes", [(1,) * 6, (3, 3), (10,) * 7, (2, 3), (1, 5, 10), (4, 6, 7)])
def test_the_interquartile_mean_is_rliables_of_tasks_repeated_to_one_size(sizes):
    """rliable's is SciPy's trimmed mean of a matrix of seeds by tasks."""
    rng = np.random.default_rng(0)
    groups = [rng.normal(size=size) for size in sizes]
    matrix = [np.resize(group, np.lcm.reduce(sizes)) for group in groups]
    assert interquartile_mean(*groups)[0] == pytest.approx(trim_mean(matrix, 0.25, axis=None))


def test_the_interquartile_mean_repeats_no_seed_more_than_its_fellows():
    assert interquartile_mean([0, 1], [0.5] * 3)[0] == 0.5


def test_the_chance_of_beating_counts_ties_half_and_tasks_alike():
    chance, (low, high) = chance_of_beating([([1, 2], [1, 3, 0, 0]), ([5], [4] * 9)])
    assert chance == (5.5 / 8 + 1) / 2
    assert 0.5 < low < chance < high == 1


def test_the_interquartile_mean_ignores_a_wild_seed_in_any_order():
    values = [1, 2, 3, 4, 5, 6, 7, 800]
    middle, (low, high) = found = interquartile_mean(values)
    assert low < middle == 4.5 < high
    assert interquartile_mean(values[::-1]) == found


def test_saez_pools_incomes_when_workers_are_few():
    result = evaluate(Saez(), ID, FIXED_WEIGHTS | {"n_workers": 4}, n_episodes=50)
    assert result.score > 0.4
    assert np.ptp(result.rates[:, -1], axis=0).max() == 0


@pytest.mark.parametrize("planner", [Saez(), Random()])
def test_an_evaluation_does_not_remember_the_last(planner):
    first, second = (evaluate(planner, ID, n_episodes=3) for _ in range(2))
    assert first.mean_return == second.mean_return


def test_us_rates_are_left_out_under_other_brackets():
    episodes = Episodes(ID, {"bracket_cutoffs": [0, 50]}, 2)
    assert "US federal" not in ladder.rivals(episodes)
    with pytest.raises(ValueError, match="bracket_cutoffs"):
        evaluate(USFederal(), *episodes[:4])


def test_the_poor_gain_and_unreached_brackets_have_no_rate():
    episodes = Episodes(ID, {"skills": [5, 0.1, 1]}, 2)
    found = evaluate(BestFlat(0.5), *episodes[:4]).incidence
    assert found["rates"] == [0.5] * 4 + [None] * 3
    assert found["gains_by_skill"][0] > found["gains_by_skill"][1] > 0 > found["gains_by_skill"][2]


@pytest.mark.parametrize(
    ("planner", "env_id", "message"),
    [
        ([0.1] * 3, ID, "7 numbers"),
        ([30] * 7, ID, "30% is 0.3"),
        (Saez, ID, r"Saez\(\)"),
        ("saez", ID, "list of rates"),
        (FreeMarket(), "TaxEconomy-v1", "did you mean 'TaxEconomy-v0'"),
    ],
)
def test_bad_input_names_the_cause(planner, env_id, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(planner, env_id)


def test_intervals_cover_the_truth_95_times_in_100():
    assert [t_quantile(n) for n in (1, 4, 9, 99)] == pytest.approx(
        [12.706, 2.776, 2.262, 1.984], abs=1e-3
    )
    rng = np.random.default_rng(0)
    means = np.array([mean_interval(rng.normal(1, 1, 5)) for _ in range(2000)])
    sizes = rng.uniform(1, 3, (2000, 50))
    ratios = np.array([ratio_interval(size * rng.normal(1, 0.2, 50), size) for size in sizes])
    for intervals in (means, ratios):
        assert np.mean((intervals[:, 0] < 1) & (intervals[:, 1] > 1)) == pytest.approx(
            0.95, abs=0.02
        )


def test_a_result_can_be_pickled_whatever_its_keywords_hold():
    keywords = {"skills": [1, 4], "bracket_cutoffs": [0], "welfare": lambda shown: shown.coin[:, 0]}
    result = evaluate([0.3], "TaxEconomy-v0", keywords, 1)
    revenue = pickle.loads(pickle.dumps(result)).revenue
    assert revenue == pytest.approx(0.3 * result.productivity / 2)


def test_a_score_is_0_with_no_tax_even_where_the_reward_is_not(monkeypatch):
    plain = evaluate([0.3] * 7, "TaxEconomy-v0", {"n_workers": 10}, 3)
    play_period = LaborEconomy.play_period

    def with_a_loss(self, rates, which):
        play_period(self, rates, which)
        self.outcome["reward"] -= 5

    monkeypatch.setattr(LaborEconomy, "play_period", with_a_loss)
    untaxed, taxed = (
        evaluate([rate] * 7, "TaxEconomy-v0", {"n_workers": 10}, 3) for rate in (0, 0.3)
    )
    assert (untaxed.mean_return, untaxed.score) == (-50, 0)
    assert taxed.score_interval == pytest.approx(plain.score_interval)
