"""JAX 0.4.13 and 0.10, in its default mode of 32 bits."""

from codemods.libraries.library import Library
from codemods.libraries.models.common import register_basics
from codemods.libraries.models.jax.promotion import WIDE, convert
from codemods.shapes.dtypes import ALL

OLD, NEW = "0.4.13", "0.10"
# The functions of `jax.ops` that went before 0.4, with their methods of `.at[]`.
UPDATES = {"update": "set", "add": "add", "mul": "multiply", "min": "min", "max": "max"}

_PYTHON_TYPES = {"bool": "bool", "int": "int32", "float": "float32", "complex": "complex64"}

LIBRARY = Library(
    "jax",
    versions=(OLD, NEW),
    tensor="jax.Array",
    dtypes=ALL.difference(WIDE),
    convert=convert,
    earlier=frozenset({"jax.numpy.msort", "jax.ops.index", *(f"jax.ops.index_{name}" for name in UPDATES)}),
    dtype_module="jax.numpy",
    dtype_spellings={
        **_PYTHON_TYPES,
        **{f"builtins.{name}": dtype for name, dtype in _PYTHON_TYPES.items()},
        **{f"jax.numpy.{name}_": dtype for name, dtype in _PYTHON_TYPES.items()},
    },
)
model = LIBRARY.model
register_basics(LIBRARY)
