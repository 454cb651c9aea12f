"""What a baseline planner is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from econ_env.base.config import EconomyConfig
from econ_env.base.economy import Economy
from econ_env.economics.brackets import Floats


class Planner(ABC):
    """The base class of a rule that sets rates. A subclass defines `act`.

    It plays a batch of episodes at once, and is bound neither by the grid nor by the cap. It may
    hold state.
    """

    is_slow = False  # whether it searches for so long that reports leave it out until a run ends

    def start(self, seed: int) -> None:  # noqa: B027
        """Forget everything, because an evaluation begins.

        Args:
            seed: The evaluation's seed, for a planner that draws random numbers.
        """

    def state_dict(self) -> dict[str, Any]:
        """Save what the planner remembers from one episode to the next.

        Returns:
            Arrays and plain data, by name.
        """
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Restore what the planner remembered.

        Args:
            state: What `state_dict` returned.
        """

    def n_practice_rounds(self, config: EconomyConfig) -> int:
        """Say how much the planner should practise before it is scored.

        Args:
            config: The env's keywords.

        Returns:
            The number of batches of other episodes that it plays first.
        """
        return 0

    def reset(self, economy: Economy) -> None:
        """Prepare for new episodes, and keep the env's keywords as `self.config`.

        Args:
            economy: The batch that has just been reset.
        """
        self.config = economy.config

    @abstractmethod
    def act(self, incomes: Floats) -> ArrayLike:
        """Choose the next period's rates.

        Args:
            incomes: The last period's incomes, of shape (episodes, workers). At an episode's start
                they are the untaxed ones in the labor economy, and 0 where nothing has been earned
                yet.

        Returns:
            Rates of shape (episodes, instruments), or (instruments,) for all episodes alike.
        """
