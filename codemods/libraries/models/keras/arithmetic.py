"""Elementwise functions, comparisons and casts."""

import operator
from collections import Counter
from collections.abc import Callable
from functools import partial

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype
from codemods.libraries.models.keras import EPSILON, FLOATX, backend, model, ops, promotion, tf
from codemods.libraries.models.keras.promotion import counting, floating, is_within, promoted, result_type
from codemods.libraries.models.tensorflow.operands import is_python, led_by_tensor, tensor
from codemods.libraries.parameters import Dtype, Int, OneOrMore, Operand
from codemods.shapes import dimensions, handles
from codemods.shapes.context import ShapeError, among, derive, narrow, require
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    UNSIGNED,
    real_part,
    value_range,
)
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reshaping
from codemods.shapes.values import DTypeName, Many, Tensor, Value

_COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "greater": ">",
    "greater_equal": ">=",
    "less": "<",
    "less_equal": "<=",
}
_LONG = frozenset({"int64"})
_KEEP_SIGN = ("Sum", "Mean", "Max", "Min", "Add", "Minimum", "Reshape", "Reciprocal", "Sqrt")


@model("backend", "floatx")
def floatx() -> Value:
    return DTypeName(FLOATX)


@model("backend", "epsilon")
def epsilon() -> Value:
    return EPSILON


@model("backend", "image_data_format")
def image_data_format() -> Value:
    return "channels_last"


def unary(name: str, prepare: Callable[[Tensor], Tensor] = lambda x: x) -> Model:
    """TensorFlow's function of that name."""

    def call(x: Tensor) -> Tensor:
        return tf(name, prepare(x))

    return call


for _name in ("abs", "square", "exp", "log", "round", "sign", "sin", "cos", "tanh"):
    backend(_name)(unary(f"math.{_name}"))
