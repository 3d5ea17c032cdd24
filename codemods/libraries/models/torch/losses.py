"""Losses, as functions and as layers. `size_average` and `reduce` override `reduction` if either is given."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from inspect import Parameter

from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.activations import SOFTMAXES
from codemods.libraries.models.torch.conventions import functional, stricter_before
from codemods.libraries.parameters import Flag, Int, Number, Text
from codemods.shapes import handles
from codemods.shapes.context import Undetermined, among, current, narrow, options, require, truth
from codemods.shapes.dtypes import FLOATS, by_category
from codemods.shapes.graph import build
from codemods.shapes.handles import SCALAR, ShapeHandle, dims_of, make_shape
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural
from codemods.shapes.ops.signs import is_natural
from codemods.shapes.terms import term
from codemods.shapes.values import Layer, Tensor, Value, term_of, unknown_tensor

# Each option's annotation and default. Losses list the ones that they take, in their own order.
_OPTIONS: dict[str, tuple[object, Value]] = {
    "weight": (Tensor | None, None),
    "pos_weight": (Tensor | None, None),
    "size_average": (Flag | None, None),
    "reduce": (Flag | None, None),
    "reduction": (Text, "mean"),
    "ignore_index": (Int, -100),
    "beta": (Number, 1.0),
    "p": (Number, None),
    "margin": (Number, None),
    "eps": (Number, None),
    "log_target": (Value, False),
    "log_input": (Value, True),
    "full": (Value, False),
    "swap": (Value, False),
}
# At other ranks these changed their axis, or stopped broadcasting.
_USUAL_RANKS = {
    "multilabel_soft_margin_loss": (2, 2),
    "margin_ranking_loss": (1, 1, 1),
    "cosine_embedding_loss": (2, 2, 1),
    "triplet_margin_loss": (2, 2, 2),
}
_REDUCTION = "size_average reduce reduction"


def _reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    if size_average is not None or reduce is not None:
        return "none" if reduce is False else "sum" if size_average is False else "mean"
    return "mean" if isinstance(reduction, str) and reduction == "elementwise_mean" else reduction


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    narrow(losses.dtype, FLOATS)
    require(reduction in ("none", "mean", "sum"), "there is no such reduction")
    return neural.reduced_loss(losses, reduction)


def _weighted(losses: Tensor, weight: Tensor | None) -> Tensor:
    if weight is None:
        return losses
    handles.merge(losses.shape, handles.broadcast(losses.shape, weight.shape))
    return e.multiply(losses, e.cast(weight, losses.dtype))


def _alike(input: Tensor, target: Tensor) -> Sequence[Tensor]:
    """The operands are broadcast first, so a 0-D one counts in full."""
    return list(common.promoted([input, target], by_category))


def _mse(input: Tensor, target: Tensor, reduction: str) -> Tensor:
    return _reduced(e.square(e.subtract(*_alike(input, target))), reduction)


def _l1(input: Tensor, target: Tensor, reduction: str) -> Tensor:
    return _reduced(e.absolute(e.subtract(*_alike(input, target))), reduction)


def _smooth_l1(input: Tensor, target: Tensor, reduction: str, beta: Value) -> Tensor:
    return _reduced(e.unary("SmoothL1", e.subtract(*_alike(input, target)), beta), reduction)


def _binary(input: Tensor, target: Tensor, reduction: str, weight: Tensor | None) -> Tensor:
    handles.merge(input.shape, target.shape)
    return _reduced(_weighted(e.binary("BinaryCrossEntropy", input, target), weight), reduction)


def _with_logits(
    input: Tensor, target: Tensor, reduction: str, weight: Tensor | None, pos_weight: Tensor | None
) -> Tensor:
    handles.merge(input.shape, target.shape)
    losses = e.binary("SigmoidCrossEntropy", e.cast(input, target.dtype), target, pos_weight)
    narrow(input.dtype, FLOATS)
    return _reduced(_weighted(losses, weight), reduction)


def _kl_div(input: Tensor, target: Tensor, reduction: str, log_target: Value, version: str) -> Tensor:
    """A negative target counted as 0 in 1.7, and now gives NaN."""
    agree = log_target is True or is_natural(target)
    losses = e.binary("KLDivergence", *_alike(input, target), log_target, None if agree else version)
    if reduction != "batchmean":
        return _reduced(losses, reduction)
    total = _reduced(losses, "sum")
    return total if input.rank == 0 else e.divide(total, e.like(handles.dim_at(input.shape, 0), total))


def _picked(shape: ShapeHandle, labels: ShapeHandle, *_: Value) -> ShapeHandle:
    dims = dims_of(handles.with_rank_at_least(shape, 1))
    return handles.merge(labels, make_shape(dims[:1] + dims[2:] if dims[1:] else ()))


def _nll(input: Tensor, target: Tensor, reduction: str, weight: Tensor | None, ignore_index: Value) -> Tensor:
    """The mean is over the weights of the labels that count."""
    narrow(target.dtype, {"int64", "uint8"})
    if weight is not None:
        handles.merge(weight.shape, make_shape([handles.dim_at(input.shape, int(input.rank != 1))]))
        e.same_dtype(input, weight)
    losses = replace(
        build("NLL", [input, target], input.dtype, _picked, weight, ignore_index), shape=target.shape
    )
    narrow(input.dtype, FLOATS)
    return (
        build("NLLMean", [losses], input.dtype, SCALAR)
        if reduction == "mean"
        else _reduced(losses, reduction)
    )


def _cross_entropy(
    input: Tensor, target: Tensor, reduction: str, weight: Tensor | None, ignore_index: Value
) -> Tensor:
    narrow(input.dtype, FLOATS)
    if among(target.dtype, FLOATS):
        raise Undetermined
    return _nll(
        SOFTMAXES["log_softmax"](input, int(input.rank != 1)), target, reduction, weight, ignore_index
    )


def _of_class_numbers(input: Tensor, target: Tensor, *_: Value, **__: Value) -> None:
    handles.with_rank_at_least(input.shape, 2)
    narrow(target.dtype, {"int64"})


def _rare(name: str, version: str | None) -> Callable[..., Tensor]:
    """A loss of which only the reduction is spelled out. Versions agree only at its usual ranks."""

    def compute(*tensors: Tensor, reduction: str, **settings: Value) -> Tensor:
        if (name, version) == ("margin_ranking_loss", NEW):
            for x in tensors[1:]:
                handles.with_same_rank(tensors[0].shape, x.shape)
        is_usual = [options(x.rank) for x in tensors] == [{rank} for rank in _USUAL_RANKS.get(name, ())]
        key = term(name, None if is_usual else version, term_of(tensors), term_of(settings), current().epoch)
        require(truth(key), "the operands do not fit")
        return neural.reduced_loss(unknown_tensor(key), reduction)

    return compute


@dataclass(frozen=True)
class _Loss:
    function: str
    layer: str
    options: str
    compute: Callable[..., Tensor] | None = None
    tensors: str = "input target"
    defaults: dict[str, Value] | None = None
    check: Callable[..., None] = lambda *_, **__: None
    takes_version: bool = False


_CLASSES = "weight size_average ignore_index reduce reduction"
_PAIRS = "input1 input2 target"
_LOSSES = (
    _Loss("mse_loss", "MSELoss", _REDUCTION, _mse),
    _Loss("l1_loss", "L1Loss", _REDUCTION, _l1),
    _Loss("smooth_l1_loss", "SmoothL1Loss", f"{_REDUCTION} beta", _smooth_l1),
    _Loss("binary_cross_entropy", "BCELoss", f"weight {_REDUCTION}", _binary),
    _Loss(
        "binary_cross_entropy_with_logits",
        "BCEWithLogitsLoss",
        f"weight {_REDUCTION} pos_weight",
        _with_logits,
    ),
    _Loss("kl_div", "KLDivLoss", f"{_REDUCTION} log_target", _kl_div, takes_version=True),
    _Loss("nll_loss", "NLLLoss NLLLoss2d", _CLASSES, _nll, check=_of_class_numbers),
    _Loss("cross_entropy", "CrossEntropyLoss", _CLASSES, _cross_entropy, check=_of_class_numbers),
    _Loss("soft_margin_loss", "SoftMarginLoss", _REDUCTION),
    _Loss("multilabel_margin_loss", "MultiLabelMarginLoss", _REDUCTION),
    _Loss("multilabel_soft_margin_loss", "MultiLabelSoftMarginLoss", f"weight {_REDUCTION}"),
    _Loss("hinge_embedding_loss", "HingeEmbeddingLoss", f"margin {_REDUCTION}", defaults={"margin": 1}),
    _Loss("margin_ranking_loss", "MarginRankingLoss", f"margin {_REDUCTION}", None, _PAIRS, {"margin": 0}),
    _Loss(
        "cosine_embedding_loss", "CosineEmbeddingLoss", f"margin {_REDUCTION}", None, _PAIRS, {"margin": 0}
    ),
    _Loss(
        "multi_margin_loss",
        "MultiMarginLoss",
        f"p margin weight {_REDUCTION}",
        defaults={"p": 1, "margin": 1},
    ),
    _Loss(
        "poisson_nll_loss",
        "PoissonNLLLoss",
        "log_input full size_average eps reduce reduction",
        defaults={"eps": 1e-8},
    ),
    _Loss(
        "triplet_margin_loss",
        "TripletMarginLoss",
        f"margin p eps swap {_REDUCTION}",
        tensors="anchor positive negative",
        defaults={"margin": 1, "p": 2, "eps": 1e-6},
    ),
)


def _signed(function: Model, parameters: list[Parameter], result: type) -> Model:
    function.__signature__ = inspect.Signature(parameters, return_annotation=result)  # type: ignore[attr-defined]
    return function


def _register(loss: _Loss, version: str | None = None) -> None:
    either = Parameter.POSITIONAL_OR_KEYWORD
    tensors = [Parameter(name, either, annotation=Tensor) for name in loss.tensors.split()]
    defaults = {name: (loss.defaults or {}).get(name, _OPTIONS[name][1]) for name in loss.options.split()}
    settings = [
        Parameter(name, either, default=value, annotation=_OPTIONS[name][0])
        for name, value in defaults.items()
    ]
    compute = loss.compute or _rare(loss.function, version)
    if loss.takes_version:
        compute = partial(compute, version=version)

    def settled(arguments: tuple[Value, ...], keywords: dict[str, Value]) -> dict[str, Value]:
        given: dict[str, Value] = defaults | dict(zip(defaults, arguments, strict=False)) | keywords
        given["reduction"] = _reduction(given.pop("size_average"), given.pop("reduce"), given["reduction"])
        return {
            name: float(v) if type(v) is int and name != "ignore_index" else v for name, v in given.items()
        }

    def function(*arguments: Value, **keywords: Value) -> Tensor:
        return compute(*arguments[: len(tensors)], **settled(arguments[len(tensors) :], keywords))

    def construct(*arguments: Value, **keywords: Value) -> Layer:
        given = settled(arguments, keywords)
        forward = _signed(lambda *operands: compute(*operands, **given), tensors, Tensor)
        return common.layer(
            loss.function, forward, given, None if given.get("log_target") is True else version
        )

    name = functional(loss.function)
    register = model(name, version, version) if version else stricter_before(name, loss.check)
    register(_signed(function, tensors + settings, Tensor))
    layers = " ".join(f"torch.nn.{name}" for name in loss.layer.split())
    model(layers, version, version)(_signed(construct, settings, Layer))


for _loss in _LOSSES:
    for _version in (OLD, NEW) if _loss.takes_version or _loss.function in _USUAL_RANKS else (None,):
        _register(_loss, _version)
