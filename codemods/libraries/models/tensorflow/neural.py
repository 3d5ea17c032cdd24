"""Activations, softmax, normalisation, dropout and cross entropy."""

import operator
from collections.abc import Callable
from functools import partial

from codemods.libraries.arguments import Unmodelled, plain_term
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models.common import as_data
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, linalg, model
from codemods.libraries.models.tensorflow.operands import (
    GivenOperand,
    GivenTensor,
    either,
    led_by_tensor,
    needed,
    tensor,
)
from codemods.libraries.parameters import Ignored, Int, Number, OneOrMore, Operand, Shape, Text
from codemods.shapes import handles
from codemods.shapes.context import Undetermined, among, current, derive, narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import FLOATS, INTEGERS, NUMBERS, REALS
from codemods.shapes.graph import build
from codemods.shapes.ops import creation, joining, neural, reshaping
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import term
from codemods.shapes.values import Many, Real, Scalar, Tensor, Value


def _activation(function: Callable[[Tensor], Tensor], dtypes: frozenset[str] = FLOATS) -> Model:
    def call(features: Tensor, name: Ignored = None) -> Tensor:
        narrow(features.dtype, dtypes)
        return function(features)

    return call


model("nn.relu")(_activation(e.relu, REALS))
model("nn.relu6")(_activation(lambda x: e.clip(x, e.like(0, x), e.like(6, x)), REALS))
model("nn.elu")(_activation(lambda x: e.unary("Elu", x, 1.0)))
model("nn.selu")(_activation(partial(e.unary, "Selu")))
model("nn.softplus math.softplus")(_activation(partial(e.unary, "Softplus"), REALS))
model("nn.softsign math.softsign")(_activation(partial(e.unary, "Softsign"), REALS))


@model("nn.swish nn.silu")
def swish(features: Tensor) -> Tensor:
    narrow(features.dtype, FLOATS)
    return e.multiply(features, e.unary("Sigmoid", features))


@model("nn.leaky_relu")
def leaky_relu(features: Tensor, alpha: Number = 0.2, name: Ignored = None) -> Tensor:
    narrow(features.dtype, REALS)
    return e.unary(
        "LeakyRelu", e.cast(features, "float32") if among(features.dtype, INTEGERS) else features, alpha
    )


@model("nn.crelu", since=V2)
def crelu(features: Tensor, axis: Int = -1, name: Ignored = None) -> Tensor:
    narrow(features.dtype, REALS)
    return e.relu(joining.concat([features, e.negative(features)], axis))


@model("nn.crelu", until=V15)
def crelu_1(features: Tensor, name: Ignored = None, axis: Int = -1) -> Tensor:
    return crelu(features, axis)


def _register_softmax(word: str, function: Callable[[Tensor, Dim], Tensor]) -> None:
    def late(logits: Tensor, axis: Int | None = None, name: Ignored = None) -> Tensor:
        return function(logits, -1 if axis is None else axis)

    def middle(
        logits: Tensor, axis: Int | None = None, name: Ignored = None, dim: Int | None = None
    ) -> Tensor:
        return late(logits, either(axis, dim))

    def early(logits: Tensor, dim: Int = -1, name: Ignored = None) -> Tensor:
        if isinstance(dim, int) and dim != -1:
            require(dim >= 0, "the only negative axis is -1")
            require(derive(operator.gt, logits.rank, dim + 1), "the last axis must be given as -1")
        return late(logits, dim)

    model(f"nn.{word}", until=V1)(early)
    model(f"nn.{word} math.{word}", since=V15, until=V15)(middle)
    model(f"nn.{word} math.{word}", since=V2)(late)


_register_softmax("softmax", neural.softmax)
_register_softmax("log_softmax", neural.log_softmax)


@model("nn.xw_plus_b")
def xw_plus_b(x: Tensor, weights: Tensor, biases: Tensor, name: Ignored = None) -> Tensor:
    return bias_add(linalg.matmul(x, weights), biases)


