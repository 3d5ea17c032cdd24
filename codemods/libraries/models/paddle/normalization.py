"""Normalisation layers, and layers without weights."""

from typing import Any

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import layer
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.activations import NEW_ACTS, activated
from codemods.libraries.models.paddle.checks import (
    is_known_below,
    unchecked,
    unchecked_division,
    unchecked_rank,
)
from codemods.libraries.models.paddle.images import (
    image,
    old_pooled,
)
from codemods.libraries.models.paddle.support import (
    floating,
    fluid,
    layers,
    ranked,
    top,
)
from codemods.libraries.models.paddle.weighted import applied, made_layer
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Ints, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import current, require, unify
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import DType
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Layer, Scalar, Tensor, Value


def _normalized(
    x: Tensor, weights: Term, dtype: DType, sizes: tuple[tuple[int, Dim], ...], *_: Value
) -> Tensor:
    """`sizes` pairs axes of the input with the sizes that the weights were made for."""
    unify(ranked(x, 2).dtype, dtype, "the input must have the dtype of the weights")
    for axis, size in sizes:
        dimensions.merge_dims(handles.dim_at(x.shape, axis), size)
    return e.unary("Normalize", floating(x), weights)


def _channel_axis(layout: str) -> int:
    return 1 if layout[1] == "C" else -1


def _batch_norm_layer(is_old: bool) -> Model:
    strict: Any = Flag if is_old else Bool

    def model(
        num_channels: Int,
        act: Value = None,
        is_test: Flag = False,
        momentum: Number = 0.9,
        epsilon: Number = 1e-5,
        param_attr: Value = None,
        bias_attr: Value = None,
        dtype: Dtype = "float32",
        data_layout: Text = "NCHW",
        in_place: Ignored = False,
        moving_mean_name: Value = None,
        moving_variance_name: Value = None,
        do_model_average_for_mean_and_var: Flag = True,
        use_global_stats: strict = False,
        trainable_statistics: strict = False,
    ) -> Layer:
        if (is_old and is_test) or not (is_old or act is None or act in NEW_ACTS):
            raise Unmodelled  # in 1.8, only a static graph heeds `is_test`
        if is_old and use_global_stats:
            require(param_attr is not None, "global statistics need a `param_attr`")
        sizes = ((_channel_axis(data_layout), num_channels),)
        names = (param_attr, bias_attr, moving_mean_name, moving_variance_name)
        flags = (is_test, do_model_average_for_mean_and_var, use_global_stats, trainable_statistics)
        return made_layer("BatchNorm", _normalized, dtype, sizes, momentum, epsilon, names, flags, act=act)

    return model


fluid("dygraph.BatchNorm")(_batch_norm_layer(is_old=True))
_new_batch_norm = top("nn.BatchNorm")(_batch_norm_layer(is_old=False))


@layers("batch_norm")
def batch_norm(
    input: Tensor,
    act: Value = None,
    is_test: Flag = False,
    momentum: Number = 0.9,
    epsilon: Number = 1e-5,
    param_attr: Value = None,
    bias_attr: Value = None,
    data_layout: Text = "NCHW",
    in_place: Ignored = False,
    name: Ignored = None,
    moving_mean_name: Value = None,
    moving_variance_name: Value = None,
    do_model_average_for_mean_and_var: Flag = True,
    use_global_stats: Flag = False,
) -> Tensor:
    channels = handles.dim_at(handles.with_rank(input.shape, 2, 3, 4, 5), _channel_axis(data_layout))
    statistics = (moving_mean_name, moving_variance_name, do_model_average_for_mean_and_var, use_global_stats)
    options = (is_test, momentum, epsilon, param_attr, bias_attr, floating(input).dtype, data_layout, None)
    return activated(applied(_new_batch_norm(channels, None, *options, *statistics), input), act)


def _layer_norm(
    shape: Value, epsilon: Scalar, scale: Value, shift: Value, dtype: DType, act: str | None = None
) -> Layer:
    dims = shape if isinstance(shape, tuple) else None
    sizes = tuple((place - len(dims), size) for place, size in enumerate(dims)) if dims else ()
    return made_layer(
        "LayerNorm", _normalized, dtype, sizes, dims is None and shape, epsilon, scale, shift, act=act
    )


