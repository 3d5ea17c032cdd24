"""Elementwise functions, operators and casts."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Annotated

from codemods.libraries.arguments import Unmodelled, presume
from codemods.libraries.calling import shared
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.tensorflow import V0, V1, V2, V15, in_math, model, with_compat
from codemods.libraries.models.tensorflow.operands import (
    is_python,
    led_by_first,
    led_by_tensor,
    tensor,
)
from codemods.libraries.parameters import Dtype, Ignored, Operand, Tensors
from codemods.shapes import handles
from codemods.shapes.context import among, derive, narrow, options, require
from codemods.shapes.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    bits,
    real_part,
    with_imaginary_part,
)
from codemods.shapes.graph import build, plain
from codemods.shapes.ops import creation
from codemods.shapes.ops import elementwise as e
from codemods.shapes.values import Many, Tensor, Value

Unary = Callable[[Tensor], Tensor]
Binary = Callable[[Tensor, Tensor], Tensor]

_SHORT = frozenset({"int8", "uint8", "int16", "uint16", "uint32"})


def _unary(function: Unary, dtypes: frozenset[str]) -> Model:
    def call(x: Tensor, name: Ignored = None) -> Tensor:
        narrow(x.dtype, dtypes)
        return function(x)

    return call


def _binary(function: Binary, dtypes: frozenset[str], read: Callable[..., list[Tensor]]) -> Model:
    def call(x: Operand, y: Operand, name: Ignored = None) -> Tensor:
        a, b = read(x, y)
        narrow(a.dtype, dtypes)
        return function(a, b)

    return call


def _rounded(op: str, x: Tensor) -> Tensor:
    return x if among(x.dtype, INTEGERS) else e.unary(op, x)


_UNARY: dict[str, tuple[Unary, frozenset[str]]] = {
    "abs Tensor.__abs__": (e.absolute, NUMBERS),
    "negative neg Tensor.__neg__": (e.negative, NUMBERS),
    "square": (e.square, NUMBERS),
    "sign": (partial(e.unary, "Sign"), NUMBERS),
    "reciprocal": (e.reciprocal, INEXACT),
    "rsqrt": (lambda x: e.reciprocal(e.sqrt(x)), INEXACT),
    "log1p": (lambda x: e.unary("Log", e.add(x, e.like(1, x))), INEXACT),
    "log_sigmoid": (lambda x: e.unary("Log", e.unary("Sigmoid", x)), FLOATS),
    "round": (partial(_rounded, "Round"), REALS),
    "rint": (partial(e.unary, "Round"), FLOATS),
    "conj": (e.conjugate, NUMBERS),
    "logical_not": (e.logical_not, BOOL),
    **{
        name: (partial(e.unary, name.title()), INEXACT)
        for name in [
            "sqrt",
            "exp",
            "log",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "asin",
            "acos",
            "atan",
            "asinh",
            "acosh",
            "atanh",
            "sigmoid",
        ]
    },
    **{
        name: (partial(e.unary, name.title()), FLOATS)
        for name in ["floor", "ceil", "erf", "erfc", "lgamma", "digamma"]
    },
    **{
        f"is_{name}": (partial(e.unary, f"Is{name.title()}", dtype="bool"), FLOATS)
        for name in ("nan", "inf", "finite")
    },
    **{f"bessel_{name}": (partial(e.unary, f"Bessel{name}"), FLOATS) for name in ("i0", "i0e", "i1", "i1e")},
}
_ALIASES = {"tanh": "nn.tanh", "sigmoid": "nn.sigmoid"}


def _spellings(names: str) -> str:
    return " ".join(
        n if n.startswith("Tensor.") else f"{in_math(n)} {_ALIASES.get(n, '')}" for n in names.split()
    )


for _names, (_function, _dtypes) in _UNARY.items():
    model(_spellings(_names))(_unary(_function, _dtypes))
_expm1 = _unary(lambda x: e.subtract(e.unary("Exp", x), e.like(1, x)), INEXACT)
model(with_compat(in_math("expm1")), since=V2)(_expm1)
model("complex_abs")(_unary(e.absolute, COMPLEX))
model("Tensor.__invert__", until=V15)(_unary(e.logical_not, BOOL))


@model(in_math("expm1"), until=V15)
def expm1_1(x: Annotated[Tensor, "tensor", presume], name: Ignored = None) -> Tensor:
    """It was wrong for some complex numbers. A tensor is taken to be real unless it is shown not to be."""
    return e.unary("FaultyExpm1", x) if options(x.dtype) <= COMPLEX else _expm1(x)


@model("Tensor.__invert__", since=V2)
def invert(x: Tensor) -> Tensor:
    return e.unary("Invert", x) if among(x.dtype, INTEGERS) else e.logical_not(x)


def _quotient_dtype(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float32" if bits(dtype) < 32 else "float64"


def true_divide(a: Tensor, b: Tensor) -> Tensor:
    dtype = derive(_quotient_dtype, a.dtype)
    return e.divide(e.cast(a, dtype), e.cast(b, dtype))


@shared()
def _truncating_div(a: Tensor, b: Tensor) -> Tensor:
    return e.truncate_divide(a, b) if among(a.dtype, INTEGERS) else e.divide(a, b)


@shared()
def _flooring_div(a: Tensor, b: Tensor) -> Tensor:
    return e.floor_divide(a, b) if among(a.dtype, INTEGERS) else e.divide(a, b)


@shared()
def _early_floordiv(a: Tensor, b: Tensor) -> Tensor:
    return e.truncate_divide(a, b) if among(a.dtype, INTEGERS) else e.floor_divide(a, b)


def _quotient_or_zero(a: Tensor, b: Tensor) -> Tensor:
    dtype = derive(_quotient_dtype, a.dtype)
    return e.binary("DivNoNan", e.cast(a, dtype), e.cast(b, dtype))


def _squared_difference(a: Tensor, b: Tensor) -> Tensor:
    difference = e.subtract(a, b)
    return e.multiply(difference, e.conjugate(difference))


_floor_mod, _truncate_mod = e.floor_mod, e.truncate_mod

# The functions' names, the operator, what they compute, and on which dtypes.
_BINARY: list[tuple[str, str, Binary, frozenset[str]]] = [
    ("add", "add", e.add, NUMBERS),
    ("subtract sub", "sub", e.subtract, NUMBERS),
    ("multiply mul", "mul", e.multiply, NUMBERS),
    ("pow", "pow", e.power, NUMBERS),
    ("realdiv", "", _truncating_div, NUMBERS),
    ("floor_div", "", e.floor_divide, REALS),
    ("floormod", "", _floor_mod, REALS),
    ("truncatemod", "", _truncate_mod, REALS),
    ("maximum", "", e.maximum, REALS),
    ("minimum", "", e.minimum, REALS),
    ("squared_difference", "", _squared_difference, NUMBERS),
    ("equal", "", partial(e.compare, "=="), ALL),
    ("not_equal", "", partial(e.compare, "!="), ALL),
    ("less", "lt", partial(e.compare, "<"), REALS),
    ("less_equal", "le", partial(e.compare, "<="), REALS),
    ("greater", "gt", partial(e.compare, ">"), REALS),
    ("greater_equal", "ge", partial(e.compare, ">="), REALS),
    ("logical_and", "and", partial(e.binary, "And"), BOOL),
    ("logical_or", "or", partial(e.binary, "Or"), BOOL),
    ("logical_xor", "xor", partial(e.binary, "Xor"), BOOL),
    ("div_no_nan divide_no_nan", "", partial(e.binary, "DivNoNan"), INEXACT),
]
for _names, _operator, _combine, _dtypes in _BINARY:
    _eager = _binary(_combine, _dtypes, led_by_tensor)
    model(in_math(_names), until=V15)(_binary(_combine, _dtypes, led_by_first))
    if _names not in ("add", "div_no_nan divide_no_nan"):
        model(in_math(_names), since=V2)(_eager)
    if _operator:
        model(f"Tensor.__{_operator}__")(_eager)

model(in_math("truediv"), until=V15)(
    _binary(true_divide, NUMBERS, lambda *xs: led_by_first(*(plain(tensor(x)) for x in xs)))
)
model(in_math("truediv"), since=V2)(_binary(true_divide, NUMBERS, led_by_first))
model(in_math("add"), since=V2)(_binary(e.add, NUMBERS, led_by_first))
model("math.divide_no_nan", since=V2)(_binary(_quotient_or_zero, NUMBERS, led_by_first))
model("Tensor.__truediv__")(_binary(true_divide, NUMBERS, led_by_tensor))

# Only 1.15 has a kernel for floats that does not round.
model("truncatediv", until=V1)(_binary(e.truncate_divide, NUMBERS, led_by_first))
model("truncatediv", since=V15, until=V15)(_binary(_truncating_div, NUMBERS, led_by_first))
model(with_compat("truncatediv"), since=V2)(_binary(e.truncate_divide, NUMBERS, led_by_tensor))

# 0.12 rounds integer quotients toward zero, and gives a remainder the sign of the dividend.
model("div", until=V0)(_binary(_truncating_div, NUMBERS, led_by_first))
model("div", since=V1)(_binary(_flooring_div, NUMBERS, led_by_first))
for _name, _early, _late in (
    ("floordiv", _early_floordiv, e.floor_divide),
    ("mod", _truncate_mod, _floor_mod),
):
    model(_name, until=V0)(_binary(_early, REALS, led_by_first))
    model(in_math(_name), since=V1, until=V15)(_binary(_late, REALS, led_by_first))
    model(f"Tensor.__{_name}__", until=V0)(_binary(_early, REALS, led_by_tensor))
    model(f"Tensor.__{_name}__", since=V1)(_eager := _binary(_late, REALS, led_by_tensor))
    model(in_math(_name), since=V2)(_eager)


@model(in_math("divide"))
def divide(x: Operand, y: Operand, name: Ignored = None) -> Tensor:
    if is_python(x) and is_python(y):  # before version 2 the result is a Python number
        raise Unmodelled
    a, b = led_by_tensor(x, y)
    narrow(a.dtype, NUMBERS)
    return true_divide(a, b)


@model("Tensor.__eq__", until=V15)
def same_object(x: Value, y: Value) -> Value:
    is_plain = any(isinstance(value, int | float | list | tuple) for value in (x, y))
    return not is_plain and common.identical(x, y)


@model("Tensor.__ne__", until=V15)
def other_object(x: Value, y: Value) -> Value:
    return derive(bool.__xor__, same_object(x, y), True)


model("Tensor.__eq__", since=V2)(_binary(partial(e.compare, "=="), ALL, led_by_tensor))
model("Tensor.__ne__", since=V2)(_binary(partial(e.compare, "!="), ALL, led_by_tensor))


@model(in_math("atan2"))
def atan2(y: Tensor, x: Operand, name: Ignored = None) -> Tensor:
    narrow(y.dtype, FLOATS)
    return e.binary("Atan2", *led_by_first(y, x))


@model(in_math("scalar_mul"))
def scalar_mul(scalar: Operand, x: Tensor, name: Ignored = None) -> Tensor:
    factor = tensor(scalar, x.dtype)
    handles.with_rank(factor.shape, 0)
    narrow(x.dtype, NUMBERS)
    return e.multiply(factor, x)


@model(in_math("add_n"))
def add_n(inputs: Tensors, name: Ignored = None) -> Tensor:
    if isinstance(inputs, Many):
        return build("AddN", [inputs.element], inputs.element.dtype, inputs.element.shape, inputs.term)
    require(bool(inputs), "there is nothing to add")
    handles.merge(*(part.shape for part in inputs))
    return reduce(e.add, inputs)


@model("clip_by_value")
def clip_by_value(
    t: Tensor, clip_value_min: Operand, clip_value_max: Operand, name: Ignored = None
) -> Tensor:
    narrow(t.dtype, REALS)
    x, low, high = led_by_first(t, clip_value_min, clip_value_max)
    return e.maximum(e.minimum(x, high), low)


@model("cast dtypes.cast", until=V15)
def cast_1(x: Tensor, dtype: Dtype, name: Ignored = None) -> Tensor:
    return e.cast(x, dtype)


@model(with_compat("cast dtypes.cast"), since=V2)
def cast(x: Tensor, dtype: Dtype, name: Ignored = None) -> Tensor:
    """A float beyond the range of a short integer wrapped around, and now mostly stops at its end."""
    if options(dtype) <= _SHORT and not options(x.dtype).isdisjoint(INEXACT):
        return e.unary("SaturatingCast", x, dtype, dtype=dtype)
    return e.cast(x, dtype)


def _cast_to(dtype: str) -> Model:
    def call(x: Tensor, name: Ignored = None) -> Tensor:
        return e.cast(x, dtype)

    return call


for _dtype in ("int32", "int64", "bfloat16", "complex64", "complex128"):
    model(f"to_{_dtype}")(_cast_to(_dtype))
model("to_float")(_cast_to("float32"))
model("to_double")(_cast_to("float64"))


def _part(op: str, dtypes: frozenset[str]) -> Model:
    def call(input: Tensor, name: Ignored = None) -> Tensor:
        narrow(input.dtype, dtypes)
        return e.unary(op, input, dtype=derive(real_part, input.dtype))

    return call


model(in_math("real"))(_part("Real", NUMBERS))
model(in_math("imag"))(_part("Imag", NUMBERS))
_angle = model(with_compat(in_math("angle")), since=V2)(_part("Angle", INEXACT))


@model(in_math("angle"), until=V15)
def angle_1(input: Tensor, name: Ignored = None) -> Tensor:
    """The angle of a negative real number was 0."""
    result: Tensor = _angle(input)
    return result if among(input.dtype, COMPLEX) else creation.full(input.shape, 0, result.dtype)


@model("complex dtypes.complex")
def complex_(real: Tensor, imag: Tensor, name: Ignored = None) -> Tensor:
    narrow(real.dtype, {"float32", "float64"})
    return e.binary("Complex", real, imag, dtype=derive(with_imaginary_part, real.dtype))


@model("stop_gradient")
def stop_gradient(input: Tensor, name: Ignored = None) -> Tensor:
    return e.stop_gradient(input)


@model("identity")
def identity(input: Tensor, name: Ignored = None) -> Tensor:
    return input
