"""Reshaping, joining, splitting and tiling."""

from collections.abc import Sequence

from codemods.libraries.calling import shared
from codemods.libraries.models.paddle import LIBRARY, NEW
from codemods.libraries.models.paddle.activations import activated
from codemods.libraries.models.paddle.checks import Axes, Sizes, unchecked_axes
from codemods.libraries.models.paddle.support import (
    boxed,
    floating,
    fluid,
    functional,
    layers,
    method,
    old_keywords,
    top,
)
from codemods.libraries.parameters import (
    Ignored,
    Int,
    Ints,
    OneOrMore,
    Shape,
    Tensors,
)
from codemods.shapes import dimensions, handles
from codemods.shapes.context import require
from codemods.shapes.dimensions import Dim, product, same
from codemods.shapes.handles import dims_of
from codemods.shapes.ops import creation, joining, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import term
from codemods.shapes.values import Many, Symbolic, Tensor, Value, term_of


@method("reshape")
def reshape(x: Tensor, shape: Sizes, *, name: Ignored = None) -> Tensor:
    """A 0 keeps the size that the axis has."""
    dims = handles.known_dims(shape)
    if dims is None:
        return reshaping.reshape(x, shape)
    return reshaping.reshape(x, [handles.dim_at(x.shape, i) if same(n, 0) else n for i, n in enumerate(dims)])


@layers("reshape")
def old_reshape(
    x: Tensor, shape: Shape, *, act: Value = None, inplace: Ignored = False, name: Ignored = None
) -> Tensor:
    return activated(reshape(x, handles.with_rank_at_least(shape, 1)), act)


@layers("transpose")
def old_transpose(x: Tensor, perm: Axes, *, name: Ignored = None) -> Tensor:
    unchecked_axes(x, perm, least=0)
    return transpose(x, perm)


@method("transpose")
def transpose(x: Tensor, perm: Ints, *, name: Ignored = None) -> Tensor:
    return reshaping.transpose(x, perm)


@layers("t")
@method("t")
def t(input: Tensor, name: Ignored = None) -> Tensor:
    handles.with_rank_at_most(input.shape, 2)
    return reshaping.transpose(input)


@LIBRARY.model("Tensor.T", since=NEW, attribute=True)
def reversed_axes(x: Tensor) -> Tensor:
    return reshaping.transpose(x)


@layers("squeeze")
def old_squeeze(input: Tensor, axes: Ints, name: Ignored = None) -> Tensor:
    if not isinstance(axes, Symbolic):
        for axis in axes:
            dimensions.merge_dims(handles.dim_at(input.shape, axis), 1)
    return squeeze(input, axes)


@method("squeeze")
def squeeze(x: Tensor, axis: Ints | None = None, *, name: Ignored = None) -> Tensor:
    return reshaping.squeeze(x, axis if isinstance(axis, Symbolic) or axis else None, strict=False)


@shared("dtype")
def _unsqueezed(x: Tensor, axes: Sequence[Dim]) -> Tensor:
    """The axes are added one after the other."""
    for axis in axes:
        x = reshaping.expand_dims(x, axis)
    return x


@method("unsqueeze")
def unsqueeze(x: Tensor, axis: Ints, name: Ignored = None) -> Tensor:
    return _unsqueezed(x, axis)


@layers("unsqueeze")
def old_unsqueeze(input: Tensor, axes: Ints, name: Ignored = None) -> Tensor:
    return _unsqueezed(input, axes)


@layers("flatten")
def old_flatten(x: Tensor, axis: Int = 1, name: Ignored = None) -> Tensor:
    cut = axis.__index__()
    require(cut >= 0, "the axis is negative")
    rows = product([handles.dim_at(x.shape, place) for place in range(cut)])
    return reshaping.reshape(x, [rows, -1])


@method("flatten")
def flatten(x: Tensor, start_axis: Int = 0, stop_axis: Int = -1, name: Ignored = None) -> Tensor:
    return reshaping.flatten(x, start_axis, stop_axis)


top("atleast_1d")(boxed)


@layers("stack")
def old_stack(x: OneOrMore, axis: Int | None = 0) -> Tensor:
    return joining.pack(x, 0 if axis is None else axis)


@top("stack")
@old_keywords(takes_dim=True)
def stack(x: Tensors, axis: Int = 0, name: Ignored = None) -> Tensor:
    return joining.pack(x, axis)


@layers("concat")
def old_concat(input: OneOrMore, axis: Int = 0, name: Ignored = None) -> Tensor:
    return joining.concat(input, axis)


