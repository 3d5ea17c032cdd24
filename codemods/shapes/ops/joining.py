"""Pack and Unpack, Concat and Split, tiling and padding."""

import operator
from collections.abc import Sequence
from itertools import accumulate

from codemods.shapes import dimensions, handles
from codemods.shapes.context import Undetermined, current, require
from codemods.shapes.dimensions import Dim, merge_dims, same
from codemods.shapes.graph import build, canonical_axis, copy, view
from codemods.shapes.handles import (
    ShapeHandle,
    axis_index,
    dim_at,
    dims_of,
    make_shape,
    replace_dim,
    subshape,
)
from codemods.shapes.ops import indexing
from codemods.shapes.ops.creation import constant
from codemods.shapes.ops.elementwise import same_dtype
from codemods.shapes.ops.reshaping import at_least_rank, expand_dims, is_settled, squeeze
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Many, Tensor, Value, term_of

_MOST_PARTS = 64


def _packed(shape: ShapeHandle, axis: Dim, count: Dim, *_: Term) -> ShapeHandle:
    place = axis_index(axis, len(dims_of(shape)) + 1)
    return handles.concatenate(subshape(shape, 0, place), [count], subshape(shape, place))


def _packed_all(*arguments: Value) -> ShapeHandle:
    *shapes, axis = arguments
    return _packed(handles.merge(*shapes), axis, len(shapes))


def pack(parts: Sequence[Tensor] | Many, axis: Dim = 0) -> Tensor:
    """Join tensors of one shape along a new axis."""
    if isinstance(parts, Many):
        one = parts.element
        count = dimensions.size(term("length", parts.term))
        merge_dims(parts.length, count)
        return build("Pack", [one], one.dtype, _packed, canonical_axis(one, axis, 1), count, parts.term)
    require(bool(parts), "there is nothing to join")
    dtype = same_dtype(*parts)
    handles.merge(*(part.shape for part in parts))
    axis = canonical_axis(parts[0], axis, 1)
    if all(part.op == "Const" for part in parts) and same(axis, 0):
        return constant([part.value for part in parts], dtype)
    if len(parts) == 1:
        return copy(expand_dims(parts[0], axis))
    return build("Pack", parts, dtype, _packed_all, axis)


def unpack(x: Tensor, axis: Dim = 0) -> list[Tensor] | Many:
    """The entries along an axis, without it."""
    place = operator.index(canonical_axis(x, axis))
    count = dim_at(x.shape, place)
    if isinstance(count, int) and count <= _MOST_PARTS:
        return [indexing.take(x, place, position) for position in range(count)]
    key = term("Unpack", x.term, place, current().epoch)
    current().doubt(key, x.rank)
    one = view(build("Unpack", [x], x.dtype, _unpacked, place), x)
    return Many(key, one, count, lambda position: indexing.take(x, place, position))


def _unpacked(shape: ShapeHandle, axis: int) -> ShapeHandle:
    place = axis_index(axis, len(dims_of(shape)))
    return handles.concatenate(subshape(shape, 0, place), subshape(shape, place + 1))


def _concatenated(*arguments: Value) -> ShapeHandle:
    *shapes, axis = arguments
    for shape in shapes:
        dims_of(shape)
    common = handles.merge(*(replace_dim(shape, axis, 1) for shape in shapes))
    return replace_dim(common, axis, sum(dim_at(shape, axis) for shape in shapes))


def _concatenated_many(shape: ShapeHandle, axis: Dim, total: Dim, _: Term) -> ShapeHandle:
    return replace_dim(shape, axis, total)


def concat(parts: Sequence[Tensor] | Many, axis: Dim = 0) -> Tensor:
    """Join tensors along an axis that they have."""
    if isinstance(parts, Many):
        one = parts.element
        axis = canonical_axis(one, axis)
        total = dimensions.size(term("total", parts.term, term_of(axis)))
        return build("Concat", [one], one.dtype, _concatenated_many, axis, total, parts.term)
    require(bool(parts), "there is nothing to join")
    dtype = same_dtype(*parts)
    for part in parts[1:]:
        handles.with_same_rank(parts[0].shape, part.shape)
    axis = canonical_axis(parts[0], axis)
    if len(parts) == 1:
        return copy(parts[0])
    if all(isinstance(part.value, tuple) for part in parts) and same(axis, 0):
        return constant([item for part in parts for item in part.value], dtype)
    if is_settled(parts[0], axis) and all(same(dim_at(part.shape, axis), 1) for part in parts):
        return pack([squeeze(part, [axis]) for part in parts], axis)
    return build("Concat", parts, dtype, _concatenated, axis)


