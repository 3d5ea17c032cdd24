"""Dtypes, by their NumPy names, and the promotion lattice that the libraries start from."""

from functools import cache
from typing import TypeAlias

from codemods.shapes.context import Choice, ShapeError

DType: TypeAlias = str | Choice[str]

BOOL = frozenset({"bool"})
UNSIGNED = frozenset({"uint8", "uint16", "uint32", "uint64"})
SIGNED = frozenset({"int8", "int16", "int32", "int64"})
INTEGERS = UNSIGNED | SIGNED
FLOATS = frozenset({"float16", "bfloat16", "float32", "float64"})
COMPLEX = frozenset({"complex64", "complex128"})
INEXACT = FLOATS | COMPLEX
REALS = INTEGERS | FLOATS
NUMBERS = REALS | COMPLEX
ALL = NUMBERS | BOOL


def category(dtype: str) -> int:
    """0 for bool, 1 for integers, 2 for floats, 3 for complex numbers."""
    for number, family in enumerate((BOOL, INTEGERS, FLOATS, COMPLEX)):
        if dtype in family:
            return number
    raise ShapeError(f"{dtype} is not a numeric dtype")


def bits(dtype: str) -> int:
    return int("".join(filter(str.isdigit, dtype)) or 1)


def real_part(dtype: str) -> str:
    return f"float{bits(dtype) // 2}" if dtype in COMPLEX else dtype


def with_imaginary_part(dtype: str) -> str:
    return "complex128" if real_part(dtype) == "float64" else "complex64"


def value_range(dtype: str) -> range:
    width = bits(dtype)
    return range(-(2 ** (width - 1)), 2 ** (width - 1)) if dtype in SIGNED else range(2**width)


@cache
def holds(wide: str, narrow: str) -> bool:
    """Whether `wide` represents every value of `narrow`."""
    if wide == narrow or (narrow == "bool" and wide in ALL):
        return True
    if wide not in ALL or narrow not in ALL or category(wide) < category(narrow):
        return False
    if wide in INTEGERS:
        return bits(wide) > bits(narrow) and (wide in SIGNED or narrow in UNSIGNED)
    width, needed = bits(real_part(wide)), bits(real_part(narrow))
    return width >= needed if wide in COMPLEX and narrow in FLOATS else width > needed


@cache
def smallest_common(first: str, second: str) -> str:
    """The smallest dtype that holds both, or the widest one of their category: NumPy's promotion."""
    candidates = sorted(
        ALL - ({"bfloat16"} - {first, second}), key=lambda name: (category(name), bits(name), name)
    )
    widest = "complex128" if COMPLEX & {first, second} else "float64"
    return next((name for name in candidates if holds(name, first) and holds(name, second)), widest)


@cache
def by_category(first: str, second: str) -> str:
    """Promotion in which an integer never widens a float, as in torch, JAX and Paddle."""
    low, high = sorted((first, second), key=category)
    return high if category(low) < 2 <= category(high) else smallest_common(low, high)
