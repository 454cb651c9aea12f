"""PPO (Schulman et al., 2017) for many agents who share one network and act in step."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from econ_env.base.economy import Flags
from econ_env.core.threads import n_free_threads
from econ_env.learning.agents import Agents, Rollout, appraise, choose
from econ_env.learning.descent import Descent
from econ_env.learning.heads import Head
from econ_env.learning.loss import Loss
from econ_env.learning.matrices import Matrix
from econ_env.learning.network import Network, Vector
from econ_env.learning.settings import NetworkSettings
from econ_env.planners.policy import Layer

MAX_ROLLOUT_BYTES = 2_000_000_000
_MAX_WEIGHT = 1e4


class DivergedError(RuntimeError):
    """Training has produced NaN, infinity or weights beyond all use."""


class Learner:
    """Collects up to `n_steps` decisions of `n_agents`. `key` is its settings' name, for errors.

    It learns in up to `n_threads`, or by default in those that are free.
    """

    def __init__(
        self,
        settings: NetworkSettings,
        key: str,
        network: Network,
        head: Head,
        shape: tuple[int, int],
        n_threads: int | None = None,
    ) -> None:
        self.n_steps, self.n_agents = shape
        n_rows = math.prod(shape)
        if (size := n_rows * (4 * network.n_inputs + head.n_outputs)) > MAX_ROLLOUT_BYTES:
            raise ValueError(
                f"a rollout would take {size / 1e9:.1f} GB, over the limit of "
                f"{MAX_ROLLOUT_BYTES / 1e9:g}: use fewer envs, or lower {key}.n_steps"
            )
        self.network, self.n_threads, self._settings, self._key = network, n_threads, settings, key
        self.agents = Agents(network.weights, head, Rollout.empty(n_rows, network.n_inputs, head))
        self._descent = Descent(network, min(settings.batch_size, n_rows))
        self._scratch = network.new_scratch()
        self.n_filled = 0  # steps

    def rows(self, first: int, n_steps: int = 1) -> Rollout:
        """Views of some steps of the rollout."""
        rows = slice(first * self.n_agents, (first + n_steps) * self.n_agents)
        return Rollout._make(array[rows] for array in self.agents.rollout)

    def prepare(self, n_steps: int, counts: Flags, rng: np.random.Generator) -> None:
        """Draw the noise for the next steps, in which the agents flagged by `counts` learn."""
        rows = self.rows(self.n_filled, n_steps)
        draw = rng.random if self.agents.head.n_choices else rng.standard_normal
        draw(dtype=np.float32, out=rows.actions)
        rows.counts.reshape(n_steps, -1)[...], rows.ends[...] = counts, False

    def choose(self, observations: Matrix, masks: Flags | None) -> Matrix:
        """Each agent's action for the next prepared step."""
        rows = self.rows(self.n_filled)
        masks = rows.masks if masks is None else masks
        first = self.n_filled * self.n_agents
        choose(self.agents, observations, masks, first, self._scratch)
        return rows.actions

    def record(self, rewards: ArrayLike) -> None:
        """Note what the last actions earned."""
        self.rows(self.n_filled).rewards[...] = rewards
        self.n_filled += 1

    def end_episodes(self, agents: Flags | bool) -> None:
        """These agents earn nothing after their last recorded step."""
        if self.n_filled:
            self.rows(self.n_filled - 1).ends[...] |= agents

    def learn(
        self, observations: Matrix, learning_rate: float, ent_coef: float, rng: np.random.Generator
    ) -> None:
        """Improve the network from the rollout, which led to `observations`, and empty it."""
        settings, rollout = self._settings, self.rows(0, self.n_filled)
        counted = np.flatnonzero(rollout.counts)
        if len(counted) and learning_rate:
            onward = np.empty(self.n_agents, np.float32)
            appraise(self.agents, observations, self._scratch, onward)
            loss = Loss.of(rollout, onward, settings, ent_coef)
            adam = self.network.adam(learning_rate, settings.max_grad_norm)
            n_threads = self.n_threads or n_free_threads()
            for seed in rng.integers(2**63, size=settings.n_epochs).tolist():
                self._descent.run_epoch(self.agents, loss, counted, adam, seed, n_threads)
        self.n_filled = 0
        if not np.abs(self.network.weights.values).max() < _MAX_WEIGHT:
            raise DivergedError(
                f"a weight became NaN or grew beyond {_MAX_WEIGHT:,.0f}: try a lower "
                f"{self._key}.learning_rate"
            )


def fold(layers: Sequence[Layer], centre: Vector) -> list[Layer]:
    """The layers that read raw observations as the given ones read centred ones."""
    (weight, bias), *rest = layers
    return [(weight, bias - weight @ centre), *rest]
