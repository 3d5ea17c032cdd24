"""Models and helpers that several libraries share."""

from collections.abc import Callable, Sequence
from functools import reduce

from codemods.libraries.library import Library, Model, Unmodelled
from codemods.libraries.parameters import Key
from codemods.shapes import handles
from codemods.shapes.context import Choice, ShapeError, current, derive, narrow, truth
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import DType
from codemods.shapes.handles import Rank, ShapeHandle
from codemods.shapes.ops import creation, elementwise, indexing, joining
from codemods.shapes.terms import Term, gathered, term
from codemods.shapes.values import DTypeName, Layer, Many, Scalar, Tensor, Value, term_of

INERT = term("inert context")  # a context manager that changes no result


def scalar_category(value: Scalar) -> int:
    """As `dtypes.category`, for a Python scalar."""
    if isinstance(value, int | DimensionHandle):
        return 0 if isinstance(value, bool) else 1
    return 3 if isinstance(value, complex) else 2


def _leaves(value: Value) -> list[Tensor | Scalar]:
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [value]


def converted(
    value: Value, defaults: Sequence[str], promote: Callable[[str, str], str] | None = None
) -> Tensor:
    """A scalar or nested lists as a tensor. `defaults` are the dtypes of bool, int, float and complex.

    Without `promote`, tensors in the lists must have one dtype, which the scalars take.
    """
    leaves = _leaves(value)
    categories = [scalar_category(leaf) for leaf in leaves if not isinstance(leaf, Tensor)]
    dtypes: list[DType] = [leaf.dtype for leaf in leaves if isinstance(leaf, Tensor)]
    if not dtypes:
        return creation.constant(value, defaults[max(categories, default=2)])
    if promote is None:
        return _packed(value, elementwise.same_dtype(*(leaf for leaf in leaves if isinstance(leaf, Tensor))))
    dtypes += [defaults[category] for category in categories]
    return _packed(value, reduce(lambda a, b: derive(promote, a, b), dtypes))


def _packed(value: Value, dtype: DType) -> Tensor:
    if isinstance(value, list):
        return joining.pack([_packed(item, dtype) for item in value])
    return in_dtype(value, dtype)


def not_converted(value: Value) -> Tensor:
    """The `convert` of a library whose functions take only tensors."""
    raise ShapeError(f"a {'list' if isinstance(value, list) else 'number'} is given where a tensor is needed")


def in_dtype(operand: Tensor | Scalar, dtype: DType) -> Tensor:
    return (
        elementwise.cast(operand, dtype) if isinstance(operand, Tensor) else creation.constant(operand, dtype)
    )


def each(parts: Sequence[Tensor] | Many, function: Callable[[Tensor], Tensor]) -> Sequence[Tensor] | Many:
    """Apply a function to every tensor of a list."""
    if not isinstance(parts, Many):
        return [function(part) for part in parts]
    one = function(parts.element)
    return (
        parts
        if one.term is parts.element.term
        else Many(term("each", parts.term, one.term), one, parts.length)
    )


def promoted(parts: Sequence[Tensor] | Many, promote: Callable[[str, str], str]) -> Sequence[Tensor] | Many:
    """The tensors of a list, cast to their common dtype."""
    if isinstance(parts, Many) or not parts:
        return parts
    dtype = reduce(lambda a, b: derive(promote, a, b), [part.dtype for part in parts])
    return [elementwise.cast(part, dtype) for part in parts]


def as_data(x: Tensor) -> Tensor:
    """An operand that is meant to be data, such as labels, and so gets no gradient.

    If it is an argument of a function that is compared as a whole, it is taken to have none to begin with.
    """
    source = x.inputs[0] if x.made_by("Cast") else x
    if source.term in current().arguments:
        narrow(elementwise.is_tracked(source), {False})
    return elementwise.stop_gradient(x)


def distinct_axes(x: Tensor, axes: Sequence[Dim] | None) -> Sequence[Dim] | None:
    """Without the constant axes that name an earlier one again."""
    if not isinstance(axes, tuple):
        return axes

    def coincide(a: Dim, b: Dim) -> bool:
        are_known = isinstance(a, int) and isinstance(b, int)
        return are_known and (a == b or ((a < 0) != (b < 0) and x.rank == max(a - b, b - a)))

    return tuple(axis for i, axis in enumerate(axes) if not any(coincide(axis, other) for other in axes[:i]))


def identical(first: Value, second: Value) -> bool | Choice[bool]:
    """Python's `is`. A witness's tensors are separate objects."""
    are_tensors = isinstance(first, Tensor) and isinstance(second, Tensor)
    if current().witnessing and are_tensors and first.term is not second.term:
        return False
    return first is second or truth(gathered("is", term_of(first), term_of(second)))


def layer(name: str, forward: Callable[..., Value], *configuration: Value, **attributes: Value) -> Layer:
    """A callable without weights. The name and the configuration must determine what `forward` does."""
    return Layer(term("layer", name, term_of(configuration)), forward, attributes)


def not_callable() -> Value:
    raise ShapeError("the limits of a dtype cannot be called")


def new_weights(name: str, *configuration: Value) -> Term:
    """Stands for the weights of a layer that is being made. Put it in the layer's configuration."""
    return current().draw(term("weights", name, term_of(configuration)))


def weight(weights: Term, part: str, dims: Sequence[Dim], dtype: DType) -> Tensor:
    key = term("weight", weights, part)
    return Tensor(key, handles.make_shape(dims), dtype, "Weight", attrs=(part,), storage=key)


def shape(x: Tensor) -> ShapeHandle | tuple[Dim, ...]:
    dims = handles.known_dims(x.shape)
    return x.shape if dims is None else dims


def rank(x: Tensor) -> Rank:
    return x.rank


def dtype(x: Tensor) -> DType:
    return DTypeName(x.dtype) if isinstance(x.dtype, str) else x.dtype


def element_count(x: Tensor) -> Dim:
    return handles.num_elements(x.shape)


def length(x: Tensor) -> Dim:
    return handles.dim_at(x.shape, 0)


def subscript(x: Tensor, key: Key) -> Tensor:
    return indexing.index(x, key)


def register_basics(library: Library) -> None:
    """`x.shape`, `x.ndim`, `x.dtype` and `len(x)`."""
    library.model("Tensor.shape", attribute=True)(shape)
    library.model("Tensor.ndim", attribute=True)(rank)
    library.model("Tensor.dtype", attribute=True)(dtype)
    library.model("Tensor.__len__")(length)


def register_alike(library: Library, *names: str) -> None:
    """Say of each API only that it is the same in all versions. Its calls stay opaque."""

    def opaque() -> Model:
        def call(*arguments: Value, **options: Value) -> Value:
            raise Unmodelled

        return call

    for spellings in names:
        library.model(spellings)(opaque())
