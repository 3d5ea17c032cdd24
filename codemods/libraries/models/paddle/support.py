"""What the Paddle models share: registration, the old kernels' dtypes, and ops that both versions call."""

from collections.abc import Callable
from inspect import Parameter, signature

from codemods.libraries.arguments import Unmodelled, is_none
from codemods.libraries.calling import Caller
from codemods.libraries.library import M, Model
from codemods.libraries.models.paddle import LIBRARY, NEW, OLD
from codemods.libraries.parameters import Ignored
from codemods.libraries.registry import load_api
from codemods.shapes import handles
from codemods.shapes.context import ShapeError, narrow, options
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import FLOATS, DType
from codemods.shapes.ops.reshaping import at_least_rank
from codemods.shapes.values import Tensor, Value

INDICES = frozenset({"int32", "int64"})
ARITHMETIC = FLOATS | INDICES


def _registrar(version: str, *prefixes: str) -> Callable[[str], Callable[[M], M]]:
    def register(names: str) -> Callable[[M], M]:
        full = " ".join(prefix + name for name in names.split() for prefix in prefixes)
        return LIBRARY.model(full, since=version, until=version)

    return register


fluid = _registrar(OLD, "paddle.fluid.")
layers = _registrar(OLD, "paddle.fluid.layers.")
old_member = _registrar(OLD, "Tensor.")
top = _registrar(NEW, "paddle.")
method = _registrar(NEW, "paddle.", "Tensor.")
member = _registrar(NEW, "Tensor.")
functional = _registrar(NEW, "paddle.nn.functional.")


def floating(x: Tensor) -> Tensor:
    narrow(x.dtype, FLOATS)
    return x


def numeric(x: Tensor) -> Tensor:
    narrow(x.dtype, ARITHMETIC)
    return x


def ranked(x: Tensor, least: int = 1) -> Tensor:
    handles.with_rank_at_least(x.shape, least)
    return x


def is_scalar_axis(x: Tensor, axis: Dim) -> bool:
    return options(x.rank) == {0} and axis in (0, -1)


def boxed(x: Tensor) -> Tensor:
    """Where a result would have rank 0, `fluid` gives it the shape [1]."""
    return at_least_rank(x, 1)


def old_keywords(takes_dim: bool = False, refuses: str = "") -> Callable[[Model], Model]:
    """Say what a function of 3.3 makes of fluid's keywords. Its signature does not show that.

    With `takes_dim`, `dim` is another name for `axis`.
    """

    def decorate(model: Model) -> Model:
        declared = signature(model)
        added = [
            Parameter(word, Parameter.KEYWORD_ONLY, default=None, annotation=Ignored)
            for word in refuses.split()
        ]
        if takes_dim:
            added.append(declared.parameters["axis"].replace(name="dim", kind=Parameter.KEYWORD_ONLY))

        def call(*arguments: Value, **keywords: Value) -> Value:
            for word in set(refuses.split()) & set(keywords):
                raise ShapeError(f"there is no keyword `{word}`")
            return model(*arguments, **{"axis" if k == "dim" else k: value for k, value in keywords.items()})

        vars(call)["__signature__"] = declared.replace(parameters=[*declared.parameters.values(), *added])
        return call

    return decorate


def dtype_or_other(value: Value) -> DType | None:
    """A dtype argument, in whose place 3.3 also takes a size or a flag, as torch does. Those are left out."""
    if isinstance(value, int | DimensionHandle):
        raise Unmodelled
    return None if is_none(value) else Caller(load_api(LIBRARY.name, NEW)).reader.dtype(value)
