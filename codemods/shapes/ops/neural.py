"""Softmax, normalisation, dropout, one-hot vectors and losses."""

from collections.abc import Sequence

from codemods.shapes import handles
from codemods.shapes.context import current, narrow
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import FLOATS, INTEGERS, DType
from codemods.shapes.graph import along, build
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops.reductions import reduce
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor


def softmax(x: Tensor, axis: Dim) -> Tensor:
    narrow(x.dtype, FLOATS)
    return along("Softmax", x, axis)


def log_softmax(x: Tensor, axis: Dim) -> Tensor:
    return e.unary("Log", softmax(x, axis))


def moments(x: Tensor, axes: Sequence[Dim] | None, keepdims: bool) -> tuple[Tensor, Tensor]:
    """The mean and the biased variance."""
    deviation = e.subtract(x, reduce("Mean", x, axes, True))
    return reduce("Mean", x, axes, keepdims), reduce("Mean", e.square(deviation), axes, keepdims)


def normalize(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    epsilon: Tensor,
    scale: Tensor | None = None,
    offset: Tensor | None = None,
) -> Tensor:
    """What batch, layer and instance normalisation share."""
    x = e.divide(e.subtract(x, mean), e.sqrt(e.add(variance, epsilon)))
    x = x if scale is None else e.multiply(x, scale)
    return x if offset is None else e.add(x, offset)


def dropout(x: Tensor, rate: Tensor, rescale: bool = True, noise_shape: ShapeHandle | None = None) -> Tensor:
    """Zero entries with the probability `rate`, and with `rescale` divide the others by `1 - rate`."""
    narrow(x.dtype, FLOATS)
    if isinstance(rate.value, int) and rate.value == 0:
        return x
    draw = current().draw(term("Dropout", x.term))
    return build("Dropout", [x, rate], x.dtype, x.shape, rescale, noise_shape, draw)


def _with_classes(shape: ShapeHandle, depth: Dim) -> ShapeHandle:
    return handles.concatenate(shape, [depth])


def one_hot(indices: Tensor, depth: Dim, dtype: DType) -> Tensor:
    """The classes lie along a new last axis."""
    narrow(indices.dtype, INTEGERS)
    return e.cast(build("OneHot", [indices], "bool", _with_classes, depth), dtype)


def cross_entropy(log_probabilities: Tensor, targets: Tensor, axis: Dim = -1) -> Tensor:
    """Per example, for targets that are distributions."""
    return e.negative(reduce("Sum", e.multiply(targets, log_probabilities), (axis,), False))


def sparse_cross_entropy(log_probabilities: Tensor, labels: Tensor) -> Tensor:
    """Per example, for class numbers; the classes lie along the last axis."""
    targets = one_hot(labels, handles.dim_at(log_probabilities.shape, -1), log_probabilities.dtype)
    handles.merge(targets.shape, log_probabilities.shape)
    return cross_entropy(log_probabilities, targets)


def sigmoid_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    narrow(logits.dtype, FLOATS)
    return e.binary("SigmoidCrossEntropy", logits, targets)


def reduced_loss(losses: Tensor, reduction: str) -> Tensor:
    """Apply "mean", "sum" or "none"."""
    return (
        losses
        if reduction == "none"
        else reduce({"mean": "Mean", "sum": "Sum"}[reduction], losses, None, False)
    )