for _name in ("exp", "expm1", "log", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sqrt", "rsqrt"):
    ops(_name)(unary(f"math.{_name}", floating))
for _name in ("floor", "ceil", "erf"):
    ops(_name)(unary(f"math.{_name}", floating))
ops("square")(unary("square", counting))
ops("sign")(unary("sign"))
ops("negative")(unary("negative"))
ops("logical_not")(unary("logical_not", partial(e.cast, dtype="bool")))


@ops("abs absolute")
def absolute(x: Tensor) -> Tensor:
    return x if among(x.dtype, BOOL) else tf("abs", x)


@ops("real")
def real(x: Tensor) -> Tensor:
    narrow(x.dtype, NUMBERS)
    if not among(x.dtype, COMPLEX):
        return x
    if x.made_by("Cast") and is_within(x.inputs[0], FLOATS):
        return e.cast(x.inputs[0], derive(real_part, x.dtype))
    return tf("math.real", x)


@ops("round")
def round_(x: Tensor, decimals: Int = 0) -> Tensor:
    if decimals != 0:
        raise Unmodelled
    return tf("round", x)


def _is_not_negative(x: Tensor) -> bool:
    if x.op == "Const" and isinstance(x.value, int | float):
        return x.value >= 0
    if x.op == "Const":
        return isinstance(x.value, DimensionHandle) and dimensions.at_least(x.value, 0) is True
    if not is_within(x, FLOATS):  # integers may have wrapped
        return is_within(x, BOOL | UNSIGNED)
    if x.op == "Mul":
        counts = Counter(factor.term for factor in x.inputs)
        return all(counts[factor.term] % 2 == 0 or _is_not_negative(factor) for factor in x.inputs)
    if x.op in ("Maximum", "Cast"):
        return any(map(_is_not_negative, x.inputs))
    if x.op in _KEEP_SIGN:
        return all(map(_is_not_negative, x.inputs))
    return x.op in ("Abs", "Exp", "Sigmoid", "Softmax")


@backend("sqrt")
def clipped_sqrt(x: Tensor) -> Tensor:
    narrow(x.dtype, FLOATS)
    return tf("sqrt", maximum(x, e.like(0, x)))


def maximum(a: Tensor, b: Tensor) -> Tensor:
    for x, other in ((a, b), (b, a)):
        if isinstance(other.value, int) and other.value == 0 and _is_not_negative(x):
            return x
    return e.maximum(a, b)


def _binary(name: str) -> Model:
    def call(x: Operand, y: Operand) -> Tensor:
        return tf(name, x, y)

    return call


for _name in ("minimum", *_COMPARISONS):
    backend(_name)(_binary(_name))


@backend("maximum")
def maximum_2(x: Operand, y: Operand) -> Tensor:
    a, b = led_by_tensor(x, y)
    narrow(a.dtype, REALS)
    return maximum(a, b)


@backend("pow")
def power_2(x: Operand, a: Operand) -> Tensor:
    return tf("pow", x, a)


def _promoting(function: Callable[[Tensor, Tensor], Tensor], dtypes: frozenset[str]) -> Model:
    def call(x1: Operand, x2: Operand) -> Tensor:
        a, b = promoted(x1, x2)
        narrow(a.dtype, dtypes)
        return function(a, b)

    return call


for _name, _function in {
    "add": e.add,
    "subtract": e.subtract,
    "multiply": e.multiply,
    "power": e.power,
}.items():
    ops(_name)(_promoting(_function, NUMBERS))
ops("maximum")(_promoting(maximum, REALS))
ops("minimum")(_promoting(e.minimum, REALS))
ops("divide true_divide")(_promoting(lambda a, b: e.divide(floating(a), floating(b)), ALL))


def _logical(name: str) -> Model:
    def call(x1: Tensor, x2: Tensor) -> Tensor:
        return tf(name, e.cast(x1, "bool"), e.cast(x2, "bool"))

    return call


for _name in ("logical_and", "logical_or"):
    ops(_name)(_logical(_name))


def _compared_in(dtype: str, number_dtype: str, value: int | None, is_ordering: bool) -> str:
    """The tensor's own dtype, where promotion with the number cannot change the answer."""
    fits = dtype in INTEGERS and value is not None and value in value_range(dtype) and abs(value) < 2**24
    is_kept = dtype in INEXACT or (fits and not (is_ordering and dtype == "uint32"))
    return dtype if is_kept else result_type(dtype, number_dtype)


def _as_in_keras_2(x: Operand, other: Operand) -> Operand:
    """Positions are compared as int64, wherever that cannot change the answer."""
    if not (isinstance(x, Tensor) and promotion.holds_positions(x)):
        return x
    is_long = isinstance(other, Tensor) and (promotion.holds_positions(other) or is_within(other, _LONG))
    return promotion.cast(x, "int64") if is_long or isinstance(other, int) else x


def _comparison(symbol: str) -> Model:
    def call(x1: Operand, x2: Operand) -> Tensor:
        """Here a Python number counts as a tensor of 32 bits."""
        is_ordering = symbol not in ("==", "!=")
        x1, x2 = (_as_in_keras_2(x, other) for x, other in ((x1, x2), (x2, x1)))
        x, number = (x1, x2) if isinstance(x1, Tensor) else (x2, x1)
        if isinstance(x, Tensor) and not isinstance(number, Tensor | complex):
            value = number if isinstance(number, int) else None
            dtype = derive(_compared_in, x.dtype, tensor(number).dtype, value, is_ordering)
        else:
            dtype = derive(result_type, tensor(x1).dtype, tensor(x2).dtype)
        narrow(dtype, REALS if is_ordering else ALL)
        return e.compare(symbol, in_dtype(x1, dtype), in_dtype(x2, dtype))

    return call


for _name, _symbol in _COMPARISONS.items():
    ops(_name)(_comparison(_symbol))


@backend("clip")
def clip_2(x: Tensor, min_value: Operand | None, max_value: Operand | None) -> Tensor:
    narrow(x.dtype, FLOATS if min_value is None or max_value is None else REALS)
    x = x if max_value is None else e.minimum(x, _bound(max_value, x))
    return x if min_value is None else maximum(x, _bound(min_value, x))


def _bound(bound: Operand, x: Tensor) -> Tensor:
    made = tensor(bound, x.dtype)
    handles.merge(x.shape, handles.broadcast(x.shape, made.shape))
    return made


@ops("clip")
def clip(x: Operand, x_min: Operand, x_max: Operand) -> Tensor:
    if is_python(x):
        raise ShapeError("`clip` takes only a tensor")
    return clip_2(counting(tensor(x)), x_min, x_max)


@backend("cast")
@ops("cast")
def cast(x: Tensor, dtype: Dtype) -> Tensor:
    return promotion.cast(x, dtype)


@backend("cast_to_floatx")
def cast_to_floatx(x: Operand) -> Tensor:
    if is_python(x):  # the result is a NumPy array
        raise Unmodelled
    return e.cast(tensor(x), FLOATX)


@backend("stop_gradient")
def stop_gradient_2(variables: OneOrMore) -> Tensor:
    if isinstance(variables, Many) or len(variables) != 1:  # a list is mapped, not packed
        raise Unmodelled
    return tf("stop_gradient", variables[0])


@ops("stop_gradient")
def stop_gradient(variable: Tensor) -> Tensor:
    return tf("stop_gradient", variable)


@ops("where")
def where(condition: Tensor, x1: Operand, x2: Operand) -> Tensor:
    return _selected(e.cast(condition, "bool"), *promoted(x1, x2))


def _selected(flags: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """A branch need not be broadcast to the shape of the condition."""
    key = handles.shape_key(flags.shape)
    a, b = (
        x.inputs[0] if x.made_by("Broadcast") and handles.shape_key(x.shape) is key else x for x in (a, b)
    )
    return e.where(flags, a, b)


@backend("switch")
def switch(condition: Tensor, then_expression: Tensor, else_expression: Tensor) -> Tensor:
    """A vector broadcasts along the last axis, and a condition of higher rank along the first ones."""
    flags, branches = e.cast(condition, "bool"), (then_expression, else_expression)
    if flags.rank == 0:
        shapes = {handles.shape_key(x.shape) for x in branches}
        if len(shapes) > 1 or derive(operator.eq, *(x.dtype for x in branches)) is not True:
            raise Unmodelled  # the result is one branch as it is
    elif handles.shape_key(flags.shape) is not handles.shape_key(then_expression.shape):
        missing = len(then_expression.dims) - len(flags.dims)
        require(missing >= 0, "the condition has more axes than the branches")
        if flags.rank != 1:
            flags = reshaping.reshape(flags, (*flags.dims, *[1] * missing))
            if not all(
                dim == 1 or dim == size for dim, size in zip(flags.dims, then_expression.dims, strict=True)
            ):
                raise Unmodelled
    return _selected(flags, *led_by_tensor(*branches))
