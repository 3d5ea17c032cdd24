"""Pooling and resizing."""

from collections.abc import Sequence
from math import floor

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.flags import Bool, OnlyBool
from codemods.libraries.models.paddle.checks import is_known_below, unchecked
from codemods.libraries.models.paddle.reductions import reduce
from codemods.libraries.models.paddle.support import floating, functional, layers
from codemods.libraries.parameters import Flag, Ignored, Int, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import ShapeError, Undetermined, require
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.graph import build
from codemods.shapes.ops import images
from codemods.shapes.values import Scalar, Tensor, Value, term_of

FIRST = {2: "NCHW", 3: "NCDHW"}


def per_axis(value: Value, count: int) -> tuple[Dim, ...]:
    unchecked(not is_known_below(value, 0))
    sizes = tuple(value) if isinstance(value, list | tuple) else (value,) * count
    if not all(isinstance(size, int | DimensionHandle) for size in sizes):
        raise Undetermined
    require(len(sizes) == count, f"{count} sizes are needed")
    return sizes


def padding_of(value: Value, count: int) -> images.Padding:
    if isinstance(value, str):
        require(value.upper() in ("SAME", "VALID"), f"there is no padding {value!r}")
        return "same" if value.upper() == "SAME" else [(0, 0)] * count
    if isinstance(value, list | tuple) and len(value) == 2 * count:
        widths = per_axis(value, 2 * count)
        return list(zip(widths[::2], widths[1::2], strict=True))
    return [(width, width) for width in per_axis(value, count)]


def image(x: Tensor, count: int) -> Tensor:
    handles.with_rank(x.shape, count + 2)
    return floating(x)


def to_last(x: Tensor, layout: str) -> Tensor:
    return images.channels_last(x) if layout[1] == "C" else x


def from_last(x: Tensor, layout: str) -> Tensor:
    return images.channels_first(x) if layout[1] == "C" else x


def spans_of(window: Sequence[Dim], dilations: Sequence[Dim]) -> list[Dim]:
    return [(width - 1) * gap + 1 for width, gap in zip(window, dilations, strict=True)]


def overhung(
    sizes: Sequence[Dim], spans: Sequence[Dim], strides: Sequence[Dim], padding: images.Padding
) -> images.Padding:
    """The number of windows is rounded towards zero, so the first may overhang by less than a stride."""
    if isinstance(padding, str):
        return padding
    widened = []
    for size, span, stride, (before, after) in zip(sizes, spans, strides, padding, strict=True):
        excess = span - size - before - after
        require(dimensions.at_least(stride - 1, excess), "the window is larger than the input")
        overhang = 0 if dimensions.same(stride, 1) else dimensions.maximum(excess, 0)
        widened.append((before, after + overhang))
    return widened


