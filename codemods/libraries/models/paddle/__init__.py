"""Paddle: `fluid` in 1.8, as it behaves in a static graph, and the top-level API of 3.3."""

from codemods.libraries.library import Library
from codemods.libraries.models.common import not_converted, register_basics
from codemods.shapes.dtypes import BOOL, SIGNED

OLD, NEW = "1.8", "3.3"

_VAR_TYPES = {"FP16": "float16", "FP32": "float32", "FP64": "float64"} | {
    dtype.upper(): dtype for dtype in (*BOOL, *SIGNED, "uint8")
}

LIBRARY = Library(
    name="paddle",
    versions=(OLD, NEW),
    tensor="paddle.Tensor",
    # What 1.8 computes with on a CPU, and so what an unknown tensor may be.
    dtypes=frozenset({"bool", "uint8", "int32", "int64", "float32", "float64"}),
    convert=not_converted,
    dtype_spellings={
        f"paddle.fluid.core.VarDesc.VarType.{name}": dtype for name, dtype in _VAR_TYPES.items()
    },
)
register_basics(LIBRARY)