@top("concat")
@old_keywords(takes_dim=True)
def concat(x: Tensors, axis: Int = 0, name: Ignored = None) -> Tensor:
    return joining.concat(x, axis)


@top("utils.flatten")
def listed(nest: OneOrMore) -> Sequence[Tensor] | Many:
    return nest if isinstance(nest, Many) else list(nest)


@layers("unstack")
@top("unstack")
def unstack(x: Tensor, axis: Int = 0, num: Int | None = None) -> list[Tensor] | Many:
    if isinstance(x.value, handles.ShapeHandle):  # its rank may have been settled since it was taken
        x = creation.constant(dims_of(x.value), x.dtype)
    if num is not None:
        dimensions.merge_dims(handles.dim_at(x.shape, axis), num)
    return joining.unpack(x, axis)


@method("unbind")
def unbind(input: Tensor, axis: Int = 0) -> list[Tensor] | Many:
    return joining.unpack(input, axis)


def split(x: Tensor, num_or_sections: Value, axis: Int = 0, name: Ignored = None) -> list[Tensor] | Many:
    sizes = num_or_sections if isinstance(num_or_sections, list | tuple) else [num_or_sections]
    if not all(isinstance(size, int | dimensions.DimensionHandle) for size in sizes):
        key = term("parts", x.term, term_of(num_or_sections), term_of(axis))
        part = Tensor(term("part", key), handles.unknown_shape(key, x.rank), x.dtype, "Split", (x,))
        return Many(key, part, len(sizes) if sizes is num_or_sections else None)
    if sizes is num_or_sections:
        return joining.split_sizes(x, sizes, axis)
    return joining.split(x, num_or_sections, axis)


method("split")(old_keywords(refuses="dim")(split))


@layers("split")
def old_split(
    input: Tensor, num_or_sections: Value, dim: Int = -1, name: Ignored = None
) -> list[Tensor] | Many:
    require(not isinstance(num_or_sections, int) or num_or_sections > 1, "there must be several parts")
    if isinstance(num_or_sections, list | tuple) and isinstance(dim, int):
        length = handles.dim_at(input.shape, dim)
        require(dimensions.at_least(length, len(num_or_sections)), "there are more parts than entries")
    return split(input, num_or_sections, dim)


@method("chunk")
def chunk(x: Tensor, chunks: Int, axis: Int = 0, name: Ignored = None) -> list[Tensor] | Many:
    return joining.split(x, chunks, axis)


@shared("dtype")
def _tiled(x: Tensor, repeats: Sequence[Dim]) -> Tensor:
    return joining.tile_any_rank(x, repeats)


@layers("expand")
def old_expand(x: Tensor, expand_times: Ints, name: Ignored = None) -> Tensor:
    if not isinstance(expand_times, Symbolic):
        handles.with_rank(x.shape, len(expand_times))
    return _tiled(x, expand_times)


@method("tile")
def tile(x: Tensor, repeat_times: Ints, *, name: Ignored = None) -> Tensor:
    return _tiled(x, repeat_times)


@method("expand broadcast_to")
def expand(x: Tensor, shape: Sizes, *, name: Ignored = None) -> Tensor:
    """A -1 keeps the size that the axis has. Repeating an axis of size 1 is tiling it."""
    wanted = dims_of(shape)
    handles.with_rank_at_most(x.shape, len(wanted))
    x = reshaping.at_least_rank(x, len(wanted))
    pairs = list(zip(x.dims, wanted, strict=True))
    repeats = [1 if same(size, -1) or same(dim, size) or dim != 1 else size for dim, size in pairs]
    for (dim, size), repeat in zip(pairs, repeats, strict=True):
        if not same(size, -1):
            dimensions.merge_dims(dim * repeat, size)
    return joining.tile(x, tuple(repeats))


@method("expand_as")
def expand_as(x: Tensor, y: Tensor, name: Ignored = None) -> Tensor:
    return expand(x, y.shape)


@layers("expand_as")
def old_expand_as(x: Tensor, target_tensor: Tensor, name: Ignored = None) -> Tensor:
    handles.with_same_rank(x.shape, target_tensor.shape)
    pairs = zip(target_tensor.dims, x.dims, strict=True)
    return joining.tile(x, tuple(dimensions.divide(size, dim, evenly=True) for size, dim in pairs))


@functional("glu")
def glu(x: Tensor, axis: Int = -1, name: Ignored = None) -> Tensor:
    values, gates = joining.split(floating(x), 2, axis)
    return e.multiply(values, e.unary("Sigmoid", gates))


@fluid("nets.glu")
def old_glu(input: Tensor, dim: Int = -1) -> Tensor:
    return glu(input, dim)