@shared("rank")
def pooled(
    x: Tensor, op: str, size: Value, stride: Value, padding: Value, ceil: bool, divisor: str, layout: str
) -> Tensor:
    """With `ceil`, no window is ever dropped. `divisor` says what an average at the border is divided by.

    That is the input's "entries", those with the "padded" ones, or the whole "window", which may overhang.
    """
    count, last = len(x.dims) - 2, to_last(x, layout)
    window, strides, widths = per_axis(size, count), per_axis(stride, count), padding_of(padding, count)
    if ceil and isinstance(widths, str):  # only windows with gaps between them leave something to round up
        unchecked(all(width >= step for width, step in zip(window, strides, strict=True)))
    if not ceil or isinstance(widths, str):
        reach = overhung(last.dims[1:-1], window, strides, widths)
        is_inside = term_of(reach) is term_of(widths)
        border = "window" if is_inside and divisor == "padded" else divisor
        return from_last(images.pool(op, last, window, strides, reach, False, border), layout)
    spans = zip(last.dims[1:-1], window, strides, widths, strict=True)
    sizes = [(length + sum(pads) - width + step - 1) // step + 1 for length, width, step, pads in spans]
    shape = handles.make_shape([last.dims[0], *sizes, last.dims[-1]])
    return from_last(build(op, [last], x.dtype, shape, window, strides, widths, True, divisor), layout)


def old_pooled(
    x: Tensor,
    size: Value,
    kind: str,
    stride: Value,
    padding: Value,
    whole: bool,
    ceil: bool,
    exclusive: bool,
    layout: str,
) -> Tensor:
    if kind not in ("max", "avg"):
        raise ShapeError(f"there is no pooling {kind!r}")
    if whole:
        return _adaptive(x, kind, 1, layout)
    divisor = "" if kind == "max" else "entries" if exclusive else "window"
    return pooled(x, f"{kind.title()}Pool", size, stride, padding, ceil, divisor, layout)


@shared("rank")
def _adaptive(x: Tensor, kind: str, size: Value, layout: str) -> Tensor:
    count = len(x.dims) - 2
    sizes = per_axis(size, count)
    if all(dimensions.same(length, 1) for length in sizes):
        first = 2 if layout[1] == "C" else 1
        return reduce({"max": "Max", "avg": "Mean"}[kind], x, tuple(range(first, first + count)), True)
    return from_last(images.resize(to_last(x, layout), sizes, f"adaptive {kind}", "asymmetric"), layout)


def _pooling(count: int) -> None:
    first = FIRST[count]

    @layers(f"pool{count}d")
    def pool(
        input: Tensor,
        pool_size: Value = -1,
        pool_type: Text = "max",
        pool_stride: Value = 1,
        pool_padding: Value = 0,
        global_pooling: Flag = False,
        use_cudnn: Ignored = True,
        ceil_mode: Flag = False,
        name: Ignored = None,
        exclusive: Flag = True,
        data_format: Text = first,
    ) -> Tensor:
        window = (pool_size, pool_type, pool_stride, pool_padding)
        return old_pooled(image(input, count), *window, global_pooling, ceil_mode, exclusive, data_format)

    @functional(f"max_pool{count}d")
    def max_pool(
        x: Tensor,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        *,
        ceil_mode: Bool = False,
        data_format: Text = first,
        name: Ignored = None,
    ) -> Tensor:
        stride = kernel_size if stride is None else stride
        return pooled(image(x, count), "MaxPool", kernel_size, stride, padding, ceil_mode, "", data_format)

    @functional(f"avg_pool{count}d")
    def avg_pool(
        x: Tensor,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        ceil_mode: Bool = False,
        exclusive: Bool = True,
        *,
        data_format: Text = first,
        name: Ignored = None,
    ) -> Tensor:
        stride, divisor = kernel_size if stride is None else stride, "entries" if exclusive else "padded"
        return pooled(
            image(x, count), "AvgPool", kernel_size, stride, padding, ceil_mode, divisor, data_format
        )

    @layers(f"adaptive_pool{count}d")
    def adaptive_pool(
        input: Tensor, pool_size: Value, pool_type: Text = "max", *, name: Ignored = None
    ) -> Tensor:
        return _adaptive(image(input, count), pool_type, pool_size, first)

    @functional(f"adaptive_avg_pool{count}d")
    def adaptive_avg_pool(
        x: Tensor, output_size: Value, data_format: Text = first, name: Ignored = None
    ) -> Tensor:
        return _adaptive(image(x, count), "avg", output_size, data_format)

    @functional(f"adaptive_max_pool{count}d")
    def adaptive_max_pool(x: Tensor, output_size: Value, *, name: Ignored = None) -> Tensor:
        return _adaptive(image(x, count), "max", output_size, first)


_pooling(2)
_pooling(3)


@shared("rank")
def _resized(
    x: Tensor, size: Value, scale: Scalar | None, mode: str, grid: str, layout: str, is_old: bool
) -> Tensor:
    """The newest version samples by a fractional scale itself; the oldest by the ratio of the sizes."""
    last = to_last(x, layout)
    if size is not None:
        return from_last(images.resize(last, per_axis(size, len(x.dims) - 2), mode, grid), layout)
    if not isinstance(scale, int | float):
        raise Undetermined
    if scale == int(scale):
        sizes = [length * int(scale) for length in last.dims[1:-1]]
        if mode == "nearest" and scale <= 2:
            grid = "asymmetric"  # doubling picks the same entries on either grid
        return from_last(images.resize(last, sizes, mode, grid), layout)
    sizes = [
        floor(n * scale) if isinstance(n, int) else dimensions.size("scaled", dimensions.key(n), repr(scale))
        for n in last.dims[1:-1]
    ]
    ratio = () if is_old or grid == "corners" else (scale,)
    return from_last(images.resize(last, sizes, mode, grid, *ratio), layout)


def _resize(
    x: Tensor,
    size: Value,
    scale: Scalar | None,
    mode: str,
    corners: bool,
    align: Dim,
    layout: str,
    is_old: bool,
) -> Tensor:
    require(size is not None or scale is not None, "a size or a scale is needed")
    count = {"nearest": 2, "bilinear": 2, "trilinear": 3}[mode]
    grid = "corners" if corners else "asymmetric" if mode == "nearest" or align == 1 else "half-pixel"
    is_old = is_old and size is None and not corners
    return _resized(image(x, count), size, scale if size is None else None, mode, grid, layout, is_old)


@layers("image_resize")
def image_resize(
    input: Tensor,
    out_shape: Value = None,
    scale: Number | None = None,
    name: Ignored = None,
    resample: Text = "BILINEAR",
    *,
    align_corners: OnlyBool = True,
    align_mode: Int = 1,
    data_format: Text = "NCHW",
) -> Tensor:
    return _resize(input, out_shape, scale, resample.lower(), align_corners, align_mode, data_format, True)


layers("interpolate")(image_resize)


def _old_resize(mode: str, layout: str) -> Model:
    def model(
        input: Tensor,
        out_shape: Value = None,
        scale: Number | None = None,
        name: Ignored = None,
        *,
        align_corners: OnlyBool = True,
        align_mode: Int = 1,
        data_format: Text = layout,
    ) -> Tensor:
        return _resize(input, out_shape, scale, mode, align_corners, align_mode, data_format, True)

    return model


for _mode, _count in {"nearest": 2, "bilinear": 2, "trilinear": 3}.items():
    layers(f"resize_{_mode}")(_old_resize(_mode, FIRST[_count]))


@functional("interpolate upsample")
def interpolate(
    x: Tensor,
    size: Value = None,
    scale_factor: Number | None = None,
    mode: Text = "nearest",
    align_corners: OnlyBool = False,
    align_mode: Int = 0,
    data_format: Text | None = None,
    *,
    name: Ignored = None,
) -> Tensor:
    mode = mode.lower()
    require(not (align_corners and mode == "nearest"), "nearest neighbours cannot align the corners")
    if mode == "nearest" and x.rank != 4:
        raise Unmodelled
    layout = data_format or FIRST[3 if mode == "trilinear" else 2]
    return _resize(x, size, scale_factor, mode, align_corners, align_mode, layout, False)
