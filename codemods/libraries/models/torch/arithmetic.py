"""Operators and elementwise functions."""

from collections.abc import Callable

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.conventions import (
    as_float,
    both,
    is_known_tensor,
    of_dtypes,
    promoted,
    reader,
    result_type,
    scaled,
    stricter_before,
)
from codemods.libraries.parameters import Number, Operand, Text
from codemods.shapes import handles
from codemods.shapes.context import ShapeError, derive, narrow, options, require, unify
from codemods.shapes.dtypes import BOOL, FLOATS, INEXACT, INTEGERS, NUMBERS, REALS, by_category, real_part
from codemods.shapes.graph import view
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Tensor, Value

Binary = Callable[[Tensor, Tensor], Tensor]
_WHOLE = INTEGERS | BOOL


@model("Tensor.__add__")
def plus(a: Operand, b: Operand) -> Tensor:
    return e.add(*promoted(a, b))


def _signed(*operands: Operand) -> None:
    for x in operands:
        narrow(x.dtype if isinstance(x, Tensor) else "bool" if isinstance(x, bool) else "int64", NUMBERS)


@model("Tensor.__sub__")
def minus(a: Operand, b: Operand) -> Tensor:
    _signed(a, b)
    return e.subtract(*promoted(a, b))


def _with_alpha(subtracts: bool) -> Model:
    def combine(input: Operand, other: Value, tensor: Tensor | None = None, *, alpha: Number = 1) -> Tensor:
        """The deprecated overload is `(input, alpha, other)`."""
        operand = reader().operand(other) if tensor is None else tensor
        if subtracts:
            _signed(input, operand)
        a, b = promoted(input, operand)
        b = scaled(b, alpha if tensor is None else reader().number(other))
        return e.subtract(a, b) if subtracts else e.add(a, b)

    return combine


model(both("add"))(_with_alpha(False))
model(both("sub subtract"))(_with_alpha(True))


@model(both("mul multiply") + " Tensor.__mul__")
def mul(input: Operand, other: Operand) -> Tensor:
    return e.multiply(*promoted(input, other))


@model(both("true_divide") + " Tensor.__truediv__")
def true_divide(input: Operand, other: Operand) -> Tensor:
    return e.divide(*promoted(input, other, inexact=True))


def _rounded(divide: Binary) -> Model:
    def quotient(input: Operand, other: Operand) -> Tensor:
        a, b = promoted(input, other)
        narrow(a.dtype, REALS)
        return divide(a, b)

    return quotient


_FLOOR_DIVIDE = both("floor_divide") + " Tensor.__floordiv__"
_ROUNDINGS = {
    "trunc": model(_FLOOR_DIVIDE, until=OLD)(_rounded(e.truncate_divide)),
    "floor": model(_FLOOR_DIVIDE, since=NEW)(_rounded(e.floor_divide)),
}


@stricter_before(
    both("div divide"), lambda *_, **given: require("rounding_mode" not in given, "no such mode")
)
def div(input: Operand, other: Operand, *, rounding_mode: Text | None = None) -> Tensor:
    result: Tensor = (true_divide if rounding_mode is None else _ROUNDINGS[rounding_mode])(input, other)
    return result


def _modulo(op: str, casts_numbers: bool) -> Model:
    def remainder(input: Operand, other: Operand) -> Tensor:
        """1.7 converts a Python number to the tensor's dtype."""
        if casts_numbers and not isinstance(input, Tensor):
            raise ShapeError("the dividend must be a tensor")
        if casts_numbers and isinstance(input, Tensor) and not isinstance(other, Tensor):
            other = e.like(other, input)
        a, b = promoted(input, other)
        narrow(a.dtype, REALS)
        if casts_numbers and op == "TruncMod" and isinstance(input, Tensor):
            narrow(derive(_is_lowered, input.dtype, a.dtype), {False}, "the result does not fit the dividend")
            return e.cast(e.binary(op, a, b), input.dtype)
        return e.binary(op, a, b)

    return remainder


def _is_lowered(target: str, result: str) -> bool:
    return (target in _WHOLE and result in INEXACT) or target == "bool"


for _names, _op in ((both("remainder") + " Tensor.__mod__", "FloorMod"), (both("fmod"), "TruncMod")):
    model(_names, until=OLD)(_modulo(_op, True))
    model(_names, since=NEW)(_modulo(_op, False))


@model(both("pow") + " Tensor.__pow__")
def pow(input: Operand, exponent: Operand) -> Tensor:
    base, power = promoted(input, exponent)
    if isinstance(exponent, int) and exponent < 0:
        narrow(base.dtype, INEXACT, "an integer is raised to a negative power")
    return e.power(base, power)


@model(both("neg negative") + " Tensor.__neg__")
def neg(input: Tensor) -> Tensor:
    return e.negative(input)


@model(both("abs absolute") + " Tensor.__abs__")
def absolute(input: Tensor) -> Tensor:
    return e.absolute(input)


@model(both("square"))
def square(input: Tensor) -> Tensor:
    return pow(input, 2)


def _of_floats(compute: Callable[[Tensor], Tensor]) -> Model:
    def function(input: Tensor) -> Tensor:
        return compute(as_float(input))

    return function


