"""Padding, cropping, sampling and rearranging images."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.paddle.activations import activated
from codemods.libraries.models.paddle.arithmetic import broadcast
from codemods.libraries.models.paddle.checks import unchecked, unchecked_division, unchecked_rank
from codemods.libraries.models.paddle.images import image, overhung, padding_of, per_axis, spans_of
from codemods.libraries.models.paddle.support import floating, functional, layers
from codemods.libraries.parameters import Ignored, Int, Ints, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import images, joining, reshaping
from codemods.shapes.values import Scalar, Tensor, Value


@shared("rank")
def _padded(x: Tensor, flat: Sequence[Dim], mode: str, value: Scalar, layout: str | None) -> Tensor:
    """Widths for every axis run from the first. Those for the spatial axes alone run from the last."""
    pairs = list(zip(flat[::2], flat[1::2], strict=True))
    if len(pairs) != len(x.dims):
        if len(pairs) != len(x.dims) - 2:
            raise Unmodelled
        is_first = layout is None or layout[1] == "C"
        pairs = [(0, 0), (0, 0), *pairs[::-1]] if is_first else [(0, 0), *pairs[::-1], (0, 0)]
    for length, pair in zip(x.dims, pairs, strict=True):
        for width in pair if mode == "reflect" else ():
            require(dimensions.at_least(length - 1, width), "a reflection is longer than the axis")
    return joining.pad(x, tuple(pairs), mode, e.like(value, x))


@layers("pad")
def old_pad(x: Tensor, paddings: Ints, pad_value: Number = 0.0, name: Ignored = None) -> Tensor:
    handles.with_rank(x.shape, len(paddings) // 2)
    return _padded(x, paddings, "constant", pad_value, None)


@layers("pad2d")
def pad2d(
    input: Tensor,
    paddings: Ints = (0, 0, 0, 0),
    mode: Text = "constant",
    pad_value: Number = 0.0,
    data_format: Text = "NCHW",
    name: Ignored = None,
) -> Tensor:
    handles.with_rank(input.shape, 4)
    if mode == "reflect":
        sizes = input.dims[2:] if data_format == "NCHW" else input.dims[1:3]
        for size, pair in zip(sizes, (paddings[:2], paddings[2:]), strict=True):
            unchecked(size > dimensions.maximum(*pair))
    return _padded(input, (*paddings[2:], *paddings[:2]), mode, pad_value, data_format)


@functional("pad")
def pad(
    x: Tensor,
    pad: Ints,
    mode: Text = "constant",
    value: Number = 0.0,
    data_format: Text | None = None,
    *,
    name: Ignored = None,
) -> Tensor:
    modes = {"constant": "constant", "reflect": "reflect", "replicate": "edge"}
    return _padded(x, pad, modes[mode], value, data_format)


def _shuffled(shape: ShapeHandle, factor: Dim) -> ShapeHandle:
    batch, channels, height, width = handles.dims_of(shape)
    channels = dimensions.divide(channels, factor * factor, evenly=True)
    return handles.make_shape([batch, channels, height * factor, width * factor])


@layers("pixel_shuffle")
@functional("pixel_shuffle")
def pixel_shuffle(x: Tensor, upscale_factor: Int) -> Tensor:
    return build("PixelShuffle", [image(x, 2)], x.dtype, _shuffled, upscale_factor)


@functional("channel_shuffle")
def channel_shuffle(x: Tensor, groups: Int, *, name: Ignored = None) -> Tensor:
    dimensions.divide(image(x, 2).dims[1], groups, evenly=True)
    return e.unary("ChannelShuffle", x, groups)


@layers("shuffle_channel")
def shuffle_channel(x: Tensor, group: Int, name: Ignored = None) -> Tensor:
    unchecked_division(image(x, 2).dims[1], group)
    return channel_shuffle(x, group)


@layers("temporal_shift")
@functional("temporal_shift")
def temporal_shift(x: Tensor, seg_num: Int, shift_ratio: Number = 0.25, name: Ignored = None) -> Tensor:
    dimensions.divide(image(x, 2).dims[0], seg_num, evenly=True)
    return e.unary("TemporalShift", x, seg_num, shift_ratio)


def _grouped(shape: ShapeHandle, groups: Dim, axis: Dim) -> ShapeHandle:
    return handles.replace_dim(
        shape, axis, dimensions.divide(handles.dim_at(shape, axis), groups, evenly=True)
    )


@layers("maxout")
def old_maxout(x: Tensor, groups: Int, *, axis: Int = 1, name: Ignored = None) -> Tensor:
    return maxout(unchecked_rank(x, 4), groups, axis=axis)


@functional("maxout")
def maxout(x: Tensor, groups: Int, *, axis: Int = 1, name: Ignored = None) -> Tensor:
    return build("Maxout", [image(x, 2)], x.dtype, _grouped, groups, axis)


@functional("grid_sample")
def grid_sample(x: Tensor, grid: Tensor, *, name: Ignored = None) -> Tensor:
    batch, *sizes, coordinates = image(grid, 2).dims
    dimensions.merge_dims(coordinates, 2)
    shape = handles.make_shape([dimensions.merge_dims(batch, image(x, 2).dims[0]), x.dims[1], *sizes])
    return build("GridSample", [x, grid], e.same_dtype(x, grid), shape)


@layers("grid_sampler")
def grid_sampler(x: Tensor, grid: Tensor, name: Ignored = None) -> Tensor:
    result = grid_sample(x, grid)
    handles.merge(result.shape, x.shape)
    return result


def _grid(theta: ShapeHandle, sizes: Sequence[Dim]) -> ShapeHandle:
    """The first of the sizes is not looked at."""
    batch = handles.dim_at(theta, 0)
    handles.merge(theta, handles.make_shape([batch, 2, 3]))
    return handles.make_shape([batch, *sizes[2:], 2])


@layers("affine_grid")
@functional("affine_grid")
def affine_grid(theta: Tensor, out_shape: Ints, *, name: Ignored = None) -> Tensor:
    return build("AffineGrid", [floating(theta)], theta.dtype, _grid, out_shape)


@shared("dtype")
def _unfolded(x: Tensor, size: Value, stride: Value, padding: Value, dilation: Value) -> Tensor:
    window, strides, widths, gaps = (per_axis(value, 2) for value in (size, stride, padding, dilation))
    spans = spans_of(window, gaps)
    reach = overhung(x.dims[2:], spans, strides, padding_of(widths, 2))
    places = images.pool("Unfold", images.channels_last(x), spans, strides, reach).dims[1:3]
    shape = handles.make_shape([x.dims[0], x.dims[1] * window[0] * window[1], places[0] * places[1]])
    return build("Unfold", [x], x.dtype, shape, window, strides, widths, gaps)


@layers("unfold")
def old_unfold(
    x: Tensor,
    kernel_sizes: Value,
    strides: Value = 1,
    paddings: Value = 0,
    dilations: Value = 1,
    name: Ignored = None,
) -> Tensor:
    """Only the product of the two numbers of windows is checked, and both may be negative."""
    spans = spans_of(per_axis(kernel_sizes, 2), per_axis(dilations, 2))
    axes = zip(image(x, 2).dims[2:], per_axis(paddings, 2), spans, strict=True)
    unchecked(any(size + 2 * pad >= span - 1 for size, pad, span in axes))
    return unfold(x, kernel_sizes, strides, paddings, dilations)


@functional("unfold")
def unfold(
    x: Tensor,
    kernel_sizes: Value,
    strides: Value = 1,
    paddings: Value = 0,
    dilations: Value = 1,
    name: Ignored = None,
) -> Tensor:
    return _unfolded(image(x, 2), kernel_sizes, strides, paddings, dilations)


@layers("affine_channel")
def affine_channel(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    data_layout: Text = "NCHW",
    name: Ignored = None,
    act: Value = None,
) -> Tensor:
    unchecked_rank(floating(x), 2, 4)
    is_first = data_layout == "NCHW" and x.rank == 4
    vector = handles.merge(handles.make_shape([x.dims[1 if is_first else -1]]), scale.shape, bias.shape)
    factor, offset = (
        reshaping.reshape(part, handles.concatenate(vector, [1, 1] * is_first)) for part in (scale, bias)
    )
    return activated(broadcast(e.add, broadcast(e.multiply, x, factor), offset), act)


def _response_normalized(x: Tensor, size: Dim, alpha: Tensor, beta: Scalar, k: Scalar, layout: str) -> Tensor:
    return e.unary("LocalResponse", image(x, 2), size, alpha, e.like(beta, x), e.like(k, x), layout)


@layers("lrn")
def lrn(
    input: Tensor,
    n: Int = 5,
    k: Number = 1.0,
    alpha: Number = 1e-4,
    beta: Number = 0.75,
    name: Ignored = None,
    data_format: Text = "NCHW",
) -> Tensor:
    return _response_normalized(floating(input), n, e.like(alpha, input), beta, k, data_format)


@functional("local_response_norm")
def local_response_norm(
    x: Tensor,
    size: Int,
    alpha: Number = 1e-4,
    beta: Number = 0.75,
    k: Number = 1.0,
    data_format: Text = "NCHW",
    name: Ignored = None,
) -> Tensor:
    """`alpha` weighs the mean of the squares, where in 1.8 it weighed their sum."""
    if x.rank != 4:
        raise Unmodelled
    weight = e.divide(e.like(alpha, floating(x)), e.like(size, x))
    return _response_normalized(x, size, weight, beta, k, data_format)
