"""Ops that cut tensors out of others, or put them together from others."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.paddle.checks import unchecked
from codemods.libraries.models.paddle.support import INDICES, boxed, layers, numeric, ranked, top
from codemods.libraries.parameters import Ignored, Int, Ints, Tensors
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reshaping
from codemods.shapes.values import Many, Symbolic, Tensor


def _listed(tensors: Sequence[Tensor] | Many, least: int) -> Sequence[Tensor]:
    if isinstance(tensors, Many):
        raise Unmodelled
    require(len(tensors) >= least, f"at least {least} tensors are needed")
    e.same_dtype(*tensors)
    return tensors


def _grids(vectors: Sequence[Tensor]) -> list[Tensor]:
    shape = handles.make_shape(handles.num_elements(handles.with_rank_at_most(x.shape, 1)) for x in vectors)
    return [build("Grid", [x], x.dtype, shape, axis, shape) for axis, x in enumerate(vectors)]


@layers("meshgrid")
def old_meshgrid(input: Tensors, name: Ignored = None) -> list[Tensor]:
    return _grids([numeric(x) for x in _listed(input, 2)])


@top("meshgrid")
def meshgrid(vectors: Tensors, /, *, name: Ignored = None) -> list[Tensor]:
    """The backward pass crashes if a grid has no gradient, so vectors that may need one are left out."""
    listed = _listed(vectors, 1)
    if any(map(e.may_be_tracked, listed)):
        raise Unmodelled
    return _grids(listed)


def _candidates(inputs: Sequence[Tensor] | Many, index: Tensor) -> tuple[Sequence[Tensor], ShapeHandle]:
    listed = _listed(inputs, 2)
    narrow(index.dtype, {"int32"})
    dimensions.merge_dims(handles.dim_at(handles.with_rank(index.shape, 2), 1), 1)
    return listed, handles.with_rank_at_least(handles.merge(*(x.shape for x in listed)), 2)


@top("multiplex")
def multiplex(inputs: Tensors, index: Tensor, name: Ignored = None) -> Tensor:
    listed, shape = _candidates(inputs, index)
    rows = handles.dim_at(index.shape, 0)
    require(rows <= handles.dim_at(shape, 0), "there are more indices than rows")
    return build("Multiplex", [*listed, index], listed[0].dtype, handles.replace_dim(shape, 0, rows))


@layers("multiplex")
def old_multiplex(inputs: Tensors, index: Tensor) -> Tensor:
    """It reads an index for each row, however many there are."""
    listed, shape = _candidates(inputs, index)
    unchecked(handles.dim_at(index.shape, 0) == handles.dim_at(shape, 0))
    return multiplex([numeric(x) for x in listed], index)


def _with_diagonal(shape: ShapeHandle, offset: Dim, first: Dim, second: Dim) -> ShapeHandle:
    *dims, length = handles.dims_of(handles.with_rank_at_least(shape, 1))
    places = {handles.axis_index(axis, len(dims) + 2) for axis in (first, second)}
    require(len(places) == 2, "the two axes are the same")
    for place in sorted(places):
        dims.insert(place, length + (-offset if offset < 0 else offset))
    return handles.make_shape(dims)


@top("diag_embed")
def diag_embed(input: Tensor, offset: Int = 0, dim1: Int = -2, dim2: Int = -1) -> Tensor:
    return build("DiagEmbed", [e.stop_gradient(input)], input.dtype, _with_diagonal, offset, dim1, dim2)


@layers("diag_embed")
def old_diag_embed(input: Tensor, offset: Int = 0, dim1: Int = -2, dim2: Int = -1) -> Tensor:
    """A static graph cannot name the result's first axis by a negative number."""
    for axis in (dim1, dim2):
        if isinstance(axis, int):
            ranked(input, abs(axis))
    return diag_embed(numeric(input), offset, dim1, dim2)


def _window(x: Tensor, shape: Sequence[Dim], offsets: Sequence[Dim] | None) -> list[tuple[Dim, Dim, Dim]]:
    """For each axis: its size, the size that is asked for, and the offset."""
    if isinstance(shape, Symbolic) or isinstance(offsets, Symbolic):
        raise Unmodelled
    offsets = (0,) * len(shape) if offsets is None else offsets
    if not all(isinstance(number, int) for number in (*shape, *offsets)):
        raise Unmodelled  # it may be a tensor, which 3.3 misreads in dynamic mode
    require(len(offsets) == len(shape), "there must be an offset for each size")
    return list(zip(handles.dims_of(handles.with_rank(x.shape, len(shape))), shape, offsets, strict=True))


@top("crop")
def crop(x: Tensor, shape: Ints, offsets: Ints | None = None, name: Ignored = None) -> Tensor:
    window = _window(x, shape, offsets)
    sizes = [dim - offset if size == -1 else size for dim, size, offset in window]
    for (dim, _, offset), size in zip(window, sizes, strict=True):
        require(offset >= 0, "an offset is negative")
        require(size >= 0, "a size is negative")
        require(offset + size <= dim, "the window does not fit")
    cut = handles.make_shape(sizes)
    return build("Crop", [x], x.dtype, cut, cut, tuple(offset for _, _, offset in window))


@layers("crop_tensor")
def crop_tensor(x: Tensor, shape: Ints, offsets: Ints | None = None, name: Ignored = None) -> Tensor:
    require(all(size != 0 for _, size, _ in _window(x, shape, offsets)), "a size is zero")
    return crop(numeric(x), shape, offsets)


@layers("crop")
def old_crop(x: Tensor, shape: Ints, offsets: Ints | None = None, name: Ignored = None) -> Tensor:
    """Only the first size may be -1, for the whole axis. It is not checked that the window fits."""
    narrow(x.dtype, {"float32"})
    for axis, (dim, size, offset) in enumerate(_window(x, shape, offsets)):
        unchecked(offset >= 0 and (size > 0 or (axis, size) == (0, -1)))
        unchecked(offset == 0 if size == -1 else offset + size <= dim)
    return crop(x, shape, offsets)


@top("is_empty")
def is_empty(x: Tensor, name: Ignored = None) -> Tensor:
    return build("IsEmpty", [x], "bool", handles.SCALAR)


@layers("is_empty")
def old_is_empty(x: Tensor) -> Tensor:
    return boxed(is_empty(numeric(x)))


def _sharded(ids: Tensor, total: Dim, shards: Dim, shard: Dim, ignored: Dim) -> Tensor:
    require(shard >= 0, "the shard is negative")
    require(shard < shards, "there is no such shard")
    flat = reshaping.ravel(ranked(ids, 2))
    return reshaping.reshape(e.unary("ShardIndex", flat, total, shards, shard, ignored), ids.shape)


@top("shard_index")
def shard_index(input: Tensor, index_num: Int, nshards: Int, shard_id: Int, ignore_value: Int = -1) -> Tensor:
    narrow(input.dtype, INDICES)
    dimensions.merge_dims(handles.dim_at(input.shape, -1), 1)
    return _sharded(input, index_num, nshards, shard_id, ignore_value)


@layers("shard_index")
def old_shard_index(
    input: Tensor, index_num: Int, nshards: Int, shard_id: Int, ignore_value: Int = -1
) -> Tensor:
    """The last axis may have any size."""
    narrow(input.dtype, {"int64"})
    return _sharded(input, index_num, nshards, shard_id, ignore_value)
