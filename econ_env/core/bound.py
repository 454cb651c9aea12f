"""Calls a kernel without numba's look at the arguments' types, which outlasts a small kernel."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

_TYPES = {
    int: numba.intp,
    NDArray[np.bool_]: numba.boolean[:],
    NDArray[np.float64]: numba.float64[:, ::1],  # a contiguous row for each replica
}


class Bound:
    """A kernel with its first arguments, whose arrays are allocated once and filled in place.

    `call` takes the remaining arguments. Nothing checks them, so each must be of the type that
    `_TYPES` lists for its annotation.
    """

    def __init__(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        self._module, self._name, self._arguments = kernel.__module__, kernel.__name__, arguments

    @functools.cached_property
    def call(self) -> Callable[..., Any]:
        kernel = getattr(sys.modules[self._module], self._name)
        if not numba.config.DISABLE_JIT:
            remaining = [*inspect.signature(kernel).parameters.values()][len(self._arguments) :]
            types = (_TYPES[each.annotation] for each in remaining)
            kernel = kernel.compile((*map(numba.typeof, self._arguments), *types))
        return functools.partial(kernel, *self._arguments)

    def __getstate__(self) -> dict[str, Any]:
        """Machine code cannot be pickled, so a copy finds its kernel again by name."""
        return {name: value for name, value in vars(self).items() if name != "call"}
