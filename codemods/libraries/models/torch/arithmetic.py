"""Arithmetic operators and elementwise functions."""

import operator
from collections.abc import Callable

from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.conventions import (
    as_float,
    both,
    of_dtypes,
    or_itself,
    promoted,
    reader,
    result_type,
    scaled,
    stricter_before,
)
from codemods.libraries.parameters import Number, Operand, Text
from codemods.shapes.context import ShapeError, among, current, derive, narrow, options, require
from codemods.shapes.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    category,
)
from codemods.shapes.graph import copy
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import indexing, spectral
from codemods.shapes.values import Tensor, Value

Binary = Callable[[Tensor, Tensor], Tensor]
WHOLE = INTEGERS | BOOL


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
    def combine(input: Operand, other: Value, *last: Tensor, alpha: Number = 1) -> Tensor:
        """The deprecated overload is `(input, alpha, other)`."""
        (operand,) = last or [reader().operand(other)]
        if subtracts:
            _signed(input, operand)
        a, b = promoted(input, operand)
        b = scaled(b, reader().number(other) if last else alpha)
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
        require(not options(a.dtype) <= COMPLEX, "a complex quotient cannot be rounded")
        return divide(a, b)

    return quotient


_FLOOR_DIVIDE = both("floor_divide") + " Tensor.__floordiv__"
_ROUNDINGS = {
    "trunc": _rounded(e.truncate_divide),
    "floor": model(_FLOOR_DIVIDE, since=NEW)(_rounded(e.floor_divide)),
}


@model(_FLOOR_DIVIDE, until=OLD)
def _truncated(input: Operand, other: Operand) -> Tensor:
    """A complex quotient was not rounded. The unknown divisor of a real tensor is taken to be real."""
    is_real = isinstance(input, Tensor) and options(input.dtype).isdisjoint(COMPLEX)
    if is_real and isinstance(other, Tensor) and not options(other.dtype) <= COMPLEX:
        narrow(other.dtype, REALS | BOOL)
    is_complex = derive(operator.contains, COMPLEX, result_type(input, other))
    if isinstance(is_complex, bool):
        result: Tensor = (true_divide if is_complex else _ROUNDINGS["trunc"])(input, other)
        return result
    result = e.binary("TruncDivIfReal", *promoted(input, other))
    current().doubt(result.term, is_complex)
    return result


@stricter_before(
    both("div divide"), lambda *_, **given: require("rounding_mode" not in given, "no such mode")
)
def div(input: Operand, other: Operand, *, rounding_mode: Text | None = None) -> Tensor:
    result: Tensor = (true_divide if rounding_mode is None else _ROUNDINGS[rounding_mode])(input, other)
    return result


def can_hold(target: str, result: str) -> bool:
    return category(target) >= category(result)


def _modulo(op: str, casts_numbers: bool) -> Model:
    def remainder(input: Operand, other: Operand) -> Tensor:
        """1.7 converts a Python number to the tensor's dtype."""
        if casts_numbers and not isinstance(input, Tensor):
            raise ShapeError("the dividend must be a tensor")
        if casts_numbers and isinstance(input, Tensor) and not isinstance(other, Tensor):
            other = e.like(other, input)
            require(
                not (isinstance(other.value, int) and other.value == 0 and input.dtype in WHOLE),
                "division by zero",
            )
        a, b = promoted(input, other)
        narrow(a.dtype, REALS)
        compute = e.truncate_mod if op == "TruncMod" else e.floor_mod
        if casts_numbers and op == "TruncMod" and isinstance(input, Tensor):
            require(derive(can_hold, input.dtype, a.dtype), "the result does not fit the dividend")
            return e.cast(compute(a, b), input.dtype)
        return compute(a, b)

    return remainder


for _names, _op in ((both("remainder") + " Tensor.__mod__", "FloorMod"), (both("fmod"), "TruncMod")):
    model(_names, until=OLD)(_modulo(_op, True))
    model(_names, since=NEW)(_modulo(_op, False))


@model(both("pow") + " Tensor.__pow__")
def pow(input: Operand, exponent: Operand) -> Tensor:
    base, power = promoted(input, exponent)
    if isinstance(exponent, int) and exponent < 0:
        narrow(base.dtype, INEXACT, "an integer is raised to a negative power")
    if (
        base.made_by("Sqrt")
        and isinstance(exponent, int | float)
        and exponent == 2
        and _is_sum_of_squares(base.inputs[0])
    ):
        return copy(base.inputs[0])
    return e.power(base, power)


def _is_sum_of_squares(x: Tensor) -> bool:
    parts = x.inputs if x.made_by("Add") or x.made_by("Sum") else (x,)
    return all(
        p.made_by("Mul") and len(p.inputs) == 2 and p.inputs[0].term is p.inputs[1].term for p in parts
    )


@model(both("neg negative") + " Tensor.__neg__")
def neg(input: Tensor) -> Tensor:
    return e.negative(input)


@model(both("abs absolute") + " Tensor.__abs__")
def absolute(input: Tensor) -> Tensor:
    x = input.inputs[0] if input.made_by("Conj") else input
    is_complex = derive(operator.contains, COMPLEX, x.dtype)
    result = e.sqrt(squared_modulus(spectral.as_pairs(x))) if is_complex is True else e.absolute(x)
    current().doubt(result.term, is_complex)
    return result


def squared_modulus(pairs: Tensor) -> Tensor:
    return e.add(*(e.square(indexing.take(pairs, -1, position)) for position in (0, 1)))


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
            "erfinv",
            "asinh",
            "acosh",
            "atanh",
            "lgamma",
            "digamma",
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
    return or_itself(input, e.conjugate(input))


def _part(op: str) -> Model:
    def function(input: Tensor) -> Tensor:
        narrow(input.dtype, COMPLEX if op == "Imag" else NUMBERS | BOOL)
        if not among(input.dtype, COMPLEX):
            return input
        return indexing.take(spectral.as_pairs(input), -1, int(op == "Imag"))

    return function


for _name in ("real", "imag"):
    for _names, _is_attribute in ((f"torch.{_name}", False), (f"Tensor.{_name}", True)):
        stricter_before(_names, of_dtypes(COMPLEX), _is_attribute)(_part(_name.title()))


def _fused(combine: Binary) -> Model:
    def function(input: Tensor, tensor1: Value, tensor2: Tensor, *last: Tensor, value: Number = 1) -> Tensor:
        """The deprecated overload is `(input, value, tensor1, tensor2)`."""
        if not last:
            a, b = reader().tensor(tensor1), tensor2
        else:
            a, (b,), value = tensor2, last, reader().number(tensor1)
        dtype = result_type(input, mul(a, b))
        x, a, b = (e.cast(operand, dtype) for operand in (input, a, b))
        narrow(x.dtype, NUMBERS)
        return e.add(x, e.multiply(combine(a, b), e.like(value, x)))

    return function


def _alike(*arguments: Value, **keywords: Value) -> None:
    given = [*arguments, *keywords.values()]
    e.same_dtype(*(x for x in given[:1] + given[1 + (len(arguments) > 3) :] if isinstance(x, Tensor)))


stricter_before(both("addcmul"), _alike)(_fused(e.multiply))
stricter_before(both("addcdiv"), _alike)(_fused(e.divide))


@model(both("lerp"))
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    narrow(e.same_dtype(input, end), INEXACT)
    return e.add(input, e.multiply(in_dtype(weight, input.dtype), e.subtract(end, input)))
