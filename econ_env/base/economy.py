"""What adapters, planners and evaluation may assume about any economy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.core.jit import record
from econ_env.core.streams import Streams
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import SUMMARY_HIGH

Flags = NDArray[np.bool_]

MEASURES = ("welfare", "equality", "productivity")


def outcome_record(reported: Sequence[str]) -> np.dtype[Any]:
    """The record of one period's result."""
    return record([(name, "f8") for name in ("reward", *reported)])


class Economy(ABC):
    """B replicas of an economy, seen one tax period at a time.

    `which` flags the replicas that a call concerns; the others stay as they are. Arrays are
    allocated once and filled in place. Callers have checked everything that they pass.
    """

    reported: ClassVar[Sequence[str]] = MEASURES
    """The figures that a step's `info` reports."""
    cumulative: ClassVar[bool] = False
    """Whether coin carries over, so that a reward is the change in welfare, and an episode is
    judged by its last period."""

    streams: Streams
    """(B,): all of the economy's randomness. Callers seed it by writing to it."""
    outcome: NDArray[Any]
    """(B,) of `outcome_record(reported)`: the last period's result."""
    summary: NDArray[np.float32]
    """(B, S): the economy's part of the planner's observation."""
    summary_names: Sequence[str]
    summary_range: tuple[Any, Any] = (0.0, SUMMARY_HIGH)

    def __init__(self, config: Any, n_envs: int) -> None:
        self.config, self.n_envs = config, n_envs

    @abstractmethod
    def reset(self, which: Flags) -> None:
        """Start new episodes.

        Args:
            which: A flag for each replica, which says whether it starts one.
        """

    @abstractmethod
    def play_period(self, rates: Floats, which: Flags) -> None:
        """Play one tax period, in however many steps.

        Args:
            rates: Contiguous floats of shape (replicas, instruments).
            which: A flag for each replica, which says whether it plays.
        """

    @abstractmethod
    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        """Describe one replica's people.

        Args:
            replica: Its index in the batch.

        Returns:
            Copies of its arrays, by name.
        """

    @abstractmethod
    def arrays(self) -> dict[str, NDArray[Any]]:
        """List everything that changes, which is what a state dict saves.

        Returns:
            The arrays themselves, by name, each with the replicas on its first axis.
        """

    def check_state(self, replicas: slice) -> None:  # noqa: B027
        """Raise a ValueError if what was just loaded into `arrays` is not fit to play on.

        Args:
            replicas: Those that were loaded.
        """

    def incomes(self) -> Floats:
        """Give the last period's incomes before tax, which baseline planners see.

        Returns:
            A copy of shape (replicas, workers). It has no columns unless a subclass defines this.
        """
        return np.zeros((self.n_envs, 0))

    def best_rates(self) -> Floats | None:
        """Give the best rates for the episodes that have just begun. Scores are relative to them.

        Returns:
            Rates of shape (replicas, instruments), or None if they are not known.
        """
        return None

    def best_flat_rates(self) -> Floats | None:
        """Give the best single rate for each of the episodes that have just begun.

        Returns:
            A rate for each replica, or None if it can only be found by playing.
        """
        return None

    def bounds(self) -> dict[str, Floats]:
        """Give any returns that no planner can exceed in the episodes that have just begun.

        Returns:
            Each bound's value in each replica, under the name of its row in the ladder.
        """
        return {}


class Scene(NamedTuple):
    """What a renderer is given of one replica."""

    config: Any
    snapshot: dict[str, NDArray[Any]]
    rates: Floats
    tax_cap: float
    caption: str
