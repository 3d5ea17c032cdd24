"""Subscripts, slices and gathers. Where the rank is known, basic indexing becomes Slice and Reshape."""

from collections.abc import Sequence
from dataclasses import replace

from codemods.shapes import dimensions, handles
from codemods.shapes.context import ShapeError, Undetermined, among, narrow, require
from codemods.shapes.dimensions import Dim, DimensionHandle, at_least, maximum, minimum, same
from codemods.shapes.dtypes import BOOL, INTEGERS, DType
from codemods.shapes.graph import build, canonical_axes, canonical_axis, view
from codemods.shapes.handles import Dims, ShapeHandle, axis_index, dims_of, make_shape, subshape
from codemods.shapes.ops.creation import constant
from codemods.shapes.ops.elementwise import cast
from codemods.shapes.ops.reshaping import is_settled, ravel, reshape
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor, Value

Span = tuple[Dim, Dim, Dim]  # first index, step, count
_PICKED = term("picked")  # in a key, the place of an index tensor


def _position(index: Dim, dim: Dim) -> Dim:
    require(at_least(index, -dim), "an index is out of range")
    require(at_least(dim - 1, index), "an index is out of range")
    return index if index >= 0 else index + dim


def _bound(index: Dim | None, default: Dim, dim: Dim, low: int) -> Dim:
    if index is None:
        return default
    return minimum(index, dim + low) if index >= 0 else maximum(index + dim, low)


def _span(part: slice, dim: Dim) -> Span:
    step = 1 if part.step is None else part.step.__index__()
    require(step != 0, "the step of a slice is zero")
    if step > 0:
        first, stop = _bound(part.start, 0, dim, 0), _bound(part.stop, dim, dim, 0)
    else:
        first, stop = _bound(part.start, dim - 1, dim, -1), _bound(part.stop, -1, dim, -1)
    distance = maximum(stop - first if step > 0 else first - stop, 0)
    return first, step, distance if abs(step) == 1 else (distance + abs(step) - 1) // abs(step)


def _spelled_out(key: Sequence[Value], rank: int) -> list[Value]:
    used = sum(part is not None and part is not Ellipsis for part in key)
    gaps = [place for place, part in enumerate(key) if part is Ellipsis]
    require(used <= rank, f"too many indices for rank {rank}")
    require(len(gaps) < 2, "an index has more than one ellipsis")
    gap = gaps[0] if gaps else len(key)
    return [*key[:gap], *[slice(None)] * (rank - used), *key[gap + 1 :]]


def _plan(dims: Dims, key: Sequence[Value]) -> tuple[list[Span], list[Dim]]:
    spans: list[Span] = []
    result: list[Dim] = []
    for part in _spelled_out(key, len(dims)):
        if part is None:
            result.append(1)
        elif isinstance(part, slice):
            spans.append(_span(part, dims[len(spans)]))
            result.append(spans[-1][2])
        elif isinstance(part, int | DimensionHandle) and not isinstance(part, bool):
            spans.append((_position(part, dims[len(spans)]), 1, 1))
        else:
            raise Undetermined
    return spans, result


def _indexed(shape: ShapeHandle, key: Sequence[Value]) -> ShapeHandle:
    return make_shape(_plan(dims_of(shape), key)[1])


def index(x: Tensor, key: Sequence[Value]) -> Tensor:
    """`x[key]` as NumPy reads it. The parts are integers, slices, None, Ellipsis and tensors."""
    tensors = [place for place, part in enumerate(key) if isinstance(part, Tensor)]
    if tensors:
        return _advanced(x, key, tensors)
    if len(key) == 1 and (picked := _of_constant(x, key[0])) is not None:
        return picked
    try:
        spans, dims = _plan(x.dims, key)
    except Undetermined:
        return view(build("Index", [x], x.dtype, _indexed, tuple(key)), x)
    return reshape(_sliced(x, spans), dims)


