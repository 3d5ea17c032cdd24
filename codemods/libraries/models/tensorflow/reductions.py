"""Reductions, norms, scans and sorting. Before version 2, an axis to reduce may be named twice."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from itertools import combinations

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import shared
from codemods.libraries.library import M, Model
from codemods.libraries.models.common import distinct_axes
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, in_math, model, with_compat
from codemods.libraries.models.tensorflow.operands import (
    GivenTensor,
    either,
    from_the_front,
    needed,
    tensor,
)
from codemods.libraries.parameters import Dtype, Flag, Ignored, Int, Ints, Operand, Text
from codemods.shapes import handles
from codemods.shapes.context import Undetermined, among, derive, narrow, options, require
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, COMPLEX, FLOATS, INEXACT, INTEGERS, NUMBERS, REALS, real_part
from codemods.shapes.graph import build
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import neural, reductions
from codemods.shapes.values import Fields, Tensor, Value

Axes = Sequence[Dim] | None
Reduction = Callable[[Tensor, Axes, bool], Tensor]


def _is_empty(axes: Sequence[Dim]) -> bool:
    return isinstance(axes, tuple) and not axes


def _require_distinct(x: Tensor, axes: Sequence[int]) -> None:
    for a, b in combinations(axes, 2):
        are_apart = a != b if (a < 0) == (b < 0) else derive(operator.ne, x.rank, abs(a - b))
        require(are_apart, "an axis is repeated")


def _also_in_compat(names: str, since: str | None = None) -> Callable[[M], M]:
    """Register a model of 1.15, and for `compat.v1` one that refuses an axis that is named twice."""

    def register(old: M) -> M:
        def strict(*arguments: Value, **keywords: Value) -> Value:
            given = declared.bind(*arguments, **keywords).arguments
            x = next(value for value in given.values() if isinstance(value, Tensor))
            for axes in map(given.get, ("axis", "axes", "dim", "reduction_indices")):
                if isinstance(axes, tuple):
                    _require_distinct(x, [axis for axis in axes if isinstance(axis, int)])
            return old(*arguments, **keywords)

        declared = signature(old, eval_str=True)
        vars(strict).update(__signature__=declared, stands_for=old)
        model(" ".join(f"compat.v1.{name}" for name in names.split()), since=V2)(strict)
        return model(names, since=since, until=V15)(old)

    return register


def _register(name: str, function: Reduction, dtypes: frozenset[str]) -> None:
    def late(
        input_tensor: Tensor, axis: Ints | None = None, keepdims: Flag = False, name: Ignored = None
    ) -> Tensor:
        # With no axis to reduce, 1.15 runs no kernel, and so takes the complex numbers that it has none for.
        is_idle = dtypes is REALS and (0 in options(input_tensor.rank) if axis is None else _is_empty(axis))
        narrow(input_tensor.dtype, NUMBERS if is_idle else dtypes)
        return function(input_tensor, axis, keepdims)

    def middle(
        input_tensor: Tensor,
        axis: Ints | None = None,
        keepdims: Flag = False,
        name: Ignored = None,
        reduction_indices: Ints | None = None,
        keep_dims: Flag = False,
    ) -> Tensor:
        return early(input_tensor, axis, keepdims or keep_dims, None, reduction_indices)

    def early(
        input_tensor: Tensor,
        axis: Ints | None = None,
        keep_dims: Flag = False,
        name: Ignored = None,
        reduction_indices: Ints | None = None,
    ) -> Tensor:
        return late(input_tensor, distinct_axes(input_tensor, either(axis, reduction_indices)), keep_dims)

    model(in_math(name), until=V1)(early)
    _also_in_compat(in_math(name), since=V15)(middle)
    model(in_math(name), since=V2)(late)


for _op, _dtypes in {
    "Sum": NUMBERS,
    "Prod": NUMBERS,
    "Mean": NUMBERS,
    "Max": REALS,
    "Min": REALS,
    "All": BOOL,
    "Any": BOOL,
    "LogSumExp": FLOATS,
}.items():
    _register(f"reduce_{_op.lower()}", partial(reductions.reduce, _op), _dtypes)


def _spread(is_root: bool, is_old: bool) -> Model:
    def call(
        input_tensor: Tensor, axis: Ints | None = None, keepdims: Flag = False, name: Ignored = None
    ) -> Tensor:
        """1.15 takes integers for the variance, and squares a complex deviation and not its modulus."""
        x, axes = input_tensor, distinct_axes(input_tensor, axis) if is_old else axis
        narrow(x.dtype, NUMBERS if is_old and not is_root else INEXACT, "the input must be real or complex")
        if is_old or among(x.dtype, FLOATS):
            variance = neural.moments(x, axes, keepdims)[1]
        else:
            variance = reductions.reduce("Var", x, axes, keepdims, dtype=derive(real_part, x.dtype))
        return e.sqrt(variance) if is_root else variance

    return call


for _name in ("math.reduce_variance", "math.reduce_std"):
    model(_name, since=V15, until=V15)(_spread(_name.endswith("std"), is_old=True))
    model(with_compat(_name), since=V2)(_spread(_name.endswith("std"), is_old=False))


@model("math.count_nonzero", since=V2)
def count_nonzero(
    input: Tensor,
    axis: Ints | None = None,
    keepdims: Flag = False,
    dtype: Dtype = "int64",
    name: Ignored = None,
) -> Tensor:
    flags = e.cast(e.compare("!=", input, e.like(0, input)), "int64")
    return e.cast(reductions.reduce("Sum", flags, axis, keepdims), dtype)


@_also_in_compat(in_math("count_nonzero"))
def count_nonzero_1(
    input_tensor: GivenTensor = None,
    axis: Ints | None = None,
    keepdims: Flag = False,
    dtype: Dtype = "int64",
    name: Ignored = None,
    reduction_indices: Ints | None = None,
    keep_dims: Flag = False,
    input: GivenTensor = None,
) -> Tensor:
    x = needed(input_tensor, input)
    return count_nonzero(x, distinct_axes(x, either(axis, reduction_indices)), keepdims or keep_dims, dtype)


def _register_extreme(word: str) -> None:
    def late(
        input: Tensor, axis: Int | None = None, output_type: Dtype = "int64", name: Ignored = None
    ) -> Tensor:
        narrow(output_type, INTEGERS)
        return reductions.arg_extreme(
            f"Arg{word.title()}", input, 0 if axis is None else axis, False, output_type
        )

    def early(
        input: Tensor,
        axis: Int | None = None,
        name: Ignored = None,
        dimension: Int | None = None,
        output_type: Dtype = "int64",
    ) -> Tensor:
        narrow(input.dtype, REALS)
        return late(input, either(axis, dimension), output_type)

    def raw(input: Tensor, dimension: Int, output_type: Dtype = "int64", name: Ignored = None) -> Tensor:
        return early(input, dimension, output_type=output_type)

    def early_raw(input: Tensor, dimension: Int, name: Ignored = None) -> Tensor:
        return early(input, from_the_front(dimension))

    def first(
        input: Tensor, axis: Int | None = None, name: Ignored = None, dimension: Int | None = None
    ) -> Tensor:
        return early_raw(input, needed(axis, dimension))

    def second(
        input: Tensor, axis: Int | None = None, name: Ignored = None, dimension: Int | None = None
    ) -> Tensor:
        return early(input, needed(axis, dimension))

    def second_raw(input: Tensor, dimension: Int, name: Ignored = None) -> Tensor:
        return early(input, dimension)

    model(in_math(f"arg{word}"), since=V2)(late)
    model(in_math(f"arg{word}"), since=V15, until=V15)(early)
    model(f"arg{word}", since=V1, until=V1)(second)
    model(f"arg{word}", until=V0)(first)
    model(f"arg_{word}", since=V15)(raw)
    model(f"arg_{word}", since=V1, until=V1)(second_raw)
    model(f"arg_{word}", until=V0)(early_raw)


_register_extreme("max")
_register_extreme("min")


def _scan(op: str) -> Model:
    def call(
        x: Tensor, axis: Int = 0, exclusive: Flag = False, reverse: Flag = False, name: Ignored = None
    ) -> Tensor:
        narrow(x.dtype, NUMBERS)
        return reductions.scan(op, x, axis, exclusive, reverse)

    return call


model(in_math("cumsum"))(_scan("Cumsum"))
model(in_math("cumprod"))(_scan("Cumprod"))


def _descends(direction: str) -> bool:
    require(direction in ("ASCENDING", "DESCENDING"), "the direction is not known")
    return direction == "DESCENDING"


@model("sort contrib.framework.sort")
def sort(values: Tensor, axis: Int = -1, direction: Text = "ASCENDING", name: Ignored = None) -> Tensor:
    narrow(values.dtype, REALS)
    return reductions.sort(values, axis, _descends(direction))


@model("argsort contrib.framework.argsort")
def argsort(
    values: Tensor,
    axis: Int = -1,
    direction: Text = "ASCENDING",
    stable: Ignored = False,
    name: Ignored = None,
) -> Tensor:
    narrow(values.dtype, REALS)
    return reductions.argsort(values, axis, _descends(direction), "int32")


@model("nn.top_k math.top_k", since=V2)
def top_k(
    input: Tensor, k: Int = 1, sorted: Value = True, index_type: Dtype = "int32", name: Ignored = None
) -> Value:
    narrow(input.dtype, REALS)
    require(not isinstance(sorted, str), "`sorted` must be a bool")
    values, indices = reductions.top_k(input, k, -1, True, sorted, index_type)
    return Fields(values=values, indices=indices)


@model("nn.top_k math.top_k", until=V15)
def top_k_1(input: Tensor, k: Int = 1, sorted: Value = True, name: Ignored = None) -> Value:
    return top_k(input, k, sorted)


@model("nn.in_top_k math.in_top_k", since=V2)
def in_top_k(targets: Tensor, predictions: Tensor, k: Int, name: Ignored = None) -> Tensor:
    narrow(predictions.dtype, {"float32"}, "the predictions must be float32")
    narrow(targets.dtype, {"int32", "int64"}, "the targets must be integers")
    rows = handles.subshape(handles.with_rank(predictions.shape, 2), 0, 1)
    return build("InTopK", [predictions, targets], "bool", handles.merge(rows, targets.shape), k)


@model("nn.in_top_k math.in_top_k", until=V15)
def in_top_k_1(predictions: Tensor, targets: Tensor, k: Int, name: Ignored = None) -> Tensor:
    return in_top_k(targets, predictions, k)


@shared()
def _norm(x: Tensor, order: Value, axes: Axes, keepdims: bool) -> Tensor:
    narrow(x.dtype, INEXACT)
    of_matrices = axes is not None and len(axes) == 2
    require(axes is None or len(axes) <= 2, "a norm has one or two axes")
    require(order != "fro" or of_matrices, "the Frobenius norm needs two axes")
    if order in ("euclidean", "fro") or (order == 2 and not of_matrices):
        return e.sqrt(reductions.reduce("Sum", e.multiply(x, e.conjugate(x)), axes, keepdims))
    if order == 1 and not of_matrices:
        return reductions.reduce("Sum", e.absolute(x), axes, keepdims)
    if among(x.dtype, COMPLEX):  # the result's dtype depends on the order
        raise Undetermined
    return reductions.reduce("Norm", x, axes, keepdims, order, axes)


@model("norm linalg.norm", since=V2)
def norm(
    tensor: Tensor,
    ord: Value = "euclidean",
    axis: Ints | None = None,
    keepdims: Flag = False,
    name: Ignored = None,
) -> Tensor:
    return _norm(tensor, ord, axis, keepdims)


@model("norm linalg.norm", until=V15)
def norm_1(
    tensor: Tensor,
    ord: Value = "euclidean",
    axis: Ints | None = None,
    keepdims: Flag = False,
    name: Ignored = None,
    keep_dims: Flag = False,
) -> Tensor:
    return _norm(tensor, ord, axis, keepdims or keep_dims)


@model("nn.moments", since=V2)
def moments(
    x: Tensor, axes: Ints | None, shift: Ignored = None, keepdims: Flag = False, name: Ignored = None
) -> Value:
    """The shift only steadies the arithmetic."""
    narrow(x.dtype, NUMBERS)
    return neural.moments(x, axes, keepdims)


@_also_in_compat("nn.moments", since=V1)
def moments_1(
    x: Tensor,
    axes: Ints | None,
    shift: Ignored = None,
    name: Ignored = None,
    keep_dims: Flag = False,
    keepdims: Flag = False,
) -> Value:
    return moments(x, distinct_axes(x, axes), shift, keep_dims or keepdims)


@model("nn.moments", until=V0)
def moments_0(
    x: Tensor, axes: Ints | None, shift: Ignored = None, name: Ignored = None, keep_dims: Flag = False
) -> Value:
    """An axis that is named twice counted twice in the divisor."""
    if isinstance(axes, tuple) and distinct_axes(x, axes) != axes:
        raise Unmodelled
    return moments_1(x, axes, keep_dims=keep_dims)


def _unit(x: Tensor, axes: Axes, epsilon: Operand) -> Tensor:
    narrow(x.dtype, FLOATS)
    squares = reductions.reduce("Sum", e.square(x), axes, True)
    return e.divide(x, e.sqrt(e.maximum(squares, tensor(epsilon, x.dtype))))


@model("nn.l2_normalize math.l2_normalize linalg.l2_normalize", since=V2)
def l2_normalize(
    x: Tensor,
    axis: Ints | None = None,
    epsilon: Operand = 1e-12,
    name: Ignored = None,
    dim: Ints | None = None,
) -> Tensor:
    return _unit(x, either(axis, dim), epsilon)


@_also_in_compat("nn.l2_normalize math.l2_normalize linalg.l2_normalize", since=V15)
def l2_normalize_1(
    x: Tensor,
    axis: Ints | None = None,
    epsilon: Operand = 1e-12,
    name: Ignored = None,
    dim: Ints | None = None,
) -> Tensor:
    return l2_normalize_0(x, either(axis, dim), epsilon)


@model("nn.l2_normalize", until=V1)
def l2_normalize_0(x: Tensor, dim: Ints | None, epsilon: Operand = 1e-12, name: Ignored = None) -> Tensor:
    return _unit(x, distinct_axes(x, dim), epsilon)


@model("nn.l2_loss")
def l2_loss(t: Tensor, name: Ignored = None) -> Tensor:
    narrow(t.dtype, FLOATS)
    return e.multiply(reductions.reduce("Sum", e.square(t), None, False), e.like(0.5, t))


@model("clip_by_norm")
def clip_by_norm(t: Tensor, clip_norm: Operand, axes: Ints | None = None, name: Ignored = None) -> Tensor:
    narrow(t.dtype, FLOATS)
    limit, length = tensor(clip_norm, t.dtype), e.sqrt(reductions.reduce("Sum", e.square(t), axes, True))
    return e.divide(e.multiply(t, limit), e.maximum(length, limit))
