"""`jax.numpy`: NumPy's families, and the functions in which both versions of JAX depart from them."""

from dataclasses import replace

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
from codemods.shapes.context import derive, require
from codemods.shapes.dimensions import same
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

_CHANGED = {*pointwise.ROUNDINGS, "sign", "clip", "Tensor.clip", "unique", "linalg.solve"}
_CHANGED |= {"nonzero", "Tensor.nonzero", "where", "sort", "argsort", "Tensor.argsort"}
_OWN = {"Tensor.__getitem__", "Tensor.astype", "full", "square", "reciprocal", "conj", "conjugate"}
_OWN |= {f"{owner}{name}" for owner in ("", "Tensor.") for name in ("cumsum", "cumprod")} | {"cumproduct"}
_OWN |= {"empty", "empty_like"}

for _family in (arithmetic, pointwise, creation, structure, combining, statistics, linear):
    _family.register(replace(BOTH, omit=frozenset(_CHANGED | _OWN)))
for _wide in WIDE:
    model(_wide)(creation.scalar_type(BOTH, _wide))
model("square")(pointwise.function(elementwise.square, numeric))
model("reciprocal")(pointwise.function(elementwise.reciprocal, promotion.inexact))
model("conj conjugate")(pointwise.function(elementwise.conjugate))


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
        return reductions.scan(op, *structure.on_axis(BOTH, reshaping.at_least_rank(x, 1), axis))

    return scan


model("cumsum Tensor.cumsum")(_scan("Cumsum"))
model("cumprod cumproduct Tensor.cumprod")(_scan("Cumprod"))


@model("where")
def where(condition: Tensor, x: Operand | None = None, y: Operand | None = None) -> Value:
    if x is None and y is None:
        if condition.rank == 0:
            raise Unmodelled  # only the old version takes it
        return nonzero(BOTH, condition)
    require(x is not None and y is not None, "where takes both choices or neither")
    assert x is not None and y is not None
    result = elementwise.where(elementwise.cast(condition, "bool"), *BOTH.together(x, y))
    return weak(result) if is_weak(x) and is_weak(y) else result
