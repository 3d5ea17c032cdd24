"""Layers of `torch.nn`. Their weights take the input's dtype, since a module can be cast after it is made."""

import inspect
from collections.abc import Sequence
from functools import partial, wraps

from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.torch import LIBRARY, NEW, OLD, activations, images, model, structure
from codemods.libraries.models.torch.arithmetic import FLOAT_FUNCTIONS
from codemods.libraries.models.torch.conventions import changed_where, per_axis
from codemods.libraries.parameters import Flag, Int, Ints, Number
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, Undetermined, current, narrow
from codemods.shapes.dimensions import Dim, merge_dims
from codemods.shapes.dtypes import FLOATS
from codemods.shapes.graph import build
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Layer, Tensor, Value, term_of


def _applying(function: Model) -> Model:
    """The layer that calls a function: it takes the function's arguments, but for the first."""
    signature = inspect.signature(function, eval_str=True)
    options = inspect.Signature(list(signature.parameters.values())[1:], return_annotation=Layer)

    def construct(*arguments: Value, **keywords: Value) -> Layer:
        def forward(input: Tensor) -> Tensor:
            result: Tensor = function(input, *arguments, **keywords)
            return result

        bound = options.bind(*arguments, **keywords)
        bound.apply_defaults()
        return Layer(term("layer", function, term_of(bound.args), term_of(bound.kwargs)), forward)

    construct.__signature__ = options  # type: ignore[attr-defined]
    return construct


def _dropout(name: str) -> Model:
    def dropout(input: Tensor, p: Number = 0.5, inplace: Value = False) -> Tensor:
        result: Tensor = activations.DROPOUTS[name](input, p, "while training", inplace)
        return result

    return dropout


def _softmax(name: str) -> Model:
    def softmax(input: Tensor, dim: Int | None = None) -> Tensor:
        result: Tensor = activations.SOFTMAXES[name](input, dim)
        return result

    return softmax


def _flatten(input: Tensor, start_dim: Int = 1, end_dim: Int = -1) -> Tensor:
    return structure.flatten(input, start_dim, end_dim)


def _identity(input: Tensor) -> Tensor:
    return input


def _padding(mode: str) -> Model:
    def pad(input: Tensor, padding: Ints) -> Tensor:
        return images.pad(input, per_axis(padding, 4), mode)

    return pad


def _max_pool(count: int) -> Model:
    def pool(
        input: Tensor,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = (0,),
        dilation: Ints = (1,),
        *,
        ceil_mode: Flag = False,
    ) -> Tensor:
        result: Tensor = images.FUNCTIONS[f"max_pool{count}d"](
            input, kernel_size, stride, padding, dilation, ceil_mode
        )
        return result

    return pool


_WITHOUT_WEIGHTS: dict[str, Model] = {
    "ReLU": activations.relu,
    "ReLU6": activations.relu6,
    "LeakyReLU": activations.leaky_relu,
    "ELU": activations.elu,
    "GELU": activations.gelu,
    "SiLU": activations.silu,
    "SELU": activations.PLAIN["selu"],
    "Hardswish": activations.PLAIN["hardswish"],
    "Hardsigmoid": activations.PLAIN["hardsigmoid"],
    "Softplus": activations.softplus,
    "LogSigmoid": activations.logsigmoid,
    "Softsign": activations.softsign,
    "Threshold": activations.threshold,
    "ZeroPad2d": _padding("constant"),
    "ReflectionPad2d": _padding("reflect"),
    "ReplicationPad2d": _padding("replicate"),
    "Sigmoid": FLOAT_FUNCTIONS["sigmoid"],
    "Tanh": FLOAT_FUNCTIONS["tanh"],
    "Softmax": _softmax("softmax"),
    "LogSoftmax": _softmax("log_softmax"),
    "Dropout": _dropout("dropout"),
    "Dropout2d": _dropout("dropout2d"),
    "Flatten": _flatten,
    "Identity": _identity,
    "PixelShuffle": images.pixel_shuffle,
    **{f"MaxPool{count}d": _max_pool(count) for count in (1, 2, 3)},
    **{
        f"{name.title().replace('_', '')}{count}d": images.FUNCTIONS[f"{name}{count}d"]
        for name in ("avg_pool", "adaptive_avg_pool", "adaptive_max_pool")
        for count in (1, 2, 3)
    },
}
for _name, _function in _WITHOUT_WEIGHTS.items():
    if _name.startswith(("MaxPool", "AvgPool")):
        changed_where(f"torch.nn.{_name}", images.may_overshoot)(_applying(_function))
    else:
        model(f"torch.nn.{_name}")(_applying(_function))


