"""Subscripts, slices, gathers and scatters."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.checks import (
    Axes,
    Bounds,
    Sizes,
    unchecked,
    unchecked_axes,
    unchecked_rank,
)
from codemods.libraries.models.paddle.support import (
    INDICES,
    boxed,
    layers,
    member,
    method,
    old_member,
    ranked,
    top,
)
from codemods.libraries.parameters import (
    Flag,
    Ignored,
    Int,
    Ints,
    Key,
    Operand,
    Shape,
)
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build, canonical_axis
from codemods.shapes.handles import ShapeHandle, make_shape
from codemods.shapes.ops import creation, indexing, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import term
from codemods.shapes.values import Symbolic, Tensor, Value, term_of


@member("__getitem__")
def subscript(x: Tensor, key: Key) -> Tensor:
    return indexing.index(x, key)


@old_member("__getitem__")
def old_subscript(x: Tensor, key: Key) -> Tensor:
    """Dygraph mode takes more kinds of index than a static graph, so the others are left out."""
    for part in key:
        if part is None or part is Ellipsis or isinstance(part, Tensor) or getattr(part, "step", None):
            raise Unmodelled
    result = indexing.index(x, key)
    if isinstance(result.value, int | dimensions.DimensionHandle):
        return creation.constant([result.value], result.dtype)
    return result if any(isinstance(part, slice) for part in key) else boxed(result)


@shared("rank")
def _sliced(x: Tensor, axes: Sequence[Dim], *bounds: Sequence[Dim]) -> Tensor:
    key = [slice(None)] * len(x.dims)
    for axis, *parts in zip(axes, *bounds, strict=True):
        key[handles.axis_index(axis, len(key))] = slice(*parts)
    return indexing.index(x, key)


@layers("slice")
def old_slice(input: Tensor, axes: Axes, starts: Ints, ends: Ints) -> Tensor:
    unchecked_axes(input, axes, least=0)
    return _sliced(input, axes, starts, ends)


@top("slice")
def sliced(input: Tensor, axes: Ints, starts: Ints, ends: Ints) -> Tensor:
    return _sliced(input, axes, starts, ends)


@top("strided_slice")
def strided_slice(
    x: Tensor, axes: Ints, starts: Bounds, ends: Bounds, strides: Bounds, name: Ignored = None
) -> Tensor:
    if not isinstance(axes, Symbolic):
        require(not any(isinstance(axis, int) and axis < 0 for axis in axes), "an axis is negative")
    if not isinstance(strides, Symbolic) and any(stride < 0 for stride in strides):
        raise Unmodelled
    return _sliced(x, axes, starts, ends, strides)


@layers("strided_slice")
def old_strided_slice(input: Tensor, axes: Axes, starts: Ints, ends: Ints, strides: Ints) -> Tensor:
    for axis in () if isinstance(axes, Symbolic) else axes:
        unchecked(not isinstance(axis, int) or 0 <= axis < ranked(input).rank)
    return strided_slice(input, axes, starts, ends, strides)


def _positions(index: Tensor) -> Tensor:
    """A vector of indices, which may be given as a column."""
    narrow(index.dtype, INDICES)
    handles.with_rank(index.shape, 1, 2)
    return reshaping.reshape(index, [handles.dim_at(index.shape, 0)])


@method("gather")
def gather(x: Tensor, index: Operand, axis: Value = None, name: Ignored = None) -> Tensor:
    if not isinstance(index, Tensor) or not isinstance(axis, int | None):
        raise Unmodelled  # such as `gather(x, axis, index)`, which is another op
    return indexing.gather(x, index if index.rank == 0 else _positions(index), 0 if axis is None else axis)


@layers("gather")
def old_gather(input: Tensor, index: Tensor, overwrite: Ignored = True) -> Tensor:
    return indexing.gather(input, _positions(index), 0)


@top("index_select")
def index_select(x: Tensor, index: Tensor, axis: Int = 0, name: Ignored = None) -> Tensor:
    return indexing.gather(x, _positions(index), axis)


@layers("index_select")
def old_index_select(input: Tensor, index: Tensor, dim: Int = 0) -> Tensor:
    return index_select(input, index, dim)


@layers("index_sample")
def old_index_sample(x: Tensor, index: Tensor) -> Tensor:
    return index_sample(x, unchecked_rank(index, 2))


@top("index_sample")
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    handles.merge(*(handles.subshape(handles.with_rank(part.shape, 2), 0, 1) for part in (x, index)))
    return indexing.take_along_axis(x, index, 1)


def _picked(shape: ShapeHandle, index: ShapeHandle) -> ShapeHandle:
    depth = handles.dim_at(index, -1).__index__()
    handles.with_rank_at_least(shape, depth)
    return handles.concatenate(handles.subshape(index, 0, -1), handles.subshape(shape, depth))


@method("gather_nd")
def gather_nd(x: Tensor, index: Tensor, name: Ignored = None) -> Tensor:
    narrow(index.dtype, INDICES)
    return build("GatherNd", [x, index], x.dtype, _picked)


@layers("gather_nd")
def old_gather_nd(input: Tensor, index: Tensor, name: Ignored = None) -> Tensor:
    return gather_nd(input, ranked(index, 2))


@method("scatter")
def scatter(
    x: Tensor, index: Tensor, updates: Tensor, overwrite: Bool = True, name: Ignored = None
) -> Tensor:
    handles.with_same_rank(x.shape, updates.shape)
    dimensions.merge_dims(handles.dim_at(index.shape, 0), handles.dim_at(updates.shape, 0))
    return build("Scatter", [x, _positions(index), updates], e.same_dtype(x, updates), x.shape, overwrite)


@layers("scatter")
def old_scatter(
    input: Tensor, index: Tensor, updates: Tensor, name: Ignored = None, overwrite: Flag = True
) -> Tensor:
    handles.with_rank(index.shape, 1)
    return scatter(input, index, updates, overwrite)


@top("scatter_nd_add")
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor, name: Ignored = None) -> Tensor:
    handles.merge(gather_nd(x, index).shape, updates.shape)
    return build("ScatterNdAdd", [x, index, updates], e.same_dtype(x, updates), x.shape)


@layers("scatter_nd_add")
def old_scatter_nd_add(ref: Tensor, index: Tensor, updates: Tensor, name: Ignored = None) -> Tensor:
    return scatter_nd_add(ref, index, updates)


@layers("scatter_nd")
def old_scatter_nd(index: Tensor, updates: Tensor, shape: Shape, name: Ignored = None) -> Tensor:
    return scatter_nd(index, updates, shape)


@top("scatter_nd")
def scatter_nd(index: Tensor, updates: Tensor, shape: Sizes, name: Ignored = None) -> Tensor:
    return scatter_nd_add(creation.full(shape, 0, updates.dtype), index, updates)


@layers("where")
def nonzero(condition: Tensor) -> Tensor:
    count = dimensions.natural(term("true entries", condition.term))
    rank = condition.rank if isinstance(condition.rank, int) else dimensions.size(term_of(condition.rank))
    return build("NonZero", [ranked(condition)], "int64", make_shape([count, rank]))


@top("nonzero")
def new_nonzero(x: Tensor) -> Tensor:
    return nonzero(x)


@layers("nonzero")
def old_nonzero(input: Tensor) -> Tensor:
    return nonzero(input)


@top("roll")
def roll(x: Tensor, shifts: Ints, axis: Ints | None = None, name: Ignored = None) -> Tensor:
    for place in axis if isinstance(axis, tuple) else ():
        canonical_axis(x, place)
    return e.unary("Roll", x, shifts, axis)


@layers("roll")
def old_roll(input: Tensor, shifts: Ints, dims: Ints | None = None) -> Tensor:
    return roll(input, shifts, dims)


@top("tril")
def tril(x: Tensor, diagonal: Int = 0, name: Ignored = None) -> Tensor:
    return e.unary("Tril", ranked(x, 2), diagonal)


@top("triu")
def triu(x: Tensor, diagonal: Int = 0, name: Ignored = None) -> Tensor:
    return e.unary("Triu", ranked(x, 2), diagonal)


@layers("tril")
def old_tril(input: Tensor, diagonal: Int = 0, name: Ignored = None) -> Tensor:
    return tril(input, diagonal)


@layers("triu")
def old_triu(input: Tensor, diagonal: Int = 0, name: Ignored = None) -> Tensor:
    return triu(input, diagonal)
