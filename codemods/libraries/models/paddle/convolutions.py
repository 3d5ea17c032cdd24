"""Convolution layers, and the static-graph functions that make one and apply it."""

from collections.abc import Callable
from functools import cache

from codemods.libraries.calling import shared
from codemods.libraries.models.common import weight
from codemods.libraries.models.paddle.checks import is_known_below, unchecked
from codemods.libraries.models.paddle.images import (
    FIRST,
    from_last,
    image,
    overhung,
    padding_of,
    per_axis,
    spans_of,
    to_last,
)
from codemods.libraries.models.paddle.support import (
    fluid,
    layers,
    top,
)
from codemods.libraries.models.paddle.weighted import applied, made_layer
from codemods.libraries.parameters import Dtype, Ignored, Int, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import require, unify
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import DType
from codemods.shapes.graph import build
from codemods.shapes.ops import images
from codemods.shapes.terms import Term
from codemods.shapes.values import Layer, Tensor, Value


@shared("rank")
def _convolved(
    x: Tensor, weights: Term, channels: Dim, filters: Dim, window: tuple[Value, ...], groups: Dim, layout: str
) -> Tensor:
    count, (size, stride, padding, dilation) = len(x.dims) - 2, window
    dims = [*per_axis(size, count), dimensions.divide(channels, groups, evenly=True), filters]
    kernel = weight(weights, "weight", dims, x.dtype)
    steps, gaps = per_axis(stride, count), per_axis(dilation, count)
    last, spans = to_last(x, layout), spans_of(dims[:count], gaps)
    widths = overhung(last.dims[1:-1], spans, steps, padding_of(padding, count))
    return from_last(images.convolve(last, kernel, steps, widths, gaps, groups), layout)


@shared("rank")
def _deconvolved(
    x: Tensor, weights: Term, channels: Dim, filters: Dim, window: tuple[Value, ...], groups: Dim, layout: str
) -> Tensor:
    last = to_last(x, layout)
    batch, *lengths, inputs = last.dims
    for count in (dimensions.merge_dims(inputs, channels), filters):
        dimensions.divide(count, groups, evenly=True)
    axes = zip(lengths, *(per_axis(part, len(lengths)) for part in window), strict=True)
    sizes = [(length - 1) * step - 2 * pad + gap * (width - 1) + 1 for length, width, step, pad, gap in axes]
    for size in sizes:
        require(dimensions.at_least(size, 1), "nothing is left after the padding")
    shape = handles.make_shape([batch, *sizes, filters])
    return from_last(build("ConvTranspose", [last], x.dtype, shape, weights), layout)


@cache
def _applier(function: Callable[..., Tensor], count: int) -> Callable[..., Tensor]:
    def apply(x: Tensor, weights: Term, dtype: DType, _: Value, *geometry: Value) -> Tensor:
        unify(image(x, count).dtype, dtype, "the input must have the dtype of the weights")
        return function(x, weights, *geometry)

    return apply


def _convolutions(count: int) -> None:
    first = FIRST[count]

    def make(function: Callable[..., Tensor], act: str | None, *configuration: Value) -> Layer:
        unchecked(not is_known_below(configuration, 0))
        return made_layer(f"{function.__name__}{count}", _applier(function, count), *configuration, act=act)

    @top(f"nn.Conv{count}D")
    def new_layer(
        in_channels: Int,
        out_channels: Int,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        groups: Int = 1,
        *,
        dtype: Dtype = "float32",
        weight_attr: Value = None,
        bias_attr: Value = None,
        data_format: Text = first,
    ) -> Layer:
        geometry = (in_channels, out_channels, (kernel_size, stride, padding, dilation), groups, data_format)
        return make(_convolved, None, dtype, (weight_attr, bias_attr), *geometry)

    @fluid(f"dygraph.Conv{count}D")
    def old_layer(
        num_channels: Int,
        num_filters: Int,
        filter_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        groups: Int | None = None,
        param_attr: Value = None,
        bias_attr: Value = None,
        use_cudnn: Ignored = True,
        act: Value = None,
        dtype: Dtype = "float32",
    ) -> Layer:
        window, groups = (filter_size, stride, padding, dilation), 1 if groups is None else groups
        return make(
            _convolved, act, dtype, (param_attr, bias_attr), num_channels, num_filters, window, groups, first
        )

    @layers(f"conv{count}d")
    def function(
        input: Tensor,
        num_filters: Int,
        filter_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        groups: Int | None = None,
        param_attr: Value = None,
        bias_attr: Value = None,
        use_cudnn: Ignored = True,
        act: Value = None,
        name: Ignored = None,
        data_format: Text = first,
    ) -> Tensor:
        channels = to_last(image(input, count), data_format).dims[-1]
        window, groups = (filter_size, stride, padding, dilation), 1 if groups is None else groups
        geometry = (channels, num_filters, window, groups, data_format)
        return applied(make(_convolved, act, input.dtype, (param_attr, bias_attr), *geometry), input)

    @top(f"nn.Conv{count}DTranspose")
    def new_transposed_layer(
        in_channels: Int,
        out_channels: Int,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        *,
        dilation: Value = 1,
        groups: Int = 1,
        weight_attr: Value = None,
        bias_attr: Value = None,
        data_format: Text = first,
    ) -> Layer:
        geometry = (in_channels, out_channels, (kernel_size, stride, padding, dilation), groups, data_format)
        return make(_deconvolved, None, "float32", (weight_attr, bias_attr), *geometry)

    @fluid(f"dygraph.Conv{count}DTranspose")
    def old_transposed_layer(
        num_channels: Int,
        num_filters: Int,
        filter_size: Value,
        *,
        padding: Value = 0,
        stride: Value = 1,
        dilation: Value = 1,
        groups: Int | None = None,
        param_attr: Value = None,
        bias_attr: Value = None,
        use_cudnn: Ignored = True,
        act: Value = None,
        dtype: Dtype = "float32",
    ) -> Layer:
        window, groups = (filter_size, stride, padding, dilation), 1 if groups is None else groups
        return make(
            _deconvolved,
            act,
            dtype,
            (param_attr, bias_attr),
            num_channels,
            num_filters,
            window,
            groups,
            first,
        )

    @layers(f"conv{count}d_transpose")
    def transposed_function(
        input: Tensor,
        num_filters: Int,
        *,
        filter_size: Value,
        padding: Value = 0,
        stride: Value = 1,
        dilation: Value = 1,
        groups: Int | None = None,
        param_attr: Value = None,
        bias_attr: Value = None,
        use_cudnn: Ignored = True,
        act: Value = None,
        name: Ignored = None,
        data_format: Text = first,
    ) -> Tensor:
        channels = to_last(image(input, count), data_format).dims[-1]
        window, groups = (filter_size, stride, padding, dilation), 1 if groups is None else groups
        geometry = (channels, num_filters, window, groups, data_format)
        return applied(make(_deconvolved, act, input.dtype, (param_attr, bias_attr), *geometry), input)


_convolutions(2)
_convolutions(3)
