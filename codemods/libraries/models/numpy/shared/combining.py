"""Joining and splitting arrays."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.numpy.shared.dialect import Dialect
from codemods.libraries.models.numpy.shared.structure import at_least_3d
from codemods.libraries.parameters import Flag, Int, Rows, Text
from codemods.shapes import handles
from codemods.shapes.context import require
from codemods.shapes.dimensions import Dim, DimensionHandle
from codemods.shapes.graph import copy
from codemods.shapes.ops import creation, indexing, joining, reshaping
from codemods.shapes.values import Many, Tensor, Value


def _column(x: Tensor) -> Tensor:
    return x if x.rank >= 2 else reshaping.reshape(x, [-1, 1])


def _stacker(dialect: Dialect, prepare: Callable[[Tensor], Tensor], axis: int) -> Model:
    def model(tup: Rows) -> Tensor:
        return joining.concat(common.promoted(common.each(tup, prepare), dialect.join), axis)

    return model


def _between(x: Tensor, cuts: Sequence[Dim], axis: Dim) -> list[Tensor]:
    before = [slice(None)] * handles.axis_index(axis, len(x.dims))
    return [indexing.index(x, [*before, slice(a, b)]) for a, b in pairwise([0, *cuts, None])]


def _split(ary: Tensor, indices_or_sections: Value, axis: Int = 0) -> Value:
    if isinstance(indices_or_sections, int | DimensionHandle):
        return joining.split(ary, indices_or_sections, axis)
    if isinstance(indices_or_sections, list | tuple) and all(
        isinstance(cut, int | DimensionHandle) for cut in indices_or_sections
    ):
        return _between(ary, indices_or_sections, axis)
    raise Unmodelled


def _array_split(ary: Tensor, indices_or_sections: Value, axis: Int = 0) -> Value:
    if not isinstance(indices_or_sections, int):
        return _split(ary, list(indices_or_sections), axis)
    require(indices_or_sections > 0, "the number of parts must be positive")
    each, extra = divmod(handles.dim_at(ary.shape, axis).__index__(), indices_or_sections)
    return _between(ary, [i * each + min(i, extra) for i in range(1, indices_or_sections)], axis)


def _meshgrid(*xi: Tensor, indexing: Text = "xy", sparse: Flag = False) -> Value:
    require(indexing in ("xy", "ij"), "indexing must be 'xy' or 'ij'")
    places = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    lines = [
        reshaping.reshape(x, [-1 if axis == place else 1 for axis in range(len(xi))])
        for x, place in zip(xi, places, strict=True)
    ]
    shape = handles.broadcast(*(line.shape for line in lines))
    return tuple(copy(line if sparse else creation.fill(shape, line)) for line in lines)


def register(dialect: Dialect) -> None:
    model = dialect.model
    model("vstack row_stack")(_stacker(dialect, lambda x: reshaping.at_least_rank(x, 2), 0))
    model("column_stack")(_stacker(dialect, _column, 1))
    model("dstack")(_stacker(dialect, at_least_3d, 2))
    model("split")(_split)
    model("array_split")(_array_split)
    model("meshgrid")(_meshgrid)

    @model("concatenate")
    def concatenate(arrays: Rows, axis: Int | None = 0) -> Tensor:
        parts = common.each(arrays, reshaping.ravel) if axis is None else arrays
        return joining.concat(common.promoted(parts, dialect.join), 0 if axis is None else axis)

    @model("stack")
    def stack(arrays: Rows, axis: Int = 0) -> Tensor:
        return joining.pack(common.promoted(arrays, dialect.join), axis)

    @model("hstack")
    def hstack(tup: Rows) -> Tensor:
        parts = common.each(tup, lambda x: reshaping.at_least_rank(x, 1))
        first = parts.element if isinstance(parts, Many) else parts[0]
        return concatenate(parts, 0 if first.rank == 1 else 1)

    @model("append")
    def append(arr: Tensor, values: Tensor, axis: Int | None = None) -> Tensor:
        return concatenate([arr, values], axis)
