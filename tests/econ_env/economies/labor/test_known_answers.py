"""Economics that is known on paper."""

import itertools
from statistics import NormalDist

import gymnasium as gym
import numpy as np
import pytest

from econ_env import evaluate, optimal_tax
from econ_env.economics.saez import saez_rates
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.search.grid import QUICK, polish
from econ_env.economies.labor.search.optimum import best_flat_rate, best_on_grid, mirrlees_bound
from econ_env.economies.labor.search.rate_tester import RateTester
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import known_answers
from econ_env.planners import BestFlat, FreeMarket, Saez
from tests.reference.labor import Labor

E = 0.4
FIXED = {"welfare": "fixed_weight_utility"}


def lognormal(n, median=20):
    return median * np.exp(0.6 * np.array([NormalDist().inv_cdf((i + 0.5) / n) for i in range(n)]))


def untaxed_income(skills):
    return skills * (skills / (0.0005 * 3.5)) ** E


SKILLS = lognormal(100)


def trial(skills=SKILLS, **keywords):
    return RateTester(LaborConfig.parse(keywords), skills)


def result(planner, skills=SKILLS, **keywords):
    return evaluate(planner, "TaxEconomy-v0", {"skills": skills, **keywords}, n_episodes=1)


@pytest.mark.parametrize("rate", [0, 0.3, 0.9])
def test_hours_under_a_flat_rate(rate):
    hours = (SKILLS * (1 - rate) / (0.0005 * 3.5)) ** E
    assert result([rate] * 7).productivity == pytest.approx(SKILLS @ hours)


def test_the_revenue_maximising_flat_rate():
    def rebate(allocation):
        return allocation.coin[:, 0]  # of a worker who earns nothing

    best = best_flat_rate(trial(np.append(0, SKILLS), welfare=rebate))
    assert best == pytest.approx(1 / (1 + E), abs=1e-6)


def test_the_best_flat_rate_under_fixed_weights():
    z = untaxed_income(SKILLS)
    g = (1 / z) / (1 / z).mean()
    share = g @ z / z.sum()
    assert best_flat_rate(trial(**FIXED)) == pytest.approx((1 - share) / (1 - share + E), abs=1e-6)
    assert best_flat_rate(trial(**FIXED)) == pytest.approx(0.554661, abs=1e-6)
    assert result(FreeMarket(), **FIXED).welfare == pytest.approx(424.979, abs=1e-3)
    assert result(BestFlat(), **FIXED).welfare == pytest.approx(612.783, abs=1e-3)


def test_the_best_flat_rate_under_equality_times_productivity():
    inequality = 1 - result(FreeMarket()).equality
    assert best_flat_rate(trial()) == pytest.approx(1 - E / ((1 + E) * inequality), abs=1e-6)
    assert best_flat_rate(trial()) == pytest.approx(0.361291, abs=1e-6)
    assert best_flat_rate(trial(np.array([10.0, 11.0]))) == 0


def test_the_mirrlees_bound():
    assert mirrlees_bound(LaborConfig.parse(FIXED), SKILLS[::-1]) == pytest.approx(
        636.291, abs=1e-3
    )


@pytest.mark.parametrize("max_hours", [15, 100])
def test_no_tax_schedule_beats_the_mirrlees_bound(max_hours):
    config = LaborConfig.parse(FIXED | {"max_hours": max_hours, "rate_min": -1})
    for seed in range(5):
        skills = 3 * np.random.default_rng(seed).lognormal(0, 0.8, 2 + 5 * seed)
        assert (
            best_on_grid(RateTester(config, skills), QUICK).welfare
            <= mirrlees_bound(config, skills) + 1e-9
        )


def test_saez_in_a_narrow_bracket_is_the_marginal_formula():
    z = lognormal(200_000)
    g = (1 / z) / (1 / z).mean()
    normal = NormalDist(np.log(20), 0.6)
    above, a = g[z > 30].mean(), normal.pdf(np.log(30)) / (1 - normal.cdf(np.log(30)))
    rate = saez_rates(z, g, np.array([0, 29.9, 30.1]), E)[1]
    assert rate == pytest.approx((1 - above) / (1 - above + a * E), abs=2e-3)


