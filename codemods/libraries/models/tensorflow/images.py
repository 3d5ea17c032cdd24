"""Convolution, pooling and resizing."""

from collections.abc import Sequence

from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, model, with_compat
from codemods.libraries.models.tensorflow.operands import (
    GivenInts,
    GivenTensor,
    either,
    led_by_tensor,
    needed,
)
from codemods.libraries.parameters import Ignored, Ints, Shape, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Undetermined, narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import FLOATS, REALS
from codemods.shapes.graph import build
from codemods.shapes.ops import elementwise, images, reshaping
from codemods.shapes.values import Symbolic, Tensor, Value

_LAYOUTS = {1: "NWC", 2: "NHWC", 3: "NDHWC"}


def _layout(data_format: str | None, rank: int) -> str:
    """Equal for equal layouts, even if the text is unknown. 1-D ops also take the 2-D spelling."""
    is_default = data_format is None or (
        isinstance(data_format, str) and data_format in ("NHWC", _LAYOUTS[rank])
    )
    return _LAYOUTS[rank] if is_default or data_format is None else data_format


def _spatial(sizes: Sequence[Dim] | None, rank: int, layout: str) -> Sequence[Dim]:
    """One entry per spatial axis, from one for all of them, one for each, or one for every axis."""
    if sizes is None or len(sizes) == 1:
        return (1 if sizes is None else sizes[0],) * rank
    if len(sizes) == rank:
        return sizes
    require(len(sizes) == rank + 2, f"{len(sizes)} sizes do not fit {rank} spatial axes")
    batch, *rest = sizes
    channel = rest.pop(-1 if layout.endswith("C") else 0)
    if batch != 1 or channel != 1:
        raise Undetermined
    return tuple(rest)


def _padding(padding: Value, rank: int) -> images.Padding:
    if not isinstance(padding, str):
        raise Undetermined
    require(padding in ("SAME", "VALID"), f"{padding} is not a kind of padding")
    return "same" if padding == "SAME" else [(0, 0)] * rank


def _to_last(x: Tensor, rank: int, layout: str) -> Tensor:
    handles.with_rank(x.shape, rank + 2)
    return x if layout == _LAYOUTS[rank] else images.channels_last(x)


def _back(x: Tensor, rank: int, layout: str) -> Tensor:
    return x if layout == _LAYOUTS[rank] else images.channels_first(x)


def _dilations(given: Sequence[Dim] | None) -> Sequence[Dim] | None:
    return None if isinstance(given, tuple) and all(dimensions.same(rate, 1) for rate in given) else given


@shared()
def _convolved(
    rank: int,
    x: Tensor,
    kernel: Tensor,
    strides: Sequence[Dim],
    padding: Value,
    layout: str,
    dilations: Sequence[Dim] | None,
) -> Tensor:
    x, kernel = led_by_tensor(_to_last(x, rank, layout), kernel)
    handles.with_rank(kernel.shape, rank + 2)
    groups = dimensions.divide(x.dims[-1], kernel.dims[-2], evenly=True)
    steps, rates = _spatial(strides, rank, layout), _spatial(dilations, rank, layout)
    return _back(images.convolve(x, kernel, steps, _padding(padding, rank), rates, groups), rank, layout)


def _ungrouped(rank: int, x: Tensor, kernel: Tensor, data_format: str | None) -> None:
    """Before version 2 there are no groups, and no further batch axes."""
    narrow(x.dtype, FLOATS)
    for operand in (x, kernel):
        handles.with_rank(operand.shape, rank + 2)
    if isinstance(layout := _layout(data_format, rank), str):
        dimensions.merge_dims(x.dims[-1 if layout.endswith("C") else 1], kernel.dims[-2])


def _convolution(rank: int) -> Model:
    def call(
        input: Tensor,
        filters: Tensor,
        strides: Ints,
        padding: Value,
        data_format: Text | None = None,
        dilations: Ints | None = None,
        name: Ignored = None,
    ) -> Tensor:
        layout = _layout(data_format, rank)
        return _convolved(rank, input, filters, strides, padding, layout, _dilations(dilations))

    return call


_conv1d = _convolution(1)
_conv2d = model("nn.conv2d", since=V2)(_convolution(2))
_conv3d = model("nn.conv3d", since=V2)(_convolution(3))


