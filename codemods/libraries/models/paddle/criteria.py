"""The losses that are layer objects, and those that fluid composed of other ops."""

from collections.abc import Callable

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.models.common import layer
from codemods.libraries.models.paddle.checks import unchecked, unchecked_rank
from codemods.libraries.models.paddle.losses import l1_loss, mse_loss
from codemods.libraries.models.paddle.support import boxed, floating, fluid, functional, layers, ranked, top
from codemods.libraries.parameters import Ignored, Int, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.graph import build
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural
from codemods.shapes.values import Layer, Tensor, Value


def _criterion(name: str, loss: Callable[..., Tensor], reduction: str, *options: Value) -> Layer:
    require(reduction in ("none", "mean", "sum"), "there is no such reduction")
    return layer(name, lambda input, label: loss(input, label, reduction, *options), reduction, *options)


def _old(made: Layer, reduction: str) -> Layer:
    if reduction == "none":
        return made
    return layer("BoxedLoss", lambda input, label: boxed(made.forward(input, label)), made.term)


@top("nn.MSELoss")
def mse_layer(reduction: Text = "mean") -> Layer:
    return _criterion("MSELoss", mse_loss, reduction)


@fluid("dygraph.MSELoss")
def old_mse_layer(reduction: Text = "mean") -> Layer:
    return _old(mse_layer(reduction), reduction)


@top("nn.L1Loss")
def l1_layer(reduction: Text = "mean", name: Ignored = None) -> Layer:
    return _criterion("L1Loss", l1_loss, reduction)


@fluid("dygraph.L1Loss")
def old_l1_layer(reduction: Text = "mean") -> Layer:
    return _old(l1_layer(reduction), reduction)


def _binary_entropy(input: Tensor, label: Tensor, reduction: str, weight: Tensor | None) -> Tensor:
    handles.merge(input.shape, label.shape)
    losses = e.binary("BinaryCrossEntropy", floating(input), label)
    return neural.reduced_loss(losses if weight is None else e.multiply(losses, weight), reduction)


@top("nn.BCELoss")
def bce_layer(weight: Tensor | None = None, reduction: Text = "mean", name: Ignored = None) -> Layer:
    return _criterion("BCELoss", _binary_entropy, reduction, weight)


@fluid("dygraph.BCELoss")
def old_bce_layer(weight: Tensor | None = None, reduction: Text = "mean") -> Layer:
    """The sizes of the labels are not checked."""
    made = _old(bce_layer(weight, reduction), reduction)

    def forward(input: Tensor, label: Tensor) -> Value:
        handles.with_same_rank(input.shape, label.shape)
        unchecked(input.dims == label.dims)
        return made.forward(input, label)

    return layer("UncheckedBCELoss", forward, made.term)


def _likelihood(input: Tensor, label: Tensor, reduction: str, ignored: Dim) -> Tensor:
    narrow(label.dtype, {"int64"})
    rows, _, *rest = ranked(floating(input), 2).dims
    unchecked(label.dims == (rows, *rest))
    shape = label.shape if reduction == "none" else handles.SCALAR
    return build("NllLoss", [input, label], input.dtype, shape, reduction, ignored)


@top("nn.NLLLoss")
def nll_layer(
    weight: Value = None, ignore_index: Int = -100, reduction: Text = "mean", name: Ignored = None
) -> Layer:
    if weight is not None:
        raise Unmodelled  # 1.8 passes over weights that are no `Variable`
    return _criterion("NLLLoss", _likelihood, reduction, ignore_index)


@fluid("dygraph.NLLLoss")
def old_nll_layer(weight: Value = None, reduction: Text = "mean", ignore_index: Int = -100) -> Layer:
    """It takes labels of ranks that 3.3 refuses."""
    made = _old(nll_layer(weight, ignore_index, reduction), reduction)
    return layer("UncheckedNLLLoss", made.forward, made.term)


@functional("dice_loss")
def dice_loss(input: Tensor, label: Tensor, epsilon: Number = 1e-5, name: Ignored = None) -> Tensor:
    narrow(label.dtype, {"int32", "int64"})
    handles.merge(handles.replace_dim(ranked(floating(input), 2).shape, -1, 1), label.shape)
    return build("DiceLoss", [input, label], input.dtype, handles.SCALAR, epsilon)


@layers("dice_loss")
def old_dice_loss(input: Tensor, label: Tensor, epsilon: Number = 1e-5, name: Ignored = None) -> Tensor:
    """Labels of another shape are broadcast."""
    unchecked(input.rank >= 2 and label.dims == (*input.dims[:-1], 1))
    return boxed(dice_loss(input, label, epsilon))


@functional("npair_loss")
def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: Number = 0.002) -> Tensor:
    rows = handles.dim_at(unchecked_rank(anchor, 2).shape, 0)
    dimensions.merge_dims(handles.dim_at(labels.shape, 0), rows)
    dimensions.merge_dims(handles.num_elements(labels.shape), rows)
    handles.merge(anchor.shape, unchecked_rank(positive, 2).shape)
    narrow(e.same_dtype(anchor, positive), {"float32"})  # as the labels' weights always are
    return build("NPairLoss", [anchor, positive, labels], "float32", handles.SCALAR, l2_reg)


@layers("npair_loss")
def old_npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: Number = 0.002) -> Tensor:
    """In a static graph it makes a column of the caller's labels, in place."""
    narrow(labels.dtype, {"float32", "float64", "int64"})
    return boxed(npair_loss(anchor, positive, unchecked_rank(labels, 2), l2_reg))