def _of_constant(x: Tensor, part: Value) -> Tensor | None:
    if isinstance(x.value, ShapeHandle) and isinstance(part, int):
        return constant(handles.dim_at(x.value, part), x.dtype)
    bounds = (part.start, part.stop, part.step) if isinstance(part, slice) else (part,)
    if (
        isinstance(x.value, tuple)
        and part is not None
        and all(b is None or isinstance(b, int) for b in bounds)
    ):
        try:
            picked = x.value[part]
        except (IndexError, ValueError) as error:
            raise ShapeError("an index is out of range") from error
        return None if isinstance(picked, tuple) and not picked else constant(picked, x.dtype)
    return None


def _sliced(x: Tensor, spans: Sequence[Span]) -> Tensor:
    if x.made_by("Slice"):
        pairs = zip(x.attrs[0], spans, strict=True)
        x, spans = x.inputs[0], [(a + s * b, s * t, count) for (a, s, _), (b, t, count) in pairs]
    spans = [(first, 1 if same(count, 1) else step, count) for first, step, count in spans]
    if all(same(a, 0) and same(s, 1) and same(n, dim) for (a, s, n), dim in zip(spans, x.dims, strict=True)):
        return x
    return view(build("Slice", [x], x.dtype, make_shape(span[2] for span in spans), tuple(spans)), x)


def take_range(x: Tensor, axis: Dim, first: Dim, count: Dim) -> Tensor:
    """`count` entries along the axis, from `first`. The caller has checked that they exist."""
    place = axis_index(axis, len(x.dims))
    return _sliced(x, [(first, 1, count) if i == place else (0, 1, dim) for i, dim in enumerate(x.dims)])


def take(x: Tensor, axis: int, position: Dim) -> Tensor:
    """One entry along the axis, which is dropped."""
    whole = [slice(None)] * (axis if axis >= 0 else -axis - 1)
    return index(x, [*whole, position] if axis >= 0 else [..., position, *whole])


def _advanced(x: Tensor, key: Sequence[Value], tensors: list[int]) -> Tensor:
    others = [part for part in key if not isinstance(part, Tensor)]
    place, picks = tensors[0], key[tensors[0]]
    if len(key) == 1 and among(picks.dtype, BOOL):
        return masked(x, picks)
    is_plain = len(tensors) == 1 and all(part is Ellipsis or isinstance(part, slice) for part in others)
    if not is_plain or among(picks.dtype, BOOL):
        return _picked(x, key)
    axis = place - len(key) if any(part is Ellipsis for part in key[:place]) else place
    rest = index(x, [*key[:place], slice(None), *key[place + 1 :]]) if others else x
    return gather(rest, picks, axis)


def _picked(x: Tensor, key: Sequence[Value]) -> Tensor:
    """Several indices broadcast together. Their axes come first, unless they stand side by side."""
    parts: list[Value] = []
    masks: dict[int, Dim] = {}  # the size that a mask needs, by its place among the indices
    arrays: list[Tensor] = []
    for part in key:
        if isinstance(part, bool) or (isinstance(part, Tensor) and among(part.dtype, BOOL) and not part.dims):
            raise Undetermined
        if isinstance(part, Tensor) and among(part.dtype, BOOL):
            masks |= {len(arrays) + axis: dim for axis, dim in enumerate(part.dims)}
            found = nonzero(part, "int64")
        elif isinstance(part, Tensor | int | DimensionHandle):
            found = (_positions(part) if isinstance(part, Tensor) else constant(part, "int64"),)
        else:
            parts.append(part)
            continue
        arrays += found
        parts += [_PICKED] * len(found)
    places = [place for place, part in enumerate(parts) if part is _PICKED]
    spelled = _spelled_out(parts, len(x.dims))
    sizes = [
        dim
        for part, dim in zip((p for p in spelled if p is not None), x.dims, strict=True)
        if part is _PICKED
    ]
    for number, (array, dim) in enumerate(zip(arrays, sizes, strict=True)):
        if number in masks:
            dimensions.merge_dims(masks[number], dim)
        elif isinstance(array.value, int):
            _position(array.value, dim)
    rest = index(x, [slice(None) if part is _PICKED else part for part in spelled])
    axes = tuple(axis for axis, part in enumerate(spelled) if part is _PICKED)
    first = axes[0] if places[-1] - places[0] < len(places) else 0
    kept = [dim for axis, dim in enumerate(rest.dims) if axis not in axes]
    shape = handles.concatenate(kept[:first], handles.broadcast(*(a.shape for a in arrays)), kept[first:])
    return build("Pick", [rest, *arrays], x.dtype, shape, axes, first)