@model("nn.conv2d", since=V15, until=V15)
def conv2d_1(
    input: Tensor,
    filter: GivenTensor = None,
    strides: GivenInts = None,
    padding: Value = None,
    use_cudnn_on_gpu: Ignored = True,
    data_format: Text | None = None,
    dilations: Ints | None = None,
    name: Ignored = None,
    filters: GivenTensor = None,
) -> Tensor:
    _ungrouped(2, input, needed(filter, filters), data_format)
    result: Tensor = _conv2d(input, needed(filter, filters), needed(strides), padding, data_format, dilations)
    return result


@model("nn.conv2d", until=V1)
def conv2d_0(
    input: Tensor,
    filter: Tensor,
    strides: Ints,
    padding: Value,
    use_cudnn_on_gpu: Ignored = None,
    data_format: Text | None = None,
    name: Ignored = None,
) -> Tensor:
    require(isinstance(strides, Symbolic) or len(strides) == 4, "there must be four strides")
    return conv2d_1(input, filter, strides, padding, data_format=data_format)


@model("nn.conv3d", since=V15, until=V15)
def conv3d_1(
    input: Tensor,
    filter: GivenTensor = None,
    strides: GivenInts = None,
    padding: Value = None,
    data_format: Text | None = None,
    dilations: Ints | None = None,
    name: Ignored = None,
    filters: GivenTensor = None,
) -> Tensor:
    _ungrouped(3, input, needed(filter, filters), data_format)
    result: Tensor = _conv3d(input, needed(filter, filters), needed(strides), padding, data_format, dilations)
    return result


@model("nn.conv1d", since=V2)
def conv1d(
    input: Tensor,
    filters: Tensor,
    stride: Ints,
    padding: Value,
    data_format: Text | None = None,
    dilations: Ints | None = None,
    name: Ignored = None,
) -> Tensor:
    result: Tensor = _conv1d(input, filters, stride, padding, data_format, dilations)
    return result


@model("nn.conv1d", until=V15)
def conv1d_1(
    value: GivenTensor = None,
    filters: GivenTensor = None,
    stride: GivenInts = None,
    padding: Value = None,
    use_cudnn_on_gpu: Ignored = None,
    data_format: Text | None = None,
    name: Ignored = None,
    input: GivenTensor = None,
    dilations: Ints | None = None,
) -> Tensor:
    _ungrouped(1, needed(value, input), needed(filters), data_format)
    return conv1d(needed(value, input), needed(filters), needed(stride), padding, data_format, dilations)


@model("nn.convolution", since=V2)
def convolution(
    input: Tensor,
    filters: Tensor,
    strides: Value = None,
    padding: Value = "VALID",
    data_format: Text | None = None,
    dilations: Ints | None = None,
    name: Ignored = None,
) -> Tensor:
    require(not isinstance(strides, str), "a padding is given where strides are needed")
    rank = len(handles.dims_of(handles.with_rank(filters.shape, 3, 4, 5))) - 2
    steps = (strides,) if isinstance(strides, int) else tuple(strides or (1,))
    return _convolved(rank, input, filters, steps, padding, _layout(data_format, rank), _dilations(dilations))


@model("nn.convolution", until=V15)
def convolution_1(
    input: Tensor,
    filter: Tensor,
    padding: Value,
    strides: Value = None,
    dilation_rate: Ints | None = None,
    name: Ignored = None,
) -> Tensor:
    _ungrouped(len(handles.dims_of(handles.with_rank(filter.shape, 3, 4, 5))) - 2, input, filter, None)
    return convolution(input, filter, strides, padding, None, dilation_rate)


@shared()
def _depthwise(
    x: Tensor,
    kernel: Tensor,
    strides: Sequence[Dim],
    padding: Value,
    layout: str,
    rates: Sequence[Dim] | None,
) -> Tensor:
    """A convolution with a group for each input channel."""
    height, width, channels, copies = handles.dims_of(handles.with_rank(kernel.shape, 4))
    _ungrouped(2, x, kernel, layout)
    grouped = reshaping.reshape(kernel, [height, width, 1, channels * copies])
    return _convolved(2, x, grouped, strides, padding, layout, rates)


@model("nn.depthwise_conv2d", since=V2)
def depthwise(
    input: Tensor,
    filter: Tensor,
    strides: Ints,
    padding: Value,
    data_format: Text | None = None,
    dilations: Ints | None = None,
    name: Ignored = None,
) -> Tensor:
    return _depthwise(input, filter, strides, padding, _layout(data_format, 2), _dilations(dilations))


