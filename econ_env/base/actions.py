"""Checks a batch of actions on its way into a game."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from econ_env.core.jit import kernel

_BOX_ROUNDING = 5e-5  # of a Box's width


class ActionReader:
    """Copies actions into `out` if `space` allows them. Its rows are envs, its columns `unit`s."""

    def __init__(self, who: str, unit: str, space: Any, out: NDArray[Any]) -> None:
        self._who, self._unit, self._space, self._out = who, unit, space, out
        self._shapes = [out.shape, (*out.shape, 1)] + [out.shape[1:]] * (len(out) == 1)
        if out.shape[1] == 1:  # a flat tax's one rate
            self._shapes += [out.shape[:1]] + [()] * (len(out) == 1)
        self._whole = not isinstance(space, spaces.Box)
        if self._whole:
            self._low, self._high = 0.0, float(np.max(getattr(space, "n", None) or space.nvec)) - 1
        else:
            self._low, self._high = float(space.low[0]), float(space.high[0])
        self._slack = 0.0 if self._whole else _BOX_ROUNDING * (self._high - self._low)

    def read(self, actions: ArrayLike | None) -> None:
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.empty(0)
        shape = self._out.shape
        if array.shape not in self._shapes or array.dtype.kind not in "iuf":
            raise ValueError(
                f"{self._who} actions must be numbers of shape {shape}, got {actions!r:.200}"
            )
        values = array.astype(np.float64, order="C").reshape(shape)
        bad = _copy_if_valid(values, self._low, self._high, self._slack, self._whole, self._out)
        if bad >= 0:
            replica, entry = divmod(bad, shape[1])
            raise ValueError(
                f"{self._who} actions must lie in {self._space}, but that for {self._unit} "
                f"{entry} in env {replica} is {array.flat[bad]}"
            )


@kernel
def _copy_if_valid(
    values: NDArray[np.float64], low: float, high: float, slack: float, whole: bool, out: Any
) -> int:
    """The flat index of the first bad value, or -1."""
    for b in range(len(values)):
        for j in range(values.shape[1]):
            value = values[b, j]
            if not (low - slack <= value <= high + slack) or (whole and value != int(value)):
                return b * values.shape[1] + j
            out[b, j] = min(max(value, low), high)
    return -1
