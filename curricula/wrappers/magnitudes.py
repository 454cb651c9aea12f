"""How large the actions of any space are, and which open one is nearest to a closed one."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from curricula.masks import is_open

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Values = Sequence[float] | Sequence[Sequence[float]]


def magnitudes_of(space: spaces.Space, values: Values | None) -> "Points | Choices":
    if isinstance(space, spaces.Box):
        if not space.is_bounded() or values is not None:
            raise ValueError("a Box action needs finite bounds, and takes no `values`")
        return Points(space)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return Choices(space, values)
    raise TypeError(f"AnnealedMask needs Discrete, MultiDiscrete or Box actions, got {space}")


class Points:
    """The actions of a Box. Each part's magnitude is its distance from the neutral action."""

    def __init__(self, space: spaces.Box) -> None:
        self._space = space
        self._neutral = getattr(space, "neutral", 0)
        self._reach = np.maximum(abs(space.low - self._neutral), abs(space.high - self._neutral))

    def nearest_open(self, action: NDArray[np.number], open_share: float) -> NDArray[np.number]:
        space = self._space
        if np.shape(action) != space.shape or not np.isfinite(action).all():
            raise ValueError(f"action {action!r} is not in {space}")
        reach = open_share * self._reach
        nearest = np.clip(action, self._neutral - reach, self._neutral + reach)
        return nearest.clip(space.low, space.high).astype(space.dtype)

    def shares(self, action: ArrayLike) -> Floats:
        """Each part's magnitude, as a share of the largest that it can have."""
        asked = abs(np.clip(action, self._space.low, self._space.high) - self._neutral)
        return np.ravel(asked / np.where(self._reach > 0, self._reach, 1))


class Choices:
    """Discrete actions. A choice's magnitude is that of the value that it stands for."""

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete, values: Values | None):
        self._space = space
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
        self._values = self._steps_from_neutral(sizes) if values is None else _rows(values, sizes)
        if list(map(len, self._values)) != sizes or not np.isfinite(np.hstack(self._values)).all():
            raise ValueError(f"values must hold one finite number for each action of {space}")
        self._ends = np.cumsum(sizes)

    def masks(self, open_share: float, own_mask: Sequence[ArrayLike] | None) -> list[Flags]:
        """The open choices in each dimension. The smallest that `own_mask` allows is one."""
        allowed = np.ones(self._ends[-1]) if own_mask is None else np.hstack(own_mask)
        rows = np.split(allowed.astype(bool), self._ends[:-1])
        masks = []
        for values, is_allowed in zip(self._values, rows, strict=True):
            magnitudes = np.abs(values)
            smallest = magnitudes[is_allowed].min(initial=np.inf)
            limit = max(open_share * magnitudes.max(), smallest)
            masks.append(is_allowed & is_open(values, limit))
        return masks

    def nearest_open(self, action: ArrayLike, masks: Sequence[Flags]) -> int | NDArray[np.number]:
        space, choices = self._space, np.asarray(action)
        if choices.dtype.kind not in "iu" or not space.contains(choices.astype(space.dtype)):
            raise ValueError(f"action {action!r} is not in {space}")
        indices = np.ravel(choices - space.start)
        for dim, (values, mask) in enumerate(zip(self._values, masks, strict=True)):
            if mask.any() and not mask[indices[dim]]:
                distances = np.abs(values - values[indices[dim]])
                indices[dim] = np.where(mask, distances, np.inf).argmin()
        nearest = (indices.reshape(choices.shape) + space.start).astype(space.dtype)
        return nearest if space.shape else int(nearest)

    def shares(self, action: ArrayLike) -> Floats:
        """Each chosen magnitude, as a share of the largest in its dimension."""
        indices = np.ravel(np.asarray(action) - self._space.start)
        chosen = zip(self._values, indices, strict=True)
        return np.array([abs(row[index]) / (abs(row).max() or 1) for row, index in chosen])

    def _steps_from_neutral(self, sizes: list[int]) -> list[Floats]:
        start = self._space.start
        neutral = np.ravel(getattr(self._space, "neutral", start) - start)
        return [np.arange(size, dtype=np.float64) - neutral[dim] for dim, size in enumerate(sizes)]


def _rows(values: Values, sizes: list[int]) -> list[Floats]:
    """A row of values for each dimension, from one list for all or a list for each."""
    is_shared = len(values) > 0 and np.ndim(values[0]) == 0
    rows = [values] * len(sizes) if is_shared else values
    return [np.asarray(row, np.float64) for row in rows]