@model("nn.bias_add")
def bias_add(value: Tensor, bias: Tensor, data_format: Text | None = None, name: Ignored = None) -> Tensor:
    if data_format not in (None, "NHWC"):
        raise Unmodelled
    value, bias = led_by_tensor(value, bias)
    narrow(value.dtype, NUMBERS)
    handles.with_rank_at_least(value.shape, 2)
    handles.merge(bias.shape, handles.make_shape([handles.dim_at(value.shape, -1)]))
    return e.add(value, bias)


@model("nn.batch_normalization")
def batch_normalization(
    x: Tensor,
    mean: Operand,
    variance: Tensor,
    offset: Operand | None,
    scale: Operand | None,
    variance_epsilon: Operand,
    name: Ignored = None,
) -> Tensor:
    narrow(x.dtype, FLOATS)
    x, centre, spread, epsilon = led_by_tensor(x, mean, variance, variance_epsilon)
    factor, shift = (None if value is None else tensor(value, x.dtype) for value in (scale, offset))
    return neural.normalize(x, centre, spread, epsilon, factor, shift)


@model("nn.lrn nn.local_response_normalization")
def local_response_normalization(
    input: Tensor,
    depth_radius: Int = 5,
    bias: Number = 1,
    alpha: Number = 1,
    beta: Number = 0.5,
    name: Ignored = None,
) -> Tensor:
    narrow(input.dtype, FLOATS)
    constants = [e.like(number, input) for number in (bias, alpha, beta)]
    return build("LRN", [input, *constants], input.dtype, handles.with_rank(input.shape, 4), depth_radius)


@model("nn.dropout", since=V2)
def dropout(
    x: Tensor, rate: Operand, noise_shape: Shape | None = None, seed: Value = None, name: Ignored = None
) -> Tensor:
    narrow(x.dtype, FLOATS)
    chance = tensor(rate, x.dtype)
    handles.with_rank(chance.shape, 0)
    if isinstance(chance.value, int | float):
        require(0 <= chance.value < 1, "the share that is dropped must be at least 0 and below 1")
    dropped = neural.dropout(x, chance, noise_shape=noise_shape)
    return dropped if seed is None or dropped is x else e.unary("Seeded", dropped, seed)


@model("nn.dropout", until=V15)
def dropout_1(
    x: Tensor,
    keep_prob: GivenOperand = None,
    noise_shape: Shape | None = None,
    seed: Value = None,
    name: Ignored = None,
    rate: GivenOperand = None,
) -> Tensor:
    narrow(x.dtype, FLOATS)
    return dropout(
        x, needed(None if keep_prob is None else _complement(keep_prob, x), rate), noise_shape, seed
    )


def _complement(share: Tensor | Scalar, x: Tensor) -> Tensor | Scalar:
    if isinstance(share, Tensor):
        return e.subtract(e.like(1, x), tensor(share, x.dtype))
    return Real(term("__sub__", plain_term(1), share.term)) if isinstance(share, Real) else 1 - share


def softmax_entropy(labels: Tensor, logits: Tensor, axis: Dim) -> Tensor:
    narrow(logits.dtype, FLOATS)
    if current().guessing:
        handles.merge(labels.shape, logits.shape)
    if handles.dims_differ(labels.shape, logits.shape):
        raise Unmodelled
    return _softmax_entropy(logits, labels, axis)


@shared("dtype")
def _softmax_entropy(logits: Tensor, labels: Tensor, axis: Dim) -> Tensor:
    """The labels are cast. Those of another shape are flattened and broadcast, which is not modelled."""
    if handles.shape_key(labels.shape) is not handles.shape_key(logits.shape):
        raise Undetermined
    return neural.cross_entropy(neural.log_softmax(logits, axis), e.cast(labels, logits.dtype), axis)


def sparse_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    narrow(labels.dtype, {"int32", "int64"}, "the labels must be integers")
    return neural.sparse_cross_entropy(neural.log_softmax(logits, -1), labels)


