"""Dot products. Keras 3 multiplies integers as floats, which differs only by rounding."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.keras import backend, ops
from codemods.libraries.models.keras.promotion import promoted
from codemods.libraries.parameters import Ints, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import derive, narrow, options, require
from codemods.shapes.dimensions import Dim, merge_dims
from codemods.shapes.dtypes import INEXACT
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle, axis_index, dims_of
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import products, reductions, reshaping
from codemods.shapes.values import Tensor

MULTIPLIED = INEXACT | {"int16", "int32", "int64"}


def _dotted(a: ShapeHandle, b: ShapeHandle) -> ShapeHandle:
    left, right = dims_of(handles.with_rank_at_least(a, 1)), dims_of(handles.with_rank_at_least(b, 1))
    merge_dims(left[-1], right[-2:][0])
    return handles.concatenate(left[:-1], right[:-2], right[1:][-1:])


def _dot(x: Tensor, y: Tensor) -> Tensor:
    if options(y.rank) <= {1, 2}:
        return products.matmul(x, y)
    result = build("Dot", [x, y], e.same_dtype(x, y), _dotted)
    handles.doubt_rank(result.term, y.shape)
    return result


def _can_dot(first: int, second: int) -> bool:
    return second >= 2 and (first >= 2 or (first == 1 and second > 2))


@backend("dot")
def dot_2(x: Tensor, y: Tensor) -> Tensor:
    narrow(e.same_dtype(x, y), MULTIPLIED)
    require(derive(_can_dot, x.rank, y.rank), "`dot` takes no vectors or scalars")
    return _dot(x, y)


@ops("dot")
def dot(x1: Tensor, x2: Tensor) -> Tensor:
    x, y = promoted(x1, x2)
    return e.multiply(x, y) if x.rank == 0 or y.rank == 0 else _dot(x, y)


@ops("matmul")
def matmul(x1: Tensor, x2: Tensor) -> Tensor:
    if x1.dtype == "int8" and x2.dtype == "int8" and x1.rank != 1 and x2.rank != 1:
        x1 = e.cast(x1, "int32")
    return products.matmul(*promoted(x1, x2))


@ops("einsum")
def einsum(subscripts: Text, *operands: Tensor) -> Tensor:
    if all(x.dtype == "int8" for x in operands):  # the result is int32
        raise Unmodelled
    return products.einsum(subscripts, promoted(*operands))


@backend("batch_dot")
def batch_dot_2(x: Tensor, y: Tensor, axes: Ints | None = None) -> Tensor:
    narrow(e.same_dtype(x, y), MULTIPLIED)
    return batch_dot(x, y, (-1, max(1, len(y.dims) - 2)) if axes is None else axes)


def batch_dot(x: Tensor, y: Tensor, axes: Sequence[Dim]) -> Tensor:
    """Contract one axis of each, sample by sample. Two batches of vectors give a column."""
    for operand in (x, y):
        handles.with_rank_at_least(operand.shape, 2)
    return _contracted(x, y, axes[0], axes[-1])


@shared()
def _contracted(x: Tensor, y: Tensor, first: Dim, second: Dim) -> Tensor:
    batch = merge_dims(x.dims[0], y.dims[0])
    require(0 not in (axis_index(first, len(x.dims)), axis_index(second, len(y.dims))), "axis 0 is the batch")
    x, y = reshaping.move_axis(x, first, -1), reshaping.move_axis(y, second, 1)
    size, rows, columns = merge_dims(x.dims[-1], y.dims[1]), x.dims[1:-1], y.dims[2:]
    if not rows and not columns:
        return reductions.reduce("Sum", e.multiply(x, y), (1,), True)
    left = reshaping.reshape(x, [batch, dimensions.product(rows), size])
    right = reshaping.reshape(y, [batch, size, dimensions.product(columns)])
    return reshaping.reshape(products.matmul(left, right), [batch, *rows, *columns])
