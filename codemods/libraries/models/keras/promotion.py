"""Keras 3 promotes operands as JAX does, and gives 64 bits only where an operand has them."""

from collections.abc import Sequence
from functools import reduce

from codemods.libraries.models.common import in_dtype, scalar_category
from codemods.libraries.models.keras import FLOATX
from codemods.libraries.models.tensorflow.operands import tensor
from codemods.shapes.context import derive, options
from codemods.shapes.dtypes import FLOATS, INEXACT, INTEGERS, SIGNED, DType, by_category, category, holds
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reductions, reshaping
from codemods.shapes.values import Scalar, Tensor

_OF_SCALARS = ("bool", "int32", FLOATX)


def result_type(first: str, second: str) -> str:
    pair = {first, second}
    if "uint64" in pair and pair & SIGNED:
        return FLOATX
    common = by_category(first, second)
    return "int32" if common == "int64" and common not in pair else common


def _with_scalar(dtype: str, kind: int) -> str:
    return dtype if category(dtype) >= kind else _OF_SCALARS[kind]


def common_dtype(*operands: Tensor | Scalar) -> DType:
    """A Python number raises the category of the result, but never its width."""
    strong = [tensor(x).dtype for x in operands if isinstance(x, Tensor | complex)]
    kinds = [scalar_category(x) for x in operands if not isinstance(x, Tensor | complex)]
    dtype = reduce(lambda a, b: derive(result_type, a, b), strong or ["bool"])
    return derive(_with_scalar, dtype, max(kinds)) if kinds else dtype


def promoted(*operands: Tensor | Scalar) -> Sequence[Tensor]:
    dtype = common_dtype(*operands)
    return [in_dtype(operand, dtype) for operand in operands]


def float_dtype(dtype: str) -> str:
    return dtype if dtype in INEXACT else "float64" if dtype in ("int64", "uint64") else FLOATX


def floating(x: Tensor) -> Tensor:
    return e.cast(x, derive(float_dtype, x.dtype))


def _counting_dtype(dtype: str) -> str:
    return "int32" if dtype == "bool" else dtype


def counting(x: Tensor) -> Tensor:
    return e.cast(x, derive(_counting_dtype, x.dtype))


def cast(x: Tensor, dtype: DType) -> Tensor:
    """A cast that also undoes the widening in `sum`, `prod` and `mean`, and the narrowing in `argmax`."""
    if holds_positions(x):
        return e.cast(x.inputs[0], dtype)
    return _narrowed(x, dtype) or e.cast(x, dtype)


def holds_positions(x: Tensor) -> bool:
    """Whether it is the result of `argmax` or `argmin`, which is the same in 32 bits as in 64."""
    if not (x.made_by("Cast") and is_within(x, frozenset({"int32"}))):
        return False
    source = x.inputs[0]
    return (source.inputs[0] if source.made_by("Reshape") else source).op in ("ArgMax", "ArgMin")


def _commutes(op: str, source: str, wide: str, target: str) -> bool:
    """Integer sums and products wrap, and an integer mean is truncated, just as the cast back does."""
    is_exact = wide in FLOATS if op == "Mean" else wide in INTEGERS and holds(wide, source)
    return source == target and (source == wide or (source in INTEGERS and is_exact))


def _narrowed(x: Tensor, dtype: DType) -> Tensor | None:
    if x.made_by("Reshape"):
        inner = _narrowed(x.inputs[0], dtype)
        return inner and reshaping.reshape(inner, x.shape)
    if not (any(map(x.made_by, ("Sum", "Prod", "Mean"))) and x.inputs[0].made_by("Cast")):
        return None
    source = x.inputs[0].inputs[0]
    if derive(_commutes, x.op, source.dtype, x.dtype, dtype) is not True:
        return None
    return reductions.reduce(x.op, source, *x.attrs)


def is_within(x: Tensor, dtypes: frozenset[str]) -> bool:
    """Whether the dtype is known to be one of these. It asks no question."""
    return options(x.dtype) <= dtypes
