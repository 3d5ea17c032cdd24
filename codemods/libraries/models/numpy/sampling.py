"""`numpy.random`'s functions, whose stream is frozen."""

from codemods.libraries.models.common import register_alike
from codemods.libraries.models.numpy import LIBRARY
from codemods.libraries.models.numpy.dialects import BOTH
from codemods.libraries.parameters import Int, Operand, Shape
from codemods.shapes import dimensions, handles
from codemods.shapes.context import current, require
from codemods.shapes.handles import ShapeHandle, make_shape
from codemods.shapes.ops import creation
from codemods.shapes.terms import term
from codemods.shapes.values import Real, Tensor, Value, term_of


def _drawn(distribution: str, size: ShapeHandle | None, dtype: str, *parameters: Value) -> Value:
    """Without a size the result is a Python number. All draws share one stream, so their order matters."""
    place = current().draw(term("numpy.random"))
    shapes = [parameter.shape for parameter in parameters if isinstance(parameter, Tensor)]
    if shapes:
        spread = handles.broadcast(*shapes)
        if size is not None:
            handles.merge(size, handles.broadcast(size, spread))
        elif handles.rank_of(spread) != 0:
            size = spread
    if size is None:
        key = term(distribution, place, term_of(parameters))
        return Real(key) if dtype == "float64" else dimensions.integer(key)
    for dim in handles.known_dims(size) or ():
        require(dimensions.at_least(dim, 0), "a dimension is negative")
    return creation.random(distribution, size, dtype, place, *parameters)


@BOTH.model("random.rand")
def rand(*dims: Int) -> Value:
    return random(make_shape(dims) if dims else None)


@BOTH.model("random.randn")
def randn(*dims: Int) -> Value:
    return standard_normal(make_shape(dims) if dims else None)


@BOTH.model("random.random random.random_sample")
def random(size: Shape | None = None) -> Value:
    return _drawn("Uniform", size, "float64", 0.0, 1.0)


@BOTH.model("random.standard_normal")
def standard_normal(size: Shape | None = None) -> Value:
    return _drawn("Normal", size, "float64", 0.0, 1.0)


@BOTH.model("random.uniform")
def uniform(low: Operand = 0.0, high: Operand = 1.0, size: Shape | None = None) -> Value:
    return _drawn("Uniform", size, "float64", low, high)


@BOTH.model("random.normal")
def normal(loc: Operand = 0.0, scale: Operand = 1.0, size: Shape | None = None) -> Value:
    return _drawn("Normal", size, "float64", loc, scale)


@BOTH.model("random.randint")
def randint(low: Int, high: Int | None = None, size: Shape | None = None) -> Value:
    first, stop = (0, low) if high is None else (low, high)
    require(dimensions.at_least(stop - 1, first), "the range is empty")
    return _drawn("Integer", size, "int64", first, stop)


# The legacy generator's stream is frozen.
register_alike(LIBRARY, *(f"numpy.random.{name}" for name in ("seed", "shuffle", "permutation", "choice")))
