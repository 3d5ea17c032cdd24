"""Convolution, pooling, padding and resizing. Channels come first, and the batch axis may be missing."""

import math
from collections.abc import Callable, Mapping, Sequence

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.library import Model
from codemods.libraries.models.torch import model
from codemods.libraries.models.torch.conventions import (
    changed_where,
    functional,
    of_ranks,
    per_axis,
    reader,
    stricter_before,
)
from codemods.libraries.models.torch.reductions import reduce
from codemods.libraries.parameters import Flag, Int, Ints, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Undetermined, narrow, require
from codemods.shapes.dimensions import Dim, DimensionHandle, at_least, merge_dims, same
from codemods.shapes.dtypes import FLOATS
from codemods.shapes.graph import build
from codemods.shapes.handles import ShapeHandle, dims_of, make_shape, with_rank
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import images, reshaping
from codemods.shapes.terms import term
from codemods.shapes.values import Symbolic, Tensor, Value, leaves, term_of

Sizes = Sequence[Dim] | int
_RANKS = {"linear": (3,), "bilinear": (4,), "bicubic": (4,), "trilinear": (5,)}


def _batched(x: Tensor, count: int, compute: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply an op on batches with channels last."""
    with_rank(x.shape, count + 1, count + 2)
    if x.rank == count + 1:
        return reshaping.squeeze(_batched(reshaping.expand_dims(x, 0), count, compute), [0])
    return images.channels_first(compute(images.channels_last(x)))


def _both_sides(padding: Sizes, count: int) -> list[tuple[Dim, Dim]]:
    return [(width, width) for width in per_axis(padding, count)]


def _with_bias(x: Tensor, bias: Tensor | None) -> Tensor:
    if bias is None:
        return x
    handles.merge(bias.shape, make_shape(x.dims[-1:]))
    return e.add(x, bias)


def _convolution(count: int) -> Model:
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Ints = (1,),
        padding: Value = 0,
        dilation: Ints = (1,),
        groups: Int = 1,
    ) -> Tensor:
        with_rank(weight.shape, count + 2)
        with_rank(input.shape, count + 1, count + 2)
        kernel = reshaping.transpose(weight, [*range(2, count + 2), 1, 0])
        strides, rates = per_axis(stride, count), per_axis(dilation, count)
        if isinstance(padding, str):
            is_same = {"same": True, "valid": False}[padding]
            require(not is_same or all(step == 1 for step in strides), "`same` needs a stride of 1")
            spans = [(width - 1) * rate * is_same for width, rate in zip(kernel.dims, rates, strict=False)]
            widths = [(span // 2, span - span // 2) for span in spans]
        else:
            widths = _both_sides(reader().integers(padding), count)
        return _batched(
            input,
            count,
            lambda x: _with_bias(images.convolve(x, kernel, strides, widths, rates, groups), bias),
        )

    return convolve


def _batch_with_numeric_padding(count: int) -> Callable[..., None]:
    def check(input: Tensor, *arguments: Value, **keywords: Value) -> None:
        with_rank(input.shape, count + 2)
        require(not any(isinstance(a, str) for a in (*arguments, *keywords.values())), "padding is a number")

    return check


def _spread(shape: ShapeHandle, kernel: ShapeHandle, *attrs: Value) -> ShapeHandle:
    *options, groups = attrs
    inputs, outputs, *widths = dims_of(kernel)
    dims = dims_of(shape)
    merge_dims(dims[-len(widths) - 1], inputs)
    dimensions.divide(inputs, groups, evenly=True)
    sizes = []
    for size, width, *setting in zip(dims[-len(widths) :], widths, *options, strict=True):
        stride, padding, extra, rate = setting
        require(at_least(dimensions.maximum(stride, rate) - 1, extra), "`output_padding` is too large")
        sizes.append((size - 1) * stride - 2 * padding + (width - 1) * rate + extra + 1)
        require(at_least(sizes[-1], 1), "the result would be empty")
    return make_shape([*dims[: -len(widths) - 1], outputs * groups, *sizes])


def _transposed(count: int) -> Model:
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Ints = (1,),
        padding: Ints = (0,),
        output_padding: Ints = (0,),
        groups: Int = 1,
        dilation: Ints = (1,),
    ) -> Tensor:
        with_rank(weight.shape, count + 2)
        with_rank(input.shape, count + 1, count + 2)
        options = [per_axis(option, count) for option in (stride, padding, output_padding, dilation)]
        result = build(
            "ConvTranspose", [input, weight], e.same_dtype(input, weight), _spread, *options, groups
        )
        if bias is None:
            return result
        handles.merge(bias.shape, make_shape([handles.dim_at(result.shape, -count - 1)]))
        return e.add(result, reshaping.reshape(bias, [-1, *[1] * count]))

    return convolve


def _skips_entries(window: Sizes, stride: Sizes | None) -> bool:
    if stride is None or term_of(stride) is term_of(window):
        return False
    sizes, steps = per_axis(window, 3), per_axis(stride, 3)
    return any(step > size for step, size in zip(steps, sizes, strict=False))


def may_overshoot(given: Mapping[str, Value]) -> bool:
    """Whether 1.7 may add a last window that starts beyond the input."""
    return bool(given.get("ceil_mode")) and _skips_entries(given["kernel_size"], given["stride"])


def _pool(
    op: str,
    x: Tensor,
    count: int,
    kernel: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    ceil: bool,
    *attrs: Value,
) -> Tensor:
    narrow(x.dtype, FLOATS)
    with_rank(x.shape, count + 1, count + 2)
    window, widths = per_axis(kernel, count), _both_sides(padding, count)
    for size, (width, _) in zip(window, widths, strict=True):
        require(at_least(size // 2, width), "the padding is more than half the window")
    strides = window if stride is None else per_axis(stride, count)
    if ceil and _skips_entries(kernel, stride):
        raise Unmodelled
    is_padded = not all(same(width, 0) for width, _ in widths)
    return _batched(x, count, lambda x: images.pool(op, x, window, strides, widths, ceil, *attrs * is_padded))


def _max_pool(count: int) -> Model:
    def pool(
        input: Tensor,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = (0,),
        dilation: Ints = (1,),
        ceil_mode: Flag = False,
    ) -> Tensor:
        if any(rate != 1 for rate in per_axis(dilation, count)):
            raise Undetermined
        return _pool("MaxPool", input, count, kernel_size, stride, padding, ceil_mode)

    return pool


def _average_pool(count: int) -> Model:
    def pool(
        input: Tensor,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = (0,),
        ceil_mode: Flag = False,
        count_include_pad: Flag = True,
    ) -> Tensor:
        return _pool("AvgPool", input, count, kernel_size, stride, padding, ceil_mode, count_include_pad)

    return pool


def _adaptive(op: str, count: int) -> Model:
    def pool(input: Tensor, output_size: Ints) -> Tensor:
        narrow(input.dtype, FLOATS)
        with_rank(input.shape, count + 1, count + 2)
        sizes = per_axis(output_size, count)
        if all(same(size, 1) for size in sizes):
            return reduce(op, input, range(-count, 0), True)
        return _batched(input, count, lambda x: images.resize(x, sizes, f"adaptive {op}", "asymmetric"))

    return pool


def _pools(count: int) -> dict[str, Model]:
    return {
        "max_pool": _max_pool(count),
        "avg_pool": _average_pool(count),
        "adaptive_avg_pool": _adaptive("Mean", count),
        "adaptive_max_pool": _adaptive("Max", count),
    }


FUNCTIONS: dict[str, Model] = {}
for _count in (1, 2, 3):
    for _name, _make in (("conv", _convolution), ("conv_transpose", _transposed)):
        _register = stricter_before(functional(f"{_name}{_count}d"), _batch_with_numeric_padding(_count))
        FUNCTIONS[f"{_name}{_count}d"] = _register(_make(_count))
    for _name, _function in _pools(_count).items():
        _ranks = (3,) if _count == 1 and _name != "max_pool" else (_count + 1, _count + 2)
        _names, _check = functional(f"{_name}{_count}d"), of_ranks(*_ranks)
        if _name.startswith("adaptive"):
            FUNCTIONS[f"{_name}{_count}d"] = stricter_before(_names, _check)(_function)
        else:
            FUNCTIONS[f"{_name}{_count}d"] = changed_where(_names, may_overshoot, _check)(_function)


def _padded(shape: ShapeHandle, _: ShapeHandle, widths: Sequence[Dim], mode: str) -> ShapeHandle:
    dims, count = list(dims_of(shape)), len(widths) // 2
    require(len(widths) % 2 == 0 and count <= len(dims), "the widths do not fit the axes")
    if mode != "constant":
        require(len(dims) - count in (1, 2) and 1 <= count <= 3, "this mode pads only spatial axes")
    for axis, (before, after) in enumerate(zip(widths[::2], widths[1::2], strict=True), 1):
        if mode in ("reflect", "circular"):
            room = dims[-axis] - (mode == "reflect")
            require(at_least(room, dimensions.maximum(before, after)), "the padding exceeds the axis")
        dims[-axis] += before + after
    return make_shape(dims)


def _batch_unless_constant(
    input: Tensor, pad: Sequence[Dim], mode: str = "constant", *_: Value, **__: Value
) -> None:
    if isinstance(mode, str) and mode != "constant" and not isinstance(pad, Symbolic):
        with_rank(input.shape, len(pad) // 2 + 2)


@stricter_before(functional("pad"), _batch_unless_constant)
def pad(input: Tensor, pad: Ints, mode: Text = "constant", value: Number | None = None) -> Tensor:
    """The widths start at the last axis."""
    filler = e.like(0 if value is None else value, input)
    return build("PadFromLast", [input, filler], input.dtype, _padded, pad, mode)


def _scale(size: Dim, factor: Value) -> Dim:
    if isinstance(factor, int):
        return size * factor
    if isinstance(size, int) and isinstance(factor, float):
        require(size * factor >= 1, "the result would be empty")
        return math.floor(size * factor)
    return dimensions.size(term("scaled", dimensions.key(size), term_of(factor)))


def _resized(shape: ShapeHandle, size: Sequence[Dim] | None, factor: Value, *_: Value) -> ShapeHandle:
    batch, channels, *spatial = dims_of(with_rank(shape, 3, 4, 5))
    if size is not None:
        require(len(size) in (1, len(spatial)), "there must be one size per spatial axis")
        return make_shape([batch, channels, *per_axis(size, len(spatial))])
    if isinstance(factor, Symbolic):
        raise Undetermined
    factors = factor if isinstance(factor, tuple) else (factor,) * len(spatial)
    require(len(factors) == len(spatial), "there must be one factor per spatial axis")
    return make_shape([batch, channels, *map(_scale, spatial, factors)])


def _factor(value: Value) -> Value:
    if isinstance(value, list | tuple):
        return tuple(map(_factor, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def may_drop_fraction(given: Mapping[str, Value]) -> bool:
    """1.7 ignores the fraction where the size stays (nearest, bicubic) or doubles (nearest)."""
    mode = given.get("mode", "nearest")
    if (isinstance(mode, str) and mode not in ("nearest", "bicubic")) or given.get(
        "recompute_scale_factor"
    ) is True:
        return False
    limit = 2 if isinstance(mode, str) and mode == "bicubic" else math.inf
    return given["size"] is None and not all(
        isinstance(factor, int | DimensionHandle | None)
        or (isinstance(factor, float) and not 1 < factor < limit)
        for factor in leaves(_factor(given["scale_factor"]))
    )


@changed_where(functional("interpolate"), may_drop_fraction)
def interpolate(
    input: Tensor,
    size: Ints | None = None,
    scale_factor: Value = None,
    mode: Text = "nearest",
    align_corners: Value = None,
    recompute_scale_factor: Value = None,
) -> Tensor:
    narrow(input.dtype, FLOATS | {"uint8"})
    with_rank(input.shape, 3, 4, 5)
    require(
        is_none(scale_factor) if size is not None else scale_factor is not None, "give a size or a factor"
    )
    if isinstance(mode, str):
        with_rank(input.shape, *_RANKS.get(mode, (3, 4, 5)))
        require(mode in _RANKS or is_none(align_corners), "only linear modes align corners")
        align_corners = False if align_corners is None else align_corners
    factor = None if size is not None else _factor(scale_factor)
    if size is not None and not isinstance(size, Symbolic) and len(size) == 1 and isinstance(input.rank, int):
        size = per_axis(size, input.rank - 2)
    recomputes = (
        None if isinstance(factor, int) or recompute_scale_factor is False else recompute_scale_factor
    )
    result = build(
        "Interpolate", [input], input.dtype, _resized, size, factor, mode, align_corners, recomputes
    )
    handles.doubt_rank(result.term, input.shape)
    return result


@changed_where(functional("upsample"), may_drop_fraction)
def upsample(
    input: Tensor,
    size: Ints | None = None,
    scale_factor: Value = None,
    mode: Text = "nearest",
    align_corners: Value = None,
) -> Tensor:
    return interpolate(input, size, scale_factor, mode, align_corners)


@changed_where(functional("upsample_nearest"), may_drop_fraction)
def upsample_nearest(input: Tensor, size: Ints | None = None, scale_factor: Value = None) -> Tensor:
    return interpolate(input, size, scale_factor)


@model(functional("upsample_bilinear"))
def upsample_bilinear(input: Tensor, size: Ints | None = None, scale_factor: Value = None) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)


def _sampled(shape: ShapeHandle, grid: ShapeHandle, *_: Value) -> ShapeHandle:
    batch, channels, *spatial = dims_of(with_rank(shape, 4, 5))
    count, *sizes, coordinates = dims_of(with_rank(grid, len(spatial) + 2))
    merge_dims(coordinates, len(spatial))
    return make_shape([merge_dims(batch, count), channels, *sizes])


@model(functional("grid_sample"))
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: Text = "bilinear",
    padding_mode: Text = "zeros",
    align_corners: Flag = False,
) -> Tensor:
    narrow(input.dtype, FLOATS)
    return build(
        "GridSample", [input, grid], e.same_dtype(input, grid), _sampled, mode, padding_mode, align_corners
    )


def _shuffled(shape: ShapeHandle, factor: Dim) -> ShapeHandle:
    *batch, channels, height, width = dims_of(handles.with_rank_at_least(shape, 3))
    return make_shape(
        [*batch, dimensions.divide(channels, factor * factor, evenly=True), height * factor, width * factor]
    )


@stricter_before(functional("pixel_shuffle"), of_ranks(4))
def pixel_shuffle(input: Tensor, upscale_factor: Int) -> Tensor:
    return build("PixelShuffle", [input], input.dtype, _shuffled, upscale_factor)
