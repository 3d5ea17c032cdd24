"""Functions of one array, comparisons and logic."""

import math
import operator
from collections.abc import Callable
from functools import partial

from codemods.libraries.library import Model
from codemods.libraries.models.numpy.shared.arithmetic import number
from codemods.libraries.models.numpy.shared.dialect import Dialect, as_asked, cast_by
from codemods.libraries.parameters import Flag, Int, Number, Operand
from codemods.shapes.context import among, current, derive, narrow, require
from codemods.shapes.dimensions import DimensionHandle, same
from codemods.shapes.dtypes import ALL, BOOL, COMPLEX, FLOATS, INEXACT, INTEGERS, NUMBERS, real_part
from codemods.shapes.graph import copy
from codemods.shapes.ops import creation, elementwise, reductions
from codemods.shapes.ops.elementwise import cast, like, unary
from codemods.shapes.terms import term
from codemods.shapes.values import Real, Tensor, number_term

Unary = Callable[[Tensor], Tensor]

_INEXACT_OPS = {
    **{name: name.capitalize() for name in ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt"]},
    **{name: name.capitalize() for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{f"arc{name}": f"A{name}" for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    "rint": "Round",
}
_IN_MATH = frozenset({"exp", "log", "log2", "log10", "sqrt", "sin", "cos", "tan", "tanh"})
ROUNDINGS = {"floor": "Floor", "ceil": "Ceil", "trunc": "Trunc", "fix": "Trunc"}
_COMPARISONS = {
    "equal Tensor.__eq__": "==",
    "not_equal Tensor.__ne__": "!=",
    "less Tensor.__lt__": "<",
    "less_equal Tensor.__le__": "<=",
    "greater Tensor.__gt__": ">",
    "greater_equal Tensor.__ge__": ">=",
}


def function(op: Unary, then: Callable[[str], str] = as_asked, dtypes: frozenset[str] = ALL) -> Model:
    """`op` on an array cast by `then`, which must give one of the dtypes."""

    def model(x: Tensor, /) -> Tensor:
        x = cast_by(then, x)
        narrow(x.dtype, dtypes)
        return copy(op(x))

    return model


def _like_math(name: str, op: str) -> Unary:
    """Of a Python number, it is the number that `math` gives."""

    def apply(x: Tensor) -> Tensor:
        if name in _IN_MATH and isinstance(x.value, DimensionHandle | Real):
            return creation.constant(Real(term(name, number_term(x.value))), x.dtype)
        return unary(op, x)

    return apply


def _inexact_function(dialect: Dialect, name: str, op: str) -> Model:
    apply = _like_math(name, op)

    def model(x: Tensor, /) -> Tensor:
        return apply(cast_by(dialect.inexact, x))

    return model


def keeping_integers(op: str, x: Tensor, *attrs: object) -> Tensor:
    """A rounding that returns whole numbers as they are."""
    inexact = derive(operator.contains, INEXACT, (x.inputs[0] if x.made_by("Cast") else x).dtype)
    if inexact is not False:
        inexact = derive(operator.and_, inexact, derive(operator.contains, INEXACT, x.dtype))
    if inexact is False:
        return copy(x)
    result = unary(op, x, *attrs)
    current().doubt(result.term, inexact)
    return result


def _invert(x: Tensor) -> Tensor:
    is_bool = derive(BOOL.__contains__, x.dtype)
    result = elementwise.logical_not(x) if is_bool is True else unary("Invert", x)
    current().doubt(result.term, is_bool)
    return result


def _part(op: str, of_real: Unary) -> Model:
    def model(val: Tensor) -> Tensor:
        is_complex = derive(COMPLEX.__contains__, val.dtype)
        if is_complex is False:
            return of_real(val)
        result = unary(op, val, dtype=derive(real_part, val.dtype))
        current().doubt(result.term, is_complex)
        return result

    return model


def _scaled(factor: float) -> Unary:
    return lambda x: elementwise.multiply(x, like(factor, x))


def _reciprocal(x: Tensor) -> Tensor:
    return elementwise.reciprocal(x) if among(x.dtype, INEXACT) else unary("WholeReciprocal", x)


def _comparison(dialect: Dialect, symbol: str) -> Model:
    def model(x1: Operand, x2: Operand, /) -> Tensor:
        return elementwise.compare(symbol, *dialect.together(x1, x2))

    return model


def _logical(op: str) -> Model:
    def model(x1: Tensor, x2: Tensor, /) -> Tensor:
        return elementwise.binary(op, cast(x1, "bool"), cast(x2, "bool"))

    return model


def register(dialect: Dialect) -> None:
    model = dialect.model
    for name, op in _INEXACT_OPS.items():
        model(name)(_inexact_function(dialect, name, op))
    for name, op in ROUNDINGS.items():
        model(name)(function(partial(keeping_integers, op), dtypes=ALL - COMPLEX))
    for name in ("nan", "inf", "finite"):
        model(f"is{name}")(function(partial(unary, f"Is{name.capitalize()}", dtype="bool")))
    for names, symbol in _COMPARISONS.items():
        model(names)(_comparison(dialect, symbol))
    for op in ("And", "Or", "Xor"):
        model(f"logical_{op.lower()}")(_logical(op))
    model("logical_not")(function(lambda x: elementwise.logical_not(cast(x, "bool"))))
    model("invert Tensor.__invert__")(function(_invert, dtypes=INTEGERS | BOOL))
    model("abs absolute Tensor.__abs__")(function(elementwise.absolute))
    model("fabs")(function(elementwise.absolute, dialect.inexact, FLOATS))
    model("cbrt")(function(partial(unary, "Cbrt"), dialect.inexact, FLOATS))
    model("deg2rad radians")(function(_scaled(math.pi / 180), dialect.inexact, FLOATS))
    model("rad2deg degrees")(function(_scaled(180 / math.pi), dialect.inexact, FLOATS))
    model("negative Tensor.__neg__")(function(elementwise.negative))
    model("positive Tensor.__pos__")(function(copy, dtypes=NUMBERS))
    model("square")(function(elementwise.square, number))
    model("reciprocal")(function(_reciprocal, number))
    model("sign")(function(partial(unary, "Sign"), dtypes=NUMBERS))
    model("conj conjugate")(function(elementwise.conjugate, number))
    model("Tensor.conj Tensor.conjugate")(function(elementwise.conjugate))
    for name, of_real in {"real": lambda x: x, "imag": lambda x: creation.full(x.shape, 0, x.dtype)}.items():
        model(name)(_part(name.capitalize(), of_real))
        model(f"Tensor.{name}", attribute=True)(_part(name.capitalize(), of_real))

    @model("round around round_ Tensor.round")
    def round_(a: Tensor, decimals: Int = 0) -> Tensor:
        if same(decimals, 0):
            return keeping_integers("Round", cast_by(_rounded, a))
        require(derive(NUMBERS.__contains__, a.dtype), "a bool has no decimals")
        return unary("Round", a, decimals)

    @model("nan_to_num")
    def nan_to_num(
        x: Tensor, *, nan: Number = 0.0, posinf: Number | None = None, neginf: Number | None = None
    ) -> Tensor:
        return keeping_integers("NanToNum", x, nan, posinf, neginf)

    @model("isclose")
    def isclose(
        a: Operand, b: Operand, rtol: Number = 1e-5, atol: Number = 1e-8, equal_nan: Flag = False
    ) -> Tensor:
        x, y = dialect.together(a, b)
        return elementwise.binary("IsClose", x, y, rtol, atol, equal_nan, dtype="bool")

    @model("allclose")
    def allclose(
        a: Operand, b: Operand, rtol: Number = 1e-5, atol: Number = 1e-8, equal_nan: Flag = False
    ) -> Tensor:
        return reductions.reduce("All", isclose(a, b, rtol, atol, equal_nan), None, False)


def _rounded(dtype: str) -> str:
    return "float16" if dtype == "bool" else dtype
