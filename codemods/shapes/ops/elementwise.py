"""Casts, and elementwise ops with broadcasting. Sums and products are flattened, sorted and folded."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from codemods.shapes import handles
from codemods.shapes.context import Choice, current, derive, narrow, options, resolved, truth, unify
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    DType,
    category,
    holds,
    real_part,
)
from codemods.shapes.graph import build, copy, view
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops.creation import constant, progression
from codemods.shapes.ops.signs import is_natural
from codemods.shapes.terms import term
from codemods.shapes.values import Real, Scalar, Tensor, Value, number_term

_COMMUTATIVE = frozenset({"Maximum", "Minimum", "Equal", "And", "Or", "Xor", "Hypot"})
_WIDE = frozenset({"int32", "int64", "float32", "float64"})
_UNTRACKED = ("StopGradient", "Const", "Range", "Linspace", "Eye", "Random")
_MOST_OPERANDS = 12  # repeated squaring would otherwise double a product each time
_FOLDED: dict[str, Callable[[float], float]] = {"Sqrt": math.sqrt, "Log": math.log, "Exp": math.exp}


def _within(x: Tensor, dtypes: frozenset[str]) -> bool:
    return options(x.dtype) <= dtypes


def _number(x: Tensor) -> int | float | None:
    """The value of a constant scalar, where its dtype cannot change it."""
    if isinstance(x.value, int) and (x.value in (0, 1) or _within(x, NUMBERS)):
        return x.value
    return x.value if isinstance(x.value, float) and _within(x, INEXACT) else None


def _undone_by_cast(source: str, middle: str, target: str) -> bool:
    return holds(middle, source) and (
        source == "bool" or category(source) == category(middle) or category(target) >= category(middle)
    )


def _is_mask(x: Tensor) -> bool:
    """Whether it holds booleans as the numbers 0 and 1."""
    return x.made_by("Cast") and _within(x.inputs[0], BOOL)


def _counts_alike(steps: Tensor, dtype: DType) -> bool:
    """Whether a range is one of whole numbers, which both dtypes hold."""
    is_wide = all(len(options(each)) == 1 and options(each) <= _WIDE for each in (steps.dtype, dtype))
    return is_wide and all(type(number) is int for number in steps.attrs[:2])


def cast(x: Tensor, dtype: DType) -> Tensor:
    unchanged = derive(operator.eq, x.dtype, dtype)
    if unchanged is True:
        return x
    if x.op == "Const" and (_within(x, INEXACT) or len(options(x.dtype)) == 1):
        return constant(x.value, dtype)
    if x.made_by("Cast"):
        undone = derive(_undone_by_cast, x.inputs[0].dtype, x.dtype, dtype)
        if undone is True:
            return copy(cast(x.inputs[0], dtype))
        current().doubt(x.term, undone)
    if x.made_by("Broadcast"):
        return build("Broadcast", [cast(x.inputs[0], dtype)], dtype, x.shape, *x.attrs)
    if x.made_by("Range") and _counts_alike(x, dtype):
        return progression(x.attrs[0], x.attrs[1], x.attrs[2], dtype)
    if x.made_by("StopGradient"):
        return stop_gradient(cast(x.inputs[0], dtype))
    if x.made_by("Triangle"):
        return build("Triangle", [cast(x.inputs[0], dtype)], dtype, x.shape, *x.attrs)
    if x.made_by("Mul") and options(dtype) == BOOL and all(map(_is_mask, x.inputs)):
        return reduce(partial(binary, "And"), (part.inputs[0] for part in x.inputs))
    result = build("Cast", [x], dtype, x.shape)
    current().doubt(result.term, unchanged)
    keeps_shape = isinstance(x.value, ShapeHandle) and _within(result, INTEGERS)
    return replace(result, value=x.value) if keeps_shape else result


def unary(op: str, x: Tensor, *attrs: Value, dtype: DType | None = None) -> Tensor:
    """Any elementwise function of one tensor, by name: `unary("Tanh", x)`, `unary("LeakyRelu", x, 0.2)`."""
    number = _number(x)
    if (
        op in _FOLDED
        and number is not None
        and 0 < number < (700 if op == "Exp" else math.inf)
        and _within(x, INEXACT)
    ):
        return constant(_FOLDED[op](number), x.dtype)
    if op in _FOLDED and isinstance(x.value, DimensionHandle | Real) and _within(x, FLOATS):
        return constant(Real(term(op.lower(), number_term(x.value))), x.dtype)  # as `math` gives it
    return build(op, [x], x.dtype if dtype is None else dtype, x.shape, *attrs)


def same_dtype(*tensors: Tensor) -> DType:
    """The code raises unless the tensors have one dtype."""
    dtype = tensors[0].dtype
    for other in tensors[1:]:
        dtype = unify(dtype, other.dtype, "the operands must have one dtype")
    return dtype


def _unspread(shape: ShapeHandle, *operands: Tensor) -> Sequence[Tensor]:
    """The operands without their own broadcasts, where another one has the result's shape anyway."""
    if all(x.op != "Broadcast" for x in operands):
        return operands
    key = handles.shape_key(shape)
    if not any(x.op != "Broadcast" and handles.shape_key(x.shape) is key for x in operands):
        return operands
    return [x.inputs[0] if x.made_by("Broadcast") else x for x in operands]


