"""Learning curves, and the number that each is judged by."""

from numbers import Real
from typing import Any

import numpy as np

Curve = list[list[float]]  # [step, evaluation return], by rising step
MAX_POINTS = 10_000


def as_curve(result: Any) -> Curve:
    """Check what a training function returned: (step, return) pairs, returns, or one return."""
    try:
        points = np.array([result] if isinstance(result, Real) else list(result), np.float64)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim == 1:
        points = np.column_stack([np.arange(len(points)), points])
    if points.shape[1:] != (2,) or not 1 <= len(points) <= MAX_POINTS:
        raise ValueError(
            f"the training function must return up to {MAX_POINTS:,} (step, return) pairs, "
            f"or one return, got {result!r:.80}"
        )
    if not np.isfinite(points).all():
        raise ValueError("the learning curve holds NaN or infinity")
    if (np.diff(points[:, 0]) <= 0).any():
        raise ValueError("the learning curve's steps must rise")
    return points.tolist()


def value_of(curve: Curve, objective: str) -> float:
    """The last return, or the area under the curve divided by its width."""
    steps, returns = np.transpose(curve)
    if objective == "final" or len(curve) == 1:
        return float(returns[-1])
    return float(np.trapezoid(returns, steps) / (steps[-1] - steps[0]))
