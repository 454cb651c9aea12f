"""Planners who do not learn, and random rates for workers to train under."""

import numpy as np

from baselines.trainers.game.episode import Side
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import rate_setter
from econ_env.economics.brackets import Floats
from econ_env.planners import Planner, Policy
from econ_env.workers.random_rates import RandomRates


class FixedPlanner(Side):
    """A baseline planner or a policy, as `evaluate` plays it."""

    def __init__(self, batch: PlannerBatch, planner: Planner | Policy) -> None:
        self._batch, self.policy = batch, planner

    def begin(self, rng: np.random.Generator) -> None:
        self._set_rates = rate_setter(self.policy, self._batch)

    def act(self, incomes: Floats) -> Floats:
        self._set_rates()
        return self._batch.government.rates


class SampledPlanner(Side):
    """Draws its rates from a policy's probabilities, where `FixedPlanner` takes the likeliest."""

    def __init__(self, batch: PlannerBatch, policy: Policy) -> None:
        self._batch, self._policy = batch, policy

    def begin(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def act(self, incomes: Floats) -> Floats:
        chances = self._policy.chances(self._batch.observe())
        choices = (chances / self._rng.exponential(size=chances.shape)).argmax(axis=-1)
        return self.config.rate_grid[choices].reshape(len(incomes), -1)


class AmongRandom(Side):
    """`planner` sets the rates of the replicas before `first`. The rest get random ones.

    Those cover `scale` times the full range. With no planner, all replicas get them.
    """

    def __init__(
        self, batch: PlannerBatch, planner: Side | None = None, first: int = 0, scale: float = 1.0
    ) -> None:
        self._batch, self._planner, self._first, self._scale = batch, planner, first, scale
        self.paired = planner is not None and planner.paired

    def begin(self, rng: np.random.Generator) -> None:
        if self._planner:
            self._planner.reset(self._batch.economy)
            self._planner.begin(rng)
        self._random = RandomRates(self._batch.config, self._batch.n_envs - self._first, rng)

    def act(self, incomes: Floats) -> Floats:
        drawn = self._random.draw() * self._scale
        if self._planner is None:
            return drawn
        return np.vstack([np.asarray(self._planner.act(incomes))[: self._first], drawn])

    def reward(self, rewards: Floats) -> None:
        if self._planner:
            self._planner.reward(rewards)

    def finish(self) -> None:
        if self._planner:
            self._planner.finish()
