"""Comparisons, logic, extremes, clamping and masks."""

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.arithmetic import WHOLE, can_hold
from codemods.libraries.models.torch.conventions import (
    both,
    is_known_tensor,
    of_dtypes,
    promoted,
    reader,
    result_type,
    stricter_before,
    unless_known,
)
from codemods.libraries.parameters import Flag, Number, Operand
from codemods.shapes import handles
from codemods.shapes.context import current, derive, narrow, options, require, truth, unify
from codemods.shapes.dtypes import (
    BOOL,
    COMPLEX,
    NUMBERS,
    REALS,
)
from codemods.shapes.ops import elementwise as e
from codemods.shapes.terms import gathered, term
from codemods.shapes.values import Tensor, Value


def _unless_out_of_range(a: Operand, b: Operand) -> None:
    """1.7 raises if a scalar does not fit the dtype of the other operand."""
    for x, other in ((a, b), (b, a)):
        if isinstance(x, Tensor) and isinstance(other, int | float) and not 0 <= other < 256:
            unless_known(x.dtype, {"uint8"})
        if isinstance(x, Tensor) and isinstance(other, Tensor) and options(other.dtype) <= COMPLEX:
            unless_known(x.dtype, REALS | BOOL)


def _comparison(symbol: str) -> Model:
    def compare(input: Operand, other: Operand) -> Tensor:
        _unless_out_of_range(input, other)
        a, b = promoted(input, other)
        if symbol not in ("==", "!="):
            narrow(a.dtype, REALS | BOOL)
        return e.compare(symbol, a, b)

    return compare


for _symbol, _name, _alias in (
    ("==", "eq", ""),
    ("!=", "ne", "not_equal"),
    ("<", "lt", "less"),
    ("<=", "le", "less_equal"),
    (">", "gt", "greater"),
    (">=", "ge", "greater_equal"),
):
    model(both(f"{_name} {_alias}") + f" Tensor.__{_name}__")(_comparison(_symbol))


def _bitwise(op: str, keeps_dtype: bool) -> Model:
    def function(input: Operand, other: Operand) -> Tensor:
        """1.7 gives the result the dtype of the first operand."""
        a, b = promoted(input, other)
        narrow(a.dtype, WHOLE)
        if not (keeps_dtype and isinstance(input, Tensor)):
            return e.binary(op, a, b)
        require(derive(can_hold, input.dtype, a.dtype), "the result does not fit the first operand")
        return e.cast(e.binary(op, a, b), input.dtype)

    return function


def _logical(op: str) -> Model:
    def function(input: Tensor, other: Tensor) -> Tensor:
        _unless_out_of_range(input, other)
        return e.binary(op, e.cast(input, "bool"), e.cast(other, "bool"))

    return function


for _name in ("and", "or", "xor"):
    for _version in (OLD, NEW):
        _register = model(both(f"bitwise_{_name}") + f" Tensor.__{_name}__", _version, _version)
        _register(_bitwise(_name.title(), _version == OLD))
    model(both(f"logical_{_name}"))(_logical(_name.title()))


@model(both("bitwise_not") + " Tensor.__invert__")
def invert(input: Tensor) -> Tensor:
    narrow(input.dtype, WHOLE)
    return e.logical_not(input) if options(input.dtype) == BOOL else e.unary("Not", input)


@model(both("logical_not"))
def logical_not(input: Tensor) -> Tensor:
    return e.logical_not(e.cast(input, "bool"))


