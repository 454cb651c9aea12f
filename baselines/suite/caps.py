"""The cap that a trained planner is scored under, whatever kind of planner it is."""

import numpy as np
from numpy.typing import ArrayLike

from baselines.suite.meter import MainEnvs
from econ_env.adapters.models import cap_reached, record_of
from econ_env.adapters.rate_setters import Player
from econ_env.base.config import EconomyConfig
from econ_env.base.economy import Economy
from econ_env.economics.brackets import Floats
from econ_env.evaluation.flat_search import searched
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.planners import Planner


def cap_of(planner: Player, main: MainEnvs | None) -> float | None:
    """The cap that the training's envs reached. None is the open mask.

    An SB3 model's record of those envs comes first: it may be a checkpoint from before their end.
    """
    record = record_of(planner)
    if main is None or (record and record.envs):
        return cap_reached(planner)
    caps = [main.tax_cap, record.tax_cap if record else None]
    cap = min((each for each in caps if each is not None), default=None)
    if cap == 0 and not isinstance(planner, Planner):
        raise ValueError(
            "its training ended at a cap of 0, so it can set no tax: train for more steps, or "
            "open the mask sooner"
        )
    return cap


def held_to(cap: float | None, planner: Player, episodes: Episodes) -> Player:
    """The planner, within the cap. The env's mask holds actions to it, but not a rule's rates."""
    if cap is None or not isinstance(planner, Planner):
        return planner
    return _Capped(searched(planner, episodes.without_learning(), assess), cap)


class _Capped(Planner):
    def __init__(self, planner: Planner, cap: float) -> None:
        self._planner, self._cap = planner, cap

    def start(self, seed: int) -> None:
        self._planner.start(seed)

    def n_practice_rounds(self, config: EconomyConfig) -> int:
        return self._planner.n_practice_rounds(config)

    def reset(self, economy: Economy) -> None:
        super().reset(economy)
        self._planner.reset(economy)

    def act(self, incomes: Floats) -> ArrayLike:
        rates = self.config.check_rates(self._planner.act(incomes))
        magnitudes = np.array([each.magnitude for each in self.config.instruments])
        largest_open = magnitudes * self._cap / self.config.largest_rate
        return np.clip(rates, -largest_open, largest_open)
