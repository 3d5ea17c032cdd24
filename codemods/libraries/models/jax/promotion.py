"""How dtypes meet. A Python number is weak, and so is an array that is made of such numbers alone."""

from collections.abc import Sequence
from functools import reduce

from codemods.libraries.models.common import converted, in_dtype, scalar_category
from codemods.libraries.parameters import Operand
from codemods.shapes.context import ShapeError, derive, options
from codemods.shapes.dtypes import INEXACT, UNSIGNED, DType, by_category, category
from codemods.shapes.ops.elementwise import unary
from codemods.shapes.values import SCALARS, Tensor, Value

DEFAULTS = ("bool", "int32", "float32", "complex64")
WIDE = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}

_DEEPEST = 6
_KEEPS_WEAKNESS = frozenset(
    {"Cast", "Reshape", "Broadcast", "Transpose", "Add", "Mul", "Reciprocal", "Pow", "Sqrt", "Exp", "Log"}
)


def canonical(dtype: str) -> str:
    return WIDE.get(dtype, dtype)


def join(first: str, second: str) -> str:
    return canonical(by_category(first, second))


def inexact(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float32"


def numeric(dtype: str) -> str:
    return "int32" if dtype == "bool" else dtype


def summed(dtype: str) -> str:
    return dtype if dtype in INEXACT else "uint32" if dtype in UNSIGNED else "int32"


def is_weak(x: Operand, depth: int = _DEEPEST) -> bool:
    if not isinstance(x, Tensor) or x.op == "Weak":
        return True
    parts = [part for part in x.inputs if not (part.op == "Const" and options(part.rank) == {0})]
    return bool(depth and parts) and x.op in _KEEPS_WEAKNESS and all(is_weak(p, depth - 1) for p in parts)


def weak(x: Tensor) -> Tensor:
    return x if options(x.dtype) == {"bool"} else unary("Weak", x)


def strong(x: Operand, dtype: DType) -> Tensor:
    """A conversion to a dtype that was asked for by name."""
    x = in_dtype(x.inputs[0] if isinstance(x, Tensor) and x.op == "Weak" else x, dtype)
    return unary("Strong", x) if is_weak(x) else x


def convert(value: Value) -> Tensor:
    """Functions take numbers, but no lists. A zero and a number is how the reader asks where they meet."""
    match value:
        case [Tensor(op="Const", value=0), number] if isinstance(number, SCALARS):
            return in_dtype(number, promote(value))
        case list():
            raise ShapeError("a list is given where an array is needed")
    return weak(converted(value, DEFAULTS))


def _with_weak(dtype: str, other: str) -> str:
    return dtype if category(other) <= category(dtype) else DEFAULTS[category(other)]


def promote(operands: Sequence[Operand]) -> DType:
    fixed = [x.dtype for x in operands if isinstance(x, Tensor) and not is_weak(x)]
    dtype = reduce(lambda a, b: derive(join, a, b), fixed or ["bool"])
    for x in filter(is_weak, operands):
        dtype = derive(_with_weak, dtype, x.dtype if isinstance(x, Tensor) else DEFAULTS[scalar_category(x)])
    return dtype


def promote_numeric(operands: Sequence[Operand]) -> DType:
    return derive(numeric, promote(operands))
