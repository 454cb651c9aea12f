"""Planners that do not look at incomes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from econ_env.base.config import BracketConfig, EconomyConfig
from econ_env.base.economy import Economy
from econ_env.economics.brackets import US_CUTOFFS, US_RATES, Floats
from econ_env.planners.base import Planner


class FixedRates(Planner):
    """The same rates in every period."""

    def __init__(self, rates: ArrayLike) -> None:
        self.rates = rates

    def act(self, incomes: Floats) -> ArrayLike:
        return self.rates


class Recorded(Planner):
    """Plays back rates of shape (episodes, periods or 1, instruments)."""

    def __init__(self, rates: Floats) -> None:
        self.rates = rates
        self.start(0)

    def start(self, seed: int) -> None:
        self._episodes = slice(0, 0)

    def reset(self, economy: Economy) -> None:
        self._episodes = slice(self._episodes.stop, self._episodes.stop + economy.n_envs)
        self._period = -1

    def act(self, incomes: Floats) -> ArrayLike:
        self._period += 1
        return self.rates[self._episodes, self._period % self.rates.shape[1]]


class FreeMarket(Planner):
    """No tax."""

    def act(self, incomes: Floats) -> ArrayLike:
        return np.zeros(self.config.n_instruments)


class USFederal(Planner):
    """The US federal single-filer rates of tax year 2019, which belong to the default brackets."""

    @staticmethod
    def applies(config: EconomyConfig) -> bool:
        """Say whether this planner can play in an economy.

        Args:
            config: The env's keywords.

        Returns:
            Whether the env has the US brackets, in thousands or in dollars, and allows the rates.
        """
        if not isinstance(config, BracketConfig):
            return False
        if config.n_brackets != len(US_CUTOFFS) or config.rate_max < max(US_RATES):
            return False
        return any(
            np.allclose(config.bracket_cutoffs, np.multiply(US_CUTOFFS, k)) for k in (1, 1e3)
        )

    def act(self, incomes: Floats) -> ArrayLike:
        if not self.applies(self.config):
            raise ValueError("USFederal needs the default bracket_cutoffs, and rate_max >= 0.37")
        return np.pad(US_RATES, (0, self.config.n_instruments - len(US_RATES)))


class Random(Planner):
    """New rates in every period, uniform over each instrument's range."""

    def __init__(self) -> None:
        self.start(0)

    def start(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def state_dict(self) -> dict[str, Any]:
        return dict(self._rng.bit_generator.state)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._rng.bit_generator.state = dict(state)

    def act(self, incomes: Floats) -> ArrayLike:
        low, high = self.config.ranges
        return self._rng.uniform(low, high, (len(incomes), len(low)))


class BestFlat(Planner):
    """One rate on all income.

    Args:
        rate: That rate. None is the best one for each population. Where the economy does not know
            that one, `evaluate` searches for it on other episodes.
    """

    def __init__(self, rate: float | None = None) -> None:
        self.rate = None if rate is None else checks.number("rate", rate)

    def reset(self, economy: Economy) -> None:
        super().reset(economy)
        if self.rate is not None:
            self._rates = np.full(economy.n_envs, self.rate)
        elif (known := economy.best_flat_rates()) is not None:
            self._rates = known
        else:
            raise ValueError(
                "here the best flat rate is found by playing: pass BestFlat(rate), with the rate "
                "in evaluate(BestFlat(), ...).rates"
            )

    def act(self, incomes: Floats) -> ArrayLike:
        return np.repeat(self._rates[:, None], self.config.n_instruments, axis=1)
