"""A planner who commits to its rates for a whole episode, and learns by an evolution strategy.

PPO picks each period's rates with the workers' expectations as given, so it is drawn to taxes
that work only until they are foreseen. Here each episode keeps one variation of the tax schedule
throughout. Workers learn how to act under each, and the planner sees their lasting response.

    rate in bracket k = level + offset_k + trend * (2 * time_left - 1)

Variations come in mirrored pairs that share a seed (Salimans et al., 2017).
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from baselines.trainers.game.episode import LearningSide
from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy

_LEVEL, _TREND = -2, -1  # after the offsets
_SHARPNESS = 10  # of exported logits: what a grid step costs


class EvolvingPlanner(LearningSide):
    """Sets the rates of the first `n_envs` replicas, on the grid and within the cap."""

    paced, paired = ("learning_rate", "spread"), True

    def __init__(self, batch: PlannerBatch, n_envs: int, varies: Collection[str]) -> None:
        self._batch, self._n_envs = batch, n_envs
        self._mean = np.zeros(batch.config.n_brackets + 2)
        self._varies = np.full_like(self._mean, "brackets" in varies)
        self._varies[_LEVEL] = "level" in varies
        self._varies[_TREND] = "trend" in varies and batch.config.time_feature

    def begin(self, rng: np.random.Generator) -> None:
        self._noise = rng.standard_normal((self._n_envs // 2, len(self._mean))) * self._varies
        self._tried = np.tile(self._mean, (self._n_envs, 1))
        pairs = self._tried[: 2 * len(self._noise)].reshape(len(self._noise), 2, -1)
        pairs += self.pace["spread"] * np.stack([self._noise, -self._noise], axis=1)
        self._returns = np.zeros(self._n_envs)

    def act(self, incomes: Floats) -> Floats:
        config, tried = self._batch.config, self._tried
        limit = self._batch.mask.state["limit"][0]
        tilt = 1 - 2 * self._batch.government.clock["period"][0] / config.n_periods
        wanted = tried[:, :_LEVEL] + (tried[:, _LEVEL] + tilt * tried[:, _TREND])[:, None]
        return (np.round(wanted / config.rate_step) * config.rate_step).clip(
            max(config.rate_min, -limit), min(config.rate_max, limit)
        )

    def reward(self, rewards: Floats) -> None:
        self._returns += rewards[: self._n_envs]

    def finish(self) -> None:
        leads = self._returns[:-1:2] - self._returns[1::2]
        if self._batch.mask.state["limit"][0] > 0 and leads.any():
            direction = leads @ self._noise / np.sqrt(np.mean(leads**2)) / len(leads)
            self._mean += self.pace["learning_rate"] * direction

    def state_dict(self) -> dict[str, Any]:
        return {"mean": self._mean.copy()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._mean = np.array(state["mean"])

    @property
    def policy(self) -> Policy:
        """One linear layer, whose logits fall with the squared distance from the wanted rate."""
        config, names = self._batch.config, list(self._batch.government.observation_names)
        grid, trend = config.rate_grid, self._mean[_TREND]
        at_end = self._mean[:_LEVEL, None] + self._mean[_LEVEL] - trend
        scale = _SHARPNESS / config.rate_step**2
        bias = scale * (2 * grid * at_end - grid**2)
        weight = np.zeros((bias.size, len(names)))
        weight[:, -1] = np.tile(scale * 4 * grid * trend, config.n_brackets)
        layer = weight.astype(np.float32), bias.ravel().astype(np.float32)
        shape = self._batch.government.action_space().shape or ()
        return Policy([[layer]], "relu", "categorical", shape, names, grid.tolist())
