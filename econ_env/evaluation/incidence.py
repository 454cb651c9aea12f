"""Whom a planner's rates reach in the labor economy, and who gains and loses by them."""

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.evaluation.ladder import Recorded
from econ_env.evaluation.play import Episodes, play_periods
from econ_env.labor.economy import LaborEconomy

_N_GROUPS = 10


def incidence(rates: Floats, episodes: Episodes) -> dict[str, list]:
    """Describe `rates` of shape (episodes, periods, brackets). Empty for other economies.

    - "gains_by_skill": utility gained per period by each skill decile, over mean untaxed income.
    - "rates": the mean rate of each bracket, over the episodes in which someone's untaxed income
      reaches it. Elsewhere the rate is arbitrary. None for a bracket that is never reached.
    """
    planner, gains, reached = Recorded(rates), [], []
    planner.start(episodes.seed)
    for batch in episodes.batches():
        if not isinstance(economy := batch.economy, LaborEconomy):
            return {}
        workers, untaxed = economy.workers, economy.workers.utility.copy()
        reached.append(workers.income.max(axis=1)[:, None] > batch.config.bracket_cutoffs)
        total = sum(workers.utility - untaxed for _ in play_periods(planner, batch))
        gains.append((total / economy.untaxed["mean_income"][:, None]).sum(axis=0))
    by_rank = np.sum(gains, axis=0) / rates.shape[0] / rates.shape[1]
    groups = np.array_split(by_rank, min(_N_GROUPS, len(by_rank)))
    where_reached = np.ma.array(rates.mean(axis=1), mask=~np.vstack(reached))
    return {
        "gains_by_skill": [float(group.mean()) for group in groups],
        "rates": where_reached.mean(axis=0).tolist(),
    }
