"""Arrays made from shapes and numbers, and casts."""

from collections.abc import Callable
from dataclasses import replace

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models.common import scalar_category
from codemods.libraries.models.numpy.shared.dialect import Dialect
from codemods.libraries.parameters import Dtype, Flag, Int, Number, Operand, Shape
from codemods.shapes import dimensions, graph
from codemods.shapes.context import Choice, derive, options, require, truth
from codemods.shapes.dimensions import Dim
from codemods.shapes.dtypes import DType
from codemods.shapes.handles import ShapeHandle, rank_of
from codemods.shapes.ops import creation, elementwise, indexing
from codemods.shapes.terms import term
from codemods.shapes.values import Real, Scalar, Tensor

Maker = Callable[[ShapeHandle, DType], Tensor]
_MAKERS: dict[str, Maker] = {
    "zeros": lambda shape, dtype: creation.full(shape, 0, dtype),
    "ones": lambda shape, dtype: creation.full(shape, 1, dtype),
    "empty": lambda shape, dtype: creation.random("Memory", creation.full(shape, 0, dtype).shape, dtype),
}


def _of_shape(dialect: Dialect, make: Maker) -> Model:
    def model(shape: Shape, dtype: Dtype | None = None) -> Tensor:
        return make(shape, dialect.dtype(dtype, dialect.real))

    return model


def _of_prototype(dialect: Dialect, make: Maker) -> Model:
    def model(a: Tensor, dtype: Dtype | None = None, *, shape: Shape | None = None) -> Tensor:
        return _following(a, make(a.shape if shape is None else shape, dialect.dtype(dtype, a.dtype)))

    return model


def scalar_type(dialect: Dialect, dtype: str) -> Model:
    def model(value: Operand = 0, /) -> Tensor:
        return graph.plain(dialect.convert(value, dialect.given(dtype)))

    return model


def _is_whole(bound: Scalar) -> bool | Choice[bool]:
    """A number of unknown value may be an int."""
    return truth(term("is an integer", bound.term)) if isinstance(bound, Real) else scalar_category(bound) < 2


def _range_dtype(index: str, real: str, *whole: bool) -> str:
    return index if all(whole) else real


def spaced(start: Scalar, stop: Scalar, count: Dim, endpoint: bool, dtype: DType) -> Tensor:
    require(dimensions.at_least(count, 0), "the count is negative")
    points = creation.linspace(start, stop, count if endpoint else count + 1, dtype)
    return points if endpoint else indexing.take_range(points, 0, 0, count)


def _following(a: Tensor, result: Tensor) -> Tensor:
    """`zeros_like` and its kin give the subclass that they are given."""
    return replace(result, assumed=a.assumed)


def register(dialect: Dialect) -> None:
    model = dialect.model
    for name, make in _MAKERS.items():
        model(name)(_of_shape(dialect, make))
        model(f"{name}_like")(_of_prototype(dialect, make))
    for name in sorted(dialect.library.dtypes):
        model("bool_" if name == "bool" else name)(scalar_type(dialect, name))

    @model("full")
    def full(shape: Shape, fill_value: Operand, dtype: Dtype | None = None) -> Tensor:
        wanted = dialect.dtype(dtype, dialect.tensor(fill_value).dtype)
        value = dialect.convert(fill_value, wanted)
        if min(options(value.rank)) > max(options(rank_of(shape))):
            raise Unmodelled  # leading axes of size 1 are dropped
        return graph.plain(graph.copy(creation.fill(shape, value)))

    @model("full_like")
    def full_like(
        a: Tensor, fill_value: Operand, dtype: Dtype | None = None, *, shape: Shape | None = None
    ) -> Tensor:
        return _following(
            a, full(a.shape if shape is None else shape, fill_value, dialect.dtype(dtype, a.dtype))
        )

    @model("arange")
    def arange(
        start: Number, /, stop: Number | None = None, step: Number = 1, dtype: Dtype | None = None
    ) -> Tensor:
        bounds = (0, start, step) if stop is None else (start, stop, step)
        whole = [_is_whole(bound) for bound in bounds]
        natural = derive(_range_dtype, dialect.index, dialect.real, *whole)
        return creation.arange(*bounds, dialect.dtype(dtype, natural))

    @model("linspace")
    def linspace(
        start: Number, stop: Number, num: Int = 50, endpoint: Flag = True, *, dtype: Dtype | None = None
    ) -> Tensor:
        return elementwise.cast(
            spaced(start, stop, num, endpoint, dialect.real), dialect.dtype(dtype, dialect.real)
        )

    @model("eye")
    def eye(N: Int, M: Int | None = None, k: Int = 0, dtype: Dtype | None = None) -> Tensor:
        columns = N if M is None else M
        for size in (N, columns):
            require(dimensions.at_least(size, 0), "a dimension is negative")
        return creation.eye(N, columns, dialect.dtype(dtype, dialect.real), k)

    @model("identity")
    def identity(n: Int, dtype: Dtype | None = None) -> Tensor:
        return eye(n, dtype=dtype)

    @model("Tensor.astype")
    def astype(x: Tensor, /, dtype: Dtype, *, copy: Flag = True) -> Tensor:
        result = dialect.convert(x, dialect.dtype(dtype, x.dtype))
        return graph.copy(result) if copy else result

    @model("Tensor.copy")
    def copy_method(a: Tensor, /) -> Tensor:
        return graph.copy(a)

    @model("copy")
    def copy_function(a: Tensor) -> Tensor:
        return graph.plain(graph.copy(a))
