"""Standardises an SB3 network's inputs with fixed statistics."""

from collections.abc import Sequence

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from baselines.trainers.features import Scaling


class Standardize(BaseFeaturesExtractor):
    mean: Tensor
    scale: Tensor

    def __init__(self, observation_space: spaces.Box, scaling: Scaling) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("mean", torch.tensor(scaling.mean))
        self.register_buffer("scale", torch.tensor(scaling.scale))

    def forward(self, observations: Tensor) -> Tensor:
        return (observations - self.mean) / self.scale

    def show_only(self, is_shown: Sequence[bool]) -> None:
        """Make every other entry of the observation read as 0."""
        self.scale[~torch.tensor(is_shown)] = torch.inf

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.mean.numpy(), self.scale.numpy())
