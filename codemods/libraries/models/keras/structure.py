"""Reshaping, joining, repeating, padding and gathering."""

from collections.abc import Sequence
from itertools import pairwise

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.keras import backend, ops, tf
from codemods.libraries.models.keras.promotion import result_type
from codemods.libraries.parameters import Int, Ints, Operand, Rows, Shape, Tensors, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build, canonical_axis
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import creation, indexing, joining, reshaping
from codemods.shapes.values import Many, Tensor, Value


@backend("reshape")
def reshape_2(x: Tensor, shape: Shape) -> Tensor:
    return reshaping.reshape(x, shape)


@ops("reshape")
def reshape(x: Tensor, newshape: Shape) -> Tensor:
    return reshaping.reshape(x, newshape)


@backend("flatten")
@ops("ravel")
def ravel(x: Tensor) -> Tensor:
    return reshaping.ravel(x)


@backend("batch_flatten")
def batch_flatten(x: Tensor) -> Tensor:
    return reshaping.reshape(x, [-1, dimensions.product(x.dims[1:])])


@backend("expand_dims")
def expand_dims_2(x: Tensor, axis: Int = -1) -> Tensor:
    return reshaping.expand_dims(x, axis)


@ops("expand_dims")
def expand_dims(x: Tensor, axis: Ints) -> Tensor:
    return reshaping.expand_dims(x, *axis)


@backend("squeeze")
def squeeze_2(x: Tensor, axis: Int) -> Tensor:
    return squeeze(x, (axis,))


@ops("squeeze")
def squeeze(x: Tensor, axis: Ints | None = None) -> Tensor:
    return tf("squeeze", x, axis)


@backend("transpose")
def transpose_2(x: Tensor) -> Tensor:
    return reshaping.transpose(x)


@backend("permute_dimensions")
def permute_dimensions(x: Tensor, pattern: Ints | None) -> Tensor:
    if isinstance(pattern, tuple) and any(isinstance(axis, int) and axis < 0 for axis in pattern):
        raise Unmodelled  # it is misread, and the entries come out in another order
    return reshaping.transpose(x, pattern)


@ops("transpose")
def transpose(x: Tensor, axes: Ints | None = None) -> Tensor:
    return reshaping.transpose(x, axes)


@ops("swapaxes")
def swapaxes(x: Tensor, axis1: Int, axis2: Int) -> Tensor:
    return reshaping.swap_axes(x, axis1, axis2)


@ops("moveaxis")
def moveaxis(x: Tensor, source: Int, destination: Int) -> Tensor:
    return reshaping.move_axis(x, source, destination)


@ops("broadcast_to")
def broadcast_to(x: Tensor, shape: Shape) -> Tensor:
    return tf("broadcast_to", x, shape)


@backend("concatenate")
def concatenate_2(tensors: Tensors, axis: Int = -1) -> Tensor:
    """A negative axis wraps around as often as it takes."""
    if not isinstance(axis, int) or axis < -1:
        rank = len((tensors.element if isinstance(tensors, Many) else tensors[0]).dims)
        require(rank > 0, "scalars cannot be concatenated")
        require(dimensions.at_least(rank - 1, axis), "the axis is out of range")
        axis %= rank
    return tf("concat", tensors, axis)


@ops("concatenate")
def concatenate(xs: Tensors, axis: Int = 0) -> Tensor:
    return tf("concat", common.promoted(xs, result_type), axis)


@backend("stack")
def stack_2(x: Rows, axis: Int = 0) -> Tensor:
    return tf("stack", x, axis)


@ops("stack")
def stack(x: Rows, axis: Int = 0) -> Tensor:
    return tf("stack", common.promoted(x, result_type), axis)


@ops("unstack")
def unstack(x: Tensor, num: Int | None = None, axis: Int = 0) -> Value:
    return tf("unstack", x, num, axis)


@ops("split")
def split(x: Tensor, indices_or_sections: Operand, axis: Int = 0) -> Value:
    """A list gives the places to cut, where TensorFlow's gives the sizes."""
    if not isinstance(indices_or_sections, Tensor):
        return tf("split", x, indices_or_sections, axis)
    cuts = indices_or_sections.value
    if not isinstance(cuts, tuple):
        raise Unmodelled
    sizes = [end - start for start, end in pairwise((0, *cuts, handles.dim_at(x.shape, axis)))]
    if any(dimensions.same(size, -1) for size in sizes):
        raise Unmodelled
    return joining.split_sizes(x, sizes, axis)


