"""The `losses` module of TensorFlow 1, which computes in float32 and weights each entry."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import as_data
from codemods.libraries.models.tensorflow import V2, V15, model
from codemods.libraries.models.tensorflow.neural import sigmoid_entropy, softmax_entropy, sparse_entropy
from codemods.libraries.parameters import Ignored, Number, Operand, Text
from codemods.libraries.registry import load_api
from codemods.shapes import handles
from codemods.shapes.context import narrow
from codemods.shapes.dtypes import FLOATS
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural
from codemods.shapes.values import Tensor

_BY_NONZERO = "weighted_sum_by_nonzero_weights"
# What each reduction comes to when all weights are one.
_REDUCTIONS = {
    _BY_NONZERO: "mean",
    "weighted_mean": "mean",
    "weighted_sum_over_batch_size": "mean",
    "weighted_sum": "sum",
    "none": "none",
}


def _weighted(losses: Tensor, weights: Operand, reduction: str) -> Tensor:
    if not isinstance(weights, int | float) or weights != 1:
        raise Unmodelled
    return neural.reduced_loss(losses, _REDUCTIONS[reduction])


def _errors(labels: Tensor, predictions: Tensor) -> Tensor:
    handles.merge(labels.shape, predictions.shape)
    return e.subtract(e.cast(predictions, "float32"), e.cast(labels, "float32"))


@model("losses.mean_squared_error", until=V15)
def mean_squared_error(
    labels: Tensor,
    predictions: Tensor,
    weights: Operand = 1.0,
    scope: Ignored = None,
    *,
    reduction: Text = _BY_NONZERO,
) -> Tensor:
    return _weighted(e.square(_errors(labels, predictions)), weights, reduction)


@model("losses.absolute_difference", until=V15)
def absolute_difference(
    labels: Tensor,
    predictions: Tensor,
    weights: Operand = 1.0,
    scope: Ignored = None,
    *,
    reduction: Text = _BY_NONZERO,
) -> Tensor:
    return _weighted(e.absolute(_errors(labels, predictions)), weights, reduction)


@model("losses.huber_loss", until=V15)
def huber_loss(
    labels: Tensor,
    predictions: Tensor,
    weights: Operand = 1.0,
    delta: Number = 1.0,
    scope: Ignored = None,
    *,
    reduction: Text = _BY_NONZERO,
) -> Tensor:
    return _weighted(e.unary("Huber", _errors(labels, predictions), delta), weights, reduction)


@model("losses.softmax_cross_entropy", until=V15)
def softmax_cross_entropy(
    onehot_labels: Tensor,
    logits: Tensor,
    weights: Operand = 1.0,
    *,
    scope: Ignored = None,
    reduction: Text = _BY_NONZERO,
) -> Tensor:
    return _weighted(softmax_entropy(as_data(onehot_labels), logits, -1), weights, reduction)


@model("losses.sigmoid_cross_entropy", until=V15)
def sigmoid_cross_entropy(
    multi_class_labels: Tensor,
    logits: Tensor,
    weights: Operand = 1.0,
    *,
    scope: Ignored = None,
    reduction: Text = _BY_NONZERO,
) -> Tensor:
    narrow(logits.dtype, FLOATS)
    return _weighted(sigmoid_entropy(e.cast(multi_class_labels, logits.dtype), logits), weights, reduction)


@model("losses.sparse_softmax_cross_entropy", since=V15, until=V15)
def sparse_softmax_cross_entropy(
    labels: Tensor,
    logits: Tensor,
    weights: Operand = 1.0,
    scope: Ignored = None,
    *,
    reduction: Text = _BY_NONZERO,
) -> Tensor:
    if len(labels.dims) != len(logits.dims) - 1:  # a last axis of size 1 is dropped from either
        raise Unmodelled
    return _weighted(sparse_entropy(labels, logits), weights, reduction)


def _from_keras(function: str) -> Model:
    """A loss that only `tensorflow.keras` has under this name."""

    def call(y_true: Tensor, y_pred: Tensor) -> Tensor:
        found = load_api("keras", None).model(f"keras.losses.{function}")
        if found is None:
            raise Unmodelled
        result: Tensor = found(y_true, y_pred)
        return result

    return call


for _short, _function in (("MSE", "mean_squared_error"), ("MAE", "mean_absolute_error")):
    model(f"keras.losses.{_short}", since=V2)(_from_keras(_function))