def test_saez_at_the_top_of_a_pareto_tail():
    z = ((np.arange(500_000) + 0.5) / 500_000) ** (-1 / 3)
    rate = saez_rates(z, (z < 2).astype(float), np.array([0, 2.0]), E)[1]
    assert rate == pytest.approx(1 / (1 + 3 * E), abs=2e-3)


@pytest.mark.parametrize("elasticity", [E, None])
def test_the_saez_planner_finds_the_best_flat_rate(elasticity):
    planner = Saez(elasticity)
    rates = result(planner, bracket_cutoffs=[0], n_periods=100, **FIXED).rates
    assert rates[0, -1, 0] == pytest.approx(0.554661, abs=1e-3)
    assert planner.estimated_elasticity == pytest.approx(E)


@pytest.mark.parametrize("welfare", ["equality_productivity", "inverse_income_utility"])
def test_the_optimum_equals_an_exhaustive_search(welfare):
    for seed in range(3):
        skills = 3 * np.random.default_rng(seed).lognormal(0, 1, 20)
        every = np.array(list(itertools.product(np.linspace(0, 1, 6), repeat=7)))
        best = optimal_tax(skills, welfare=welfare, rate_step=0.2)
        assert best.welfare == pytest.approx(trial(skills, welfare=welfare).welfare(every).max())
        assert best.welfare == pytest.approx(
            Labor(welfare=welfare).play(skills, best.rates)[1]["welfare"]
        )


def test_the_optimum_beats_coordinate_search_from_many_starts():
    grid, gaps = np.linspace(0, 1, 21), []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        population = trial(3 * rng.lognormal(0, 0.8, 100))

        def objective(indices, population=population):
            return population.welfare(grid[indices])

        many, few = (
            objective(polish(objective, rng.integers(21, size=(n, 7)), 21)[None]) for n in (60, 1)
        )
        best = optimal_tax(population.skills).welfare
        assert best >= many[0] - 1e-9
        gaps.append(best - few[0])
    assert max(gaps) > 1e-3, "these populations do have local optima"


def test_the_optimum_follows_a_welfare_function_and_leaves_empty_brackets_untaxed():
    skills = [1, 2, 4]

    def by_hand(allocation):
        weights = 1 / np.maximum(allocation.income, 1)
        return (weights * allocation.utility).sum(axis=1) / weights.sum(axis=1)

    built_in = optimal_tax(skills, welfare="inverse_income_utility")
    assert optimal_tax(skills, welfare=by_hand).welfare == pytest.approx(built_in.welfare)
    assert built_in.rates[-2:].tolist() == [0, 0]


def test_a_large_population_is_searched_by_quantiles():
    large, small = (
        optimal_tax(lognormal(6000, 3), rate_step=0.25),
        optimal_tax(lognormal(600, 3), rate_step=0.25),
    )
    assert large.gain == pytest.approx(small.gain, rel=0.03)


@pytest.mark.parametrize(
    ("keywords", "seed", "best_known"),
    [({"bracket_cutoffs": [10 * k for k in range(50)]}, 0, 0.2683), ({}, 14, 0)],
)
def test_the_optimal_tax_of_a_drawn_population_scores_1(keywords, seed, best_known):
    env = gym.make("TaxEconomy-v0", **keywords)
    env.reset(seed=seed)
    best = optimal_tax(env.unwrapped.snapshot()["skill"], **keywords)
    score = evaluate(best.rates, "TaxEconomy-v0", keywords, n_episodes=1, seed=seed).score
    assert score == pytest.approx(1, abs=1e-9)
    assert best.gain > best_known


def test_with_many_brackets_every_episode_is_measured_by_its_optimal_tax():
    keywords = {"bracket_cutoffs": [0, *np.geomspace(2, 1000, 14)]}
    episodes = Episodes("TaxEconomy-v0", keywords, 2)
    populations = next(episodes.batches()).economy.skills()
    gains = [optimal_tax(skills, **keywords).gain for skills in populations]
    assert known_answers(episodes).returns == pytest.approx(10 * np.array(gains), rel=1e-9)
