"""What the way a tensor was made shows about the signs of its entries."""

from codemods.shapes.context import options
from codemods.shapes.dimensions import DimensionHandle, at_least
from codemods.shapes.dtypes import BOOL, FLOATS, UNSIGNED
from codemods.shapes.values import Tensor, Value

_POSITIONS = frozenset({"ArgMax", "ArgMin", "ArgSort", "ArgTopK", "Nonzero", "RandomPermutation"})
_MOVES = ("Reshape", "Transpose", "Slice", "Index", "ExpandDims", "Squeeze", "Broadcast", "AsScalar")
_KEEP_SIGN = frozenset({*_MOVES, "Cast", "StopGradient", "Add", "Mul", "FloorDiv", "FloorMod"})
_WIDE = FLOATS | {"int32", "int64"}  # taken not to overflow


def is_natural(x: Tensor, depth: int = 6) -> bool:
    """Whether no entry is negative by construction, so that both roundings of a quotient agree."""
    dtypes = options(x.dtype)
    if dtypes <= UNSIGNED | BOOL or x.op in _POSITIONS:
        return True
    if x.op in ("Softmax", "Sigmoid", "Exp", "Abs"):
        return x.made_by(x.op) and (x.op != "Abs" or dtypes <= _WIDE)
    if x.op in ("Const", "Range"):
        return all(map(_is_at_least_zero, x.attrs[:2]))
    keeps_sign = x.op in _KEEP_SIGN and (x.op != "Cast" or dtypes <= _WIDE)
    parts = x.inputs[:1] if x.op == "AsScalar" else x.inputs
    return keeps_sign and depth > 0 and x.made_by(x.op) and all(is_natural(part, depth - 1) for part in parts)


def _is_at_least_zero(value: Value) -> bool:
    if isinstance(value, DimensionHandle):
        return at_least(value, 0) is True
    return isinstance(value, int | float) and value >= 0
