"""A planner who learns by the same PPO as the workers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from baselines.trainers.features import Scaling, smooth_basis
from baselines.trainers.game.episode import LearningSide
from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.learning.heads import Head
from econ_env.learning.matrices import Matrix
from econ_env.learning.network import Network, initial_layers
from econ_env.learning.ppo import Learner
from econ_env.learning.settings import NetworkSettings
from econ_env.planners import Policy


class PPOPlanner(LearningSide):
    """Chooses rates on the grid and within the cap, and learns from the first `n_envs` replicas."""

    paced = ("learning_rate", "ent_coef")

    def __init__(
        self,
        batch: PlannerBatch,
        settings: NetworkSettings,
        n_envs: int,
        scaling: Scaling,
        rng: np.random.Generator,
    ) -> None:
        self._batch, self._scaling, self._counts = batch, scaling, np.arange(batch.n_envs) < n_envs
        self._grid = batch.config.rate_grid
        head = Head(batch.config.n_brackets, len(self._grid))
        self._basis = _basis(*head)
        layers = initial_layers([len(scaling.mean), *settings.net_arch, len(self._basis)], rng)
        network = Network(layers, np.zeros_like(scaling.mean), self._basis)
        shape = min(settings.n_steps, batch.config.n_periods), batch.n_envs
        self._learner = Learner(settings, "hyperparameters.planner", network, head, shape)

    def begin(self, rng: np.random.Generator) -> None:
        self._rng, self._masks = rng, self._batch.mask.open_rates()

    def act(self, incomes: Floats) -> Floats:
        if self._learner.n_filled == self._learner.n_steps:
            self._learn()
        self._learner.prepare(1, self._counts, self._rng)
        return self._grid[self._learner.choose(self._inputs(), self._masks).astype(int)]

    def reward(self, rewards: Floats) -> None:
        self._learner.record(rewards)

    def finish(self) -> None:
        self._learner.end_episodes(True)
        self._learn()

    def state_dict(self) -> dict[str, Any]:
        return self._learner.network.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._learner.network.load_state_dict(state)

    @property
    def policy(self) -> Policy:
        first, *middle, (weight, bias) = self._learner.network.layers()
        logits, government = self._basis[:, :-1].T, self._batch.government
        return Policy(
            members=[[self._scaling.fold(first), *middle, (logits @ weight, logits @ bias)]],
            activation="relu",
            head="categorical",
            action_shape=government.action_space().shape or (),
            observation_names=list(government.observation_names),
            rate_grid=self._grid.tolist(),
        )

    def _inputs(self) -> Matrix:
        return self._scaling.apply(self._batch.observe())

    def _learn(self) -> None:
        learning_rate, ent_coef = self.pace["learning_rate"], self.pace["ent_coef"]
        self._learner.learn(self._inputs(), learning_rate, ent_coef, self._rng)


def _basis(n_brackets: int, n_levels: int) -> Matrix:
    """Smooth logits for each bracket, and a slope and a curvature that move all rates together."""
    smooth = smooth_basis(n_levels)
    logits = np.vstack([np.kron(np.eye(n_brackets), smooth), np.tile(smooth[:2], n_brackets)])
    basis = np.pad(logits, (0, 1)).astype(np.float32)
    basis[-1, -1] = 1  # the value passes through
    return basis
