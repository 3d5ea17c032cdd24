"""Ops that make a tensor out of Python values."""

import math
from dataclasses import replace

from codemods.shapes import dimensions, handles
from codemods.shapes.context import START, Undetermined, current, options, require
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.dtypes import INTEGERS, DType, value_range
from codemods.shapes.graph import build
from codemods.shapes.handles import SCALAR, ShapeHandle, make_shape
from codemods.shapes.terms import term
from codemods.shapes.values import Scalar, Tensor, Value, new_memory, number_term, term_of


def constant(value: Value, dtype: DType) -> Tensor:
    """A scalar, or nested lists of scalars, converted to the dtype."""
    value = _converted(value, dtype)
    shape = _literal_shape(value)
    key = term("Const", number_term(value), term_of(dtype))
    current().doubt(key, dtype)
    return Tensor(key, shape, dtype, "Const", (), (value,), value, new_memory(), False, START, current().line)


def _converted(value: Value, dtype: DType) -> Value:
    if isinstance(value, tuple | list):
        return tuple(_converted(item, dtype) for item in value)
    if isinstance(value, DimensionHandle):
        value = dimensions.simplified(value)
    if not isinstance(value, int | float) or not math.isfinite(value):
        return value
    possible = options(dtype)
    if possible == {"bool"}:
        return int(bool(value))
    if len(possible) == 1 and possible <= INTEGERS:
        limits = value_range(next(iter(possible)))
        return (int(value) - limits.start) % (limits.stop - limits.start) + limits.start
    rounded = float(f"{value:.12g}") if isinstance(value, float) else value
    return int(rounded) if rounded == int(rounded) and abs(rounded) < 2**64 else value


def _literal_shape(value: Value) -> ShapeHandle:
    if not isinstance(value, tuple):
        return SCALAR
    return handles.concatenate([len(value)], handles.merge(*map(_literal_shape, value)) if value else SCALAR)


def fill(shape: ShapeHandle, value: Tensor) -> Tensor:
    """A tensor of the shape that holds the value, broadcast, throughout."""
    for dim in handles.known_dims(shape) or ():
        require(dimensions.at_least(dim, 0), "a dimension is negative")
    if handles.shape_key(shape) is handles.shape_key(value.shape):
        return value
    handles.merge(shape, handles.broadcast(shape, value.shape))
    source = value.inputs[0] if value.made_by("Broadcast") else value
    result = build("Broadcast", [source], value.dtype, shape, shape)
    current().doubt(result.term, handles.rank_of(shape))
    return result


def full(shape: ShapeHandle, value: Scalar, dtype: DType) -> Tensor:
    return fill(shape, constant(value, dtype))


def arange(start: Scalar, stop: Scalar, step: Scalar, dtype: DType) -> Tensor:
    """The values from start up to, but without, stop."""
    count: Dim
    if isinstance(start, int | float) and isinstance(stop, int | float) and isinstance(step, int | float):
        require(step != 0, "the step is zero")
        count = max(0, math.ceil((stop - start) / step))
    elif isinstance(start, int | DimensionHandle) and isinstance(stop, int | DimensionHandle) and step == 1:
        count = dimensions.maximum(stop - start, 0)
    else:
        count = dimensions.natural(term("steps", term_of((start, stop, step))))
    return progression(start, step, count, dtype)


def linspace(start: Scalar, stop: Scalar, count: Dim, dtype: DType) -> Tensor:
    """`count` values from start to stop, both included."""
    if isinstance(start, int | float) and isinstance(stop, int | float) and isinstance(count, int):
        return progression(start, (stop - start) / max(count - 1, 1), count, dtype)
    return build("Linspace", [], dtype, make_shape([count]), start, stop, count)


def progression(start: Scalar, step: Scalar, count: Dim, dtype: DType) -> Tensor:
    require(dimensions.at_least(count, 0), "the count is negative")
    return build("Range", [], dtype, make_shape([count]), *_converted((start, step), "float64"), count)


def eye(rows: Dim, columns: Dim, dtype: DType, offset: Dim = 0) -> Tensor:
    return build("Eye", [], dtype, make_shape([rows, columns]), rows, columns, offset)


def random(distribution: str, shape: ShapeHandle, dtype: DType, *parameters: Value) -> Tensor:
    """Random numbers. Two draws are equal when they stand at the same place among the draws of their kind."""
    draw = current().draw(term(distribution, handles.shape_key(shape), term_of(dtype), term_of(parameters)))
    return build(f"Random{distribution}", [], dtype, shape, draw)


def shape_tensor(x: Tensor, dtype: DType) -> Tensor:
    """The shape as a vector, which ops can read back as a shape."""
    dims = handles.known_dims(x.shape)
    if dims is not None:
        return constant(dims, dtype)
    length = dimensions.natural(term_of(x.rank))
    result = build("Shape", [], dtype, make_shape([length]), x.shape)
    current().doubt(result.term, x.rank)
    return replace(result, value=x.shape)


def shape_from_tensor(x: Tensor) -> ShapeHandle:
    """The shape that a vector of integers holds."""
    if isinstance(x.value, ShapeHandle):
        return x.value
    handles.with_rank(x.shape, 1)
    if isinstance(x.value, tuple):
        return make_shape(x.value)
    try:
        return make_shape(dimensions.integer(term("item", x.term, axis)) for axis in range(x.dims[0]))
    except Undetermined:
        return handles.unknown_shape(term("held by", x.term))
