"""Ops that move or relabel axes. Where the rank is known they all become Reshape or Transpose."""

import operator
from collections.abc import Sequence
from dataclasses import replace

from codemods.shapes import dimensions, handles
from codemods.shapes.context import current, derive, require
from codemods.shapes.dimensions import Dim, merge_dims, product, same
from codemods.shapes.graph import build, canonical_axes, canonical_axis, view
from codemods.shapes.handles import ShapeHandle, axis_index, dims_of, make_shape
from codemods.shapes.ops.creation import constant
from codemods.shapes.terms import term
from codemods.shapes.values import SCALARS, Symbolic, Tensor, Value


def is_settled(x: Tensor, *attrs: Value) -> bool:
    """Whether the rank is known and the attrs are constants, so that an op can take its canonical form."""
    return isinstance(x.rank, int) and all(map(_is_constant, attrs))


def _is_constant(attr: Value) -> bool:
    return (
        all(map(_is_constant, attr))
        if isinstance(attr, tuple | list)
        else attr is None or isinstance(attr, int)
    )


def reshape(x: Tensor, target: ShapeHandle | Sequence[Dim]) -> Tensor:
    """One dimension of the target may be -1."""
    shape = _reshaped(x.shape, target if isinstance(target, ShapeHandle) else make_shape(target))
    source = x.inputs[0] if x.made_by("Reshape") else x
    if handles.shape_key(shape) is handles.shape_key(source.shape):
        return view(replace(source, assumed=x.assumed), x)
    if x.op == "Const" and isinstance(x.value, SCALARS) and len(handles.known_dims(shape) or ()) == 1:
        return constant([x.value], x.dtype)
    result = build("Reshape", [source], x.dtype, shape, shape)
    for rank in (source.rank, result.rank):
        current().doubt(result.term, rank)
    return view(result, x)


def _reshaped(shape: ShapeHandle, target: ShapeHandle) -> ShapeHandle:
    if handles.shape_key(shape) is handles.shape_key(target):
        return shape
    total, wanted = handles.num_elements(shape), handles.known_dims(target)
    if wanted is None:
        merge_dims(total, handles.num_elements(target))
        return target
    gaps = [axis for axis, dim in enumerate(wanted) if same(dim, -1)]
    require(len(gaps) < 2, "only one dimension may be -1")
    dims = [_extent(dim, total) for dim in wanted]
    if gaps:
        dims[gaps[0]] = 1
        dims[gaps[0]] = dimensions.divide(total, product(dims), evenly=True)
    else:
        merge_dims(total, product(dims))
    return make_shape(dims)


def _extent(dim: Dim, total: Dim) -> Dim:
    """An integer of unknown sign may be -1, and then it is not the size that results."""
    if isinstance(dim, int):
        require(dim >= -1, "a dimension is negative")
        return dim
    is_size = dimensions.at_least(dim, 0) is True
    return dim if is_size else dimensions.size(term("extent", dimensions.key(dim), dimensions.key(total)))


def ravel(x: Tensor) -> Tensor:
    return reshape(x, [-1])


def _relabelled(op: str, x: Tensor, function: Value, *attrs: Value) -> Tensor:
    result = build(op, [x], x.dtype, function, *attrs)
    return reshape(x, result.shape) if is_settled(result, *attrs) and is_settled(x) else view(result, x)


def _expanded(shape: ShapeHandle, axes: Sequence[Dim]) -> ShapeHandle:
    dims = list(dims_of(shape))
    places = sorted(axis_index(axis, len(dims) + len(axes)) for axis in axes)
    require(len(set(places)) == len(places), "an axis is repeated")
    for place in places:
        dims.insert(place, 1)
    return make_shape(dims)


def expand_dims(x: Tensor, *axes: Dim) -> Tensor:
    """Add axes of size 1; the numbers are their places in the result."""
    return _relabelled("ExpandDims", x, _expanded, canonical_axes(x, axes, len(axes)))


def _squeezed(shape: ShapeHandle, axes: Sequence[Dim] | None, strict: bool) -> ShapeHandle:
    dims = dims_of(shape)
    places = range(len(dims)) if axes is None else {axis_index(axis, len(dims)) for axis in axes}
    if strict and axes is not None:
        for place in places:
            merge_dims(dims[place], 1)
    return make_shape(dim for place, dim in enumerate(dims) if place not in places or dim != 1)


