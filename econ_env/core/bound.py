"""Calls a kernel without numba's look at the arguments' types, which outlasts a small kernel."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numba


class Bound:
    """A kernel with its first arguments, whose arrays are allocated once and filled in place.

    `call` takes the remaining arguments, which must be integers.
    """

    def __init__(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        self._module, self._name, self._arguments = kernel.__module__, kernel.__name__, arguments

    @functools.cached_property
    def call(self) -> Callable[..., Any]:
        kernel = getattr(sys.modules[self._module], self._name)
        if not numba.config.DISABLE_JIT:
            n_integers = kernel.py_func.__code__.co_argcount - len(self._arguments)
            types = (*map(numba.typeof, self._arguments), *[numba.intp] * n_integers)
            kernel = kernel.compile(types)
        return functools.partial(kernel, *self._arguments)

    def __getstate__(self) -> dict[str, Any]:
        """Machine code cannot be pickled, so a copy finds its kernel again by name."""
        return {name: value for name, value in vars(self).items() if name != "call"}