for _version, _function in activations.HARDTANH.items():
    model("torch.nn.Hardtanh", _version, _version)(_applying(_function))
_upsample = changed_where("torch.nn.Upsample", images.may_drop_fraction)(_applying(images.upsample))


def _upsampling(mode: str, align_corners: bool | None) -> Model:
    def construct(size: Ints | None = None, scale_factor: Value = None) -> Layer:
        layer: Layer = _upsample(size, scale_factor, mode, align_corners)
        return layer

    return construct


changed_where("torch.nn.UpsamplingNearest2d", images.may_drop_fraction)(_upsampling("nearest", None))
model("torch.nn.UpsamplingBilinear2d")(_upsampling("bilinear", True))


def _weight(weights: Term, part: str, dims: Sequence[Dim], x: Tensor) -> Tensor:
    narrow(x.dtype, FLOATS)
    return common.weight(weights, part, dims, x.dtype)


@model("torch.nn.Linear")
def linear(in_features: Int, out_features: Int, bias: Flag = True) -> Layer:
    weights = common.new_weights("Linear", in_features, out_features, bias)

    def forward(input: Tensor) -> Tensor:
        merge_dims(handles.dim_at(input.shape, -1), in_features)
        offset = _weight(weights, "bias", [out_features], input) if bias else None
        return activations.linear(
            input, _weight(weights, "weight", [out_features, in_features], input), offset
        )

    return common.layer("Linear", forward, weights, in_features=in_features, out_features=out_features)


def _embeddings(version: str) -> dict[str, Model]:
    def embedding(num_embeddings: Int, embedding_dim: Int, padding_idx: Value = None) -> Layer:
        weights = common.new_weights("Embedding", num_embeddings, embedding_dim, padding_idx)

        def forward(input: Tensor) -> Tensor:
            dtype = Choice(term("dtype", weights), FLOATS)
            table = common.weight(weights, "weight", [num_embeddings, embedding_dim], dtype)
            result: Tensor = LIBRARY.models[version]["torch.nn.functional.embedding"](input, table)
            return result

        return common.layer("Embedding", forward, weights, embedding_dim=embedding_dim)

    return {"Embedding": embedding}


def _convolving(
    name: str, count: int, version: str, sizes: Sequence[Value], bias: bool, **options: Value
) -> Layer:
    inputs, outputs, kernel_size = sizes
    groups, function = options["groups"], f"torch.nn.functional.{name}{count}d"
    first, second = (outputs, inputs) if name == "conv" else (inputs, outputs)
    dimensions.divide(first, groups, evenly=True)
    dims = [first, dimensions.divide(second, groups, evenly=True), *per_axis(kernel_size, count)]
    weights = common.new_weights(function, dims, bias)

    def forward(input: Tensor) -> Tensor:
        offset = _weight(weights, "bias", [outputs], input) if bias else None
        result: Tensor = LIBRARY.models[version][function](
            input, _weight(weights, "weight", dims, input), offset, **options
        )
        return result

    return common.layer(function, forward, weights, options, in_channels=inputs, out_channels=outputs)