@top("nn.LayerNorm")
def layer_norm_layer(
    normalized_shape: Ints,
    epsilon: Number = 1e-5,
    *,
    dtype: Dtype = "float32",
    weight_attr: Value = None,
    bias_attr: Value = None,
    name: Ignored = None,
) -> Layer:
    return _layer_norm(normalized_shape, epsilon, weight_attr, bias_attr, dtype)


@fluid("dygraph.LayerNorm")
def old_layer_norm_layer(
    normalized_shape: Ints,
    scale: Flag = True,
    shift: Flag = True,
    epsilon: Number = 1e-5,
    param_attr: Value = None,
    bias_attr: Value = None,
    act: Value = None,
    dtype: Dtype = "float32",
) -> Layer:
    return _layer_norm(normalized_shape, epsilon, scale and param_attr, shift and bias_attr, dtype, act)


@layers("layer_norm")
def layer_norm(
    input: Tensor,
    scale: Flag = True,
    shift: Flag = True,
    begin_norm_axis: Int = 1,
    epsilon: Number = 1e-5,
    param_attr: Value = None,
    bias_attr: Value = None,
    act: Value = None,
    name: Ignored = None,
) -> Tensor:
    shape = ranked(floating(input), begin_norm_axis.__index__() + 1).dims[begin_norm_axis:]
    return applied(
        old_layer_norm_layer(shape, scale, shift, epsilon, param_attr, bias_attr, act, input.dtype), input
    )


def _normalized_in_groups(
    x: Tensor, weights: Term, dtype: DType, groups: Dim, channels: Dim, layout: str, *options: Value
) -> Tensor:
    """Without weights, the number of channels that the layer was made for is not looked at."""
    axis, has_weights = _channel_axis(layout), any(attr is not False for attr in options[1:])
    dimensions.divide(handles.dim_at(x.shape, axis), groups, evenly=True)
    return _normalized(x, weights, dtype, ((axis, channels),) * has_weights)


def _old_normalized_in_groups(
    x: Tensor, weights: Term, dtype: DType, groups: Dim, channels: Dim, layout: str, *options: Value
) -> Tensor:
    """The kernel reads four sizes whatever the rank, and lets the last group be smaller."""
    count = unchecked_rank(x, 4).dims[_channel_axis(layout)]
    unchecked_division(count, groups)
    return _normalized_in_groups(x, weights, dtype, groups, channels, layout, *options)


@top("nn.GroupNorm")
def group_norm_layer(
    num_groups: Int,
    num_channels: Int,
    epsilon: Number = 1e-5,
    *,
    dtype: Dtype = "float32",
    weight_attr: Value = None,
    bias_attr: Value = None,
    data_format: Text = "NCHW",
    name: Ignored = None,
) -> Layer:
    options = (num_groups, num_channels, data_format, epsilon, weight_attr, bias_attr)
    return made_layer("GroupNorm", _normalized_in_groups, dtype, *options)


@fluid("dygraph.GroupNorm")
def old_group_norm_layer(
    channels: Int,
    groups: Int,
    epsilon: Number = 1e-5,
    param_attr: Value = None,
    bias_attr: Value = None,
    act: Value = None,
    data_layout: Text = "NCHW",
    dtype: Dtype = "float32",
) -> Layer:
    attrs = (False if attr is None else attr for attr in (param_attr, bias_attr))  # no weights by default
    options = (groups, channels, data_layout, epsilon, *attrs)
    made = made_layer("GroupNorm", _old_normalized_in_groups, dtype, *options, act=act)
    return layer("UncheckedGroupNorm", made.forward, made.term)


@layers("group_norm")
def group_norm(
    input: Tensor,
    groups: Int,
    epsilon: Number = 1e-5,
    param_attr: Value = None,
    bias_attr: Value = None,
    act: Value = None,
    data_layout: Text = "NCHW",
    name: Ignored = None,
) -> Tensor:
    channels = handles.dim_at(floating(input).shape, _channel_axis(data_layout))
    options = (groups, channels, data_layout, epsilon, param_attr, bias_attr)
    return applied(made_layer("GroupNorm", _old_normalized_in_groups, input.dtype, *options, act=act), input)


