"""Reshaping, indexing and rearranging one array."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.numpy.shared.dialect import Dialect, cast_by
from codemods.libraries.parameters import Int, Ints, Operand, Shape, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import current, narrow, options, require
from codemods.shapes.dimensions import Dim, same
from codemods.shapes.dtypes import BOOL, INTEGERS
from codemods.shapes.graph import build, canonical_axis, copy, view
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import creation, indexing, joining, linalg, reshaping
from codemods.shapes.terms import term
from codemods.shapes.values import Symbolic, Tensor, Unknown, Value, term_of


def on_axis(dialect: Dialect, x: Tensor, axis: Dim | None) -> tuple[Tensor, Dim]:
    """The array that a function works on, and the axis: without one, the array is flattened."""
    if axis is None:
        return reshaping.ravel(x), 0
    may_be_scalar = dialect.scalars_have_axis and (same(axis, 0) or same(axis, -1))
    return reshaping.at_least_rank(x, 1) if may_be_scalar else x, axis


def reshape(a: Tensor, newshape: Shape, order: Text = "C") -> Tensor:
    if order == "F":
        reversed_shape = handles.dims_of(newshape)[::-1]
        return reshaping.transpose(reshaping.reshape(reshaping.transpose(a), reversed_shape))
    if order != "C":
        raise Unmodelled
    return reshaping.reshape(a, newshape)


def _reshape_either(
    a: Tensor, shape: Shape | None = None, order: Text = "C", *, newshape: Shape | None = None
) -> Tensor:
    """The snapshots say which keyword a version takes."""
    (target,) = (given for given in (shape, newshape) if given is not None)
    return reshape(a, target, order)


def _reshape_method(a: Tensor, /, *shape: Shape, order: Text = "C") -> Tensor:
    return reshape(a, shape[0] if len(shape) == 1 else handles.concatenate(*map(_one_size, shape)), order)


def _one_size(part: ShapeHandle) -> ShapeHandle:
    return handles.with_rank(part, 1)


def ravel(a: Tensor, order: Text = "C") -> Tensor:
    return reshape(a, handles.make_shape([-1]), order)


def _flatten(a: Tensor, /, order: Text = "C") -> Tensor:
    return copy(ravel(a, order))


def _transpose(a: Tensor, axes: Ints | None = None) -> Tensor:
    return reshaping.transpose(a, axes)


def _transpose_method(a: Tensor, /, *axes: Ints | None) -> Tensor:
    if len(axes) < 2:
        return reshaping.transpose(a, *axes)
    return reshaping.transpose(a, [axis for part in axes for axis in part or ()])


def _reversed_axes(a: Tensor, /) -> Tensor:
    return reshaping.transpose(a)


def _matrix_transpose(a: Tensor, /) -> Tensor:
    return reshaping.matrix_transpose(a)


def _swapaxes(a: Tensor, axis1: Int, axis2: Int) -> Tensor:
    return reshaping.swap_axes(a, axis1, axis2)


def _moveaxis(a: Tensor, source: Ints, destination: Ints) -> Tensor:
    rank = len(a.dims)
    sources, places = ([handles.axis_index(axis, rank) for axis in axes] for axes in (source, destination))
    require(len(set(sources)) == len(sources) == len(places) == len(set(places)), "the axes do not pair up")
    order = [axis for axis in range(rank) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return reshaping.transpose(a, order)


def _expand_dims(a: Tensor, axis: Ints) -> Tensor:
    return reshaping.expand_dims(a, *axis)


def at_least_3d(a: Tensor) -> Tensor:
    if a.rank >= 3:
        return a
    return reshaping.expand_dims(reshaping.at_least_rank(a, 2), 2)


def _atleast_1d(a: Tensor, /) -> Tensor:
    return reshaping.at_least_rank(a, 1)


def _atleast_2d(a: Tensor, /) -> Tensor:
    return reshaping.at_least_rank(a, 2)


def _broadcast_to(array: Tensor, shape: Shape) -> Tensor:
    return view(creation.fill(shape, array), array)


def _flip(m: Tensor, axis: Ints | None = None) -> Tensor:
    return indexing.reverse(m, axis)


def _flipud(m: Tensor) -> Tensor:
    return indexing.reverse(m, [0])


def _fliplr(m: Tensor) -> Tensor:
    return indexing.reverse(m, [1])


def _roll(a: Tensor, shift: Int, axis: Int | None = None) -> Tensor:
    if axis is None:
        return reshaping.reshape(_roll(reshaping.ravel(a), shift, 0), a.shape)
    return build("Roll", [a], a.dtype, a.shape, shift, canonical_axis(a, axis))


def _tile(A: Tensor, reps: Ints) -> Tensor:
    return joining.tile_any_rank(A, reps)


def _repeated(shape: ShapeHandle, count: Dim, axis: Dim) -> ShapeHandle:
    require(dimensions.at_least(count, 0), "the count is negative")
    return handles.replace_dim(shape, axis, handles.dim_at(shape, axis) * count)


def _repeated_each(shape: ShapeHandle, counts: ShapeHandle, total: Dim, axis: Dim) -> ShapeHandle:
    length = handles.make_shape([handles.dim_at(shape, axis)])
    handles.merge(length, handles.broadcast(length, counts))
    return handles.replace_dim(shape, axis, total)


def _differences(a: Tensor, n: Int = 1, axis: Int = -1) -> Tensor:
    require(dimensions.at_least(n, 0), "the order is negative")
    if same(n, 0):
        return a
    return build("Diff", [a], a.dtype, _shortened, n, canonical_axis(a, axis))


def _shortened(shape: ShapeHandle, count: Dim, axis: Dim) -> ShapeHandle:
    return handles.replace_dim(shape, axis, dimensions.maximum(handles.dim_at(shape, axis) - count, 0))


def _pad(array: Tensor, pad_width: Value, mode: Text = "constant", *, constant_values: Operand = 0) -> Tensor:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise Unmodelled
    value = common.in_dtype(constant_values, array.dtype)
    if options(value.rank) != {0}:
        raise Unmodelled
    rank = len(array.dims)
    widths = [_spread(pair, 2) for pair in _spread(pad_width if _is_nested(pad_width) else [pad_width], rank)]
    for width in (width for pair in widths for width in pair):
        if not isinstance(width, int | dimensions.DimensionHandle):
            raise Unmodelled
        require(dimensions.at_least(width, 0), "a width is negative")
    return joining.pad(array, tuple(widths), mode, value)


def _is_nested(value: Value) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, list | tuple) for item in value)


def _spread(value: Value, count: int) -> tuple[Value, ...]:
    items = tuple(value) if isinstance(value, list | tuple) else (value,)
    require(len(items) in (1, count), "the widths do not fit the array")
    return items * count if len(items) == 1 else items


def _diagonal(a: Tensor) -> Tensor:
    """Of the first two axes, as the last."""
    handles.with_rank_at_least(a.shape, 2)
    return linalg.diagonal(reshaping.transpose(a, [*range(2, len(a.dims)), 0, 1]))


def _diag(v: Tensor) -> Tensor:
    handles.with_rank(v.shape, 1, 2)
    return linalg.diagonal_matrix(v) if v.rank == 1 else linalg.diagonal(v)


def _triangle(m: Tensor, upper: bool, k: Dim) -> Tensor:
    handles.with_rank_at_least(m.shape, 1)
    return linalg.triangle(creation.fill(handles.make_shape(m.dims * 2), m) if m.rank == 1 else m, upper, k)


def _triu(m: Tensor, k: Int = 0) -> Tensor:
    return _triangle(m, True, k)


def _tril(m: Tensor, k: Int = 0) -> Tensor:
    return _triangle(m, False, k)


def _size(a: Tensor, axis: Int | None = None) -> Dim:
    return handles.num_elements(a.shape) if axis is None else handles.dim_at(a.shape, axis)


def _shape(a: Tensor) -> Value:
    return common.shape(a)


def _rank(a: Tensor) -> Value:
    return a.rank


def item(a: Tensor, /) -> Value:
    dimensions.merge_dims(handles.num_elements(a.shape), 1)
    return Unknown(term("item of", a.term, current().epoch))


_MODELS: dict[str, Model] = {
    "Tensor.__getitem__": common.subscript,
    "reshape": _reshape_either,
    "Tensor.reshape": _reshape_method,
    "ravel Tensor.ravel": ravel,
    "Tensor.flatten": _flatten,
    "transpose": _transpose,
    "Tensor.transpose": _transpose_method,
    "matrix_transpose": _matrix_transpose,
    "swapaxes Tensor.swapaxes": _swapaxes,
    "moveaxis": _moveaxis,
    "expand_dims": _expand_dims,
    "atleast_1d": _atleast_1d,
    "atleast_2d": _atleast_2d,
    "atleast_3d": at_least_3d,
    "broadcast_to": _broadcast_to,
    "flip": _flip,
    "flipud": _flipud,
    "fliplr": _fliplr,
    "roll": _roll,
    "tile": _tile,
    "diff": _differences,
    "pad": _pad,
    "diagonal Tensor.diagonal": _diagonal,
    "diag": _diag,
    "triu": _triu,
    "tril": _tril,
    "size": _size,
    "shape": _shape,
    "ndim": _rank,
    "Tensor.item": item,
}
_ATTRIBUTES: dict[str, Model] = {
    "Tensor.T": _reversed_axes,
    "Tensor.mT": _matrix_transpose,
    "Tensor.size": common.element_count,
}


def register(dialect: Dialect) -> None:
    model = dialect.model
    for names, function in _MODELS.items():
        model(names)(function)
    for names, function in _ATTRIBUTES.items():
        model(names, attribute=True)(function)

    @model("squeeze Tensor.squeeze")
    def squeeze(a: Tensor, axis: Ints | None = None) -> Tensor:
        return reshaping.squeeze(
            a if axis is None or not is_one_axis(axis) else on_axis(dialect, a, axis[0])[0], axis
        )

    @model("take Tensor.take")
    def take(a: Tensor, indices: Tensor, axis: Int | None = None) -> Tensor:
        x, along = on_axis(dialect, a, axis)
        return indexing.gather(x, cast_by(_position, indices), along)

    @model("take_along_axis")
    def take_along_axis(arr: Tensor, indices: Tensor, axis: Int | None) -> Tensor:
        return indexing.take_along_axis(
            *((reshaping.ravel(arr), indices, 0) if axis is None else (arr, indices, axis))
        )

    @model("repeat Tensor.repeat")
    def repeat(a: Tensor, repeats: Operand, axis: Int | None = None) -> Tensor:
        x, along = on_axis(dialect, a, axis)
        along = canonical_axis(x, along)
        if isinstance(repeats, int | dimensions.DimensionHandle):
            return build("Repeat", [x], x.dtype, _repeated, repeats, along)
        counts = dialect.tensor(repeats)
        narrow(counts.dtype, INTEGERS | BOOL)
        total = dimensions.natural(term("repeats", counts.term, handles.shape_key(x.shape), term_of(along)))
        return build("RepeatEach", [x, counts], x.dtype, _repeated_each, total, along)


def is_one_axis(axes: Sequence[Dim]) -> bool:
    return not isinstance(axes, Symbolic) and len(axes) == 1


def _position(dtype: str) -> str:
    return "int64" if dtype == "bool" else dtype
