"""`array` and its kin, and functions of dtypes."""

import math
import operator
from collections.abc import Callable
from functools import wraps

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.models.common import layer, not_callable
from codemods.libraries.models.numpy import LISTED, NEW, OLD, model, reader
from codemods.libraries.models.numpy.dialects import FIRST, SECOND
from codemods.libraries.models.numpy.promotion import by_dtype, checked
from codemods.libraries.models.numpy.shared.creation import scalar_type
from codemods.libraries.models.numpy.shared.dialect import inexact_or_double
from codemods.libraries.parameters import Dtype, Flag, Int, Operand, Text
from codemods.shapes import graph, handles
from codemods.shapes.context import (
    Choice,
    current,
    decided,
    derive,
    narrow,
    options,
    require,
    truth,
)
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
    real_part,
    smallest_common,
    value_range,
)
from codemods.shapes.ops import elementwise, reshaping
from codemods.shapes.ops.creation import constant
from codemods.shapes.terms import term
from codemods.shapes.values import DTypeName, Layer, Named, Tensor, Unknown, Value, leaves, term_of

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


def _require_range(x: Tensor, dtype: Value) -> None:
    """NumPy 2 refuses Python numbers that an integer dtype does not hold."""
    if _was_listed(x) and x.op == "Const" and not is_none(dtype) and (numeric := _numeric(dtype)) is not None:
        for number in leaves(x.value):
            if isinstance(number, int | float) and math.isfinite(number):
                checked(int(number), numeric)


def _register(version: str) -> None:
    def as_array(a: Tensor, dtype: Value, order: str | None, subok: bool, ndmin: int = 0) -> Value:
        if version == NEW:
            _require_range(a, dtype)
        return _array(a, dtype, False, order, subok, ndmin)

    @model("numpy.asarray", version, version)
    def asarray(a: Tensor, dtype: Value = None, order: Text | None = None) -> Value:
        return as_array(a, dtype, order, False)

    @model("numpy.asanyarray", version, version)
    def asanyarray(a: Tensor, dtype: Value = None, order: Text | None = None) -> Value:
        return as_array(a, dtype, order, True)

    @model("numpy.ascontiguousarray", version, version)
    def ascontiguousarray(a: Tensor, dtype: Value = None) -> Value:
        return as_array(a, dtype, "C", False, 1)


_register(OLD)
_register(NEW)


@model("numpy.asfarray")
def asfarray(a: Tensor, dtype: Dtype | None = None) -> Value:
    return _array(a, derive(inexact_or_double, "float64" if dtype is None else dtype), False, None, False)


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
    _require_range(object, dtype)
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


_float64 = SECOND.model("float64")(scalar_type(SECOND, "float64"))


@FIRST.model("float64")
@wraps(_float64)
def _float64_1(value: Operand = 0, /) -> Value:
    """It is the same type, but tries `float()` first, which took any array of one element."""
    x = _float64(value)
    return reshaping.reshape(x, ()) if x.rank != 0 and handles.num_elements(x.shape) == 1 else x


def _limits(name: str, dtypes: frozenset[str], attributes: Callable[[DType], dict[str, Value]]) -> None:
    @model(f"numpy.{name}")
    def limits(dtype: Dtype) -> Layer:
        narrow(dtype, dtypes)
        return layer(name, not_callable, dtype, **attributes(dtype))


def _float_limits(dtype: DType) -> dict[str, Value]:
    real = derive(real_part, dtype)
    names = ("eps", "tiny", "resolution")  # the largest values would overflow a narrower array
    return {name: elementwise.unary("Limit", constant(0, real), name) for name in names}


def _integer_limits(dtype: DType) -> dict[str, Value]:
    values = value_range(decided(dtype))
    return {"min": values.start, "max": values.stop - 1}


_limits("finfo", INEXACT, _float_limits)
_limits("iinfo", INTEGERS, _integer_limits)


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