def _normalized_image(x: Tensor, *configuration: Value) -> Tensor:
    return _normalized(image(x, 2), *configuration)


@top("nn.InstanceNorm2D")
def instance_norm_layer(
    num_features: Int, epsilon: Number = 1e-5, *, weight_attr: Value = None, bias_attr: Value = None
) -> Layer:
    sizes = ((1, num_features),)
    return made_layer("InstanceNorm", _normalized_image, "float32", sizes, epsilon, weight_attr, bias_attr)


@layers("instance_norm")
def instance_norm(
    input: Tensor,
    epsilon: Number = 1e-5,
    param_attr: Value = None,
    bias_attr: Value = None,
    name: Ignored = None,
) -> Tensor:
    if input.rank != 4 or input.dtype != "float32":
        raise Unmodelled
    made = instance_norm_layer(input.dims[1], epsilon, weight_attr=param_attr, bias_attr=bias_attr)
    return applied(made, input)


def _dropout(rate: Scalar, mode: str, downscale: str) -> Layer:
    """The layer follows `train()` and `eval()`, so whether it drops anything stays open."""
    upscales = {downscale: False, "upscale_in_train": True}[mode]

    def forward(x: Tensor) -> Tensor:
        return e.unary(
            "DropoutLayer", floating(x), e.like(rate, x), upscales, current().draw(term("dropout"))
        )

    return layer("Dropout", forward, rate, upscales)


@fluid("dygraph.Dropout")
def old_dropout_layer(p: Number = 0.5, *, dropout_implementation: Text = "downgrade_in_infer") -> Layer:
    return _dropout(p, dropout_implementation, "downgrade_in_infer")


@top("nn.Dropout")
def dropout_layer(p: Number = 0.5, *, mode: Text = "upscale_in_train", name: Ignored = None) -> Layer:
    return _dropout(p, mode, "downscale_in_infer")


@fluid("dygraph.Pool2D")
def pool_layer(
    pool_size: Value = -1,
    pool_type: Text = "max",
    pool_stride: Value = 1,
    pool_padding: Value = 0,
    global_pooling: Flag = False,
    use_cudnn: Ignored = True,
    ceil_mode: Flag = False,
    exclusive: Flag = True,
) -> Layer:
    window = (
        (None, pool_type, None, None) if global_pooling else (pool_size, pool_type, pool_stride, pool_padding)
    )
    unchecked(not is_known_below(window, 0))
    border = (False, True) if global_pooling else (ceil_mode, exclusive or pool_type == "max")

    def forward(x: Tensor) -> Tensor:
        return old_pooled(
            image(x, 2), pool_size, pool_type, pool_stride, pool_padding, global_pooling, *border, "NCHW"
        )

    return layer("Pool2D", forward, *window, global_pooling, *border)


@top("nn.MaxPool2D")
def max_pool_layer(
    kernel_size: Value, stride: Value = None, padding: Value = 0, *, ceil_mode: Bool = False
) -> Layer:
    return pool_layer(
        kernel_size, "max", kernel_size if stride is None else stride, padding, ceil_mode=ceil_mode
    )


@top("nn.AvgPool2D")
def avg_pool_layer(
    kernel_size: Value,
    stride: Value = None,
    padding: Value = 0,
    ceil_mode: Bool = False,
    exclusive: Bool = True,
) -> Layer:
    stride = kernel_size if stride is None else stride
    if not exclusive and (ceil_mode or stride != 1):
        raise Unmodelled  # a window that overhangs the padding has another divisor than in 1.8
    return pool_layer(kernel_size, "avg", stride, padding, ceil_mode=ceil_mode, exclusive=exclusive)


def _global_pool_layer(kind: str) -> Model:
    def model(output_size: Int) -> Layer:
        if output_size != 1:
            raise Unmodelled
        return pool_layer(pool_type=kind, global_pooling=True)

    return model


top("nn.AdaptiveAvgPool2D")(_global_pool_layer("avg"))
top("nn.AdaptiveMaxPool2D")(_global_pool_layer("max"))
