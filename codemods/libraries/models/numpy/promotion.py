"""How arrays and scalars meet: by value in NumPy 1, by dtype alone in NumPy 2."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce

from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.numpy import DEFAULTS, LIBRARY
from codemods.libraries.models.numpy.shared.dialect import smallest_inexact
from codemods.libraries.parameters import Operand
from codemods.shapes import dimensions
from codemods.shapes.context import Choice, current, derive, options, require
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    SIGNED,
    DType,
    bits,
    category,
    real_part,
    smallest_common,
    value_range,
)
from codemods.shapes.graph import copy
from codemods.shapes.ops import elementwise
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor, Value, term_of

Join = Callable[[str, str], str]

# The least integer type that holds a value. `uint7` has what both int8 and uint8 hold.
_NATURALS = tuple(f"uint{width}" for width in (7, 8, 15, 16, 31, 32, 63))
_WHOLES = (*_NATURALS, *(f"int{width}" for width in (8, 16, 32, 64)))
_LARGEST_TABLE = 800
_REBUILT: dict[str, Callable[[list[Tensor]], Tensor]] = {
    "Add": lambda parts: reduce(elementwise.add, parts),
    "Mul": lambda parts: reduce(elementwise.multiply, parts),
    "Maximum": lambda parts: elementwise.maximum(*parts),
    "Reciprocal": lambda parts: elementwise.reciprocal(*parts),
    "Sqrt": lambda parts: elementwise.sqrt(*parts),
}


def _own_dtype(operand: Operand) -> DType:
    if isinstance(operand, Tensor):
        return operand.dtype
    return "uint64" if isinstance(operand, int) and operand >= 2**63 else DEFAULTS[scalar_category(operand)]


def _joined(join: Join, dtypes: Sequence[DType]) -> DType:
    return reduce(lambda a, b: derive(join, a, b), dtypes)


def join_inexact(first: str, second: str) -> str:
    return smallest_common(smallest_inexact(first), smallest_inexact(second))


def as_arrays(operands: Sequence[Operand]) -> DType:
    """Both versions, in functions that first make an array of each operand."""
    return _joined(smallest_common, [_own_dtype(operand) for operand in operands])


def _holds(dtype: str, least: str) -> bool:
    values, limits = value_range(least), value_range(dtype)
    return limits.start <= values.start and values.stop <= limits.stop


def _least_of(value: int | float | complex) -> str:
    if isinstance(value, int):
        return next((name for name in _WHOLES if value in value_range(name)), "uint64")
    size = max((abs(part) for part in (value.real, value.imag) if math.isfinite(part)), default=0)
    return "float16" if size < 65000 else "float32" if size < 3.4e38 else "float64"


def _least(operand: Operand) -> str | Choice[str]:
    """The least type that holds a scalar's value. An unknown float is taken not to overflow."""
    value = operand.value if isinstance(operand, Tensor) else operand
    if isinstance(value, int | float | complex):
        is_float = options(_own_dtype(operand)).isdisjoint(INTEGERS)
        return _least_of(float(value) if isinstance(value, int) and is_float else value)
    if options(_own_dtype(operand)).isdisjoint(INTEGERS):
        return "float16"
    if current().witnessing:
        return _NATURALS[0]
    is_size = isinstance(value, DimensionHandle) and dimensions.at_least(value, 0) is True
    key = term("least type", term_of(operand if value is None else value))
    return Choice(key, frozenset(_NATURALS if is_size else _WHOLES))


def _with_scalar(join: Join, searches: bool, found: str, dtype: str, least: str) -> str:
    if dtype in INTEGERS and not least.startswith("float") and _holds(dtype, least):
        if bits(least) % 2 == 0:
            return join(found, least)
        signed, unsigned = (join(found, f"{kind}{bits(least) + 1}") for kind in ("int", "uint"))
        if searches:
            return min(signed, unsigned, key=lambda name: (category(name), bits(name)))
        return signed if found in SIGNED else unsigned
    fits = least if least in FLOATS else "float16"
    if dtype in COMPLEX:
        return join(found, dtype if fits == "float64" else "complex64")
    return join(found, min(dtype, fits, key=bits) if dtype in FLOATS else dtype)


def _kind(dtype: str) -> int:
    return min(category(dtype), 2)


