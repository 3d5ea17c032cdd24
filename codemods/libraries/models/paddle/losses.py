"""Losses and metrics."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.paddle.activations import affine, log_softmax, softmax
from codemods.libraries.models.paddle.arithmetic import broadcast
from codemods.libraries.models.paddle.checks import unchecked, unchecked_rank
from codemods.libraries.models.paddle.reductions import reduce
from codemods.libraries.models.paddle.support import boxed, floating, functional, layers, ranked, top
from codemods.libraries.parameters import Flag, Ignored, Int, Number, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import INTEGERS
from codemods.shapes.graph import build, canonical_axis
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural, reshaping
from codemods.shapes.values import Tensor, Value


def _alike(first: Tensor, *others: Tensor) -> Tensor:
    handles.merge(first.shape, *(other.shape for other in others))
    e.same_dtype(floating(first), *others)
    return first


@shared("dtype")
def _entropy(logs: Tensor, label: Tensor, soft: bool, ignored: Dim, axis: Dim) -> Tensor:
    """A loss per example. It has the shape of hard labels, which may keep the class axis with size 1."""
    if soft:
        return e.negative(reduce("Sum", e.multiply(_alike(logs, label), label), (axis,), True))
    narrow(label.dtype, INTEGERS)
    place = canonical_axis(logs, axis)
    column = label if len(label.dims) == len(logs.dims) else reshaping.expand_dims(label, place)
    shape = handles.merge(handles.replace_dim(logs.shape, place, 1), column.shape)
    picked = build("NegativeLogLikelihood", [logs, column], logs.dtype, shape, place, ignored)
    return reshaping.reshape(picked, label.shape)


@layers("cross_entropy")
def old_cross_entropy(
    input: Tensor, label: Tensor, soft_label: Flag = False, ignore_index: Int = -100
) -> Tensor:
    return _entropy(e.unary("Log", ranked(floating(input))), ranked(label), soft_label, ignore_index, -1)


@layers("softmax_with_cross_entropy")
def old_softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: Flag = False,
    ignore_index: Int = -100,
    numeric_stable_mode: Ignored = True,
    return_softmax: Flag = False,
    axis: Int = -1,
) -> Value:
    """Further axes of the labels are not looked at."""
    unchecked(label.rank <= logits.rank)
    return softmax_with_cross_entropy(logits, label, soft_label, ignore_index, True, return_softmax, axis)


@functional("softmax_with_cross_entropy")
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: Bool = False,
    ignore_index: Int = -100,
    numeric_stable_mode: Bool = True,
    return_softmax: Flag = False,
    axis: Int = -1,
) -> Value:
    handles.with_same_rank(logits.shape, label.shape)
    loss = _entropy(log_softmax(logits, axis), label, soft_label, ignore_index, axis)
    return (loss, softmax(logits, axis)) if return_softmax else loss


@functional("cross_entropy")
def cross_entropy(
    input: Tensor,
    label: Tensor,
    *,
    ignore_index: Int = -100,
    reduction: Text = "mean",
    soft_label: Bool = False,
    axis: Int = -1,
    use_softmax: Bool = True,
    name: Ignored = None,
) -> Tensor:
    require(not soft_label or ignore_index == -100, "soft labels cannot be ignored")
    if reduction == "mean" and ignore_index >= 0:
        raise Unmodelled
    logs = log_softmax(input, axis) if use_softmax else e.unary("Log", floating(input))
    return neural.reduced_loss(_entropy(logs, label, soft_label, ignore_index, axis), reduction)


@layers("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy(
    x: Tensor, label: Tensor, ignore_index: Int = -100, name: Ignored = None, normalize: Flag = False
) -> Tensor:
    kept = e.cast(e.compare("!=", _alike(label, x), e.like(ignore_index, label)), x.dtype)
    losses = binary_cross_entropy_with_logits(x, label, kept, "none")
    count = e.maximum(reduce("Sum", kept, None, False), e.like(1e-5, x))
    return e.divide(losses, count) if normalize else losses


@functional("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: Text = "mean",
    *,
    name: Ignored = None,
) -> Tensor:
    losses = neural.sigmoid_cross_entropy(_alike(logit, label), label)
    return neural.reduced_loss(losses if weight is None else e.multiply(losses, weight), reduction)


@layers("rank_loss")
def rank_loss(label: Tensor, left: Tensor, right: Tensor, name: Ignored = None) -> Tensor:
    """The operands are vectors or columns, and it is not checked that they are all the same."""
    for operand in (label, left, right):
        dimensions.merge_dims(handles.dim_at(operand.shape, 0), handles.num_elements(operand.shape))
        handles.with_rank(operand.shape, 1, 2)
    unchecked(label.rank == left.rank == right.rank)
    return binary_cross_entropy_with_logits(e.subtract(_alike(left, right), right), label, None, "none")


@functional("margin_ranking_loss")
def margin_ranking_loss(
    input: Tensor,
    other: Tensor,
    label: Tensor,
    margin: Number = 0.0,
    reduction: Text = "mean",
    name: Ignored = None,
) -> Tensor:
    gaps = e.multiply(e.subtract(floating(other), input), label)
    return neural.reduced_loss(e.relu(affine(gaps, 1, margin)), reduction)


@layers("margin_rank_loss")
def margin_rank_loss(
    label: Tensor, left: Tensor, right: Tensor, margin: Number = 0.1, name: Ignored = None
) -> Tensor:
    handles.with_rank(_alike(label, left, right).shape, 2)
    dimensions.merge_dims(label.dims[1], 1)
    return margin_ranking_loss(left, right, label, margin, "none")


@layers("square_error_cost")
@functional("square_error_cost")
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    return e.square(broadcast(e.subtract, floating(input), label))


@functional("mse_loss")
def mse_loss(input: Tensor, label: Tensor, reduction: Text = "mean", name: Ignored = None) -> Tensor:
    return neural.reduced_loss(square_error_cost(input, label), reduction)


@layers("mse_loss")
def old_mse_loss(input: Tensor, label: Tensor) -> Tensor:
    return boxed(mse_loss(ranked(input), label))


@functional("l1_loss")
def l1_loss(input: Tensor, label: Tensor, reduction: Text = "mean", name: Ignored = None) -> Tensor:
    return neural.reduced_loss(e.absolute(e.subtract(input, label)), reduction)


@functional("smooth_l1_loss")
def smooth_l1_loss(
    input: Tensor, label: Tensor, reduction: Text = "mean", delta: Number = 1.0, *, name: Ignored = None
) -> Tensor:
    errors = e.subtract(_alike(input, label), label)
    return neural.reduced_loss(e.binary("Huber", errors, e.like(delta, input)), reduction)


@layers("huber_loss")
def huber_loss(input: Tensor, label: Tensor, delta: Number) -> Tensor:
    return smooth_l1_loss(input, label, "none", delta)


@layers("smooth_l1")
def smooth_l1(x: Tensor, y: Tensor, *, sigma: Number | None = None) -> Tensor:
    if sigma is not None and sigma != 1:
        raise Unmodelled
    return reduce("Sum", reshaping.flatten(smooth_l1_loss(ranked(x, 2), y, "none"), 1, -1), (1,), True)


@functional("kl_div")
def kl_div(input: Tensor, label: Tensor, reduction: Text = "mean", *, name: Ignored = None) -> Tensor:
    losses = e.binary("KlDivergence", _alike(input, label), label)
    if reduction == "batchmean":
        return e.divide(neural.reduced_loss(losses, "sum"), e.like(handles.dim_at(input.shape, 0), input))
    return neural.reduced_loss(losses, reduction)


@layers("kldiv_loss")
def kldiv_loss(x: Tensor, target: Tensor, reduction: Text = "mean", name: Ignored = None) -> Tensor:
    return boxed(kl_div(ranked(x), target, reduction))


@layers("log_loss")
@functional("log_loss")
def log_loss(input: Tensor, label: Tensor, epsilon: Number = 1e-4, name: Ignored = None) -> Tensor:
    dimensions.merge_dims(handles.dim_at(handles.with_rank(_alike(input, label).shape, 2), 1), 1)
    return e.binary("LogLoss", input, label, e.like(epsilon, input))


@layers("label_smooth")
@functional("label_smooth")
def label_smooth(label: Tensor, *, epsilon: Number = 0.1, name: Ignored = None) -> Tensor:
    return e.unary("LabelSmooth", ranked(floating(label)), e.like(epsilon, label))


@functional("cosine_similarity")
def cosine_similarity(x1: Tensor, x2: Tensor, axis: Int = 1, eps: Number = 1e-8) -> Tensor:
    def total(a: Tensor, b: Tensor) -> Tensor:
        return reduce("Sum", e.multiply(floating(a), b), (axis,), False)

    norms = e.sqrt(e.multiply(total(x1, x1), total(x2, x2)))
    return e.divide(total(x1, x2), norms if eps == 0 else e.maximum(norms, e.like(eps, x1)))


@layers("cos_sim")
def cos_sim(X: Tensor, Y: Tensor) -> Tensor:
    rows = [reshaping.flatten(ranked(part, 2), 1, -1) for part in (X, Y)]
    handles.with_same_rank(X.shape, Y.shape)
    dimensions.merge_dims(*(handles.dim_at(part.shape, 1) for part in rows))
    return reshaping.expand_dims(cosine_similarity(rows[0], rows[1], eps=0), 1)


@top("static.accuracy")
def accuracy(input: Tensor, label: Tensor, k: Int = 1) -> Tensor:
    rows = handles.dim_at(handles.with_rank(input.shape, 2), 0)
    handles.merge(label.shape, handles.make_shape([rows, 1]))
    narrow(label.dtype, INTEGERS)
    return build("Accuracy", [floating(input), label], "float32", handles.SCALAR, k)


top("metric.accuracy")(accuracy)


@layers("accuracy")
def old_accuracy(input: Tensor, label: Tensor, k: Int = 1) -> Tensor:
    return boxed(accuracy(unchecked_rank(input, 2), label, k))
