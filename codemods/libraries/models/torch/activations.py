"""Activations, dropout, normalisation and the other simple functions of `torch.nn.functional`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codemods.libraries.library import Model, Unmodelled
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.conventions import along, as_float, both, functional, stricter_before
from codemods.libraries.models.torch.products import matmul
from codemods.libraries.models.torch.reductions import vector_norm
from codemods.libraries.models.torch.structure import t
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Ints, Number, Text
from codemods.shapes import handles
from codemods.shapes.context import current, decided, derive, narrow, require
from codemods.shapes.dimensions import Dim, merge_dims, size
from codemods.shapes.dtypes import FLOATS, NUMBERS, REALS, UNSIGNED
from codemods.shapes.graph import build, view
from codemods.shapes.handles import dim_at
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, neural
from codemods.shapes.terms import term
from codemods.shapes.values import Scalar, Tensor, Value


def _unless_in_place(result: Tensor, x: Tensor, inplace: Value) -> Tensor:
    """Writing to the input is an effect that a model cannot state, so it is kept in the graph."""
    return (
        result
        if inplace is False
        else view(build("InPlace", [result], result.dtype, result.shape, inplace), x)
    )


@model(functional("relu") + " " + both("relu"))
def relu(input: Tensor, inplace: Value = False) -> Tensor:
    narrow(input.dtype, REALS)
    return _unless_in_place(e.relu(input), input, inplace)


def _hardtanh(version: str) -> Model:
    def hardtanh(
        input: Tensor, min_val: Number = -1.0, max_val: Number = 1.0, inplace: Value = False
    ) -> Tensor:
        """1.7 wraps a negative limit around for an unsigned dtype."""
        refuses_unsigned = version == NEW and isinstance(min_val, int | float) and min_val < 0
        narrow(input.dtype, REALS - UNSIGNED if refuses_unsigned else REALS)
        return _unless_in_place(e.clip(input, e.like(min_val, input), e.like(max_val, input)), input, inplace)

    return model(functional("hardtanh"), version, version)(hardtanh)


HARDTANH = {version: _hardtanh(version) for version in (OLD, NEW)}


@model(functional("relu6"))
def relu6(input: Tensor, inplace: Value = False) -> Tensor:
    result: Tensor = HARDTANH[NEW](input, 0, 6, inplace)
    return result


def _activation(op: str, x: Tensor, *attrs: Scalar) -> Tensor:
    narrow(x.dtype, FLOATS)
    return e.unary(op, x, *(float(attr) if isinstance(attr, int) else attr for attr in attrs))


@model(functional("leaky_relu"))
def leaky_relu(input: Tensor, negative_slope: Number = 0.01, inplace: Value = False) -> Tensor:
    return _unless_in_place(_activation("LeakyRelu", input, negative_slope), input, inplace)


@model(functional("elu"))
def elu(input: Tensor, alpha: Number = 1.0, inplace: Value = False) -> Tensor:
    return _unless_in_place(_activation("Elu", input, alpha), input, inplace)


@model(functional("softplus"))
def softplus(input: Tensor, beta: Number = 1, threshold: Number = 20) -> Tensor:
    return _activation("Softplus", input, beta, threshold)


@stricter_before(functional("gelu"), lambda _, **given: require(not given, "there is no `approximate`"))
def gelu(input: Tensor, *, approximate: Text = "none") -> Tensor:
    return _activation({"none": "Gelu", "tanh": "TanhGelu"}[approximate], input)


@model(functional("silu"))
def silu(input: Tensor, inplace: Value = False) -> Tensor:
    return _unless_in_place(e.multiply(input, _activation("Sigmoid", input)), input, inplace)


@model(functional("logsigmoid"))
def logsigmoid(input: Tensor) -> Tensor:
    return e.unary("Log", _activation("Sigmoid", input))


@model(functional("softsign"))
def softsign(input: Tensor) -> Tensor:
    x = as_float(input)
    narrow(input.dtype, NUMBERS)
    return e.divide(x, e.add(e.cast(e.absolute(x), x.dtype), e.like(1, x)))


@model(functional("threshold"))
def threshold(input: Tensor, threshold: Number, value: Number, inplace: Value = False) -> Tensor:
    narrow(input.dtype, REALS)
    result = e.where(e.compare("<=", input, e.like(threshold, input)), e.like(value, input), input)
    return _unless_in_place(result, input, inplace)


def _plain(op: str) -> Model:
    def function(input: Tensor, inplace: Value = False) -> Tensor:
        return _unless_in_place(_activation(op, input), input, inplace)

    return function


PLAIN = {name: model(functional(name))(_plain(name.title())) for name in ("selu", "hardswish", "hardsigmoid")}


def _implicit_axis(rank: int) -> int:
    return 0 if rank in (0, 1, 3) else 1


def _softmaxes(compute: Callable[[Tensor, Dim], Tensor]) -> tuple[Model, Model]:
    def explicit(input: Tensor, dim: Int, dtype: Dtype | None = None) -> Tensor:
        return along(input if dtype is None else e.cast(input, dtype), dim, lambda x: compute(x, dim))

    def implicit(
        input: Tensor, dim: Int | None = None, _stacklevel: Ignored = 3, dtype: Dtype | None = None
    ) -> Tensor:
        return explicit(input, decided(derive(_implicit_axis, input.rank)) if dim is None else dim, dtype)

    return explicit, implicit


SOFTMAXES: dict[str, Model] = {}
for _name, _compute in (
    ("softmax", neural.softmax),
    ("log_softmax", neural.log_softmax),
    ("softmin", lambda x, axis: neural.softmax(e.negative(x), axis)),
):
    _explicit, SOFTMAXES[_name] = _softmaxes(_compute)
    model(functional(_name))(SOFTMAXES[_name])
    if _name != "softmin":
        model(both(_name))(_explicit)


def _dropout(unit: str) -> Model:
    def function(input: Tensor, p: Number = 0.5, training: Value = True, inplace: Value = False) -> Tensor:
        if training is False or (isinstance(p, int | float) and p == 0):
            return input
        narrow(input.dtype, FLOATS)
        draw = current().draw(term("Dropout", input.term))
        result = build("Dropout", [input, e.like(p, input)], input.dtype, input.shape, unit, training, draw)
        return _unless_in_place(result, input, inplace)

    return function


DROPOUTS = {name: model(functional(name))(_dropout(name)) for name in ("dropout", "dropout2d")}


@model(functional("linear"))
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    result = matmul(input, t(weight))
    return result if bias is None else e.add(result, bias)


def _long_index(input: Tensor, *_: Value, **__: Value) -> None:
    narrow(input.dtype, {"int64"})


@stricter_before(functional("embedding"), _long_index)
def embedding(input: Tensor, weight: Tensor, padding_idx: Ignored = None) -> Tensor:
    narrow(input.dtype, {"int32", "int64"})
    handles.with_rank(weight.shape, 2)
    return indexing.gather(weight, input)


@model(functional("one_hot"))
def one_hot(tensor: Tensor, num_classes: Int = -1) -> Tensor:
    _long_index(tensor)
    is_inferred = isinstance(num_classes, int) and num_classes == -1
    return neural.one_hot(tensor, size(term("classes", tensor.term)) if is_inferred else num_classes, "int64")


@model(functional("layer_norm"))
def layer_norm(
    input: Tensor,
    normalized_shape: Ints,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: Number = 1e-5,
) -> Tensor:
    narrow(input.dtype, FLOATS)
    axes = tuple(range(-len(normalized_shape), 0))
    for axis, length in zip(axes, normalized_shape, strict=True):
        merge_dims(dim_at(input.shape, axis), length)
    for part in (weight, bias):
        if part is not None:
            handles.merge(part.shape, handles.make_shape(normalized_shape))
    result = neural.normalize(input, *neural.moments(input, axes, True), e.like(eps, input), weight, bias)
    return replace(result, shape=input.shape)


@model(functional("normalize"))
def normalize(input: Tensor, p: Number = 2, dim: Ints = (1,), eps: Number = 1e-12) -> Tensor:
    narrow(input.dtype, FLOATS)
    result = e.divide(input, e.maximum(vector_norm(input, p, dim, True), e.like(eps, input)))
    return replace(result, shape=input.shape)


def _per_channel(op: str, x: Tensor, parts: Sequence[Tensor | None], *attrs: Value) -> Tensor:
    narrow(x.dtype, FLOATS)
    channels = handles.make_shape([dim_at(x.shape, 1)])
    given = [part for part in parts if part is not None]
    for part in given:
        handles.merge(part.shape, channels)
    return build(op, [x, *given], e.same_dtype(x, *given), x.shape, [part is None for part in parts], *attrs)


@model(functional("batch_norm"))
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: Flag = False,
    momentum: Ignored = 0.1,
    eps: Number = 1e-5,
) -> Tensor:
    if training:  # it writes to the statistics
        raise Unmodelled
    require(running_mean is not None and running_var is not None, "the statistics are missing")
    return _per_channel("BatchNorm", input, (running_mean, running_var, weight, bias), eps)
