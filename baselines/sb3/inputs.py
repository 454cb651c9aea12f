"""Standardises a network's inputs with fixed statistics.

Running statistics, as in `VecNormalize`, would blow up the entries that are constant during
warmup. These are measured once, with the mask open, and folded into the exported network.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from econ_env.adapters.batch import PlannerBatch

_N_EPISODES, _MAX_PERIODS, _MAX_WORKERS, _MIN_SCALE = 32, 10, 1_000_000, 0.05


class Standardize(BaseFeaturesExtractor):
    mean: Tensor
    scale: Tensor

    def __init__(self, observation_space: spaces.Box, sample: np.ndarray) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("mean", torch.tensor(sample.mean(axis=0)))
        self.register_buffer("scale", torch.tensor(sample.std(axis=0)).clamp(min=_MIN_SCALE))

    def forward(self, observations: Tensor) -> Tensor:
        return (observations - self.mean) / self.scale

    def fold_into(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The layer that reads raw observations as the given one reads standardised ones."""
        return weight / self.scale, bias - (weight / self.scale) @ self.mean


def sample_observations(
    env_id: str, keywords: Mapping[str, Any], n_workers: int, seed: int
) -> np.ndarray:
    """What a planner sees under random rates, within caps that cover the whole range."""
    batch = PlannerBatch(env_id, max(2, min(_N_EPISODES, _MAX_WORKERS // n_workers)), keywords)
    config, rng = batch.config, np.random.default_rng(seed)
    shares = np.linspace(0, 1, batch.n_envs)
    for replica, share in enumerate(shares):
        batch.government.set_tax_cap(share * config.largest_rate, replica)
    batch.seed(seed)
    batch.reset(batch.everyone)
    observations = [batch.observe()]
    for _ in range(min(config.n_periods, _MAX_PERIODS)):
        rates = rng.uniform(config.rate_min, config.rate_max, batch.government.rates.shape)
        batch.government.decree(rates * shares[:, None])
        batch.play(batch.everyone)
        observations.append(batch.observe())
    return np.vstack(observations)