@shared("dtype")
def _laid_out_like(logits: Tensor, labels: Tensor) -> Tensor:
    handles.with_rank(logits.shape, len(labels.dims) + 1)
    return reshaping.reshape(logits, [*labels.dims, logits.dims[-1]])


def _flat_sparse_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    """Up to 1.0 both are flattened, and only the numbers of examples are compared."""
    return sparse_entropy(labels, _laid_out_like(logits, labels))


def sigmoid_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    handles.merge(labels.shape, logits.shape)
    return neural.sigmoid_cross_entropy(logits, labels)


def _named_only(sentinel: Value) -> None:
    require(sentinel is None, "the labels and logits must be passed by keyword")


@model("nn.softmax_cross_entropy_with_logits", until=V0)
def softmax_entropy_0(logits: Tensor, labels: Tensor, dim: Int = -1, name: Ignored = None) -> Tensor:
    return softmax_entropy(as_data(labels), logits, dim)


@model("nn.softmax_cross_entropy_with_logits", since=V1, until=V15)
def softmax_entropy_1(
    _sentinel: Value = None,
    labels: GivenTensor = None,
    logits: GivenTensor = None,
    dim: Int = -1,
    name: Ignored = None,
    axis: Int | None = None,
) -> Tensor:
    _named_only(_sentinel)
    return softmax_entropy(as_data(needed(labels)), needed(logits), dim if axis is None else axis)


@model("nn.softmax_cross_entropy_with_logits", since=V2)
def softmax_entropy_2(labels: Tensor, logits: Tensor, axis: Int | None = -1, name: Ignored = None) -> Tensor:
    return softmax_entropy(labels, logits, -1 if axis is None else axis)


@model("nn.softmax_cross_entropy_with_logits_v2")
def softmax_entropy_v2(
    labels: Tensor, logits: Tensor, axis: Int | None = None, name: Ignored = None, dim: Int | None = None
) -> Tensor:
    place = either(axis, dim)
    require(not isinstance(place, int) or place >= -1, "the only negative axis is -1")
    return softmax_entropy_2(labels, logits, place)


def _by_position(function: Callable[[Tensor, Tensor], Tensor]) -> Model:
    def call(labels: Tensor, logits: Tensor, name: Ignored = None) -> Tensor:
        return function(labels, logits)

    return call


def _by_keyword(function: Callable[[Tensor, Tensor], Tensor]) -> Model:
    def call(
        _sentinel: Value = None,
        labels: GivenTensor = None,
        logits: GivenTensor = None,
        name: Ignored = None,
    ) -> Tensor:
        _named_only(_sentinel)
        return function(needed(labels), needed(logits))

    return call


_SPARSE, _SIGMOID = "nn.sparse_softmax_cross_entropy_with_logits", "nn.sigmoid_cross_entropy_with_logits"
model(_SPARSE, since=V1, until=V1)(_by_keyword(_flat_sparse_entropy))
model(_SPARSE, since=V15, until=V15)(_by_keyword(sparse_entropy))
model(_SPARSE, since=V2)(_by_position(sparse_entropy))
model(_SIGMOID, since=V1, until=V15)(_by_keyword(sigmoid_entropy))
model(_SIGMOID, since=V2)(_by_position(sigmoid_entropy))


@model("nn.sparse_softmax_cross_entropy_with_logits", until=V0)
def sparse_entropy_0(logits: Tensor, labels: Tensor, name: Ignored = None) -> Tensor:
    return _flat_sparse_entropy(labels, logits)


@model("nn.sigmoid_cross_entropy_with_logits", until=V0)
def sigmoid_entropy_0(logits: Tensor, targets: Tensor, name: Ignored = None) -> Tensor:
    return sigmoid_entropy(targets, logits)


@model("nn.weighted_cross_entropy_with_logits", since=V2)
def weighted_entropy(labels: Tensor, logits: Tensor, pos_weight: Operand, name: Ignored = None) -> Tensor:
    narrow(logits.dtype, FLOATS)
    operands = led_by_tensor(logits, labels, pos_weight)
    shape = handles.broadcast(handles.merge(labels.shape, logits.shape), operands[2].shape)
    return build("WeightedCrossEntropy", operands, logits.dtype, shape)


