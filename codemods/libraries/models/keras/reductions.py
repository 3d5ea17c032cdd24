"""Reductions, scans, sorting and normalising."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.flags import Bool
from codemods.libraries.models.keras import EPSILON, FLOATX, backend, ops, tf
from codemods.libraries.models.keras.promotion import counting, floating
from codemods.libraries.parameters import Dtype, Flag, Int, Ints, Number
from codemods.shapes.context import among, derive
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import BOOL, COMPLEX, real_part
from codemods.shapes.graph import build, canonical_axes
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reductions, reshaping
from codemods.shapes.values import Tensor

Axes = Sequence[Dim] | None
Reduction = Callable[[Tensor, Axes, bool], Tensor]

_WIDER = {"bool": "int32", "int8": "int32", "int16": "int32", "uint8": "uint32", "uint16": "uint32"}


def _wide_dtype(dtype: str) -> str:
    return _WIDER.get(dtype, dtype)


def _widened(x: Tensor) -> Tensor:
    return e.cast(x, derive(_wide_dtype, x.dtype))


def _numeric_dtype(dtype: str) -> str:
    return FLOATX if dtype == "bool" else dtype


def _numeric(x: Tensor) -> Tensor:
    return e.cast(x, derive(_numeric_dtype, x.dtype))


def _reduction(
    function: Reduction, prepare: Callable[[Tensor], Tensor] = lambda x: x, flag: Any = Bool
) -> Model:
    def call(x: Tensor, axis: Ints | None = None, keepdims: flag = False) -> Tensor:
        if isinstance(axis, tuple) and any(isinstance(place, bool) for place in axis):
            raise Unmodelled
        return function(prepare(x), axis, keepdims)

    return call


_old_reduction = partial(_reduction, flag=Flag)


def _of_tensorflow(name: str) -> Reduction:
    return partial(tf, f"math.reduce_{name}")


def _variance(x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
    if among(x.dtype, COMPLEX):
        return reductions.reduce("Var", x, axes, keepdims, dtype=derive(real_part, x.dtype))
    return tf("math.reduce_variance", x, axes, keepdims)


def _deviation(x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
    return e.sqrt(_variance(x, axes, keepdims))


def _extreme(name: str, of_flags: str) -> Reduction:
    return lambda x, *rest: _of_tensorflow(of_flags if among(x.dtype, BOOL) else name)(x, *rest)


for _name in ("sum", "prod", "max", "min"):
    backend(_name)(_old_reduction(_of_tensorflow(_name)))
for _name in ("any", "all"):
    backend(_name)(_old_reduction(_of_tensorflow(_name), partial(e.cast, dtype="bool")))
    ops(_name)(_reduction(_of_tensorflow(_name), partial(e.cast, dtype="bool")))
for _name, _function in {"var": _variance, "std": _deviation}.items():
    backend(_name)(_old_reduction(_function, _numeric))
for _name in ("sum", "prod"):
    ops(_name)(_reduction(_of_tensorflow(_name), _widened))
mean_2 = backend("mean")(_old_reduction(_of_tensorflow("mean"), _numeric))
mean = ops("mean")(_reduction(_of_tensorflow("mean"), floating))
ops("logsumexp")(_reduction(_of_tensorflow("logsumexp"), floating))
largest = ops("max amax")(_reduction(_extreme("max", "any")))
ops("min amin")(_reduction(_extreme("min", "all")))
ops("std")(_reduction(_deviation, floating))
ops("var")(_reduction(lambda x, *rest: e.cast(_variance(x, *rest), x.dtype), floating))


def _along(x: Tensor, axis: Dim | None) -> tuple[Tensor, Dim]:
    return (reshaping.ravel(x), 0) if axis is None else (x, axis)


def _register_position(name: str) -> None:
    @backend(name)
    def old(x: Tensor, axis: Int | None = -1) -> Tensor:
        return tf(name, x, axis)

    @ops(name)
    def new(x: Tensor, axis: Int | None = None, keepdims: Flag = False) -> Tensor:
        found = tf(name, *_along(x, axis), "int32")
        if not keepdims:
            return found
        if axis is None:
            return reshaping.reshape(found, [1] * len(x.dims))
        return reshaping.expand_dims(found, axis)


def _register_scan(name: str) -> None:
    @backend(name)
    def old(x: Tensor, axis: Int = 0) -> Tensor:
        return tf(f"math.{name}", x, axis)

    @ops(name)
    def new(x: Tensor, axis: Int | None = None, dtype: Dtype | None = None) -> Tensor:
        return tf(f"math.{name}", *_along(counting(x if dtype is None else e.cast(x, dtype)), axis))


_register_position("argmax")
_register_position("argmin")
_register_scan("cumsum")
_register_scan("cumprod")


@backend("in_top_k")
def in_top_k_2(predictions: Tensor, targets: Tensor, k: Int) -> Tensor:
    return tf("math.in_top_k", targets, predictions, k)


@ops("in_top_k")
def in_top_k(targets: Tensor, predictions: Tensor, k: Int) -> Tensor:
    if predictions.rank <= 2:
        return in_top_k_2(predictions, targets, k)
    rows = reshaping.flatten(predictions, 0, -2)
    return reshaping.reshape(in_top_k_2(rows, reshaping.ravel(targets), k), targets.shape)


@backend("l2_normalize")
def l2_normalize(x: Tensor, axis: Ints | None = None) -> Tensor:
    return _unit(x, axis, 1e-12)


def _unit(x: Tensor, axes: Axes, least_square: float) -> Tensor:
    if among(x.dtype, COMPLEX):
        return build("UnitLength", [x], x.dtype, x.shape, axes and canonical_axes(x, axes), least_square)
    return tf("math.l2_normalize", x, axes, least_square)


@ops("normalize")
def normalize(x: Tensor, axis: Ints | None = (-1,), order: Int = 2, epsilon: Number | None = None) -> Tensor:
    """The norm is at least epsilon, where Keras 2 kept its square above 1e-12."""
    least = EPSILON if epsilon is None else epsilon
    if order != 2 or not isinstance(least, float):
        raise Unmodelled
    return _unit(reshaping.at_least_rank(floating(x), 1), axis, least * least)
