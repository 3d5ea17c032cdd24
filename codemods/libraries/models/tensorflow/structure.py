"""Reshaping, transposing, joining and splitting."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, model
from codemods.libraries.models.tensorflow.operands import (
    either,
    from_the_front,
    needed,
    tensor,
    uniform,
)
from codemods.libraries.parameters import Flag, Ignored, Int, Ints, OneOrMore, Operand, Rows, Shape, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Undetermined, narrow, require
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import BOOL, INTEGERS
from codemods.shapes.graph import build
from codemods.shapes.ops import creation, elementwise, indexing, joining, reshaping
from codemods.shapes.values import Many, Tensor, Value


@model("reshape manip.reshape")
def reshape(tensor: Tensor, shape: Shape, name: Ignored = None) -> Tensor:
    return reshaping.reshape(tensor, shape)


@model("expand_dims", since=V2)
def expand_dims(input: Tensor, axis: Int, name: Ignored = None) -> Tensor:
    return reshaping.expand_dims(input, axis)


@model("expand_dims", until=V15)
def expand_dims_1(
    input: Tensor, axis: Int | None = None, name: Ignored = None, dim: Int | None = None
) -> Tensor:
    return expand_dims(input, needed(axis, dim))


@shared()
def _squeezed(x: Tensor, axes: Sequence[Dim] | None) -> Tensor:
    return reshaping.squeeze(x, axes or None)


@model("squeeze", since=V2)
def squeeze(input: Tensor, axis: Ints | None = None, name: Ignored = None) -> Tensor:
    return _squeezed(input, axis)


@model("squeeze", until=V15)
def squeeze_1(
    input: Tensor, axis: Ints | None = None, name: Ignored = None, squeeze_dims: Ints | None = None
) -> Tensor:
    return _squeezed(input, either(axis, squeeze_dims))


@model("transpose", since=V2)
def transpose(a: Tensor, perm: Ints | None = None, conjugate: Flag = False, name: Ignored = None) -> Tensor:
    return reshaping.transpose(elementwise.conjugate(a) if conjugate else a, perm)


@model("transpose", until=V15)
def transpose_1(a: Tensor, perm: Ints | None = None, name: Ignored = None, conjugate: Flag = False) -> Tensor:
    if isinstance(perm, tuple):
        require(not any(isinstance(axis, int) and axis < 0 for axis in perm), "an axis is negative")
    return transpose(a, perm, conjugate)


@model("matrix_transpose linalg.transpose linalg.matrix_transpose")
def matrix_transpose(a: Tensor, name: Ignored = None, conjugate: Flag = False) -> Tensor:
    return reshaping.matrix_transpose(elementwise.conjugate(a) if conjugate else a)


@shared()
def _reversed(x: Tensor, axes: Sequence[Dim]) -> Tensor:
    return indexing.reverse(x, axes)


@model("reverse", until=V0)
def reverse_by_flags(tensor: Tensor, dims: Tensor, name: Ignored = None) -> Tensor:
    narrow(dims.dtype, BOOL)
    if not isinstance(dims.value, tuple):
        return build("ReverseByFlags", [tensor, dims], tensor.dtype, tensor.shape)
    handles.with_rank(tensor.shape, len(dims.value))
    return _reversed(tensor, tuple(axis for axis, flag in enumerate(dims.value) if flag))


@model("reverse", since=V1)
@model("reverse_v2 manip.reverse")
def reverse(tensor: Tensor, axis: Tensor, name: Ignored = None) -> Tensor:
    handles.with_rank(axis.shape, 1)
    if axis.value == ():
        return tensor
    narrow(axis.dtype, INTEGERS, "the axes must be integers")
    if isinstance(axis.value, tuple):
        return _reversed(tensor, axis.value)
    return build("Reverse", [tensor, axis], tensor.dtype, tensor.shape)


@model("tile manip.tile")
def tile(input: Tensor, multiples: Ints, name: Ignored = None) -> Tensor:
    return joining.tile(input, multiples)


@model("broadcast_to")
def broadcast_to(input: Tensor, shape: Shape, name: Ignored = None) -> Tensor:
    return creation.fill(shape, input)


@shared()
def _padded(x: Tensor, paddings: Tensor, mode: str, value: Tensor) -> Tensor:
    if not isinstance(paddings.value, tuple) or not isinstance(mode, str):
        raise Undetermined
    handles.merge(paddings.shape, handles.make_shape([len(paddings.value), 2]))
    room = {"CONSTANT": None, "REFLECT": 1, "SYMMETRIC": 0}
    require(mode.upper() in room, f"{mode} is not a padding mode")
    handles.with_rank(x.shape, len(paddings.value))
    for dim, widths in zip(x.dims, paddings.value, strict=True):
        for width in widths:
            require(dimensions.at_least(width, 0), "a padding is negative")
            if (margin := room[mode.upper()]) is not None:
                require(dimensions.at_least(dim - margin, width), "a padding is wider than the tensor")
    return joining.pad(x, paddings.value, mode.lower(), value)


@model("pad", since=V2)
def pad(
    tensor: Tensor,
    paddings: Tensor,
    mode: Text = "CONSTANT",
    constant_values: Operand = 0,
    name: Ignored = None,
) -> Tensor:
    return _padded(tensor, paddings, mode, _filler(constant_values, tensor))


def _filler(value: Operand, x: Tensor) -> Tensor:
    return elementwise.like(0, x) if isinstance(value, int) and value == 0 else tensor(value, x.dtype)


@model("pad", until=V15)
def pad_1(
    tensor: Tensor,
    paddings: Tensor,
    mode: Text = "CONSTANT",
    name: Ignored = None,
    constant_values: Operand = 0,
) -> Tensor:
    return pad(tensor, paddings, mode, constant_values)


@model("stack pack")
def stack(values: Rows, axis: Int = 0, name: Ignored = None) -> Tensor:
    return joining.pack(uniform(values), axis)


@model("unstack unpack")
def unstack(value: Tensor, num: Int | None = None, axis: Int = 0, name: Ignored = None) -> Value:
    if num is not None:
        dimensions.merge_dims(handles.dim_at(value.shape, axis), num)
    return joining.unpack(value, axis)


@model("concat", since=V1)
def concat(values: OneOrMore, axis: Int, name: Ignored = None) -> Tensor:
    if not isinstance(values, Many) and len(values) == 1:  # the axis is not looked at
        return values[0]
    return joining.concat(uniform(values), axis)


@model("concat_v2")
def concat_v2(values: OneOrMore, axis: Int, name: Ignored = None) -> Tensor:
    """For the axis -1, 0.12 refuses last sizes that differ, but only if its static shapes show them."""
    if isinstance(values, list) and len(values) > 1 and dimensions.same(axis, -1):
        sizes = [handles.dim_at(part.shape, -1) for part in values]
        if len({size for size in sizes if isinstance(size, int)}) > 1:
            raise Unmodelled
    return concat(values, axis)


@model("concat", until=V0)
def concat_axis_first(concat_dim: Int, values: OneOrMore, name: Ignored = None) -> Tensor:
    return concat_v2(values, concat_dim)


@model("split", until=V0)
def split_axis_first(split_dim: Int, num_split: Int, value: Tensor, name: Ignored = None) -> Value:
    return joining.split(value, num_split, from_the_front(split_dim))


@model("split_v")
def split_v(
    value: Tensor, size_splits: Operand, split_dim: Int = 0, num: Int | None = None, name: Ignored = None
) -> Value:
    return split_1(value, size_splits, split_dim, num)


@model("split", since=V1, until=V1)
def split_1(
    value: Tensor, num_or_size_splits: Operand, axis: Int = 0, num: Int | None = None, name: Ignored = None
) -> Value:
    return split(value, num_or_size_splits, from_the_front(axis), num)


@model("split", since=V15)
def split(
    value: Tensor, num_or_size_splits: Operand, axis: Int = 0, num: Int | None = None, name: Ignored = None
) -> Value:
    if isinstance(num_or_size_splits, int | DimensionHandle):
        return joining.split(value, num_or_size_splits, axis)
    sizes = tensor(num_or_size_splits)
    narrow(sizes.dtype, INTEGERS, "the sizes must be integers")
    handles.with_rank_at_most(sizes.shape, 1)
    if isinstance(sizes.value, tuple):
        return joining.split_sizes(value, sizes.value, axis)
    return Many(build("SplitBySizes", [value, sizes], value.dtype, value.shape, axis, num).term)
