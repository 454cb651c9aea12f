"""The savings economy's rows of the ladder, most of which a search finds."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np

from econ_env.adapters.rate_setters import PlannerLike
from econ_env.base.economy import Economy
from econ_env.economics.brackets import US_RATES, Floats
from econ_env.economies.labor.search.grid import Indices
from econ_env.economies.savings.config import OneEconomy, SavingsConfig
from econ_env.economies.savings.economy import SavingsEconomy
from econ_env.economies.savings.searches import (
    best_constant,
    best_constant_by_return,
    best_path,
    best_path_by_return,
    best_surprising_path,
)
from econ_env.evaluation.ladder import STATUS_QUO
from econ_env.planners import Planner, USFederal

BEST_CONSTANT, BEST_CONSTANT_FOR_EACH = "Best constant", "Best constant for each economy"
BEST_CONSTANT_BY_RETURN = "Best constant by return"
BEST_PATH_BY_RETURN = "Best path by return for each economy"
_US_CAPITAL_RATE = 0.2
_CHANGES = (0, 1, 2, 4, 8, 16, 32, 64)  # the periods at which a searched path may change


def references(config: SavingsConfig) -> dict[str, PlannerLike]:
    """The rows by name. Where economies are drawn, two of the searches know each episode's."""
    rows: dict[str, PlannerLike] = {}
    if config.status_quo is not None:
        rows[STATUS_QUO] = config.first_rates
    if USFederal.applies(config):
        rows["US federal, 20% on capital"] = [*US_RATES, _US_CAPITAL_RATE]
    rows[BEST_CONSTANT] = _SameInAll(best_constant)
    n_periods = config.n_periods
    changes = tuple(t for t in _CHANGES if t < n_periods)
    if config.n_economies == 1:
        rows["Best path"] = _OwnInEach(partial(best_path, changes=changes))
        rows["Best path if surprised"] = _OwnInEach(partial(best_surprising_path, changes=changes))
        return rows
    rows[BEST_CONSTANT_FOR_EACH] = _OwnInEach(best_constant)
    rows[BEST_CONSTANT_BY_RETURN] = _SameInAll(
        partial(best_constant_by_return, n_periods=n_periods)
    )
    rows[BEST_PATH_BY_RETURN] = _OwnInEach(
        partial(best_path_by_return, changes=changes, n_periods=n_periods)
    )
    return rows


class _SameInAll(Planner):
    """Holds the rates that `find` gives for all the economies together."""

    is_slow = True

    def __init__(self, find: Callable[..., Indices]) -> None:
        self._find = find

    def reset(self, economy: Economy) -> None:
        super().reset(economy)
        (self._rates,) = self.config.rate_grid[self._find(*self.config.economies())]

    def act(self, incomes: Floats) -> Floats:
        return self._rates


class _OwnInEach(Planner):
    """Plays the path that `find` gives for each episode's economy, and holds its last rates."""

    is_slow = True

    def __init__(self, find: Callable[[OneEconomy], Indices]) -> None:
        self._find = find

    def reset(self, economy: Economy) -> None:
        super().reset(economy)
        economies, drawn = self.config.economies(), cast(SavingsEconomy, economy).drawn
        paths = {index: self._find(economies[index]) for index in np.unique(drawn)}
        by_period = np.stack([paths[index] for index in drawn], axis=1)
        self._left = list(self.config.rate_grid[by_period])

    def act(self, incomes: Floats) -> Floats:
        return self._left.pop(0) if len(self._left) > 1 else self._left[0]