def _named(op: str) -> Callable[[Tensor], Tensor]:
    return lambda x: e.unary(op, x)


_COMPUTATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    **{
        name: _named(name.title())
        for name in [
            "exp",
            "expm1",
            "log",
            "log2",
            "log10",
            "log1p",
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "erf",
            "erfc",
        ]
    },
    "tanh": _named("Tanh"),
    "sigmoid": _named("Sigmoid"),
    "sqrt": e.sqrt,
    "rsqrt": lambda x: e.reciprocal(e.sqrt(x)),
    "reciprocal": e.reciprocal,
}
_OTHER_NAMES = {
    "tanh": " torch.nn.functional.tanh",
    "sigmoid": " torch.nn.functional.sigmoid torch.special.expit",
}
FLOAT_FUNCTIONS = {
    name: stricter_before(both(name) + _OTHER_NAMES.get(name, ""), of_dtypes(INEXACT))(_of_floats(compute))
    for name, compute in _COMPUTATIONS.items()
}


def _rounding(op: str) -> Model:
    def function(input: Tensor) -> Tensor:
        narrow(input.dtype, REALS)
        return e.unary(op, input)

    return function


for _name in ("floor", "ceil", "round", "trunc"):
    stricter_before(both(_name), of_dtypes(FLOATS))(_rounding(_name.title()))


@model(both("sign"))
def sign(input: Tensor) -> Tensor:
    narrow(input.dtype, REALS | BOOL)
    return e.unary("Sign", input)


def _test(op: str) -> Model:
    def function(input: Tensor) -> Tensor:
        return e.unary(op, input, dtype="bool")

    return function


for _name in ("nan", "inf", "finite"):
    model(both(f"is{_name}"))(_test(f"Is{_name.title()}"))


@model(both("conj"))
def conj(input: Tensor) -> Tensor:
    return e.conjugate(input)


def _part(op: str) -> Model:
    def function(input: Tensor) -> Tensor:
        narrow(input.dtype, INEXACT - FLOATS if op == "Imag" else NUMBERS | BOOL)
        return view(e.unary(op, input, dtype=derive(real_part, input.dtype)), input)

    return function


for _name in ("real", "imag"):
    for _names, _is_attribute in ((f"torch.{_name}", False), (f"Tensor.{_name}", True)):
        stricter_before(_names, of_dtypes(INEXACT - FLOATS), _is_attribute)(_part(_name.title()))


def _comparison(symbol: str) -> Model:
    def compare(input: Operand, other: Operand) -> Tensor:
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


def _bitwise(op: str) -> Model:
    def function(input: Operand, other: Operand) -> Tensor:
        a, b = promoted(input, other)
        narrow(a.dtype, _WHOLE)
        return e.binary(op, a, b)

    return function


def _logical(op: str) -> Model:
    def function(input: Tensor, other: Tensor) -> Tensor:
        return e.binary(op, e.cast(input, "bool"), e.cast(other, "bool"))

    return function


for _name in ("and", "or", "xor"):
    model(both(f"bitwise_{_name}") + f" Tensor.__{_name}__")(_bitwise(_name.title()))
    model(both(f"logical_{_name}"))(_logical(_name.title()))


@model(both("bitwise_not") + " Tensor.__invert__")
def invert(input: Tensor) -> Tensor:
    narrow(input.dtype, _WHOLE)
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


@stricter_before(both("atan2"), of_dtypes(FLOATS))
def atan2(input: Tensor, other: Tensor) -> Tensor:
    return e.binary("Atan2", *promoted(input, other, inexact=True))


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
    narrow(mask.dtype, {"bool", "uint8"} if takes_bytes else BOOL, "a mask must hold booleans")
    return as_mask(mask)


def _masked_fill(takes_bytes: bool) -> Model:
    def masked_fill(input: Tensor, mask: Tensor, value: Number) -> Tensor:
        return e.where(strict_mask(mask, takes_bytes), e.like(value, input), input)

    return masked_fill


model(both("masked_fill"), until=OLD)(_masked_fill(True))
model(both("masked_fill"), since=NEW)(_masked_fill(False))


def _fused(combine: Binary) -> Model:
    def function(
        input: Tensor, tensor1: Value, tensor2: Tensor, last: Tensor | None = None, *, value: Number = 1
    ) -> Tensor:
        """The deprecated overload is `(input, value, tensor1, tensor2)`."""
        if last is None:
            a, b = reader().tensor(tensor1), tensor2
        else:
            a, b, value = tensor2, last, reader().number(tensor1)
        x, a, b = promoted_together(input, a, b)
        narrow(x.dtype, NUMBERS)
        return e.add(x, e.multiply(combine(a, b), e.like(value, x)))

    return function


def promoted_together(*tensors: Tensor) -> list[Tensor]:
    dtype = tensors[0].dtype
    for x in tensors[1:]:
        dtype = derive(by_category, dtype, result_type(tensors[0], x))
    return [e.cast(x, dtype) for x in tensors]


model(both("addcmul"))(_fused(e.multiply))
model(both("addcdiv"))(_fused(e.divide))


@model(both("lerp"))
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    narrow(e.same_dtype(input, end), INEXACT)
    return e.add(input, e.multiply(in_dtype(weight, input.dtype), e.subtract(end, input)))