def binary(op: str, a: Tensor, b: Tensor, *attrs: Value, dtype: DType | None = None) -> Tensor:
    """Any elementwise function of two tensors, by name: `binary("Atan2", a, b)`."""
    common, shape = same_dtype(a, b), handles.broadcast(a.shape, b.shape)
    a, b = _unspread(shape, a, b)
    if op in _COMMUTATIVE and b.term.serial < a.term.serial:
        a, b = b, a
    return build(op, [a, b], common if dtype is None else dtype, shape, *attrs)


def like(value: Scalar, x: Tensor) -> Tensor:
    """A scalar in the tensor's dtype."""
    return constant(value, x.dtype)


def _associative(
    op: str, combine: Callable[[Value, Value], Value], neutral: int, a: Tensor, b: Tensor
) -> Tensor:
    dtype = same_dtype(a, b)
    shape = handles.broadcast(a.shape, b.shape)
    if _within(a, INTEGERS) and all(isinstance(x.value, int | DimensionHandle) for x in (a, b)):
        return constant(combine(a.value, b.value), dtype)
    a, b = _unspread(shape, a, b)
    operands = [part for x in (a, b) for part in (x.inputs if x.made_by(op) else (x,))]
    if len(operands) > _MOST_OPERANDS:
        operands = [a, b]
    numbers = [number for x in operands if (number := _number(x)) is not None]
    rest = [x for x in operands if _number(x) is None]
    folded = constant(reduce(combine, numbers, neutral), dtype)
    if folded.value != neutral or not rest:
        rest.append(folded)
    if len(rest) == 1:
        return copy(rest[0])
    return build(op, sorted(rest, key=lambda x: x.term.serial), dtype, shape)


def add(a: Tensor, b: Tensor) -> Tensor:
    return _associative("Add", operator.add, 0, a, b)


def multiply(a: Tensor, b: Tensor) -> Tensor:
    for factor, total in ((a, b), (b, a)):
        if total.made_by("Add") and _number(factor) == -1:
            same_dtype(a, b)
            return negative(total)
    return _associative("Mul", operator.mul, 1, a, b)


def negative(x: Tensor) -> Tensor:
    narrow(x.dtype, NUMBERS)
    if x.made_by("Add"):
        return reduce(add, map(negative, x.inputs))
    return multiply(x, like(-1, x))


def subtract(a: Tensor, b: Tensor) -> Tensor:
    if _is_mask(b) and _number(a) == 1:
        narrow(b.dtype, NUMBERS)
        return cast(logical_not(b.inputs[0]), same_dtype(a, b))
    return add(a, negative(b))


def reciprocal(x: Tensor) -> Tensor:
    narrow(x.dtype, INEXACT)
    if number := _number(x):
        return like(1 / number, x)
    if x.made_by("Broadcast"):
        return build("Broadcast", [reciprocal(x.inputs[0])], x.dtype, x.shape, *x.attrs)
    if x.made_by("Reciprocal"):
        return copy(x.inputs[0])
    return reduce(multiply, map(reciprocal, x.inputs)) if x.made_by("Mul") else unary("Reciprocal", x)


def divide(a: Tensor, b: Tensor) -> Tensor:
    """True division, of floats or complex numbers."""
    return multiply(a, reciprocal(b))


