"""Counts that threads share inside a kernel. One who sees a count also sees the work behind it.

The plain functions serve `NUMBA_DISABLE_JIT=1`, and are atomic only when compiled.
"""

from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.typing import Signature
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

Counts = NDArray[np.int64]
_Intrinsic = tuple[Signature, Callable[..., ir.Value]]
_POINTER = ir.IntType(64).as_pointer()


def read(counts: Counts, i: int) -> int:
    return int(counts[i])


def replace(counts: Counts, i: int, old: int, new: int) -> bool:
    """Write `new` if the count is still `old`, and return whether it was."""
    if counts[i] != old:
        return False
    counts[i] = new
    return True


@overload(read, strict=False, jit_options={"_nrt": False})
def _compile_read(counts: Counts, i: int) -> Callable[..., int]:
    return lambda counts, i: _load(counts[i:].ctypes.data)


@overload(replace, strict=False, jit_options={"_nrt": False})
def _compile_replace(counts: Counts, i: int, old: int, new: int) -> Callable[..., bool]:
    return lambda counts, i, old, new: _swap(counts[i:].ctypes.data, old, new)


@intrinsic
def _load(_: object, address: types.Type) -> _Intrinsic:
    def emit(_: object, builder: ir.IRBuilder, __: object, given: Sequence[ir.Value]) -> ir.Value:
        return builder.load_atomic(builder.inttoptr(given[0], _POINTER), "acquire", align=8)

    return types.int64(types.uintp), emit


@intrinsic
def _swap(_: object, address: types.Type, old: types.Type, new: types.Type) -> _Intrinsic:
    def emit(_: object, builder: ir.IRBuilder, __: object, given: Sequence[ir.Value]) -> ir.Value:
        outcome = builder.cmpxchg(builder.inttoptr(given[0], _POINTER), *given[1:], "seq_cst")
        return builder.extract_value(outcome, 1)  # whether it was swapped

    return types.boolean(types.uintp, types.int64, types.int64), emit