@cache
def _by_value(join: Join, searches: bool, *facts: Value) -> str:
    """Each operand has three facts: its dtype, whether it is a scalar, and its least type."""
    operands = list(zip(facts[::3], facts[1::3], facts[2::3], strict=True))
    arrays = [dtype for dtype, is_scalar, _ in operands if not is_scalar]
    scalars = [(dtype, least) for dtype, is_scalar, least in operands if is_scalar]
    if not arrays or any(_kind(dtype) > max(map(_kind, arrays)) for dtype, _ in scalars):
        arrays, scalars = list(facts[::3]), []
    found: str = reduce(join, arrays)
    for dtype, least in scalars:
        found = _with_scalar(join, searches, found, dtype, least)
    return found


def by_value(operands: Sequence[Operand], join: Join = smallest_common, searches: bool = False) -> DType:
    """NumPy 1: beside an array of its kind or a higher one, a scalar or 0-d array counts by its value.

    A ufunc that `searches` takes the first of its kernels that fits, and the signed ones come first.
    """
    dtypes = [_own_dtype(operand) for operand in operands]
    scalars = [derive(operator.eq, x.rank, 0) if isinstance(x, Tensor) else True for x in operands]
    if len(set(map(term_of, dtypes))) == 1 or len(set(map(term_of, scalars))) == 1:
        return _joined(join, dtypes)
    leasts = ["" if is_scalar is False else _least(x) for x, is_scalar in zip(operands, scalars, strict=True)]
    facts = [fact for row in zip(dtypes, scalars, leasts, strict=True) for fact in row]
    unknowns = [fact for fact in (*scalars, *dtypes, *leasts) if isinstance(fact, Choice)]
    if math.prod(len(unknown.universe) for unknown in unknowns) <= _LARGEST_TABLE:
        return derive(_by_value, join, searches, *facts)
    # The table would cost more than it tells: the prover asks these questions if the answer matters.
    key = term("promoted by value", join, searches, *map(term_of, facts))
    for unknown in unknowns:
        current().doubt(key, unknown)
    return Choice(key, LIBRARY.dtypes)


def _with_weak(dtype: str, kind: int) -> str:
    if kind <= category(dtype):
        return dtype
    return smallest_common(dtype, "complex64") if dtype in FLOATS else DEFAULTS[kind]


def by_dtype(operands: Sequence[Operand], join: Join = smallest_common) -> DType:
    """NumPy 2: every array counts by its dtype, and a Python number only by its kind."""
    dtypes = [operand.dtype for operand in operands if isinstance(operand, Tensor)]
    if not dtypes:
        return as_arrays(operands)
    kinds = [scalar_category(operand) for operand in operands if not isinstance(operand, Tensor)]
    return derive(_with_weak, _joined(join, dtypes), max(kinds, default=0))


def _fits(dtype: str, least: str) -> bool:
    return dtype not in INTEGERS or _holds(dtype, least)


def checked(operand: Operand, dtype: DType) -> Tensor:
    """NumPy 2 refuses a Python integer that its dtype does not hold."""
    if isinstance(operand, int | DimensionHandle) and not isinstance(operand, bool):
        require(derive(_fits, dtype, _least(operand)), "a Python integer is out of bounds for the dtype")
    return converted(operand, dtype)


def _narrower(source: str, target: str) -> str | None:
    """The source's kind of float in the target's precision, if that is lower."""
    wanted = real_part(target) if source in FLOATS else target
    return wanted if category(source) == category(wanted) >= 2 and bits(wanted) < bits(source) else None


def _is_round_trip(source: str, middle: str, target: str) -> bool:
    return category(source) < 2 and target in INTEGERS and smallest_common(source, middle) == middle


def converted(operand: Operand, dtype: DType) -> Tensor:
    """A cast, without the detours through floats that only one version makes and that only round."""
    if isinstance(operand, Tensor) and operand.made_by("Cast"):
        source = operand.inputs[0]
        if derive(_is_round_trip, source.dtype, operand.dtype, dtype) is True:
            return copy(in_dtype(source, dtype))
    if isinstance(operand, Tensor) and operand.op in _REBUILT and operand.made_by(operand.op):
        narrower = derive(_narrower, operand.dtype, dtype) if options(operand.rank) == {0} else None
        if isinstance(narrower, str):
            operand = _REBUILT[operand.op]([converted(part, narrower) for part in operand.inputs])
    return in_dtype(operand, dtype)