def squeeze(x: Tensor, axes: Sequence[Dim] | None = None, strict: bool = True) -> Tensor:
    """Drop axes of size 1. Unless `strict`, a named axis of another size is kept."""
    return _relabelled(
        "Squeeze", x, _squeezed, None if axes is None else canonical_axes(x, axes), strict or axes is None
    )


def _flattened(shape: ShapeHandle, first: Dim, last: Dim) -> ShapeHandle:
    dims = dims_of(shape) or (1,)
    start, end = axis_index(first, len(dims)), axis_index(last, len(dims))
    require(start <= end, "the first axis comes after the last")
    return make_shape((*dims[:start], product(dims[start : end + 1]), *dims[end + 1 :]))


def flatten(x: Tensor, first: Dim = 0, last: Dim = -1) -> Tensor:
    """Merge the axes from first to last, both included."""
    return (
        ravel(x) if same(first, 0) and same(last, -1) else _relabelled("Flatten", x, _flattened, first, last)
    )


def _padded_rank(shape: ShapeHandle, rank: int) -> ShapeHandle:
    return handles.concatenate([1] * (rank - len(dims_of(shape))), shape)


def at_least_rank(x: Tensor, rank: int) -> Tensor:
    """Add leading axes of size 1 up to the rank."""
    enough = derive(operator.ge, x.rank, rank)
    if enough is True:
        return x
    current().doubt(term("rank", x.term), enough)
    return _relabelled("AtLeastRank", x, _padded_rank, rank)


def _permuted(shape: ShapeHandle, order: Sequence[Dim] | None) -> ShapeHandle:
    if order is None:
        return make_shape(reversed(dims_of(shape)))
    dims = dims_of(handles.with_rank(shape, len(order)))
    places = [axis_index(axis, len(dims)) for axis in order]
    require(len(set(places)) == len(places), "the order of axes is not a permutation")
    return make_shape(dims[place] for place in places)


def transpose(x: Tensor, order: Sequence[Dim] | None = None) -> Tensor:
    """Permute the axes; without an order, reverse them."""
    if order is not None and not isinstance(order, Symbolic):
        handles.with_rank(x.shape, len(order))
    if not is_settled(x, order):
        if order is None and x.made_by("Transpose") and x.attrs[0] is None:
            return x.inputs[0]
        return view(build("Transpose", [x], x.dtype, _permuted, order), x)
    shape = _permuted(x.shape, order)
    rank = len(x.dims)
    places = list(range(rank))[::-1] if order is None else [axis_index(axis, rank) for axis in order]
    if x.made_by("Transpose") and x.attrs[0] is not None and _is_constant(x.attrs[0]):
        x, places = x.inputs[0], [x.attrs[0][place] for place in places]
    moved = [place for place in places if not same(x.dims[place], 1)]
    if moved == sorted(moved):
        return reshape(x, shape)
    return view(build("Transpose", [x], x.dtype, shape, tuple(places)), x)


def _swapped_order(rank: int, first: Dim, second: Dim) -> list[int]:
    order = list(range(rank))
    i, j = axis_index(first, rank), axis_index(second, rank)
    order[i], order[j] = j, i
    return order


def _swapped(shape: ShapeHandle, first: Dim, second: Dim) -> ShapeHandle:
    return _permuted(shape, _swapped_order(len(dims_of(shape)), first, second))


def swap_axes(x: Tensor, first: Dim, second: Dim) -> Tensor:
    axes = [canonical_axis(x, first), canonical_axis(x, second)]
    if is_settled(x, axes):
        return transpose(x, _swapped_order(len(x.dims), *axes))
    pair = tuple(sorted(axes)) if _is_constant(axes) else tuple(axes)
    if x.made_by("SwapAxes") and all(map(same, x.attrs, pair)):
        return x.inputs[0]
    return view(build("SwapAxes", [x], x.dtype, _swapped, *pair), x)


def matrix_transpose(x: Tensor) -> Tensor:
    return swap_axes(x, -2, -1)


def move_axis(x: Tensor, source: Dim, destination: Dim) -> Tensor:
    order = list(range(len(x.dims)))
    place = axis_index(destination, len(order))
    order.insert(place, order.pop(axis_index(source, len(order))))
    return transpose(x, order)
