"""NumPy 1.19 and 2.4."""

from dataclasses import replace

from codemods.libraries.arguments import Reader
from codemods.libraries.calling import Caller
from codemods.libraries.library import Library
from codemods.libraries.models.common import converted, register_basics
from codemods.libraries.registry import load_api
from codemods.shapes.dtypes import ALL, bits, smallest_common
from codemods.shapes.terms import Term
from codemods.shapes.values import Tensor, Value

OLD, NEW = "1.19", "2.4"
DEFAULTS = ("bool", "int64", "float64", "complex128")
LISTED = "listed"  # names the storage of an argument that was no array

_DTYPES = ALL - {"bfloat16"}
_PYTHON_TYPES = dict(zip(("bool", "int", "float", "complex"), DEFAULTS, strict=True))
_CODES = {f"{name[0]}{bits(name) // 8}": name for name in _DTYPES - {"bool"}}
_C_NAMES = {"half": "float16", "single": "float32", "double": "float64", "f": "float32", "d": "float64"}


def convert(value: Value) -> Tensor:
    return replace(converted(value, DEFAULTS, smallest_common), storage=Term(LISTED, ()))


def reader(version: str = NEW) -> Reader:
    """For an argument that is read in one of several ways."""
    return Caller(load_api("numpy", version)).reader


LIBRARY = Library(
    "numpy",
    versions=(OLD, NEW),
    tensor="numpy.ndarray",
    dtypes=_DTYPES,
    convert=convert,
    dtype_spellings={
        **_PYTHON_TYPES,
        **_CODES,
        **_C_NAMES,
        **{f"builtins.{name}": dtype for name, dtype in _PYTHON_TYPES.items()},
        "numpy.bool_": "bool",
    },
    mutable=True,
    lookalikes=True,
)
model = LIBRARY.model
register_basics(LIBRARY)
