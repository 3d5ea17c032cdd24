"""NumPy 1.19 and 2.4."""

from codemods.libraries.library import Library
from codemods.libraries.models.common import converted, register_basics
from codemods.shapes.dtypes import ALL, smallest_common
from codemods.shapes.values import Tensor, Value

OLD, NEW = "1.19", "2.4"
DEFAULTS = ("bool", "int64", "float64", "complex128")
_PYTHON_TYPES = dict(zip(("bool", "int", "float", "complex"), DEFAULTS, strict=True))


def convert(value: Value) -> Tensor:
    return converted(value, DEFAULTS, smallest_common)


LIBRARY = Library(
    "numpy",
    versions=(OLD, NEW),
    tensor="numpy.ndarray",
    dtypes=ALL - {"bfloat16"},
    convert=convert,
    dtype_spellings={
        **_PYTHON_TYPES,
        **{f"builtins.{name}": dtype for name, dtype in _PYTHON_TYPES.items()},
        "numpy.bool_": "bool",
    },
    mutable=True,
    lookalikes=True,
)
model = LIBRARY.model
register_basics(LIBRARY)
