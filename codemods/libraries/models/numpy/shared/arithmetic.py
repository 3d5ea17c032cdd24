"""Operators and functions whose result depends on how scalars are promoted."""

import operator
from collections.abc import Callable
from functools import partial

from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.numpy.shared.dialect import Dialect, as_asked, nonzero
from codemods.libraries.parameters import Dtype, Operand
from codemods.shapes.context import derive, narrow, require
from codemods.shapes.dtypes import BOOL, FLOATS, INEXACT, INTEGERS, REALS, SIGNED, UNSIGNED, category
from codemods.shapes.graph import copy
from codemods.shapes.ops import elementwise
from codemods.shapes.values import Tensor, Value

Binary = Callable[[Tensor, Tensor], Tensor]


def number(dtype: str) -> str:
    """Ops that have no kernel for bool compute in int8."""
    return "int8" if dtype == "bool" else dtype


def same_kind(source: str, target: str) -> bool:
    return category(source) <= category(target) and not (source in SIGNED and target in UNSIGNED)


def _on(dtypes: frozenset[str], op: Binary) -> Binary:
    def checked(a: Tensor, b: Tensor) -> Tensor:
        narrow(a.dtype, dtypes)
        return op(a, b)

    return checked


def _named(op: str, dtypes: frozenset[str]) -> Binary:
    return _on(dtypes, partial(elementwise.binary, op))


def power(base: Tensor, exponent: Tensor) -> Tensor:
    if isinstance(exponent.value, int) and exponent.value < 0:
        narrow(base.dtype, INEXACT, "an integer is raised to a negative power")
    return elementwise.power(base, exponent)


def ufunc(dialect: Dialect, op: Binary, then: Callable[[str], str] = as_asked) -> Model:
    def model(x1: Operand, x2: Operand, /, *, dtype: Dtype | None = None) -> Tensor:
        if dtype is None:
            return op(*dialect.together(x1, x2, then=then))
        for x in (x1, x2):
            fits = (
                derive(same_kind, x.dtype, dtype)
                if isinstance(x, Tensor)
                else derive(operator.le, scalar_category(x), derive(category, dtype))
            )
            require(fits, "an operand cannot be cast to the dtype")
        return op(dialect.convert(x1, dtype), dialect.convert(x2, dtype))

    return model


def _float_ufunc(dialect: Dialect, op: str) -> Model:
    def model(x1: Operand, x2: Operand, /) -> Tensor:
        dtype = derive(dialect.inexact, dialect.promote((x1, x2)))
        narrow(dtype, FLOATS)
        return elementwise.binary(op, in_dtype(x1, dtype), in_dtype(x2, dtype))

    return model


def register(dialect: Dialect) -> None:
    model = dialect.model
    table: list[tuple[str, Binary, Callable[[str], str]]] = [
        ("add Tensor.__add__", elementwise.add, as_asked),
        ("subtract Tensor.__sub__", elementwise.subtract, as_asked),
        ("multiply Tensor.__mul__", elementwise.multiply, as_asked),
        ("divide true_divide Tensor.__truediv__", _on(INEXACT, elementwise.divide), dialect.quotient),
        ("floor_divide Tensor.__floordiv__", elementwise.floor_divide, number),
        ("mod remainder Tensor.__mod__", _named("FloorMod", REALS), number),
        ("fmod", _named("TruncMod", REALS), number),
        ("power Tensor.__pow__", power, number),
        ("maximum", elementwise.maximum, as_asked),
        ("minimum", elementwise.minimum, as_asked),
        ("fmax", partial(elementwise.binary, "NanMaximum"), as_asked),
        ("fmin", partial(elementwise.binary, "NanMinimum"), as_asked),
        ("bitwise_and Tensor.__and__", _named("And", INTEGERS | BOOL), as_asked),
        ("bitwise_or Tensor.__or__", _named("Or", INTEGERS | BOOL), as_asked),
        ("bitwise_xor Tensor.__xor__", _named("Xor", INTEGERS | BOOL), as_asked),
        ("left_shift Tensor.__lshift__", _named("ShiftLeft", INTEGERS), number),
        ("right_shift Tensor.__rshift__", _named("ShiftRight", INTEGERS), number),
    ]
    for names, op, then in table:
        model(names)(ufunc(dialect.of(names.split()[0]), op, then))
    for name, op_name in {"arctan2": "Atan2", "hypot": "Hypot", "logaddexp": "LogAddExp"}.items():
        model(name)(_float_ufunc(dialect.of(name), op_name))

    @model("where")
    def where(condition: Tensor, /, *choices: Operand) -> Value:
        if not choices:
            return nonzero(dialect, condition)
        require(len(choices) == 2, "where takes both choices or neither")
        dtype = dialect.promote(choices)
        return elementwise.where(elementwise.cast(condition, "bool"), *(in_dtype(x, dtype) for x in choices))

    @model("clip")
    def clip(a: Operand, a_min: Operand | None, a_max: Operand | None) -> Tensor:
        return clipped(dialect, a, a_min, a_max)

    @model("Tensor.clip")
    def clip_method(a: Tensor, /, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        return clipped(dialect, a, min, max)


def clipped(dialect: Dialect, a: Operand, low: Operand | None, high: Operand | None) -> Tensor:
    x = dialect.tensor(a)
    dtype = dialect.promote([x, *(bound for bound in (low, high) if bound is not None)])
    bounds = [None if bound is None else dialect.convert(bound, dtype) for bound in (low, high)]
    return copy(elementwise.clip(elementwise.cast(x, dtype), *bounds))