def _part(shape: ShapeHandle, axis: Dim, _: Dim, length: Dim) -> ShapeHandle:
    return replace_dim(shape, axis, length)


def split_sizes(x: Tensor, sizes: Sequence[Dim], axis: Dim) -> list[Tensor]:
    """Cut an axis into parts of the sizes, of which one may be -1."""
    axis = canonical_axis(x, axis)
    total = _length(x, axis)
    gaps = [same(length, -1) for length in sizes]
    require(sum(gaps) < 2, "only one size may be -1")
    rest = total - sum(length for length, gap in zip(sizes, gaps, strict=True) if not gap)
    lengths = [rest if gap else length for length, gap in zip(sizes, gaps, strict=True)]
    merge_dims(total, sum(lengths))
    for length in lengths:
        require(dimensions.at_least(length, 0), "a size is negative")
    spans = zip(accumulate(lengths, initial=0), lengths, strict=False)
    if is_settled(x, axis):
        return [indexing.take_range(x, axis, first, length) for first, length in spans]
    return [view(build("Split", [x], x.dtype, _part, axis, first, length), x) for first, length in spans]


def _length(x: Tensor, axis: Dim) -> Dim:
    if isinstance(axis, int):
        return dim_at(x.shape, axis)
    return dimensions.size(handles.shape_key(x.shape), term_of(axis))


def split(x: Tensor, count: Dim, axis: Dim) -> list[Tensor] | Many:
    """Cut an axis into equal parts."""
    axis = canonical_axis(x, axis)
    require(dimensions.at_least(count, 1), "the number of parts must be positive")
    length = dimensions.divide(_length(x, axis), count, evenly=True)
    if isinstance(count, int) and count <= _MOST_PARTS:
        return split_sizes(x, [length] * count, axis)
    one = view(build("Split", [x], x.dtype, _part, axis, term("any part", term_of(count)), length), x)
    return Many(term("parts", one.term), one, count)


def _tiled(shape: ShapeHandle, repeats: Sequence[Dim]) -> ShapeHandle:
    dims = dims_of(handles.with_rank(shape, len(repeats)))
    for repeat in repeats:
        require(dimensions.at_least(repeat, 0), "a number of repeats is negative")
    return make_shape(map(operator.mul, dims, repeats))


def tile(x: Tensor, repeats: Sequence[Dim]) -> Tensor:
    """Repeat the tensor along each axis; there is one count per axis."""
    return build("Tile", [x], x.dtype, _tiled, repeats)


def tile_any_rank(x: Tensor, repeats: Sequence[Dim]) -> Tensor:
    """As NumPy tiles: the shorter of the shape and the counts is filled up with leading ones."""
    x = at_least_rank(x, len(repeats))
    return tile(x, (1,) * (len(x.dims) - len(repeats)) + tuple(repeats))


def _padded(shape: ShapeHandle, _: ShapeHandle, widths: Sequence[Sequence[Dim]], mode: str) -> ShapeHandle:
    dims = dims_of(handles.with_rank(shape, len(widths)))
    if not isinstance(mode, str):
        raise Undetermined
    return make_shape(dim + before + after for dim, (before, after) in zip(dims, widths, strict=True))


def pad(
    x: Tensor, widths: Sequence[Sequence[Dim]], mode: str = "constant", value: Tensor | None = None
) -> Tensor:
    """Add entries before and after each axis. The modes have NumPy's names."""
    value = constant(0, x.dtype) if value is None or mode != "constant" else value
    return build("Pad", [x, value], same_dtype(x, value), _padded, widths, mode)


def runtime_stack(element_dtype: Value) -> Tensor:
    """A handle to a last-in, first-out store. It shares a name with `stack`, and nothing with Pack."""
    return build("Stack", [], "string", make_shape([2]), element_dtype, current().draw(term("Stack")))
