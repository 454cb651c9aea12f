"""What a baseline planner is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from econ_env.base.config import EconomyConfig
from econ_env.base.economy import Economy
from econ_env.economics.brackets import Floats


class Planner(ABC):
    """Sets rates for a batch of episodes, off the grid and without a cap. It may hold state."""

    is_slow = False  # whether it searches for so long that reports leave it out until a run ends

    def start(self, seed: int) -> None:  # noqa: B027
        """Forget everything: an evaluation begins."""

    def state_dict(self) -> dict[str, Any]:
        """What it remembers from one episode to the next, as arrays and plain data."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Restore what `state_dict` returned."""

    def n_practice_rounds(self, config: EconomyConfig) -> int:
        """How many batches of other episodes it should play before it is scored."""
        return 0

    def reset(self, economy: Economy) -> None:
        """New episodes begin. `economy.config` holds the env's keywords."""
        self.config = economy.config

    @abstractmethod
    def act(self, incomes: Floats) -> ArrayLike:
        """The next rates, (episodes, instruments) or (instruments,), given the workers' incomes.

        The incomes, (episodes, workers), are the last period's. At an episode's start they are the
        untaxed ones in the labor economy, and 0 where nothing has been earned yet.
        """
