"""Indexing, `.at[]`, and the functions of `jax.ops` that came before it."""

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import in_dtype, layer
from codemods.libraries.models.jax import OLD, UPDATES, model
from codemods.libraries.models.jax.arrays import BOTH, as_array, reader
from codemods.libraries.parameters import Flag, Operand
from codemods.shapes import handles
from codemods.shapes.context import ShapeError, Undetermined, options
from codemods.shapes.dimensions import same
from codemods.shapes.graph import build, plain
from codemods.shapes.ops import elementwise, indexing
from codemods.shapes.values import Layer, Tensor, Value


@model("Tensor.at", attribute=True)
def at(x: Tensor) -> Tensor:
    """It is only there to be subscripted."""
    return elementwise.unary("At", x)


def _picked(x: Tensor, key: Value) -> Tensor:
    parts = reader().key(key)
    if isinstance(key, list):
        raise ShapeError("a list is given as an index")
    if any(isinstance(part, Tensor) and options(part.rank) == {0} and part.dtype == "bool" for part in parts):
        raise Unmodelled  # only the new version takes it
    try:
        return indexing.index(x, parts)
    except ShapeError as error:
        if "out of range" in str(error):
            raise Unmodelled from error  # JAX clamps or drops such an index
        raise


def _updated(method: str, x: Tensor, key: Value, values: Operand, promises: tuple[bool, bool]) -> Tensor:
    """The result has the shape and dtype of `x`, whatever the index turns out to be."""
    update = in_dtype(values, BOTH.promote([x, values]))
    try:
        slot = _picked(x, key).shape
        if not any(same(dim, 0) for dim in handles.known_dims(slot) or ()):
            handles.merge(slot, handles.broadcast(slot, update.shape))
    except (Undetermined, Unmodelled):
        pass
    parts = key if isinstance(key, tuple) else (key,)
    return plain(build("Scatter", [x, update], x.dtype, x.shape, method, parts, promises))


def _method(method: str, x: Tensor, key: Value) -> Layer:
    def update(values: Value, *, indices_are_sorted: Flag = False, unique_indices: Flag = False) -> Tensor:
        return _updated(method, x, key, _values(values), (indices_are_sorted, unique_indices))

    return layer(method, update, x, key)


def _values(values: Value) -> Operand:
    return as_array(values) if isinstance(values, list | tuple) else reader().operand(values)


def _not_callable() -> Value:
    raise ShapeError("`.at[...]` cannot be called")


@model("Tensor.__getitem__")
def subscript(x: Tensor, key: Value) -> Value:
    if x.op != "At":
        return _picked(x, key)
    (array,) = x.inputs
    methods = {name: _method(name, array, key) for name in UPDATES.values()}
    return layer("at", _not_callable, array, key, **methods)


def _function(method: str) -> Model:
    """From the source of 0.2.12. The array may be anything that `asarray` takes."""

    def update(
        x: Value, idx: Value, y: Value, indices_are_sorted: Flag = False, unique_indices: Flag = False
    ) -> Tensor:
        return _updated(method, as_array(x), idx, _values(y), (indices_are_sorted, unique_indices))

    return update


for _name, _method_name in UPDATES.items():
    model(f"jax.ops.index_{_name}", until=OLD)(_function(_method_name))
