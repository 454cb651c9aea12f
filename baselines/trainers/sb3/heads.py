"""A faster and better-informed action head for PPO on a grid of rates."""

from typing import Any, Self

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.distributions import MultiCategoricalDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from baselines.trainers.features import smooth_basis

_CLOSED = -1e8


class SmoothLogits(nn.Module):
    """Logits mixed from `smooth_basis`. They are linear, so `folded` gives an ordinary layer."""

    basis: Tensor

    def __init__(self, n_inputs: int, n_instruments: int, n_levels: int) -> None:
        super().__init__()
        self.register_buffer("basis", torch.tensor(smooth_basis(n_levels)))
        self.linear = nn.Linear(n_inputs, n_instruments * len(self.basis))

    def forward(self, latent: Tensor) -> Tensor:
        return (self.linear(latent).view(-1, len(self.basis)) @ self.basis).view(len(latent), -1)

    def start_at(self, logits: Tensor) -> None:
        """Set the bias that gives these logits."""
        mix = logits.view(-1, self.basis.shape[1]) @ self.basis.pinverse()
        self.linear.bias.copy_(mix.flatten())

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the equivalent linear layer."""
        weight = self.linear.weight.unflatten(0, (-1, len(self.basis)))
        bias = self.linear.bias.view(-1, len(self.basis))
        return (self.basis.T @ weight).flatten(0, 1), (bias @ self.basis).flatten()


class GridDistribution(MultiCategoricalDistribution):
    """One categorical per instrument in a single tensor, several times faster than SB3's list."""

    def __init__(self, action_dims: list[int], smooth: bool) -> None:
        super().__init__(action_dims)
        self._shape, self._smooth = (len(action_dims), action_dims[0]), smooth

    def proba_distribution_net(self, latent_dim: int) -> nn.Module:
        if self._smooth:
            return SmoothLogits(latent_dim, *self._shape)
        return super().proba_distribution_net(latent_dim)

    def proba_distribution(self, action_logits: Tensor) -> Self:
        self._logits = action_logits.view(-1, *self._shape)
        self._cached: Tensor | None = None
        return self

    def apply_masking(self, masks: Any) -> None:
        is_open = torch.as_tensor(masks, dtype=torch.bool).view(self._logits.shape)
        if not is_open.all():
            self._logits, self._cached = torch.where(is_open, self._logits, _CLOSED), None

    @property
    def _log_chances(self) -> Tensor:
        if self._cached is None:
            self._cached = self._logits.log_softmax(-1)
        return self._cached

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_chances.gather(-1, actions.long().view(-1, self._shape[0], 1)).sum((1, 2))

    def entropy(self) -> Tensor:
        return -(self._logits.softmax(-1) * self._log_chances).sum((1, 2))  # faster than exp

    def sample(self) -> Tensor:
        below = self._logits.softmax(-1).cumsum(-1)
        draws = torch.rand_like(below[..., :1]) * below[..., -1:]
        # A draw of exactly 0 would stop at the first action, even if that is closed.
        return (below < draws.clamp_min(torch.finfo(draws.dtype).tiny)).sum(-1)

    def mode(self) -> Tensor:
        return self._logits.argmax(-1)


class _GridHead:
    action_space: Any

    def __init__(self, *args: Any, smooth_head: bool, **kwargs: Any) -> None:
        self._smooth_head = smooth_head
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        sizes = getattr(self.action_space, "nvec", ())
        if len(set(sizes)) == 1:  # SB3's own head serves grids of different sizes
            self.action_dist: Any = GridDistribution(list(map(int, sizes)), self._smooth_head)
        super()._build(lr_schedule)  # type: ignore[misc]


class GridPolicy(_GridHead, ActorCriticPolicy):
    """PPO's `MlpPolicy`, with `GridDistribution` where actions are discrete."""


class MaskableGridPolicy(_GridHead, MaskableActorCriticPolicy):
    """MaskablePPO's `MlpPolicy`, with `GridDistribution`."""
