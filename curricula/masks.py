"""The annealed tax mask of Zheng et al., The AI Economist (arXiv 2004.13332), and its penalty."""

from collections.abc import Mapping
from typing import Any, SupportsFloat, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricula import checks
from curricula.schedules import Linear

GRID_WEIGHT, BOX_WEIGHT = 0.4, 6.0  # of the penalty, for each kind of action
_FLOAT32_ROUNDING = 2e-7

Amount = TypeVar("Amount", float, NDArray[np.float64])  # for one env, or for each replica


def annealed_tax_limit(
    completions: float, warmup_period: float, slope: float, final_max_tax_value: float = 1.0
) -> float:
    """Give the largest open tax, which is 0 through the warmup and then rises in a straight line.

    Args:
        completions: The number of finished episodes.
        warmup_period: The episodes for which the limit stays at 0. Below 0, it starts partly open.
        slope: The share of the final value by which the limit rises in each episode.
        final_max_tax_value: The limit when the mask is fully open.

    Returns:
        `final_max_tax_value * clip(slope * (completions - warmup_period), 0, 1)`.
    """
    ramp = Linear(checks.number("warmup_period", warmup_period), slope)
    final = checks.number("final_max_tax_value", final_max_tax_value, low=0)
    return final * ramp(checks.number("completions", completions))


def annealed_tax_mask(
    completions: float, warmup_period: float, slope: float, tax_values: ArrayLike
) -> NDArray[np.float32]:
    """Say which taxes are open. Subsidies open like taxes, by magnitude.

    Args:
        completions: The number of finished episodes.
        warmup_period: The episodes for which only 0 is open. Below 0, the mask starts partly open.
        slope: The share of the largest magnitude that opens in each episode.
        tax_values: The tax that each action stands for.

    Returns:
        1 for each open value and 0 for the rest, as float32.
    """
    values = np.asarray(tax_values, dtype=np.float64)
    if not np.isfinite(values).all():
        raise ValueError(f"tax_values must be finite, got {tax_values!r}")
    largest = np.abs(values).max(initial=0.0)
    limit = annealed_tax_limit(completions, warmup_period, slope, largest)
    return is_open(values, limit).astype(np.float32)


def closed_action_cost(excess: Amount, open_share: Amount, continuous: bool) -> Amount:
    """What a closed action costs a learner, in units of a usual reward.

    `excess` is how far the action lay beyond the open share, from 0 to 1. The cost grows with the
    open share, as the rewards that a learner can choose between do. Under a closed mask any cost
    would be its only signal, and it would become too sure of the smallest action to try another.

    A `continuous` action costs more. Such a learner moves one mean, which the gains below the cap
    would push to the end of its range. On a grid, each choice has a chance of its own.
    """
    weight = BOX_WEIGHT if continuous else GRID_WEIGHT
    return weight * excess * open_share


def without_penalty(reward: SupportsFloat, info: Mapping[str, Any]) -> float:
    """What a step earned, from the reward that a learner got for it."""
    return float(reward) + info.get("mask_penalty", 0.0)


def is_open(values: ArrayLike, limit: Amount) -> NDArray[np.bool_]:
    """Which values have a magnitude of at most `limit`, up to rounding."""
    return np.abs(values) <= widen(limit)


def widen(limit: Amount) -> Amount:
    """`limit`, plus what rounding may have added to a value that equals it."""
    return limit * (1 + _FLOAT32_ROUNDING)