def _ordered(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    a, b = promoted(a, b)
    narrow(a.dtype, REALS | BOOL)
    return a, b


@model(both("maximum"))
def maximum(input: Tensor, other: Tensor) -> Tensor:
    return e.maximum(*_ordered(input, other))


@model(both("minimum"))
def minimum(input: Tensor, other: Tensor) -> Tensor:
    return e.minimum(*_ordered(input, other))


@model(both("atan2"))
def atan2(input: Tensor, other: Tensor) -> Tensor:
    return e.binary("Atan2", *promoted(input, other, inexact=True))


@stricter_before(both("isclose"), of_dtypes(NUMBERS))
def isclose(
    input: Tensor, other: Tensor, rtol: Number = 1e-5, atol: Number = 1e-8, equal_nan: Flag = False
) -> Tensor:
    return e.binary("IsClose", input, other, rtol, atol, equal_nan, dtype="bool")


@stricter_before(both("allclose"), of_dtypes(NUMBERS))
def allclose(
    input: Tensor, other: Tensor, rtol: Number = 1e-5, atol: Number = 1e-8, equal_nan: Flag = False
) -> Value:
    return truth(term("all", isclose(input, other, rtol, atol, equal_nan).term))


@stricter_before(both("equal"), lambda input, other: e.same_dtype(input, other))
def equal(input: Tensor, other: Tensor) -> Value:
    return truth(term("equal tensors", gathered("both", input.term, other.term), current().epoch))


def _clamped(x: Tensor, low: Value, high: Value, promotes: bool) -> Tensor:
    """1.7 converts the bounds to the tensor's dtype, and takes no tensor with axes."""
    bounds = [None if is_none(bound) else _bound(bound, promotes) for bound in (low, high)]
    require(any(bound is not None for bound in bounds), "no bound is given")
    narrow(x.dtype, REALS | BOOL if promotes else REALS)
    if not promotes and isinstance(low, int | float) and isinstance(high, int | float) and low > high:
        raise Unmodelled
    for bound in bounds if promotes else ():
        x = x if bound is None else e.cast(x, result_type(x, bound))
    return e.clip(x, *(None if bound is None else in_dtype(bound, x.dtype) for bound in bounds))


def _bound(bound: Value, tensors: bool) -> Value:
    if not is_known_tensor(bound):
        return reader().number(bound)
    x = reader().tensor(bound)
    if not tensors:
        handles.with_rank(x.shape, 0)
    return x


def _clamps(promotes: bool) -> dict[str, Model]:
    def clamp(input: Tensor, min: Value = None, max: Value = None) -> Tensor:
        return _clamped(input, min, max, promotes)

    def clamp_min(input: Tensor, min: Value) -> Tensor:
        return _clamped(input, min, None, promotes)

    def clamp_max(input: Tensor, max: Value) -> Tensor:
        return _clamped(input, None, max, promotes)

    return {"clamp clip": clamp, "clamp_min": clamp_min, "clamp_max": clamp_max}


for _version in (OLD, NEW):
    for _names, _function in _clamps(_version == NEW).items():
        model(both(_names), since=_version, until=_version)(_function)


def as_mask(mask: Tensor) -> Tensor:
    """Bytes serve as a mask too."""
    narrow(mask.dtype, {"bool", "uint8"}, "a mask must hold booleans")
    return e.cast(mask, "bool")


def _of_one_dtype(condition: Tensor, input: Operand = 0, other: Operand = 0) -> None:
    """In 1.7 a Python float counts as float64 beside a tensor, and nothing is promoted."""
    if isinstance(input, Tensor) or isinstance(other, Tensor):
        first, second = (
            x.dtype
            if isinstance(x, Tensor)
            else ("bool", "int64", "float64", "complex128")[scalar_category(x)]
            for x in (input, other)
        )
        unify(first, second, "both values must have one dtype")


@stricter_before("torch.where", _of_one_dtype)
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    return e.where(as_mask(condition), *promoted(input, other))


@stricter_before("Tensor.where", lambda input, condition, other: _of_one_dtype(condition, input, other))
def where_method(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    return where(condition, input, other)


def strict_mask(mask: Tensor, takes_bytes: bool) -> Tensor:
    if takes_bytes:
        unless_known(mask.dtype, NUMBERS - {"uint8"})
    narrow(mask.dtype, {"bool", "uint8"} if takes_bytes else BOOL, "a mask must hold booleans")
    return as_mask(mask)


def _masked_fill(takes_bytes: bool) -> Model:
    def masked_fill(input: Tensor, mask: Tensor, value: Number) -> Tensor:
        return e.where(strict_mask(mask, takes_bytes), e.like(value, input), input)

    return masked_fill


model(both("masked_fill"), until=OLD)(_masked_fill(True))
model(both("masked_fill"), since=NEW)(_masked_fill(False))
