"""Dense and embedding layers. A static-graph function makes a layer and applies it at once."""

from collections.abc import Callable

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import layer, new_weights, weight
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.activations import activated
from codemods.libraries.models.paddle.creation import without_last_axis
from codemods.libraries.models.paddle.products import folded
from codemods.libraries.models.paddle.support import (
    INDICES,
    floating,
    fluid,
    functional,
    layers,
    ranked,
    top,
)
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Ints
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow
from codemods.shapes.dimensions import Dim
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, products
from codemods.shapes.terms import Term
from codemods.shapes.values import Layer, Tensor, Value


def made_layer(
    name: str, apply: Callable[..., Tensor], *configuration: Value, act: str | None = None
) -> Layer:
    """`apply` takes the input, a term for the weights, and the configuration."""
    weights = new_weights(name, *configuration)

    def forward(x: Tensor) -> Tensor:
        return activated(apply(x, weights, *configuration), act)

    return layer(name, forward, weights, act)


def applied(made: Layer, x: Tensor) -> Tensor:
    result: Tensor = made.forward(x)
    return result


@functional("linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, name: Ignored = None) -> Tensor:
    result = products.matmul(x, weight)
    return result if bias is None else e.add(result, bias)


def _dense(x: Tensor, weights: Term, inputs: Dim, outputs: Dim, dtype: str, _: Value, bias: Value) -> Tensor:
    offset = None if bias is False else weight(weights, "bias", [outputs], dtype)
    return linear(x, weight(weights, "weight", [inputs, outputs], dtype), offset)


@fluid("dygraph.Linear")
def old_linear_layer(
    input_dim: Int,
    output_dim: Int,
    param_attr: Value = None,
    bias_attr: Value = None,
    act: Value = None,
    dtype: Dtype = "float32",
) -> Layer:
    return made_layer("Linear", _dense, input_dim, output_dim, dtype, param_attr, bias_attr, act=act)


@top("nn.Linear")
def linear_layer(
    in_features: Int,
    out_features: Int,
    weight_attr: Value = None,
    bias_attr: Value = None,
    name: Ignored = None,
) -> Layer:
    return old_linear_layer(in_features, out_features, weight_attr, bias_attr)


def _fully_connected(x: Tensor, size: Dim, kept: Dim, weight_attr: Value, bias_attr: Value) -> Tensor:
    rows = floating(ranked(x, 2)) if dimensions.same(kept, -1) else folded(floating(x), kept)
    inputs = handles.dim_at(rows.shape, -1)
    return applied(old_linear_layer(inputs, size, weight_attr, bias_attr, dtype=x.dtype), rows)


@layers("fc")
def old_fc(
    input: Tensor,
    size: Int,
    num_flatten_dims: Int = 1,
    param_attr: Value = None,
    bias_attr: Value = None,
    act: Value = None,
    name: Ignored = None,
) -> Tensor:
    return activated(_fully_connected(input, size, num_flatten_dims, param_attr, bias_attr), act)


@top("static.nn.fc")
def fc(
    x: Tensor,
    size: Int,
    num_flatten_dims: Int = 1,
    weight_attr: Value = None,
    bias_attr: Value = None,
    activation: Value = None,
    name: Ignored = None,
) -> Tensor:
    result = _fully_connected(x, size, num_flatten_dims, weight_attr, bias_attr)
    return activated(result, activation, is_old=False)


def _looked_up(
    ids: Tensor, weights: Term, rows: Dim, width: Dim, padding: Dim | None, *rest: Value
) -> Tensor:
    narrow(ids.dtype, INDICES)
    return indexing.gather(weight(weights, "weight", [rows, width], rest[0]), ids)


@fluid("dygraph.Embedding")
def old_embedding_layer(
    size: Ints,
    is_sparse: Flag = False,
    is_distributed: Flag = False,
    padding_idx: Int | None = None,
    param_attr: Value = None,
    dtype: Dtype = "float32",
) -> Layer:
    if is_distributed:
        raise Unmodelled
    return made_layer("Embedding", _looked_up, size[0], size[1], padding_idx, dtype, is_sparse, param_attr)


@top("nn.Embedding")
def embedding_layer(
    num_embeddings: Int,
    embedding_dim: Int,
    padding_idx: Int | None = None,
    *,
    sparse: Bool = False,
    dtype: Dtype = "float32",
    weight_attr: Value = None,
    name: Ignored = None,
) -> Layer:
    return old_embedding_layer(
        (num_embeddings, embedding_dim), sparse, False, padding_idx, weight_attr, dtype
    )


def _embedding(prepare: Callable[[Tensor], Tensor]) -> Model:
    def model(
        input: Tensor,
        size: Ints,
        is_sparse: Flag = False,
        is_distributed: Flag = False,
        padding_idx: Int | None = None,
        param_attr: Value = None,
        dtype: Dtype = "float32",
    ) -> Tensor:
        narrow(input.dtype, {"int64"})
        made = old_embedding_layer(size, is_sparse, is_distributed, padding_idx, param_attr, dtype)
        return applied(made, prepare(ranked(input)))

    return model


fluid("embedding")(_embedding(ranked))
layers("embedding")(_embedding(without_last_axis))
