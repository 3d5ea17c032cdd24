"""Cross entropies and the loss functions."""

from collections.abc import Callable

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models import common
from codemods.libraries.models.keras import EPSILON, FLOATX, LIBRARY, NEW, OLD, backend, model, ops, tf
from codemods.libraries.models.keras.promotion import floating
from codemods.libraries.parameters import Flag, Ignored, Int, Number, Text
from codemods.shapes import handles
from codemods.shapes.context import among, derive, narrow
from codemods.shapes.dtypes import FLOATS, INEXACT, NUMBERS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural, reshaping
from codemods.shapes.values import Layer, Scalar, Tensor, Value

Error = Callable[[Tensor, Tensor], Tensor]

_REDUCTIONS = {"sum_over_batch_size": "mean", "sum": "sum", "none": "none"}


def _probabilities(x: Tensor) -> Tensor:
    narrow(x.dtype, FLOATS)
    return tf("clip_by_value", x, EPSILON, 1 - EPSILON)


def _log(x: Tensor, shift: Scalar = 0) -> Tensor:
    return tf("math.log", e.add(x, e.like(shift, x)))


@backend("categorical_crossentropy")
@ops("categorical_crossentropy")
def categorical_crossentropy(
    target: Tensor, output: Tensor, from_logits: Flag = False, axis: Int = -1
) -> Tensor:
    handles.with_rank_at_least(handles.merge(target.shape, output.shape), 1)
    if from_logits:
        return tf("nn.softmax_cross_entropy_with_logits", target, output, axis)
    scaled = tf("divide", output, tf("reduce_sum", output, (axis,), True))
    return neural.cross_entropy(_log(_probabilities(scaled)), target, axis)


def _sparse(target: Tensor, output: Tensor, from_logits: bool) -> Tensor:
    logits = output if from_logits else _log(_probabilities(output))
    return tf("nn.sparse_softmax_cross_entropy_with_logits", e.cast(target, "int64"), logits)


def _is_one_less(first: int, second: int) -> bool:
    return first + 1 == second


@backend("sparse_categorical_crossentropy")
def sparse_crossentropy_2(target: Tensor, output: Tensor, from_logits: Flag = False) -> Tensor:
    """Targets of another rank may have any shape with one entry per distribution."""
    handles.with_rank_at_least(output.shape, 1)
    if derive(_is_one_less, target.rank, output.rank):
        return _sparse(target, output, from_logits)
    if output.rank == 1:
        output = reshaping.expand_dims(output, 0)
    return _sparse(reshaping.reshape(target, output.dims[:-1]), output, from_logits)


@ops("sparse_categorical_crossentropy")
def sparse_crossentropy(target: Tensor, output: Tensor, from_logits: Flag = False) -> Tensor:
    if not derive(_is_one_less, target.rank, output.rank):
        handles.with_same_rank(target.shape, output.shape)
        target = reshaping.squeeze(target, (-1,))
    return _sparse(target, output, from_logits)


def _binary(target: Tensor, output: Tensor, from_logits: bool, shift: float) -> Tensor:
    if from_logits:
        return tf("nn.sigmoid_cross_entropy_with_logits", target, output)
    chance, one = _probabilities(output), e.like(1, output)
    hits = e.multiply(target, _log(chance, shift))
    return e.negative(e.add(hits, e.multiply(e.subtract(one, target), _log(e.subtract(one, chance), shift))))


@backend("binary_crossentropy")
def binary_crossentropy_2(target: Tensor, output: Tensor, from_logits: Flag = False) -> Tensor:
    """Epsilon is added once more after clipping, which shows where a prediction is saturated."""
    return _binary(target, output, from_logits, EPSILON)


@ops("binary_crossentropy")
def binary_crossentropy(target: Tensor, output: Tensor, from_logits: Flag = False) -> Tensor:
    handles.merge(target.shape, output.shape)
    output = output if among(output.dtype, FLOATS) else e.cast(output, "float32")
    return _binary(e.cast(target, output.dtype), output, from_logits, 0)


def _aligned(truth: Tensor, prediction: Tensor) -> tuple[Tensor, Tensor]:
    """Keras 3 makes up for a last axis of size 1 that only one of the two has."""
    if derive(_is_one_less, truth.rank, prediction.rank):
        return _aligned(prediction, truth)[::-1]
    if not derive(_is_one_less, prediction.rank, truth.rank) or truth.dims[-1] != 1:
        return truth, prediction
    if prediction.rank == 1:
        return truth, reshaping.expand_dims(prediction, -1)
    return reshaping.squeeze(truth, (-1,)), prediction


def _register_mean(names: str, old_error: Error, error: Error) -> None:
    @model("losses", names, OLD)
    def old(y_true: Tensor, y_pred: Tensor) -> Tensor:
        narrow(y_pred.dtype, NUMBERS)
        return tf("reduce_mean", old_error(e.cast(y_true, y_pred.dtype), y_pred), (-1,))

    @model("losses", names, NEW)
    def new(y_true: Tensor, y_pred: Tensor) -> Tensor:
        narrow(y_pred.dtype, NUMBERS)
        return tf("reduce_mean", floating(error(*_aligned(e.cast(y_true, y_pred.dtype), y_pred))), (-1,))


