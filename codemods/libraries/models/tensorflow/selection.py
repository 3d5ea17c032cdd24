"""Subscripts, slices, gathers and masks."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, model
from codemods.libraries.models.tensorflow.operands import (
    GivenOperand,
    led_by_first,
    led_by_tensor,
    needed,
    tensor,
)
from codemods.libraries.parameters import Dtype, Ignored, Int, Ints, Key, OneOrMore, Operand
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, options, require, unify
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import BOOL, INTEGERS
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import creation, indexing, neural, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import term
from codemods.shapes.values import Many, Tensor

_INDICES = frozenset({"int32", "int64"})


@model("Tensor.__getitem__")
def subscript(x: Tensor, key: Key) -> Tensor:
    return indexing.index(x, [_position(part) if isinstance(part, Tensor) else part for part in key])


def _position(part: Tensor) -> Dim:
    """Unlike NumPy, TensorFlow takes no tensor of indices."""
    if "bool" in options(part.dtype) and part.dtype == "bool":
        raise Unmodelled
    narrow(part.dtype, _INDICES, "an index must be an integer")
    handles.with_rank(part.shape, 0)
    return part.value if isinstance(part.value, int | DimensionHandle) else dimensions.integer(part.term)


@model("slice")
def slice_(input_: Tensor, begin: Ints, size: Ints, name: Ignored = None) -> Tensor:
    handles.with_rank(handles.with_rank(input_.shape, len(begin)), len(size))
    x = input_
    for axis, (dim, first, count) in enumerate(zip(x.dims, begin, size, strict=True)):
        count = dim - first if count == -1 else count
        for room in (first, count, dim - first - count):
            require(dimensions.at_least(room, 0), "the slice lies outside the tensor")
        x = indexing.take_range(x, axis, first, count)
    return x


@shared()
def _gathered(params: Tensor, indices: Tensor, axis: Dim | None, batch_dims: Dim) -> Tensor:
    narrow(indices.dtype, INTEGERS)
    batch = batch_dims.__index__()
    if batch and axis == 0:  # the library then forgets the batch
        batch = 0
    if batch < 0:
        if axis is None:  # the axis is counted from the end too, but among the axes of `params`
            axis = batch
        batch += len(indices.dims)
    if batch:
        handles.with_rank_at_least(indices.shape, batch)
    return indexing.gather(params, indices, batch if axis is None else axis, batch)


@model("gather", since=V2)
def gather(
    params: Tensor,
    indices: Tensor,
    validate_indices: Ignored = None,
    axis: Int | None = None,
    batch_dims: Int = 0,
    name: Ignored = None,
) -> Tensor:
    return _gathered(params, indices, axis, batch_dims)


@model("gather", until=V15)
def gather_1(
    params: Tensor,
    indices: Tensor,
    validate_indices: Ignored = None,
    name: Ignored = None,
    axis: Int | None = None,
    batch_dims: Int = 0,
) -> Tensor:
    return _gathered(params, indices, axis, batch_dims)


@model("batch_gather")
def batch_gather(params: Tensor, indices: Tensor, name: Ignored = None) -> Tensor:
    """For indices that are in range. Others could run on into the next row."""
    handles.with_rank_at_least(indices.shape, 1)
    return _gathered(params, indices, None, len(indices.dims) - 1)


def _picked(params: ShapeHandle, indices: ShapeHandle, batch: Dim) -> ShapeHandle:
    start, depth = batch.__index__(), handles.dim_at(indices, -1).__index__()
    handles.with_rank_at_least(params, start + depth)
    handles.with_rank_at_least(indices, start + 1)
    indices = handles.merge_prefix(indices, handles.subshape(params, 0, start))
    return handles.concatenate(handles.subshape(indices, 0, -1), handles.subshape(params, start + depth))


@model("gather_nd", since=V2)
def gather_nd(params: Tensor, indices: Tensor, batch_dims: Int = 0, name: Ignored = None) -> Tensor:
    narrow(indices.dtype, INTEGERS)
    return build("GatherNd", [params, indices], params.dtype, _picked, batch_dims)


@model("gather_nd manip.gather_nd", until=V15)
def gather_nd_1(params: Tensor, indices: Tensor, name: Ignored = None, batch_dims: Int = 0) -> Tensor:
    return gather_nd(params, indices, batch_dims)


@shared()
def _masked(x: Tensor, mask: Tensor, axis: Dim | None) -> Tensor:
    handles.with_rank_at_least(mask.shape, 1)
    if axis is None or axis == 0:
        return indexing.masked(x, mask)
    require(axis > 0, "the axis is negative")
    place, depth = axis.__index__(), len(mask.dims)
    handles.with_rank_at_least(x.shape, place + depth)
    handles.merge(handles.subshape(x.shape, place, place + depth), mask.shape)
    count = dimensions.natural(term("true entries", mask.term))
    shape = handles.concatenate(x.dims[:place], [count], x.dims[place + depth :])
    return build("Mask", [x, mask], x.dtype, shape, place)


@model("boolean_mask", since=V2)
def boolean_mask(tensor: Tensor, mask: Tensor, axis: Int | None = None, name: Ignored = None) -> Tensor:
    return _masked(tensor, mask, axis)


@model("boolean_mask", until=V15)
def boolean_mask_1(tensor: Tensor, mask: Tensor, name: Ignored = None, axis: Int | None = None) -> Tensor:
    return _masked(tensor, mask, axis)


def _coordinates(shape: ShapeHandle, count: Dim) -> ShapeHandle:
    return handles.make_shape([count, len(handles.dims_of(shape))])


def _true_places(condition: Tensor) -> Tensor:
    count = dimensions.natural(term("true entries", condition.term))
    return build("Coordinates", [condition], "int64", _coordinates, count)


@shared()
def _selected(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """Nothing broadcasts, but a scalar picks a whole operand and a vector picks rows."""
    narrow(condition.dtype, BOOL)
    shape = handles.merge(a.shape, b.shape)
    if handles.shape_key(condition.shape) is handles.shape_key(shape) or condition.rank == 0:
        return e.where(condition, a, b)
    if condition.rank == 1:
        rows = dimensions.merge_dims(condition.dims[0], handles.dim_at(shape, 0))
        return e.where(reshaping.reshape(condition, [rows] + [1] * (len(a.dims) - 1)), a, b)
    handles.merge(condition.shape, shape)
    return e.where(condition, a, b)


@model("select")
def select(condition: Tensor, t: Operand, e: Operand, name: Ignored = None) -> Tensor:
    return _selected(condition, *led_by_first(t, e))


@model("where", until=V15)
def where_1(
    condition: Tensor, x: GivenOperand = None, y: GivenOperand = None, name: Ignored = None
) -> Tensor:
    return _true_places(condition) if x is None and y is None else select(condition, needed(x), needed(y))


@model("where", since=V2)
@model("where_v2", since=V15)
def where(condition: Tensor, x: GivenOperand = None, y: GivenOperand = None, name: Ignored = None) -> Tensor:
    if x is None and y is None:
        return _true_places(condition)
    return e.where(condition, *led_by_tensor(needed(x), needed(y)))


@model("one_hot")
def one_hot(
    indices: Tensor,
    depth: Int,
    on_value: Operand | None = None,
    off_value: Operand | None = None,
    axis: Int | None = None,
    dtype: Dtype | None = None,
    name: Ignored = None,
) -> Tensor:
    given = [tensor(value, dtype).dtype for value in (on_value, off_value) if value is not None]
    if len(given) == 2:
        unify(given[0], given[1], "the two values must have one dtype")
    dtype = given[0] if given else "float32" if dtype is None else dtype
    if given:
        on, off = (
            creation.constant(default, dtype) if value is None else tensor(value, dtype)
            for default, value in ((1, on_value), (0, off_value))
        )
        result = e.where(neural.one_hot(indices, depth, "bool"), on, off)
    else:
        result = neural.one_hot(indices, depth, dtype)
    if axis is None or axis == -1:
        return result
    require(axis >= 0, "the only negative axis is -1")
    return reshaping.move_axis(result, -1, axis)


@model("sequence_mask", until=V0)
def sequence_mask_0(
    lengths: Tensor, maxlen: Int | None = None, dtype: Dtype = "bool", name: Ignored = None
) -> Tensor:
    handles.with_rank(lengths.shape, 1)
    narrow(lengths.dtype, {"int32"})
    return sequence_mask(lengths, maxlen, dtype)


@model("sequence_mask", since=V1)
def sequence_mask(
    lengths: Tensor, maxlen: Int | None = None, dtype: Dtype = "bool", name: Ignored = None
) -> Tensor:
    width = dimensions.natural(term("longest", lengths.term)) if maxlen is None else maxlen
    return e.cast(build("SequenceMask", [lengths], "bool", _widened, width), dtype)


def _widened(shape: ShapeHandle, width: Dim) -> ShapeHandle:
    return handles.concatenate(shape, [width])


def _looked_up(params: Sequence[Tensor] | Many, ids: Tensor, max_norm: Operand | None) -> Tensor:
    if isinstance(params, Many) or len(params) != 1:  # the versions spread ids over the shards differently
        raise Unmodelled
    rows = indexing.gather(params[0], ids)
    return rows if max_norm is None else build("ClipRows", [rows, ids], rows.dtype, rows.shape, max_norm)


@model("nn.embedding_lookup", until=V15)
def embedding_lookup_1(
    params: OneOrMore,
    ids: Tensor,
    partition_strategy: Ignored = "mod",
    name: Ignored = None,
    validate_indices: Ignored = True,
    max_norm: Operand | None = None,
) -> Tensor:
    return _looked_up(params, ids, max_norm)


@model("nn.embedding_lookup", since=V2)
def embedding_lookup(
    params: OneOrMore, ids: Tensor, max_norm: Operand | None = None, name: Ignored = None
) -> Tensor:
    return _looked_up(params, ids, max_norm)