def floor_divide(a: Tensor, b: Tensor) -> Tensor:
    same_dtype(a, b)
    if _within(a, INTEGERS) and all(isinstance(x.value, int | DimensionHandle) for x in (a, b)) and b.value:
        return constant(a.value // b.value, a.dtype)
    return _rounded_quotient("Floor", a, b)


def truncate_divide(a: Tensor, b: Tensor) -> Tensor:
    same_dtype(a, b)
    return floor_divide(a, b) if is_natural(a) and is_natural(b) else _rounded_quotient("Trunc", a, b)


def floor_mod(a: Tensor, b: Tensor) -> Tensor:
    return binary("FloorMod", a, b)


def truncate_mod(a: Tensor, b: Tensor) -> Tensor:
    return binary("FloorMod" if is_natural(a) and is_natural(b) else "TruncMod", a, b)


def _rounded_quotient(rounding: str, a: Tensor, b: Tensor) -> Tensor:
    inexact = derive(operator.contains, INEXACT, a.dtype)
    if inexact is True:
        return unary(rounding, divide(a, b))
    result = binary(f"{rounding}Div", a, b)
    current().doubt(result.term, inexact)
    return result


def square(x: Tensor) -> Tensor:
    return multiply(x, x)


def sqrt(x: Tensor) -> Tensor:
    return unary("Sqrt", x)


def power(base: Tensor, exponent: Tensor) -> Tensor:
    same_dtype(base, exponent)
    match _number(exponent):
        case int(count) if 1 <= count <= 4:
            return copy(reduce(multiply, [base] * count))
        case 0.5:
            return sqrt(base)
        case -0.5:
            return reciprocal(sqrt(base))
        case -1 if _within(base, INEXACT):
            return reciprocal(base)
    return binary("Pow", base, exponent)


def absolute(x: Tensor) -> Tensor:
    return unary("Abs", x, dtype=derive(real_part, x.dtype))


def conjugate(x: Tensor) -> Tensor:
    is_complex = derive(operator.contains, COMPLEX, x.dtype)
    if is_complex is False:
        return x
    result = x.inputs[0] if x.made_by("Conj") else unary("Conj", x)
    current().doubt(result.term, is_complex)
    return result


def maximum(a: Tensor, b: Tensor) -> Tensor:
    return binary("Maximum", a, b)


def minimum(a: Tensor, b: Tensor) -> Tensor:
    return binary("Minimum", a, b)


def relu(x: Tensor) -> Tensor:
    return maximum(x, like(0, x))


def clip(x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def logical_not(x: Tensor) -> Tensor:
    narrow(x.dtype, BOOL)
    return copy(x.inputs[0]) if x.made_by("Not") else unary("Not", x)


def compare(symbol: str, a: Tensor, b: Tensor) -> Tensor:
    """One of `==`, `!=`, `<`, `<=`, `>` and `>=`."""
    if symbol == "!=":
        return logical_not(compare("==", a, b))
    if symbol in (">", ">="):
        a, b = b, a
    return binary("Equal" if symbol == "==" else "LessEqual" if "=" in symbol else "Less", a, b, dtype="bool")


def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """Pick elementwise, broadcasting all three."""
    narrow(condition.dtype, BOOL)
    if condition.made_by("Not"):
        return where(condition.inputs[0], b, a)
    shape = handles.broadcast(a.shape, b.shape, condition.shape)
    return build("Where", _unspread(shape, a, b, condition), same_dtype(a, b), shape)


def may_be_tracked(x: Tensor, depth: int = 6) -> bool:
    """Whether a gradient could flow back from the tensor."""
    if x.term.op == "written":
        return True
    if x.op.startswith(_UNTRACKED) or options(x.dtype).isdisjoint(INEXACT):
        return False
    if x.op == "Tracked" or not x.inputs or not depth:
        return resolved(is_tracked(x)) is not False
    return any(may_be_tracked(part, depth - 1) for part in x.inputs)


def is_tracked(x: Tensor) -> Choice[bool]:
    return truth(term("is tracked", x.term))


def stop_gradient(x: Tensor) -> Tensor:
    """The same values and memory, through which no gradient flows."""
    may_have_been_marked = x.op not in ("Const", "Input") and x.epoch is not current().epoch
    is_idle = options(x.dtype).isdisjoint(INEXACT) or not (may_have_been_marked or may_be_tracked(x))
    return replace(x) if is_idle else view(unary("StopGradient", x), x)


def entries(x: Tensor) -> Tensor:
    """The tensor, where only its values are read."""
    return x.inputs[0] if x.made_by("StopGradient") else x
