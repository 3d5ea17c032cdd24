"""Keras 2.13 and 3.16 on the TensorFlow backend, with the default configuration."""

from collections.abc import Callable

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Library, M
from codemods.libraries.models import tensorflow
from codemods.libraries.registry import load_api
from codemods.shapes.values import Tensor, Value

OLD, NEW = "2.13", "3.16"
FLOATX = "float32"
EPSILON = 1e-7

LIBRARY = Library(
    "keras",
    versions=(OLD, NEW),
    tensor=tensorflow.LIBRARY.tensor,
    dtypes=tensorflow.LIBRARY.dtypes,
    convert=tensorflow.convert,
    spellings={"tensorflow.keras": "keras"},
    companion="tensorflow",
)


def model(module: str, names: str, version: str | None = None) -> Callable[[M], M]:
    """Register a model for names in a module of Keras, in one version or in both."""
    return LIBRARY.model(" ".join(f"keras.{module}.{name}" for name in names.split()), version, version)


def backend(names: str) -> Callable[[M], M]:
    return model("backend", names, OLD)


def ops(names: str) -> Callable[[M], M]:
    return model("ops", names, NEW)


def tf(name: str, *arguments: Value, **keywords: Value) -> Tensor:
    """Call TensorFlow, as both versions do. The arguments must be read already."""
    found = load_api("tensorflow", None).model(f"tensorflow.{name}")
    if found is None:
        raise Unmodelled
    result: Tensor = found(*arguments, **keywords)
    return result
