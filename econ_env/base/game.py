"""What the multi-agent adapters may assume about any economy."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from econ_env.base.economy import Economy, Flags
from econ_env.economics.brackets import Floats


class Game(Economy):
    """An economy whose workers are played from outside, in a few steps for each tax period.

    After a step, `outcome["reward"]` is the planner's reward for that step alone.
    """

    exact: ClassVar[bool] = False
    """Whether `script_actions` are every worker's best response, so that `regrets` are known."""

    worker_observation_names: Sequence[str]
    worker_masks: Flags | None
    """(B, N, actions), or None where the action is a `Box`."""
    worker_obs: NDArray[np.float32]
    """(B, N, F)."""
    worker_rewards: Floats
    """(B, N), for the last step."""
    worker_actions: NDArray[Any]
    """(B, N): what the next step plays. Callers write to it, within `worker_action_space`."""

    @property
    @abstractmethod
    def steps_into_period(self) -> int:
        """0 when the next step begins a period."""

    @abstractmethod
    def worker_action_space(self) -> spaces.Discrete | spaces.Box: ...

    @abstractmethod
    def worker_observation_space(self) -> spaces.Box: ...

    @abstractmethod
    def announce(self, rates: Floats, which: Flags) -> int:
        """Play up to the workers' next decision. Returns how many are left in the period."""

    @abstractmethod
    def script_actions(self, rates: Floats, which: Flags) -> None:
        """Fill `worker_actions` with what the economy's own workers do next."""

    @abstractmethod
    def worker_accounts(self, rates: Floats, out: Floats) -> None:
        """Write each worker's utility in two parts, (2, B, N): of pay, and the cost of labor.

        Where coin carries over they are the episode's so far, as if this period's tax and rebate
        were settled now. Otherwise they are the last period's without the rebate, as shares of the
        worker's untaxed income. Either way the best response is that to `worker_rewards`, and
        easier to learn.
        """

    @abstractmethod
    def step(self, rates: Floats, which: Flags) -> None:
        """Play `worker_actions` under the period's rates, of shape (B, K)."""

    def shaped_rewards(
        self, take_step: Callable[[], None], rates: Floats, labor_cost: float = 1.0
    ) -> Floats:
        """What a step adds to `worker_accounts`, with this share of labor's cost, (B, N)."""
        accounts = np.zeros((2, *self.worker_rewards.shape))

        def utilities() -> Floats:
            self.worker_accounts(rates, accounts)
            return accounts[0] - labor_cost * accounts[1]

        before = utilities() if self.cumulative else 0
        take_step()
        return utilities() - before

    def why_shipped_workers_fail(self) -> str | None:
        """Why the workers called "trained" cannot play this game as they are, if they cannot."""
        return None

    def regrets(self, rates: Floats) -> Floats:
        """What each worker lost by not playing its best response, over mean untaxed income."""
        raise NotImplementedError
