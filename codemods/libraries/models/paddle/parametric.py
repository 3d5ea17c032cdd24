"""PReLU, bilinear products and spectral normalisation."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.common import layer, new_weights, weight
from codemods.libraries.models.paddle.activations import activated
from codemods.libraries.models.paddle.checks import unchecked
from codemods.libraries.models.paddle.support import floating, fluid, layers, ranked, top
from codemods.libraries.models.paddle.weighted import applied, made_layer
from codemods.libraries.parameters import Dtype, Ignored, Int, Ints, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import Term
from codemods.shapes.values import Layer, Symbolic, Tensor, Value


def _leaky(x: Tensor, weights: Term, count: Dim, *_: Value) -> Tensor:
    narrow(x.dtype, {"float32"})
    if not dimensions.same(count, 1):
        # One slope per channel is one for all where there is a single channel.
        unchecked(dimensions.same(count, handles.dim_at(ranked(x, 2).shape, 1)))
    return build("PRelu", [x, weight(weights, "weight", [count], "float32")], x.dtype, x.shape)


@top("nn.PReLU")
def prelu_layer(
    num_parameters: Int = 1, init: Number = 0.25, weight_attr: Value = None, *, name: Ignored = None
) -> Layer:
    return made_layer("PReLU", _leaky, num_parameters, init, weight_attr)


@layers("prelu")
def old_prelu(x: Tensor, mode: Text, param_attr: Value = None, name: Ignored = None) -> Tensor:
    """The slopes of channels have the shape [1,C,1,1], on which a `param_attr` may depend."""
    if mode == "all":
        return applied(prelu_layer(weight_attr=param_attr), x)
    if mode != "channel" or param_attr is not None:
        raise Unmodelled
    return applied(prelu_layer(handles.dim_at(ranked(x, 2).shape, 1)), x)


@fluid("dygraph.BilinearTensorProduct")
def old_bilinear_layer(
    input1_dim: Int,
    input2_dim: Int,
    output_dim: Int,
    name: Ignored = None,
    act: Value = None,
    param_attr: Value = None,
    bias_attr: Value = None,
    dtype: Dtype = "float32",
) -> Layer:
    weights = new_weights("Bilinear", input1_dim, input2_dim, output_dim, dtype, param_attr, bias_attr)

    def forward(x: Tensor, y: Tensor) -> Tensor:
        rows = handles.dim_at(handles.with_rank(x.shape, 2), 0)
        handles.merge(x.shape, handles.make_shape([rows, input1_dim]))
        handles.merge(y.shape, handles.make_shape([rows, input2_dim]))
        inputs = [x, y, weight(weights, "weight", [output_dim, input1_dim, input2_dim], dtype)]
        return activated(
            build("Bilinear", inputs, e.same_dtype(*inputs), handles.make_shape([rows, output_dim])), act
        )

    return layer("Bilinear", forward, weights, act)


@top("nn.Bilinear")
def bilinear_layer(
    in1_features: Int,
    in2_features: Int,
    out_features: Int,
    weight_attr: Value = None,
    bias_attr: Value = None,
    name: Ignored = None,
) -> Layer:
    return old_bilinear_layer(in1_features, in2_features, out_features, None, None, weight_attr, bias_attr)


@layers("bilinear_tensor_product")
def bilinear_tensor_product(
    x: Tensor,
    y: Tensor,
    size: Int,
    act: Value = None,
    name: Ignored = None,
    param_attr: Value = None,
    bias_attr: Value = None,
) -> Tensor:
    first, second = (handles.dim_at(handles.with_rank(floating(part).shape, 2), 1) for part in (x, y))
    made = old_bilinear_layer(first, second, size, None, act, param_attr, bias_attr, x.dtype)
    result: Tensor = made.forward(x, y)
    return result


def _normalized(x: Tensor, vectors: Term, dim: Dim, *options: Value) -> Tensor:
    """`vectors` stands for the random start of the power iteration."""
    handles.with_rank(floating(x).shape, 2, 3, 4, 5)
    require(dim >= 0, "the axis is negative")
    require(dim <= 1, "the axis is neither 0 nor 1")
    return e.unary("SpectralNorm", x, vectors, dim, *options)


@layers("spectral_norm")
@top("static.nn.spectral_norm")
def spectral_norm(
    weight: Tensor, dim: Int = 0, power_iters: Int = 1, eps: Number = 1e-12, name: Ignored = None
) -> Tensor:
    return _normalized(weight, new_weights("spectral_norm"), dim, power_iters, eps)


def _normalized_as_made(
    x: Tensor, vectors: Term, shape: Sequence[Dim], dtype: str, *options: Value
) -> Tensor:
    """Only the sizes of the two vectors are checked, so other shapes of as many elements pass."""
    unchecked(not isinstance(shape, Symbolic) and x.dims == tuple(shape))
    narrow(x.dtype, {dtype})
    return _normalized(x, vectors, *options)


@fluid("dygraph.SpectralNorm")
@top("nn.SpectralNorm")
def spectral_norm_layer(
    weight_shape: Ints, dim: Int = 0, power_iters: Int = 1, eps: Number = 1e-12, dtype: Dtype = "float32"
) -> Layer:
    return made_layer("SpectralNorm", _normalized_as_made, weight_shape, dtype, dim, power_iters, eps)