def _convolutions(count: int, version: str) -> dict[str, Model]:
    def plain(
        in_channels: Int,
        out_channels: Int,
        kernel_size: Ints,
        stride: Ints = (1,),
        padding: Value = 0,
        dilation: Ints = (1,),
        groups: Int = 1,
        bias: Flag = True,
    ) -> Layer:
        sizes = (in_channels, out_channels, kernel_size)
        return _convolving(
            "conv",
            count,
            version,
            sizes,
            bias,
            stride=stride,
            padding=padding,
            dilation=dilation,
            groups=groups,
        )

    def transposed(
        in_channels: Int,
        out_channels: Int,
        kernel_size: Ints,
        stride: Ints = (1,),
        padding: Ints = (0,),
        output_padding: Ints = (0,),
        groups: Int = 1,
        bias: Flag = True,
    ) -> Layer:
        sizes = (in_channels, out_channels, kernel_size)
        options = {"stride": stride, "padding": padding, "output_padding": output_padding, "groups": groups}
        return _convolving("conv_transpose", count, version, sizes, bias, **options)

    return {f"Conv{count}d": plain, f"ConvTranspose{count}d": transposed}


# These layers call the function of their own version, which is stricter in 1.7.
for _make in [partial(_embeddings), *(partial(_convolutions, count) for count in (1, 2, 3))]:
    _older = _make(OLD)
    for _name, _function in _make(NEW).items():
        model(f"torch.nn.{_name}", until=OLD)(wraps(_function)(_older[_name]))
        model(f"torch.nn.{_name}", since=NEW)(_function)


def _normalizing(name: str, ranks: Sequence[int], channels: Dim, *configuration: Value) -> Layer:
    """What such a layer computes depends on its statistics and its mode, so it is one op."""
    weights = common.new_weights(name, channels, *configuration)

    def forward(input: Tensor) -> Tensor:
        narrow(input.dtype, FLOATS)
        merge_dims(handles.dim_at(handles.with_rank(input.shape, *ranks), 1), channels)
        return build(name, [input], input.dtype, input.shape, weights, current().draw(weights))

    return common.layer(name, forward, weights)


def _batch_norm(*ranks: int) -> Model:
    def construct(
        num_features: Int,
        eps: Value = 1e-5,
        momentum: Value = 0.1,
        affine: Value = True,
        track_running_stats: Value = True,
    ) -> Layer:
        return _normalizing(
            "BatchNorm", ranks, num_features, eps, momentum, affine, track_running_stats, ranks
        )

    return construct


for _count, _ranks in ((1, (2, 3)), (2, (4,)), (3, (5,))):
    model(f"torch.nn.BatchNorm{_count}d")(_batch_norm(*_ranks))


@model("torch.nn.GroupNorm")
def group_norm(num_groups: Int, num_channels: Int, eps: Value = 1e-5, affine: Value = True) -> Layer:
    dimensions.divide(num_channels, num_groups, evenly=True)
    return _normalizing("GroupNorm", range(2, handles.MAX_RANK + 1), num_channels, num_groups, eps, affine)


@model("torch.nn.LayerNorm")
def layer_norm(normalized_shape: Ints, eps: Number = 1e-5, elementwise_affine: Flag = True) -> Layer:
    weights = common.new_weights("LayerNorm", normalized_shape, eps, elementwise_affine)

    def forward(input: Tensor) -> Tensor:
        scale, offset = (
            _weight(weights, part, normalized_shape, input) if elementwise_affine else None
            for part in ("weight", "bias")
        )
        return activations.layer_norm(input, normalized_shape, scale, offset, eps)

    return common.layer("LayerNorm", forward, weights)


@model("torch.nn.Sequential")
def sequential(*layers: Value) -> Layer:
    if not all(isinstance(layer, Layer) for layer in layers):
        raise Undetermined

    def forward(input: Tensor) -> Tensor:
        for layer in layers:
            input = layer.forward(input)
        return input

    return common.layer("Sequential", forward, *layers)
