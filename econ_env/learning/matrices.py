"""Matrix products that kernels can call, and that skip the zeros of their first factor.

A tick of one world is four rows through a small network, which takes less time than one call from
Python. So the product must run inside the kernel, where numba has no BLAS. Two thirds of what
workers observe, and of their hidden units, are zero. These products work on a strip of 64 columns
in vector registers, and their sums do not depend on any library's thread count.

In a kernel, every matrix must be in C order and a whole number of strips wide, and `a` has at most
`STRIP` rows.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.misc import CPointer
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from econ_env.core.jit import inlined

Matrix = NDArray[np.float32]

STRIP = 64
_CACHE_LINE = 16
_OPTIONS = {"_nrt": False}


def aligned_zeros(size: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    start = -(spare.ctypes.data // spare.itemsize) % _CACHE_LINE
    return spare[start : start + size]


def set_product(a: Matrix, b: Matrix, bias: Matrix, floor: Any, out: Matrix) -> None:
    """`bias` has one row."""
    np.maximum(a @ b + bias, floor, out=out)


def add_outer_products(a: Matrix, b: Matrix, out: Matrix, bias: Matrix) -> None:
    out += a.T @ b
    bias += b.sum(axis=0)


@overload(set_product, strict=False, jit_options=_OPTIONS)
def _compile_set_product(a: Any, b: Any, bias: Any, floor: Any, out: Any) -> Any:
    def row_by_row(a: Any, b: Any, bias: Any, floor: Any, out: Any) -> None:
        nonzero = _spare_integers()  # all rows' come first, so that no sum has to wait for them
        for k in range(0, a.shape[1], STRIP):
            for i in range(len(a)):
                nonzero[i] = _nonzero(_load(a, i, k))
            is_last = k + STRIP == a.shape[1]
            for j in range(0, out.shape[1], STRIP):
                for i in range(len(a)):
                    total = _load(out, i, j) if k else _load(bias, 0, j)
                    total = _add_rows(total, nonzero[i], a[i, k:], b[k:], j)
                    _store(_at_least(total, floor) if is_last else total, out, i, j)

    return row_by_row


@overload(add_outer_products, strict=False, jit_options=_OPTIONS)
def _compile_add_outer_products(a: Any, b: Any, out: Any, bias: Any) -> Any:
    def column_by_column(a: Any, b: Any, out: Any, bias: Any) -> None:
        nonzero = _spare_integers()  # a bit for each row, in each column of a strip of `a`
        for first in range(0, a.shape[1], STRIP):
            for k in range(STRIP):
                nonzero[k] = 0
            for i in range(len(a)):
                row = a[i, first:]
                for k in range(STRIP):
                    nonzero[k] |= np.int64(row[k] != 0) << i
            for j in range(0, out.shape[1], STRIP):
                for k in range(first, first + STRIP):
                    total = _add_rows(_load(out, k, j), nonzero[k - first], a[:, k], b, j)
                    _store(total, out, k, j)
        for j in range(0, out.shape[1], STRIP):
            total = _load(bias, 0, j)
            for i in range(len(b)):
                total = _add_scaled(total, _load(b, i, j), 1)
            _store(total, bias, 0, j)

    return column_by_column


@inlined
def _add_rows(total: Any, chosen: int, factors: Any, matrix: Matrix, j: int) -> Any:
    """`total` plus a strip of each row whose bit is `chosen`, times that row's factor."""
    while chosen:
        k, chosen = trailing_zeros(chosen), chosen & (chosen - 1)
        total = _add_scaled(total, _load(matrix, k, j), factors[np.uintp(k)])
    return total


# The rest teaches numba a row's strip as one value, which LLVM fits to the processor's vectors.
_VECTOR = ir.VectorType(ir.FloatType(), STRIP)


class _Strip(types.Type):
    pass


@register_model(_Strip)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_STRIP = _Strip("Strip")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of the strip from `matrix[i, j]` on, where those are the last three arguments."""
    kind, (matrix, i, j) = signature.args[-3], arguments[-3:]
    array = context.make_array(kind)(context, builder, matrix)
    first = cgutils.get_item_pointer(context, builder, kind, array, [i, j])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    lane = ir.IntType(32)
    in_first = builder.insert_element(_VECTOR(None), number, lane(0))
    return builder.shuffle_vector(in_first, in_first, ir.VectorType(lane, STRIP)(None))


@intrinsic
def _load(_: Any, matrix: Any, i: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4)

    return _STRIP(matrix, types.intp, types.intp), generate


@intrinsic
def _store(_: Any, strip: Any, matrix: Any, i: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[0], _address(context, builder, signature, arguments), align=4)

    return types.void(strip, matrix, types.intp, types.intp), generate


@intrinsic
def _nonzero(_: Any, strip: Any) -> Any:
    """A bit for each entry that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_unordered("!=", arguments[0], _VECTOR(None))
        return builder.bitcast(flags, ir.IntType(STRIP))

    return types.int64(strip), generate


@intrinsic
def _add_scaled(_: Any, total: Any, strip: Any, factor: Any) -> Any:
    """`total + strip * factor`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[1], _repeated(builder, arguments[2]), flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _STRIP(total, strip, types.float32), generate


@intrinsic
def _spare_integers(_: Any) -> Any:
    """Room on the stack for an integer for each entry of a strip."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(64), STRIP)

    return CPointer(types.int64)(), generate


@intrinsic
def _at_least(_: Any, strip: Any, floor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, floors = arguments[0], _repeated(builder, arguments[1])
        return builder.select(builder.fcmp_ordered("<", values, floors), floors, values)

    return _STRIP(strip, types.float32), generate
