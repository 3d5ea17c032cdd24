"""torch 1.7 and 2.13."""

from codemods.libraries.library import Library
from codemods.libraries.models.common import not_converted, register_basics
from codemods.shapes.dtypes import ALL

OLD, NEW = "1.7", "2.13"
DEFAULTS = ("bool", "int64", "float32", "complex64")

LIBRARY = Library(
    "torch",
    versions=(OLD, NEW),
    tensor="torch.Tensor",
    dtypes=ALL - {"uint16", "uint32", "uint64"},
    convert=not_converted,
    dtype_spellings={"builtins.bool": "bool", "builtins.int": "int64", "builtins.float": "float64"},
    mutable=True,
    own_methods=frozenset({"long"}),
)
model = LIBRARY.model
register_basics(LIBRARY)
