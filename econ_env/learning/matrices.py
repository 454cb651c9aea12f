"""A matrix product that kernels can call.

A tick of one world is four rows through a small network, which takes less time than one call from
Python. So the product must run inside the kernel, where numba has no BLAS. This one keeps a tile
of the result in vector registers, and its sums do not depend on any library's thread count.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

TILE_ROWS, TILE_COLUMNS = 4, 16


def aligned_zeros(size: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that no row of a tile straddles two."""
    spare = np.zeros(size + TILE_COLUMNS, np.float32)
    start = -(spare.ctypes.data // spare.itemsize) % TILE_COLUMNS
    return spare[start : start + size]


def add_product(a: Matrix, b: Matrix, out: Matrix) -> None:
    """`out += a @ b`. In a kernel, `out` must be whole tiles, and `b` and `out` in C order."""
    out += a @ b


@overload(add_product, strict=False, jit_options={"_nrt": False})
def _compile_add_product(a: Any, b: Any, out: Any) -> Any:
    def tile_by_tile(a: Any, b: Any, out: Any) -> None:
        for j in range(0, out.shape[1], TILE_COLUMNS):
            for i in range(0, out.shape[0], TILE_ROWS):
                first, second = _load(out, i, j), _load(out, i + 1, j)
                third, fourth = _load(out, i + 2, j), _load(out, i + 3, j)
                for k in range(len(b)):
                    row = _load(b, k, j)
                    first = _add_scaled(first, row, a, i, k)
                    second = _add_scaled(second, row, a, i + 1, k)
                    third = _add_scaled(third, row, a, i + 2, k)
                    fourth = _add_scaled(fourth, row, a, i + 3, k)
                _store(first, out, i, j)
                _store(second, out, i + 1, j)
                _store(third, out, i + 2, j)
                _store(fourth, out, i + 3, j)

    return tile_by_tile


# The rest teaches numba a tile's row as one value, which LLVM fits to the processor's vectors.
_VECTOR = ir.VectorType(ir.FloatType(), TILE_COLUMNS)


class _TileRow(types.Type):
    pass


@register_model(_TileRow)
class _TileRowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_TILE_ROW = _TileRow("TileRow")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of `matrix[i, j]`, where those are the last three arguments."""
    kind, (matrix, i, j) = signature.args[-3], arguments[-3:]
    array = context.make_array(kind)(context, builder, matrix)
    return cgutils.get_item_pointer(context, builder, kind, array, [i, j])


@intrinsic
def _load(_: Any, matrix: Any, i: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        address = builder.bitcast(_address(context, builder, *call), _VECTOR.as_pointer())
        return builder.load(address, align=4)

    return _TILE_ROW(matrix, types.intp, types.intp), generate


@intrinsic
def _store(_: Any, row: Any, matrix: Any, i: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[0], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(row, matrix, types.intp, types.intp), generate


@intrinsic
def _add_scaled(_: Any, total: Any, row: Any, matrix: Any, i: Any, j: Any) -> Any:
    """`total + row * matrix[i, j]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factor, lane = (
            builder.load(_address(context, builder, signature, arguments)),
            ir.IntType(32),
        )
        in_first = builder.insert_element(_VECTOR(None), factor, lane(0))
        in_all = builder.shuffle_vector(in_first, in_first, ir.VectorType(lane, TILE_COLUMNS)(None))
        product = builder.fmul(arguments[1], in_all, flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _TILE_ROW(total, row, matrix, types.intp, types.intp), generate
