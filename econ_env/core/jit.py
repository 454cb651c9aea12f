"""Compiles kernels with a cache that cannot go stale."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numba.extending

_Function = TypeVar("_Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]


def kernel(function: _Function) -> _Function:
    """Compile `function`, which then runs without the GIL, checks nothing and cannot allocate."""
    return _compile(function)


def vector_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be reordered, so that its loops can use SIMD. It must see no NaN."""
    return _compile(function, fastmath={"reassoc", "nnan", "nsz", "contract"})


def inlined(function: _Function) -> _Function:
    """A part of a kernel. It is compiled into its callers, so passing it arrays is free."""
    options = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return numba.extending.register_jitable(**options)(function)


def _compile(function: _Function, **options: Any) -> _Function:
    # numba only notices edits to a kernel's own file. It names cache files after the function,
    # so a name that carries a digest of all possible callees also follows edits to them.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    # Without numba's runtime, slicing an array costs no atomic reference count.
    options |= {"nogil": True, "error_model": "numpy", "_nrt": False}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)


@functools.cache
def _digest(folder: Path) -> str:
    """A kernel may call into its own folder, `economics` and `core`."""
    folders = (folder, _PACKAGE / "economics", _PACKAGE / "core")
    files = [_PACKAGE / "economy.py", *(f for each in folders for f in sorted(each.glob("*.py")))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]
