"""Convolution, pooling, resizing and biases."""

from collections.abc import Callable, Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.keras import backend, ops, tf
from codemods.libraries.models.keras.structure import is_channels_first, repeat, zero_padded
from codemods.libraries.parameters import Int, Ints, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import derive, narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import FLOATS, NUMBERS, REALS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import images, reshaping
from codemods.shapes.values import Tensor


def per_axis(values: Sequence[Dim], count: int) -> tuple[Dim, ...]:
    """One number stands for every spatial axis."""
    require(len(values) in (1, count), f"{count} numbers are needed, one for each spatial axis")
    return tuple(values) * (count // len(values))


def in_format(data_format: str | None, x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply a function of channels-last tensors."""
    if is_channels_first(data_format):
        return images.channels_first(function(images.channels_last(x)))
    return function(x)


def _padding(padding: str, count: int) -> images.Padding:
    require(padding in ("valid", "same"), "the padding is not known")
    return "same" if padding == "same" else ((0, 0),) * count


@shared()
def convolve(
    x: Tensor,
    kernel: Tensor,
    strides: Sequence[Dim],
    padding: str,
    data_format: str | None,
    rates: Sequence[Dim],
) -> Tensor:
    narrow(x.dtype, FLOATS)
    count = len(handles.dims_of(handles.with_rank(x.shape, 3, 4, 5))) - 2
    handles.with_rank(kernel.shape, count + 2)
    steps, gaps = per_axis(strides, count), per_axis(rates, count)
    if not any(all(dimensions.same(n, 1) for n in numbers) for numbers in (steps, gaps)):
        raise Unmodelled  # refused in Keras 2

    def last(x: Tensor) -> Tensor:
        groups = dimensions.divide(x.dims[-1], kernel.dims[-2], evenly=True)
        return images.convolve(x, kernel, steps, _padding(padding, count), gaps, groups)

    return in_format(data_format, x, last)


def _convolution(count: int) -> Model:
    def call(
        x: Tensor,
        kernel: Tensor,
        strides: Ints = (1,),
        padding: Text = "valid",
        data_format: Text | None = None,
        dilation_rate: Ints = (1,),
    ) -> Tensor:
        if x.rank > count + 2:
            raise Unmodelled  # further axes in front are part of the batch
        handles.with_rank(x.shape, count + 2)
        if count == 1 and padding == "causal":
            width = dilation_rate[0] * (handles.dim_at(kernel.shape, 0) - 1)
            x, padding = zero_padded(x, [(width, 0)]), "valid"
        return convolve(x, kernel, strides, padding, data_format, dilation_rate)

    return call


for _count in (1, 2, 3):
    backend(f"conv{_count}d")(_convolution(_count))


@ops("conv")
def conv(
    inputs: Tensor,
    kernel: Tensor,
    strides: Ints = (1,),
    padding: Text = "valid",
    data_format: Text | None = None,
    dilation_rate: Ints = (1,),
) -> Tensor:
    return convolve(inputs, kernel, strides, padding, data_format, dilation_rate)


@shared()
def pool(
    mode: str,
    x: Tensor,
    size: Sequence[Dim],
    strides: Sequence[Dim] | None,
    padding: str,
    data_format: str | None,
) -> Tensor:
    require(mode in ("max", "avg"), "the pooling mode is not known")
    narrow(x.dtype, REALS if mode == "max" else FLOATS)
    count = len(x.dims) - 2
    require(1 <= count <= 3, "pooling takes one to three spatial axes")
    _padding(padding, count)
    window, steps = per_axis(size, count), per_axis(size if strides is None else strides, count)
    name = f"nn.{mode}_pool{count}d"
    return in_format(data_format, x, lambda x: tf(name, x, window, steps, padding.upper()))


def _pooling(count: int) -> Model:
    def call(
        x: Tensor,
        pool_size: Ints,
        strides: Ints = (1,) * count,
        padding: Text = "valid",
        data_format: Text | None = None,
        pool_mode: Text = "max",
    ) -> Tensor:
        handles.with_rank(x.shape, count + 2)
        return pool(pool_mode, x, pool_size, strides, padding, data_format)

    return call


def _pool_op(mode: str) -> Model:
    def call(
        inputs: Tensor,
        pool_size: Ints,
        strides: Ints | None = None,
        padding: Text = "valid",
        data_format: Text | None = None,
    ) -> Tensor:
        return pool(mode, inputs, pool_size, strides, padding, data_format)

    return call


backend("pool2d")(_pooling(2))
backend("pool3d")(_pooling(3))
ops("max_pool")(_pool_op("max"))
ops("average_pool")(_pool_op("avg"))


@backend("resize_images")
def resize_images(
    x: Tensor, height_factor: Int, width_factor: Int, data_format: Text, interpolation: Text = "nearest"
) -> Tensor:
    if interpolation != "nearest":
        raise Unmodelled
    narrow(x.dtype, REALS)
    handles.with_rank(x.shape, *((4,) if is_channels_first(data_format) else (3, 4)))
    if x.rank == 3:  # the sizes are read as if there were a batch, and applied as if there were none
        return tf("image.resize", x, (x.dims[1] * height_factor, x.dims[2] * width_factor), interpolation)
    first = 2 if is_channels_first(data_format) else 1
    return repeat(repeat(x, height_factor, first), width_factor, first + 1)


@backend("bias_add")
def bias_add(x: Tensor, bias: Tensor, data_format: Text | None = None) -> Tensor:
    """A bias is a vector, or has all of the tensor's axes but the batch, with the channels last."""
    narrow(e.same_dtype(x, bias), NUMBERS)
    require(derive(_is_bias, x.rank, bias.rank), "the bias must be a vector, or have one axis less")
    if is_channels_first(data_format):
        channels, others = bias.dims[-1:], bias.dims[:-1]
        if not others:
            dimensions.merge_dims(x.dims[1], channels[0])
        return e.add(x, reshaping.reshape(bias, [1, *channels, *(others or [1] * (len(x.dims) - 2))]))
    return tf("nn.bias_add", x, bias) if bias.rank == 1 else e.add(x, bias)


def _is_bias(rank: int, bias_rank: int) -> bool:
    return rank >= 2 if bias_rank == 1 else bias_rank == rank - 1 and 3 <= rank <= 5