def nonzero(x: Tensor, dtype: DType) -> tuple[Tensor, ...]:
    """The indices of the true entries, one vector for each axis."""
    mask = cast(x, "bool")
    shape = make_shape([true_entries(mask)])
    return tuple(build("NonZero", [mask], dtype, shape, axis) for axis in range(len(x.dims)))


def true_entries(mask: Tensor) -> Dim:
    return dimensions.natural(term("true entries", ravel(mask).term))


def masked(x: Tensor, mask: Tensor) -> Tensor:
    """The entries where the mask, which covers the leading axes, is true."""
    rest = subshape(handles.merge_prefix(x.shape, mask.shape), len(mask.dims))
    count, mask = true_entries(mask), ravel(mask)
    x = reshape(x, handles.concatenate(mask.shape, rest))
    return build("Mask", [x, mask], x.dtype, handles.concatenate([count], rest))


def _gathered(shape: ShapeHandle, picks: ShapeHandle, axis: Dim, batch: int) -> ShapeHandle:
    place = axis_index(axis, len(dims_of(shape)))
    require(0 <= batch <= place, "the batch axes must come before the axis")
    picks = handles.merge_prefix(picks, subshape(shape, 0, batch))
    return handles.concatenate(subshape(shape, 0, place), subshape(picks, batch), subshape(shape, place + 1))


def _positions(picks: Tensor) -> Tensor:
    """Indices mean the same in any integer dtype, so a widening cast of them is dropped."""
    narrow(picks.dtype, INTEGERS)
    if picks.made_by("Cast") and isinstance(picks.inputs[0].dtype, str) and picks.inputs[0].dtype in INTEGERS:
        return picks.inputs[0] if picks.dtype == "int64" else picks
    return replace(constant(picks.value, "int64"), line=picks.line) if picks.op == "Const" else picks


def gather(x: Tensor, picks: Tensor, axis: Dim = 0, batch: int = 0) -> Tensor:
    """Replace the axis by the indices' axes. The first `batch` axes of both are shared."""
    axis = canonical_axis(x, axis)
    result = build("Gather", [x, _positions(picks)], x.dtype, _gathered, axis, batch)
    if not batch and picks.made_by("Reshape") and is_settled(result, axis) and is_settled(picks.inputs[0]):
        return reshape(gather(x, picks.inputs[0], axis), result.shape)
    return result


def _taken_along(shape: ShapeHandle, picks: ShapeHandle, axis: Dim) -> ShapeHandle:
    handles.with_rank(picks, len(dims_of(shape)))
    return handles.broadcast(handles.replace_dim(shape, axis, 1), picks)


def take_along_axis(x: Tensor, picks: Tensor, axis: Dim) -> Tensor:
    return build("TakeAlongAxis", [x, _positions(picks)], x.dtype, _taken_along, canonical_axis(x, axis))


def reverse(x: Tensor, axes: Sequence[Dim] | None) -> Tensor:
    axes = range(len(x.dims)) if axes is None else canonical_axes(x, axes)
    places = [axis_index(axis, len(x.dims)) for axis in axes]
    return index(x, [slice(None, None, -1 if i in places else 1) for i in range(len(x.dims))])
