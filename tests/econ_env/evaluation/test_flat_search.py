import numpy as np
import pytest

from econ_env import evaluate, record_episode
from econ_env.evaluation import ladder
from econ_env.evaluation.play import Episodes
from econ_env.planners import BestFlat

SAVINGS, DYNAMIC = "SavingsEconomy-v0", "DynamicTaxEconomy-v0"


def test_the_best_flat_rate_on_savings_is_the_best_if_foreseen_and_not_by_return():
    keywords = {"n_assets": 25, "n_skills": 2, "discount": 0.8, "bracket_cutoffs": [0]}
    best = evaluate(BestFlat(), SAVINGS, keywords, 1)
    rate = best.rates.mean()
    others = [evaluate(BestFlat(rate + step), SAVINGS, keywords, 1) for step in (-0.05, 0.05)]
    assert best.gain > max(each.gain for each in others)
    assert best.mean_return < max(each.mean_return for each in others)
    row = ladder.rival(ladder.BEST_FLAT, Episodes(SAVINGS, keywords, 1))
    assert row.rates == pytest.approx([rate] * 2)


def test_it_is_searched_for_wherever_the_economy_does_not_know_it():
    keywords = {"skills": [1, 2, 4, 12], "skill_noise": 0, "elasticity": 0.4, "n_periods": 3}
    rates = np.linspace(0, 1, 21)
    returns = [evaluate(BestFlat(rate), DYNAMIC, keywords, 1).mean_return for rate in rates]
    best = rates[np.argmax(returns)]
    assert evaluate(BestFlat(), DYNAMIC, keywords, 1).rates.mean() == pytest.approx(best)
    assert record_episode(BestFlat(), DYNAMIC, keywords).rates.mean() == pytest.approx(best)