@model("nn.weighted_cross_entropy_with_logits", until=V0)
def weighted_entropy_0(logits: Tensor, targets: Tensor, pos_weight: Operand, name: Ignored = None) -> Tensor:
    return weighted_entropy(targets, logits, pos_weight)


@model("nn.weighted_cross_entropy_with_logits", since=V1, until=V1)
def weighted_entropy_1(targets: Tensor, logits: Tensor, pos_weight: Operand, name: Ignored = None) -> Tensor:
    return weighted_entropy(targets, logits, pos_weight)


@model("nn.weighted_cross_entropy_with_logits", since=V15, until=V15)
def weighted_entropy_15(
    labels: GivenTensor = None,
    logits: GivenTensor = None,
    pos_weight: GivenOperand = None,
    name: Ignored = None,
    targets: GivenTensor = None,
) -> Tensor:
    return weighted_entropy(needed(labels, targets), needed(logits), needed(pos_weight))


@model("nn.log_poisson_loss", since=V1)
def log_poisson_loss(
    targets: Tensor, log_input: Tensor, compute_full_loss: Value = False, name: Ignored = None
) -> Tensor:
    narrow(log_input.dtype, FLOATS)
    handles.merge(targets.shape, log_input.shape)
    return e.binary("LogPoisson", log_input, targets, compute_full_loss)


@model("nn.log_poisson_loss", until=V0)
def log_poisson_loss_0(
    log_input: Tensor, targets: Tensor, compute_full_loss: Value = False, name: Ignored = None
) -> Tensor:
    return log_poisson_loss(targets, log_input, compute_full_loss)


def _register_sampled(word: str, removes_hits: bool) -> None:
    """Losses over sampled classes. Arguments that are passed on as they are stay part of the graph."""

    def middle(
        weights: OneOrMore,
        biases: Value,
        labels: Tensor,
        inputs: Tensor,
        num_sampled: Int,
        num_classes: Int,
        num_true: Int = 1,
        sampled_values: Value = None,
        remove_accidental_hits: Value = removes_hits,
        partition_strategy: Text = "mod",
        name: Ignored = None,
    ) -> Tensor:
        narrow(labels.dtype, INTEGERS, "the labels must be integers")
        narrow(inputs.dtype, FLOATS)
        batch = handles.subshape(handles.with_rank(inputs.shape, 2), 0, 1)
        handles.merge(labels.shape, handles.concatenate(batch, [num_true]))
        is_whole = not isinstance(weights, Many) and len(weights) == 1
        options = (
            num_sampled,
            num_classes,
            sampled_values,
            remove_accidental_hits,
            is_whole or partition_strategy,
        )
        return creation.random(word, batch, inputs.dtype, weights, biases, labels, inputs, *options)

    def early(
        weights: OneOrMore,
        biases: Value,
        inputs: Tensor,
        labels: Tensor,
        num_sampled: Int,
        num_classes: Int,
        num_true: Int = 1,
        sampled_values: Value = None,
        remove_accidental_hits: Value = removes_hits,
        partition_strategy: Text = "mod",
        name: Ignored = None,
    ) -> Tensor:
        options = (num_true, sampled_values, remove_accidental_hits, partition_strategy)
        return middle(weights, biases, labels, inputs, num_sampled, num_classes, *options)

    model(f"nn.{word}", until=V0)(early)
    model(f"nn.{word}", since=V1, until=V15)(middle)


_register_sampled("nce_loss", removes_hits=False)
_register_sampled("sampled_softmax_loss", removes_hits=True)


@model("layers.flatten contrib.layers.flatten", until=V15)
def flatten(inputs: Tensor, *, name: Ignored = None, scope: Ignored = None) -> Tensor:
    return reshaping.reshape(inputs, [handles.dim_at(inputs.shape, 0), -1])
