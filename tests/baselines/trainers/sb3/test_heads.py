"""The grid head's sampler."""

import pytest
import torch

from baselines.trainers.sb3.heads import GridDistribution


def masked(is_open):
    logits = 3 * torch.randn(is_open.shape, generator=torch.Generator().manual_seed(0))
    distribution = GridDistribution([is_open.shape[-1]], smooth=False).proba_distribution(logits)
    distribution.apply_masking(is_open)
    return distribution


@pytest.mark.parametrize("draw", [0.0, 2.0**-24, 0.5, 1 - 2.0**-24, 1.0])
def test_no_draw_picks_a_closed_action(draw, monkeypatch):
    is_open = torch.rand(2000, 1, 21, generator=torch.Generator().manual_seed(1)) < 0.3
    is_open[..., 10] = True
    monkeypatch.setattr(torch, "rand_like", lambda like: torch.full_like(like, draw))
    assert is_open.gather(-1, masked(is_open).sample()[..., None]).all()


def test_a_draw_picks_the_first_action_whose_cumulative_chance_reaches_it(monkeypatch):
    draws = torch.tensor([0, 0.25, 0.5, 0.51, 0.99]).view(-1, 1, 1)
    monkeypatch.setattr(torch, "rand_like", lambda _: draws)
    distribution = GridDistribution([5], smooth=False).proba_distribution(torch.zeros(5, 5))
    distribution.apply_masking([[False, True, False, True, False]] * 5)
    assert distribution.sample().flatten().tolist() == [1, 1, 1, 3, 3]
