"""Convolution, pooling and resizing. Tensors are channels-last: a model's transposes cancel."""

from collections.abc import Sequence
from typing import TypeAlias

from codemods.shapes import dimensions, handles
from codemods.shapes.context import require
from codemods.shapes.dimensions import Dim, merge_dims
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle, dims_of, make_shape
from codemods.shapes.ops.elementwise import same_dtype
from codemods.shapes.ops.reshaping import move_axis
from codemods.shapes.values import Tensor, Value

Padding: TypeAlias = (
    str | Sequence[Sequence[Dim]]
)  # "same", or the entries before and after each spatial axis


def channels_last(x: Tensor) -> Tensor:
    return move_axis(x, 1, -1)


def channels_first(x: Tensor) -> Tensor:
    return move_axis(x, -1, 1)


def _windows(
    sizes: Sequence[Dim], window: Sequence[Dim], strides: Sequence[Dim], padding: Padding, ceil: bool = False
) -> list[Dim]:
    counts = []
    for axis, (length, width, stride) in enumerate(zip(sizes, window, strides, strict=True)):
        require(dimensions.at_least(stride, 1), "a stride must be positive")
        if isinstance(padding, str):
            counts.append((length - 1) // stride + 1)
            continue
        room = length + sum(padding[axis]) - width
        room += stride - 1 if ceil else 0
        require(dimensions.at_least(room, 0), "the window is larger than the input")
        count = room // stride + 1
        counts.append(count - 1 if ceil and (count - 1) * stride >= length + padding[axis][0] else count)
    return counts


def _convolved(
    shape: ShapeHandle,
    kernel: ShapeHandle,
    strides: Sequence[Dim],
    padding: Padding,
    dilations: Sequence[Dim],
    groups: Dim,
) -> ShapeHandle:
    batch, *sizes, channels = dims_of(handles.with_rank(shape, len(strides) + 2))
    *widths, inputs, outputs = dims_of(handles.with_rank(kernel, len(strides) + 2))
    merge_dims(channels, inputs * groups)
    dimensions.divide(outputs, groups, evenly=True)
    window = [(width - 1) * dilation + 1 for width, dilation in zip(widths, dilations, strict=True)]
    return make_shape([batch, *_windows(sizes, window, strides, padding), outputs])


def convolve(
    x: Tensor,
    kernel: Tensor,
    strides: Sequence[Dim],
    padding: Padding,
    dilations: Sequence[Dim],
    groups: Dim = 1,
) -> Tensor:
    """The kernel's axes are the spatial ones, then input channels per group, then output channels."""
    attrs = (tuple(strides), _tuples(padding), tuple(dilations), groups)
    return build("Conv", [x, kernel], same_dtype(x, kernel), _convolved, *attrs)


def _tuples(padding: Padding) -> Padding:
    return padding if isinstance(padding, str) else tuple(map(tuple, padding))


def _pooled(
    shape: ShapeHandle, window: Sequence[Dim], strides: Sequence[Dim], padding: Padding, ceil: bool, *_: Value
) -> ShapeHandle:
    batch, *sizes, channels = dims_of(handles.with_rank(shape, len(window) + 2))
    return make_shape([batch, *_windows(sizes, window, strides, padding, ceil), channels])


def pool(
    op: str,
    x: Tensor,
    window: Sequence[Dim],
    strides: Sequence[Dim],
    padding: Padding,
    ceil: bool = False,
    *attrs: Value,
) -> Tensor:
    """MaxPool or AvgPool. Further attrs say how it treats padding."""
    return build(op, [x], x.dtype, _pooled, tuple(window), tuple(strides), _tuples(padding), ceil, *attrs)


def _resized(shape: ShapeHandle, sizes: Sequence[Dim], *_: Value) -> ShapeHandle:
    dims = dims_of(handles.with_rank(shape, len(sizes) + 2))
    return make_shape([dims[0], *sizes, dims[-1]])


def resize(x: Tensor, sizes: Sequence[Dim], method: str, grid: str, *attrs: Value) -> Tensor:
    """`grid` places the samples: "asymmetric", "half-pixel" or "corners". Adaptive pooling is a method."""
    return build("Resize", [x], x.dtype, _resized, sizes, method, grid, *attrs)
