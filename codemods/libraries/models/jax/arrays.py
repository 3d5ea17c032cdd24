"""`jax.numpy`: NumPy's families, and the functions in which both versions of JAX depart from them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from codemods.libraries.arguments import Reader, Unmodelled
from codemods.libraries.calling import Caller
from codemods.libraries.library import Model
from codemods.libraries.models.common import converted
from codemods.libraries.models.jax import LIBRARY, NEW, OLD, promotion
from codemods.libraries.models.jax.promotion import DEFAULTS, WIDE, is_weak, numeric, strong, weak
from codemods.libraries.models.numpy.shared import (
    arithmetic,
    combining,
    creation,
    linear,
    pointwise,
    statistics,
    structure,
)
from codemods.libraries.models.numpy.shared.dialect import Dialect, nonzero
from codemods.libraries.parameters import Dtype, Flag, Int, Operand, Shape
from codemods.libraries.registry import load_api
from codemods.shapes import handles
from codemods.shapes.context import derive, narrow, require
from codemods.shapes.dimensions import at_least, same
from codemods.shapes.dtypes import INEXACT, NUMBERS
from codemods.shapes.graph import plain
from codemods.shapes.ops import elementwise, reductions, reshaping
from codemods.shapes.ops.creation import fill
from codemods.shapes.values import Tensor, Value

BOTH = Dialect(
    LIBRARY,
    "jax.numpy",
    promotion.promote,
    special=dict.fromkeys(
        ("floor_divide", "mod", "fmod", "power", "left_shift", "right_shift"), promotion.promote_numeric
    ),
    join=promotion.join,
    inexact=promotion.inexact,
    quotient=promotion.inexact,
    summed=promotion.summed,
    given=promotion.canonical,
    real="float32",
    index="int32",
    scalars_have_axis=False,
)
FIRST, SECOND = replace(BOTH, until=OLD), replace(BOTH, since=NEW, nonzero_rank=1)
model = BOTH.model

_OWN = frozenset(
    f"{owner}{name}"
    for owner in ("", "Tensor.")
    for name in (
        *pointwise.ROUNDINGS,
        *("sign", "clip", "unique", "linalg.solve", "nonzero", "sort", "argsort", "median", "trace"),
        *("__getitem__", "astype", "full", "where", "square", "reciprocal", "conj", "conjugate"),
        *("positive", "__pos__", "deg2rad", "radians", "rad2deg", "degrees", "round", "around", "round_"),
        *("cumsum", "cumprod", "cumproduct", "repeat", "tril", "triu", "empty", "empty_like"),
        *("fabs", "concatenate"),
    )
)
_NUMPY = replace(LIBRARY, models={}, attributes=set())

for _family in (arithmetic, pointwise, creation, structure, combining, statistics, linear):
    _family.register(replace(BOTH, omit=_OWN))
    _family.register(replace(BOTH, library=_NUMPY))


def as_in_numpy(name: str) -> Callable[..., Tensor]:
    """The shared model of a function to which JAX adds something."""
    return _NUMPY.models[NEW][f"jax.numpy.{name}"]


def _scaled(factor: float, x: Tensor) -> Tensor:
    return elementwise.multiply(x, elementwise.like(factor, x))


for _wide in WIDE:
    model(_wide)(creation.scalar_type(BOTH, _wide))
model("fabs")(pointwise.function(elementwise.absolute, promotion.inexact))
model("square")(pointwise.function(elementwise.square, numeric))
model("reciprocal")(pointwise.function(elementwise.reciprocal, promotion.inexact))
model("conj conjugate Tensor.conj Tensor.conjugate")(pointwise.function(elementwise.conjugate))
model("positive Tensor.__pos__")(pointwise.function(plain))
for _names, _factor in {"deg2rad radians": math.pi / 180, "rad2deg degrees": 180 / math.pi}.items():
    model(_names)(pointwise.function(partial(_scaled, _factor), promotion.inexact))


def reader() -> Reader:
    """For an argument that is read in one of several ways. The versions have the same operators."""
    return Caller(load_api("jax", NEW)).reader


def as_array(value: Value) -> Tensor:
    """Unlike the other functions, the constructors take lists."""

    def nested(part: Value) -> Value:
        return [nested(item) for item in part] if isinstance(part, list | tuple) else reader().operand(part)

    if isinstance(value, list | tuple):
        return plain(converted(nested(value), DEFAULTS, promotion.join))
    return plain(reader().tensor(value))


@model("asarray")
def asarray(a: Value, dtype: Dtype | None = None) -> Tensor:
    x = as_array(a)
    return x if dtype is None else astype(x, dtype)


@model("array")
def array(object: Value, dtype: Dtype | None = None, *, copy: Flag = True, ndmin: Int = 0) -> Tensor:
    if not copy:
        raise Unmodelled
    x = asarray(object, dtype)
    return x if same(ndmin, 0) else reshaping.at_least_rank(x, ndmin.__index__())


@model("astype Tensor.astype")
def astype(x: Tensor, /, dtype: Dtype) -> Tensor:
    return strong(x, BOTH.dtype(dtype, x.dtype))


@model("full")
def full(shape: Shape, fill_value: Operand, dtype: Dtype | None = None) -> Tensor:
    if dtype is None:
        return fill(shape, BOTH.tensor(fill_value))
    return fill(shape, strong(fill_value, BOTH.dtype(dtype, BOTH.real)))


def _scan(op: str) -> Model:
    def scan(a: Tensor, axis: Int | None = None, dtype: Dtype | None = None) -> Tensor:
        x = elementwise.cast(a, BOTH.dtype(dtype, derive(numeric, a.dtype)))
        return reductions.scan(op, *structure.on_axis(BOTH, x, axis))

    return scan


model("cumsum Tensor.cumsum")(_scan("Cumsum"))
model("cumprod cumproduct Tensor.cumprod")(_scan("Cumprod"))


@FIRST.model("where")
def where_1(condition: Tensor, x: Operand | None = None, y: Operand | None = None) -> Value:
    return nonzero(FIRST, condition) if x is None and y is None else where(condition, x, y)


@SECOND.model("where")
def where(condition: Tensor, x: Operand | None = None, y: Operand | None = None) -> Value:
    if x is None and y is None:
        return nonzero(SECOND, condition)
    require(x is not None and y is not None, "where takes both choices or neither")
    assert x is not None and y is not None
    result = elementwise.where(elementwise.cast(condition, "bool"), *BOTH.together(x, y))
    return weak(result) if is_weak(x) and is_weak(y) else result


@model("round around round_ Tensor.round")
def round_(a: Tensor, decimals: Int = 0) -> Tensor:
    narrow(a.dtype, NUMBERS)
    if at_least(decimals, 0) is False:
        narrow(a.dtype, INEXACT, "integers are not rounded to tens")
    return as_in_numpy("round")(a, decimals)


@model("repeat Tensor.repeat")
def repeat(a: Tensor, repeats: Operand, axis: Int | None = None) -> Tensor:
    return as_in_numpy("repeat")(reshaping.at_least_rank(a, 1), repeats, axis)


def _triangle(name: str) -> Model:
    def triangle(m: Tensor, k: Int = 0) -> Tensor:
        handles.with_rank_at_least(m.shape, 2)
        return as_in_numpy(name)(m, k)

    return triangle


for _name in ("tril", "triu"):
    LIBRARY.model(f"jax.numpy.{_name} jax.scipy.linalg.{_name}")(_triangle(_name))
