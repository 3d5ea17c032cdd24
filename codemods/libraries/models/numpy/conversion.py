"""`array` and its kin, and functions of dtypes."""

import operator

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.models.numpy import LISTED, NEW, OLD, model, reader
from codemods.libraries.models.numpy.promotion import by_dtype
from codemods.libraries.models.numpy.shared.dialect import inexact_or_double
from codemods.libraries.parameters import Dtype, Flag, Int, Operand, Text
from codemods.shapes import graph
from codemods.shapes.context import Choice, current, derive, options, require, truth
from codemods.shapes.dimensions import Dim, same
from codemods.shapes.dtypes import (
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    SIGNED,
    UNSIGNED,
    DType,
    smallest_common,
)
from codemods.shapes.ops import elementwise, reshaping
from codemods.shapes.ops.creation import constant
from codemods.shapes.terms import term
from codemods.shapes.values import DTypeName, Named, Tensor, Unknown, Value, term_of

_FAMILIES = {
    "number": NUMBERS,
    "integer": INTEGERS,
    "signedinteger": SIGNED,
    "unsignedinteger": UNSIGNED,
    "inexact": INEXACT,
    "floating": FLOATS,
    "complexfloating": COMPLEX,
}


def _numeric(dtype: Value) -> DType | None:
    """None for objects, strings and records."""
    for version in (OLD, NEW):
        try:
            return reader(version).dtype(dtype)
        except Unmodelled:
            continue
    return None


def _was_listed(x: Tensor) -> bool:
    return x.storage is not None and x.storage.op == LISTED


def _array(x: Tensor, dtype: Value, copy: bool, order: str | None, subok: bool, ndmin: Dim = 0) -> Value:
    if _was_listed(x):
        x, copy = graph.copy(x), False
    x = graph.view(elementwise.unary("KeepSubclass", x), x) if subok and x.assumed else graph.plain(x)
    if order is not None and (not isinstance(order, str) or order != "K"):
        x = elementwise.unary("Layout", x, order)
    if not same(ndmin, 0):
        x = reshaping.at_least_rank(x, ndmin.__index__())
    if not is_none(dtype):
        if (numeric := _numeric(dtype)) is None:
            return Unknown(term("converted", x.term, term_of(dtype), copy, current().epoch))
        x = elementwise.cast(x, numeric)
    return graph.copy(x) if copy else x


@model("numpy.asarray")
def asarray(a: Tensor, dtype: Value = None, order: Text | None = None) -> Value:
    return _array(a, dtype, False, order, False)


@model("numpy.asanyarray")
def asanyarray(a: Tensor, dtype: Value = None, order: Text | None = None) -> Value:
    return _array(a, dtype, False, order, True)


@model("numpy.ascontiguousarray")
def ascontiguousarray(a: Tensor, dtype: Value = None) -> Value:
    return _array(a, dtype, False, "C", False, 1)


@model("numpy.asfarray")
def asfarray(a: Tensor, dtype: Dtype | None = None) -> Value:
    return asarray(a, derive(inexact_or_double, "float64" if dtype is None else dtype))


@model("numpy.array", until=OLD)
def array_1(
    object: Tensor,
    dtype: Value = None,
    *,
    copy: Flag = True,
    order: Text | None = "K",
    subok: Flag = False,
    ndmin: Int = 0,
) -> Value:
    return _array(object, dtype, copy, order, subok, ndmin)


@model("numpy.array", since=NEW)
def array_2(
    object: Tensor,
    dtype: Value = None,
    *,
    copy: Flag | None = True,
    order: Text | None = "K",
    subok: Flag = False,
    ndmin: Int = 0,
) -> Value:
    if copy is False:
        _require_no_copy(object, dtype, order)
    return _array(object, dtype, bool(copy), order, subok, ndmin)


def _require_no_copy(x: Tensor, dtype: Value, order: str | None) -> None:
    message = "copy=False is given, and a copy cannot be avoided"
    require(not _was_listed(x), message)
    if not is_none(dtype):
        require(derive(operator.eq, x.dtype, _numeric(dtype)), message)
    # An unknown operand may be a list, and one of rank 0 a scalar.
    if x.assumed or 0 in options(x.rank) or not (order is None or order == "K"):
        require(truth(term("needs no copy", x.term, term_of(order))), message)


def _as_value(dtype: DType) -> DType:
    return DTypeName(dtype) if isinstance(dtype, str) else dtype


@model("numpy.promote_types")
def promote_types(first: Dtype, second: Dtype, /) -> DType:
    return _as_value(derive(smallest_common, first, second))


@model("numpy.result_type", since=NEW)
def result_type(*arrays_and_dtypes: Value) -> DType:
    operands = [_stands_for(value) for value in arrays_and_dtypes]
    return _as_value(by_dtype(operands))


def _stands_for(value: Value) -> Operand:
    if isinstance(value, Unknown) and "tensor" not in current().roles.get(value.term, ()):
        raise Unmodelled  # an array or a dtype
    return (
        constant(0, reader().dtype(value))
        if isinstance(value, str | Named | Choice)
        else reader().operand(value)
    )


@model("numpy.issubdtype")
def issubdtype(arg1: Dtype, arg2: Value) -> bool | Choice[bool]:
    family = _FAMILIES.get(arg2.name.removeprefix("numpy.")) if isinstance(arg2, Named) else None
    if family is None:
        raise Unmodelled
    return derive(operator.contains, family, arg1)