@model("nn.depthwise_conv2d", since=V1, until=V15)
def depthwise_1(
    input: Tensor,
    filter: Tensor,
    strides: Ints,
    padding: Value,
    rate: Ints | None = None,
    name: Ignored = None,
    data_format: Text | None = None,
    dilations: Ints | None = None,
) -> Tensor:
    return depthwise(input, filter, strides, padding, data_format, either(rate, dilations))


@model("nn.depthwise_conv2d", until=V0)
def depthwise_0(input: Tensor, filter: Tensor, strides: Ints, padding: Value, name: Ignored = None) -> Tensor:
    return depthwise(input, filter, strides, padding)


@model("nn.conv2d_transpose", since=V2)
def conv2d_transpose(
    input: Tensor,
    filters: Tensor,
    output_shape: Shape,
    strides: Ints,
    padding: Value = "SAME",
    data_format: Text | None = None,
    dilations: Ints | None = None,
    name: Ignored = None,
) -> Tensor:
    """The gradient of the convolution that leads from the output's shape to the input's."""
    narrow(input.dtype, FLOATS)
    attrs = (strides, padding, _layout(data_format, 2), _dilations(dilations))
    result = build("ConvTranspose", [input, filters], input.dtype, output_shape, output_shape, *attrs)
    _ungrouped(2, result, filters, data_format)
    handles.merge(_convolved(2, result, filters, *attrs).shape, input.shape)
    return result


@model("nn.conv2d_transpose", until=V15)
def conv2d_transpose_1(
    value: GivenTensor = None,
    filter: GivenTensor = None,
    output_shape: Shape | None = None,
    strides: GivenInts = None,
    padding: Value = "SAME",
    data_format: Text | None = None,
    name: Ignored = None,
    input: GivenTensor = None,
    filters: GivenTensor = None,
    dilations: Ints | None = None,
) -> Tensor:
    operands = needed(value, input), needed(filter, filters), needed(output_shape), needed(strides)
    return conv2d_transpose(*operands, padding, data_format, dilations)


@shared()
def _pooled(
    op: str, rank: int, x: Tensor, window: Sequence[Dim], strides: Sequence[Dim], padding: Value, layout: str
) -> Tensor:
    narrow(x.dtype, REALS if op == "MaxPool" else FLOATS)
    sizes = (_spatial(window, rank, layout), _spatial(strides, rank, layout), _padding(padding, rank))
    return _back(images.pool(op, _to_last(x, rank, layout), *sizes), rank, layout)


def _register_pool(word: str) -> None:
    op = f"{word.title()}Pool"

    def of_rank(rank: int | None) -> Model:
        def call(
            input: Tensor,
            ksize: Ints,
            strides: Ints,
            padding: Value,
            data_format: Text | None = None,
            name: Ignored = None,
        ) -> Tensor:
            count = rank or len(handles.dims_of(handles.with_rank(input.shape, 3, 4, 5))) - 2
            return _pooled(op, count, input, ksize, strides, padding, _layout(data_format, count))

        return call

    def early(
        value: Tensor,
        ksize: Ints,
        strides: Ints,
        padding: Value,
        data_format: Text | None = None,
        name: Ignored = None,
    ) -> Tensor:
        handles.with_rank(value.shape, 4)
        return _pooled(op, 2, value, ksize, strides, padding, _layout(data_format, 2))

    model(f"nn.{word}_pool", until=V15)(early)
    model(f"nn.{word}_pool", since=V2)(of_rank(None))
    model(f"nn.{word}_pool1d")(of_rank(1))
    model(f"nn.{word}_pool2d", since=V2 if word == "avg" else V15)(of_rank(2))
    model(f"nn.{word}_pool3d", since=V15)(of_rank(3))


_register_pool("max")
_register_pool("avg")


@model("image.per_image_standardization", since=V15, until=V15)
def per_image_standardization_1(image: Tensor) -> Tensor:
    """The result has the image's dtype, so that of bytes is clipped."""
    narrow(image.dtype, REALS)
    return build("Standardize", [image], image.dtype, handles.with_rank_at_least(image.shape, 3))


@model(with_compat("image.per_image_standardization"), since=V2)
def per_image_standardization(image: Tensor) -> Tensor:
    return per_image_standardization_1(elementwise.cast(image, "float32"))