@backend("tile")
def tile_2(x: Tensor, n: Ints) -> Tensor:
    handles.with_rank(x.shape, len(n))
    return joining.tile(x, n)


@ops("tile")
def tile(x: Tensor, repeats: Ints) -> Tensor:
    return joining.tile_any_rank(x, repeats)


def _repeated(shape: ShapeHandle, count: Dim, axis: Dim) -> ShapeHandle:
    return handles.replace_dim(shape, axis, handles.dim_at(shape, axis) * count)


@backend("repeat_elements")
def repeat_elements(x: Tensor, rep: Int, axis: Int) -> Tensor:
    require(dimensions.at_least(rep, 1), "the number of repeats must be positive")
    handles.with_rank_at_least(x.shape, 1)
    return repeat(x, rep, axis)


@ops("repeat")
def repeat(x: Tensor, repeats: Int, axis: Int | None = None) -> Tensor:
    if axis is None:
        x, axis = reshaping.ravel(x), 0
    x = x if isinstance(x.rank, Choice) else reshaping.at_least_rank(x, 1)
    axis = canonical_axis(x, axis)
    if reshaping.is_settled(x, axis) and dimensions.same(handles.dim_at(x.shape, axis), 1):
        return joining.tile(x, tuple(repeats if place == axis else 1 for place in range(len(x.dims))))
    return build("Repeat", [x], x.dtype, _repeated, repeats, axis)


@backend("repeat")
def repeat_vector(x: Tensor, n: Int) -> Tensor:
    handles.with_rank(x.shape, 2)
    return repeat(reshaping.expand_dims(x, 1), n, 1)


@backend("reverse")
def reverse(x: Tensor, axes: Ints) -> Tensor:
    """The axes of a scalar are not looked at."""
    return x if x.rank == 0 else flip(x, axes)


@ops("flip")
def flip(x: Tensor, axis: Ints | None = None) -> Tensor:
    return shared()(indexing.reverse)(x, axis)


@backend("gather")
def gather(reference: Tensor, indices: Tensor) -> Tensor:
    return tf("gather", reference, indices, axis=0)


@ops("take")
def take(x: Tensor, indices: Tensor, axis: Int | None = None) -> Tensor:
    return gather(reshaping.ravel(x), indices) if axis is None else tf("gather", x, indices, axis=axis)


def zero_padded(x: Tensor, widths: Sequence[Sequence[Dim]], data_format: str | None = None) -> Tensor:
    """Pad the spatial axes."""
    none = ((0, 0),)
    spatial = tuple(map(tuple, widths))
    around = none * 2 + spatial if is_channels_first(data_format) else none + spatial + none
    return tf("pad", x, creation.constant(around, "int32"))


def is_channels_first(data_format: str | None) -> bool:
    require(data_format in (None, "channels_first", "channels_last"), "the data format is not known")
    return data_format == "channels_first"


def _pairs(widths: Tensor, count: int) -> Value:
    handles.merge(widths.shape, handles.make_shape([count, 2]))
    if not isinstance(widths.value, tuple):
        raise Unmodelled
    return widths.value


@backend("temporal_padding")
def temporal_padding(x: Tensor, padding: Ints = (1, 1)) -> Tensor:
    require(len(padding) == 2, "the padding must be a pair")
    return zero_padded(x, [padding])


def _spatial_padding(count: int) -> Model:
    def call(x: Tensor, padding: Tensor | None = None, data_format: Text | None = None) -> Tensor:
        return zero_padded(x, ((1, 1),) * count if padding is None else _pairs(padding, count), data_format)

    return call


backend("spatial_2d_padding")(_spatial_padding(2))
backend("spatial_3d_padding")(_spatial_padding(3))


@ops("pad")
def pad(
    x: Tensor, pad_width: Tensor, mode: Text = "constant", constant_values: Operand | None = None
) -> Tensor:
    if pad_width.rank != 2 or pad_width.dims[0] == 1:  # one width stands for every axis
        raise Unmodelled
    require(mode == "constant" or constant_values is None, "only constant padding takes a value")
    return tf("pad", x, pad_width, mode.upper(), 0 if constant_values is None else constant_values)
