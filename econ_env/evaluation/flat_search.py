"""Finds the best flat rate by playing, where the economy does not know it."""

import functools
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from econ_env.evaluation.adaptation import GaveUpError
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.result import Evaluation
from econ_env.planners.simple import BestFlat, FixedRates

_N_RATES = 21
_Planner = TypeVar("_Planner")


def searched(
    planner: _Planner, episodes: Episodes, assess: Callable[..., Evaluation], brief: bool = False
) -> _Planner | FixedRates:
    """The planner as it is, unless it is a `BestFlat()` whose rate must be found by playing.

    `assess` is `score.assess`. A `brief` search leaves out the world's audit.
    """
    if not isinstance(planner, BestFlat) or planner.rate is not None:
        return planner
    one = episodes.without_learning()._replace(n_episodes=1)
    if next(one.batches()).economy.best_flat_rates() is not None:
        return planner
    return _search(episodes, functools.partial(assess, scored=False), brief)


def _search(
    episodes: Episodes, assess: Callable[[FixedRates, Episodes], Evaluation], brief: bool
) -> FixedRates:
    """Every instrument at one share of its range: the best on other episodes than these.

    The return leads near to it. The last steps go by what tables rank planners by, which may take
    an audit or workers who adapt.
    """
    low, high = episodes.config.ranges
    rates = [FixedRates(each) for each in np.linspace(low, high, _N_RATES)]
    practice = episodes.practice()._replace(adapt_rounds=1)

    @functools.cache
    def unadapted(index: int) -> Evaluation:
        return assess(rates[index], practice.with_workers(None))

    def mean_return(index: int) -> float:
        return unadapted(index).mean_return

    @functools.cache
    def merit(index: int) -> float:
        try:
            result = assess(rates[index], practice) if episodes.adapt_steps else unadapted(index)
        except GaveUpError:
            return -np.inf
        return float(np.nan_to_num(result.merits(brief).mean(), nan=-np.inf))

    best = max(range(0, _N_RATES, 4), key=mean_return)
    for reach in (2, 1):
        best = max(_around(best, reach), key=mean_return)
    reach, tried = 2 if episodes.adapt_steps else 1, None
    while tried != best:
        tried, best = best, max(_around(best, reach), key=merit)
    return rates[best]


def _around(index: int, reach: int) -> list[int]:
    """The index, first so that it wins a tie, and its two neighbours at this distance."""
    return [each for each in (index, index - reach, index + reach) if 0 <= each < _N_RATES]
