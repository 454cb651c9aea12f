import numpy as np
import pytest

import econ_env
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.regret import workers_regret
from econ_env.planners import Policy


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
    regret = workers_regret(workers, rates[None, None], Episodes("TaxEconomy-v0", keywords, 1))
    assert regret == pytest.approx(gains.mean() / untaxed.mean(), rel=1e-4)
