"""The one loop in which workers play a tax period."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy


class Workers(ABC):
    """The player of every worker in `game`. `returns` sums their episode's rewards, (B, N)."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.returns = np.zeros_like(game.worker_rewards)
        self.after_step: Callable[[], None] | None = None
        self.untaught = False  # whether they are a network that has never played

    @property
    @abstractmethod
    def policy(self) -> Policy | None:
        """The workers as they are now, unless a script or a function plays them."""

    def seed(self, seed: int) -> None:  # noqa: B027
        """Seed whatever they draw apart from the game's streams."""

    def reset(self, which: Flags) -> None:
        """The game has just begun new episodes in these replicas."""
        self.returns[which] = 0

    def play_period(self, rates: Floats, which: Flags, last: Flags) -> None:
        """`last` flags the replicas whose episode ends with this period."""
        outcome, before = self.game.outcome, self.game.outcome["welfare"].copy()
        self._play(self.game.announce(rates, which), rates, which, last)
        if self.game.cumulative:
            np.subtract(outcome["welfare"], before, out=outcome["reward"], where=which)

    def learn(self) -> None:  # noqa: B027
        """Learn now from the decisions that are not yet learned from."""

    def state_dict(self, with_rollout: bool = True) -> dict[str, Any]:
        """What they have learned, and the decisions that they have yet to learn from."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """If the state does not fit, raise a ValueError and change nothing."""

    def _play(self, n_steps: int, rates: Floats, which: Flags, last: Flags) -> None:
        for _ in range(n_steps):
            self._step(rates, which)

    def _step(self, rates: Floats, which: Flags) -> None:
        self._act(rates, which)
        self.game.step(rates, which)
        np.add(self.returns, self.game.worker_rewards, out=self.returns, where=which[:, None])
        if self.after_step:
            self.after_step()

    @abstractmethod
    def _act(self, rates: Floats, which: Flags) -> None:
        """Fill the game's `worker_actions`."""