def _distance(true: Tensor, pred: Tensor) -> Tensor:
    return e.absolute(e.subtract(pred, true))


_register_mean(
    "mean_squared_error",
    lambda true, pred: tf("math.squared_difference", pred, true),
    lambda true, pred: e.square(e.subtract(pred, true)),
)
_register_mean("mean_absolute_error", _distance, _distance)


@model("losses", "huber", NEW)
def huber(y_true: Tensor, y_pred: Tensor, delta: Number = 1.0) -> Tensor:
    if not among(y_pred.dtype, FLOATS):
        raise Unmodelled
    true, pred = _aligned(e.cast(y_true, y_pred.dtype), y_pred)
    return tf("reduce_mean", e.unary("Huber", e.subtract(pred, true), delta), (-1,))


@model("losses", "kl_divergence")
def kl_divergence(y_true: Tensor, y_pred: Tensor) -> Tensor:
    narrow(y_pred.dtype, FLOATS)
    true, pred = (tf("clip_by_value", x, EPSILON, 1) for x in (e.cast(y_true, y_pred.dtype), y_pred))
    return tf("reduce_sum", e.multiply(true, _log(e.divide(true, pred))), (-1,))


@model("losses", "poisson")
def poisson(y_true: Tensor, y_pred: Tensor) -> Tensor:
    narrow(y_pred.dtype, INEXACT)
    expected = e.multiply(e.cast(y_true, y_pred.dtype), _log(y_pred, EPSILON))
    return tf("reduce_mean", e.subtract(y_pred, expected), (-1,))


@model("losses", "categorical_crossentropy")
def categorical_loss(y_true: Tensor, y_pred: Tensor, from_logits: Flag = False) -> Tensor:
    return categorical_crossentropy(e.cast(y_true, y_pred.dtype), y_pred, from_logits)


def _register_entropies(version: str, binary: Callable[..., Tensor], sparse: Callable[..., Tensor]) -> None:
    @model("losses", "binary_crossentropy", version)
    def binary_loss(y_true: Tensor, y_pred: Tensor, from_logits: Flag = False) -> Tensor:
        return tf("reduce_mean", binary(e.cast(y_true, y_pred.dtype), y_pred, from_logits), (-1,))

    @model("losses", "sparse_categorical_crossentropy", version)
    def sparse_loss(y_true: Tensor, y_pred: Tensor, from_logits: Flag = False) -> Tensor:
        return sparse(y_true, y_pred, from_logits)


_register_entropies(OLD, binary_crossentropy_2, sparse_crossentropy_2)
_register_entropies(NEW, binary_crossentropy, sparse_crossentropy)


def _squeezed(truth: Tensor, prediction: Tensor) -> tuple[Tensor, Tensor]:
    """As `_aligned`, for the loss classes of Keras 2, which never add an axis."""
    if derive(_is_one_less, truth.rank, prediction.rank):
        return _squeezed(prediction, truth)[::-1]
    if derive(_is_one_less, prediction.rank, truth.rank) and truth.dims[-1] == 1:
        return reshaping.squeeze(truth, (-1,)), prediction
    return truth, prediction


def _loss_class(name: str, version: str, reduction: str, *arguments: Value) -> Layer:
    """Keras 3 computes in float32. Keras 2 keeps the dtype of the predictions."""
    function = LIBRARY.models[version][f"keras.losses.{name}"]
    if reduction not in _REDUCTIONS:
        raise Unmodelled

    def forward(y_true: Tensor, y_pred: Tensor) -> Tensor:
        if version == NEW:
            pair = _aligned(e.cast(y_true, FLOATX), e.cast(y_pred, FLOATX))
        else:
            pair = _squeezed(y_true, y_pred)
        return neural.reduced_loss(function(*pair, *arguments), _REDUCTIONS[reduction])

    return common.layer("Loss", forward, name, version, reduction, *arguments)


def _register_class(name: str, function: str, version: str) -> None:
    def of_errors(reduction: Text = "sum_over_batch_size", name: Ignored = None) -> Layer:
        return _loss_class(function, version, reduction)

    def of_entropy(
        from_logits: Flag = False, *, reduction: Text = "sum_over_batch_size", name: Ignored = None
    ) -> Layer:
        return _loss_class(function, version, reduction, from_logits)

    model("losses", name, version)(of_entropy if name.endswith("entropy") else of_errors)


@model("losses", "Huber", NEW)
def huber_loss(delta: Number = 1.0, reduction: Text = "sum_over_batch_size", name: Ignored = None) -> Layer:
    return _loss_class("huber", NEW, reduction, delta)


for _version in (OLD, NEW):
    for _name, _function in {
        "MeanSquaredError": "mean_squared_error",
        "MeanAbsoluteError": "mean_absolute_error",
        "BinaryCrossentropy": "binary_crossentropy",
        "CategoricalCrossentropy": "categorical_crossentropy",
        "SparseCategoricalCrossentropy": "sparse_categorical_crossentropy",
    }.items():
        _register_class(_name, _function, _version)
