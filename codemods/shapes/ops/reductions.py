"""Reductions, scans, sorting and selection."""

from collections.abc import Sequence
from dataclasses import replace

from codemods.shapes import dimensions, handles
from codemods.shapes.context import require
from codemods.shapes.dimensions import Dim, same
from codemods.shapes.dtypes import DType
from codemods.shapes.graph import along, build, canonical_axes, canonical_axis, copy
from codemods.shapes.handles import SCALAR, ShapeHandle, axis_index, dims_of, make_shape
from codemods.shapes.ops.elementwise import cast
from codemods.shapes.ops.reshaping import is_settled, reshape
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor, Value

# Over an axis of size 1 these give the entry itself.
_IDEMPOTENT = frozenset({"Sum", "Prod", "Mean", "Max", "Min", "All", "Any", "LogSumExp"})


def reduced_shape(shape: ShapeHandle, axes: Sequence[Dim] | None, keepdims: bool, *_: Value) -> ShapeHandle:
    if axes is None:
        return make_shape([1] * len(dims_of(shape))) if keepdims else SCALAR
    dims = dims_of(shape)
    places = {axis_index(axis, len(dims)) for axis in axes}
    require(len(places) == len(axes), "an axis is repeated")
    return make_shape(1 if i in places else dim for i, dim in enumerate(dims) if keepdims or i not in places)


def _are_all(x: Tensor, axes: Sequence[Dim] | None) -> bool:
    return axes is None or (is_settled(x, axes) and len(axes) == len(x.dims))


def reduce(
    op: str, x: Tensor, axes: Sequence[Dim] | None, keepdims: bool, *attrs: Value, dtype: DType | None = None
) -> Tensor:
    """Sum, Prod, Mean, Max, Min, All, Any, LogSumExp, Var, ... over the axes; None means all of them."""
    dtype = x.dtype if dtype is None else dtype
    axes = None if axes is None else canonical_axes(x, axes)
    if op in _IDEMPOTENT and not keepdims and x.made_by("Reshape") and _are_all(x, axes):
        return reduce(op, replace(x.inputs[0], assumed=x.assumed), None, False, *attrs, dtype=dtype)
    if not is_settled(x, axes):
        result = build(op, [x], dtype, reduced_shape, axes, keepdims, *attrs)
        handles.doubt_rank(result.term, x.shape)
        return result
    shape = reduced_shape(x.shape, axes, keepdims)
    places = tuple(range(len(x.dims))) if axes is None else tuple(axes)
    if op in _IDEMPOTENT:
        places = tuple(place for place in places if not same(x.dims[place], 1))
        if not places:
            return copy(reshape(cast(x, dtype), shape))
    return reshape(build(op, [x], dtype, reduced_shape, places, False, *attrs), shape)


def arg_extreme(op: str, x: Tensor, axis: Dim, keepdims: bool, dtype: DType) -> Tensor:
    """ArgMax or ArgMin along one axis."""
    return cast(reduce(op, x, (axis,), keepdims, dtype="int64"), dtype)


def scan(op: str, x: Tensor, axis: Dim, exclusive: bool = False, reverse: bool = False) -> Tensor:
    """Cumsum or Cumprod."""
    return along(op, x, axis, exclusive, reverse)


def sort(x: Tensor, axis: Dim, descending: bool = False) -> Tensor:
    return along("Sort", x, axis, descending)


def argsort(x: Tensor, axis: Dim, descending: bool, dtype: DType) -> Tensor:
    return cast(along("ArgSort", x, axis, descending, dtype="int64"), dtype)


def _top(shape: ShapeHandle, count: Dim, axis: Dim, *_: Value) -> ShapeHandle:
    require(dimensions.at_least(count, 0), "k is negative")
    require(dimensions.at_least(handles.dim_at(shape, axis), count), "k is larger than the axis")
    return handles.replace_dim(shape, axis, count)


def top_k(
    x: Tensor, count: Dim, axis: Dim, largest: bool, is_sorted: bool, dtype: DType
) -> tuple[Tensor, Tensor]:
    """The values, and their indices in the dtype."""
    attrs = (count, canonical_axis(x, axis), largest, is_sorted)
    return build("TopK", [x], x.dtype, _top, *attrs), cast(
        build("ArgTopK", [x], "int64", _top, *attrs), dtype
    )


def unique(x: Tensor, part: str = "Values", dtype: DType | None = None) -> Tensor:
    """The sorted distinct Values of a vector, or their Counts, or the Index where each first occurs."""
    handles.with_rank(x.shape, 1)
    shape = make_shape([dimensions.size(term("distinct", x.term))])
    return build(f"Unique{part}", [x], x.dtype if dtype is None else dtype, shape)


def count_values(x: Tensor, least: Dim, dtype: DType) -> Tensor:
    """How often each natural number occurs in a vector, for at least `least` numbers."""
    handles.with_rank(x.shape, 1)
    require(dimensions.at_least(least, 0), "minlength is negative")
    length = dimensions.maximum(dimensions.size(term("largest", x.term)), least)
    return build("BinCount", [x], dtype, make_shape([length]), least)
