"""TensorFlow 0.12, 1.0 and 1.15 in graph mode, and 2.22 in eager mode."""

from collections.abc import Callable
from dataclasses import replace

from codemods.libraries.library import Library, M
from codemods.libraries.models.common import converted
from codemods.shapes.dtypes import ALL, value_range
from codemods.shapes.values import Tensor, Value

V0, V1, V15, V2 = VERSIONS = ("0.12", "1.0", "1.15", "2.22")


def convert(value: Value) -> Tensor:
    """Python values stay `assumed`, which tells them from tensors: they may still take a peer's dtype."""
    is_long = isinstance(value, int) and value not in value_range("int32")
    made = converted(value, ("bool", "int64" if is_long else "int32", "float32", "complex128"))
    return replace(made, assumed=True) if made.op == "Const" else made


LIBRARY = Library(
    "tensorflow",
    versions=VERSIONS,
    tensor="tensorflow.Tensor",
    dtypes=ALL,
    convert=convert,
    dtype_spellings={"half": "float16", "double": "float64", "float": "float32"},
    legacy=("tensorflow.compat.v1", V15),
)


def model(
    names: str, since: str | None = None, until: str | None = None, attribute: bool = False
) -> Callable[[M], M]:
    """As `Library.model`, for names without the leading `tensorflow.`."""
    full = (name if name.startswith("Tensor.") else f"tensorflow.{name}" for name in names.split())
    return LIBRARY.model(" ".join(full), since, until, attribute)


def in_math(names: str) -> str:
    """Each name at the top level and in `math`. The snapshots say which of them a version has."""
    return " ".join(f"{name} math.{name}" for name in names.split())


def with_compat(names: str) -> str:
    """Each name also in `compat.v1`, for a function that has changed there too."""
    return " ".join(f"{name} compat.v1.{name}" for name in names.split())
