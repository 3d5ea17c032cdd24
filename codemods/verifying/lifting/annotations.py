"""What a parameter's annotation says about its value."""

import ast
from contextlib import suppress

from codemods.shapes import dimensions, dtypes, handles
from codemods.shapes.context import ShapeError, current, narrow, truth
from codemods.shapes.terms import Term
from codemods.shapes.values import Foreign, Many, Real, Tensor, Unknown, Value, unknown_tensor
from codemods.verifying.lifting.machine import Machine

_LISTS = {"builtins.list", "builtins.tuple", "typing.List", "typing.Tuple"}
_FOREIGN = (
    *(f"builtins.{name}." for name in ("bytes", "dict", "frozenset", "set", "str")),
    *(f"{name}." for name in ("numpy.ma", "numpy.matrix", "pandas", "polars", "scipy.sparse", "xarray")),
    *(f"typing.{name}." for name in ("Dict", "Mapping", "Set")),
)
_JAXTYPING = {
    "Bool": dtypes.BOOL,
    "Int": dtypes.SIGNED,
    "UInt": dtypes.UNSIGNED,
    "Integer": dtypes.INTEGERS,
    "Float": dtypes.FLOATS,
    "Complex": dtypes.COMPLEX,
    "Inexact": dtypes.INEXACT,
    "Real": dtypes.REALS,
    "Num": dtypes.NUMBERS,
    "Shaped": dtypes.ALL,
}


def is_foreign(name: str) -> bool:
    """Whether a class, or a function's result, is known to behave unlike a plain tensor."""
    return f"{name}.".startswith(_FOREIGN)


def annotated(run: Machine, annotation: ast.expr | None, key: Term) -> Value:
    """The unknown value of a parameter, narrowed by its annotation."""
    origin = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    name = (origin and run.module.scopes.qualified(origin)) or ""
    inner = annotation.slice if isinstance(annotation, ast.Subscript) else None
    tensors = {api.library.tensor for api in (run.api, run.api.companion) if api}
    tensors.add(f"{run.api.library.name}.typing.NDArray")
    match name:
        case "builtins.int":
            return dimensions.integer(key)
        case "builtins.float":
            return Real(key)
        case "builtins.bool":
            return truth(key)
        case _ if is_foreign(name):
            return Foreign(key)
        case _ if name in _LISTS:
            return Many(key)
        case _ if name in tensors:
            return unknown_tensor(key)
        case _ if name.startswith("jaxtyping.") and isinstance(inner, ast.Tuple):
            return _jaxtyped(name.removeprefix("jaxtyping."), inner.elts[-1], key)
    return Unknown(key)


def _jaxtyped(family: str, shape: ast.expr, key: Term) -> Tensor:
    tensor = unknown_tensor(key)
    with current().given():
        with suppress(ShapeError):
            narrow(tensor.dtype, _JAXTYPING.get(family, {family.lower()}))
        if isinstance(shape, ast.Constant) and isinstance(shape.value, str):
            with suppress(ValueError, ShapeError):  # `#n` and `n+1` say nothing here
                handles.merge(tensor.shape, handles.shape_from_string(shape.value, key))
    return tensor
