"""Asks the processor for memory early. A batch that outgrows the cache mostly waits for it."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from econ_env.core.jit import inlined

_LINE = 64  # the bytes that a processor fetches at once
# A processor foresees long runs by itself, and plain Python cannot ask.
_MOST_BYTES = 0 if numba.config.DISABLE_JIT else 4096


@inlined
def prefetch(array: NDArray[Any]) -> None:
    """A hint that changes no result. The array must be contiguous."""
    for offset in range(0, min(array.nbytes, _MOST_BYTES), _LINE):
        _fetch(array.ctypes.data + numba.uintp(offset))


@intrinsic
def _fetch(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(hint, [pointer, flag(0), flag(3), flag(1)])  # to be read, soon, as data

    return numba.void(numba.uintp), emit
