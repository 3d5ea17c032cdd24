"""Scattering, order statistics, distances and sliding windows."""

from codemods.libraries.library import Model
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.arithmetic import minus, plus
from codemods.libraries.models.torch.conventions import (
    both,
    functional,
    stricter_before,
    unless_known,
)
from codemods.libraries.models.torch.indexing import gather
from codemods.libraries.models.torch.reductions import reduce, vector_norm
from codemods.libraries.parameters import Flag, Int, Number, Operand
from codemods.shapes import dimensions, handles
from codemods.shapes.context import narrow, require
from codemods.shapes.dimensions import Dim, at_least, merge_dims
from codemods.shapes.dtypes import FLOATS, INEXACT, INTEGERS, REALS
from codemods.shapes.graph import build, canonical_axis, view
from codemods.shapes.handles import ShapeHandle, dim_at, dims_of, replace_dim, with_rank_at_least
from codemods.shapes.ops import elementwise as e
from codemods.shapes.ops import reductions
from codemods.shapes.values import Fields, Tensor, Value


def _covered(source: ShapeHandle, picks: ShapeHandle) -> ShapeHandle:
    dims = dims_of(source) or (1,)
    for dim, count in zip(dims, dims_of(handles.with_rank(picks, len(dims))), strict=True):
        require(at_least(dim, count), "the index is larger than the source")
    return picks


def _scatter(op: str) -> Model:
    def function(input: Tensor, dim: Int, index: Tensor, src: Operand) -> Tensor:
        unless_known(input.rank, {0})
        unless_known(index.rank, {0})
        narrow(index.dtype, {"int64"})
        gather(input, dim, index)  # the index must fit in the same way
        if isinstance(src, Tensor):
            values = build("Covered", [src, index], e.same_dtype(input, src), _covered)
        else:
            require(op == "Scatter", "the source must be a tensor")
            values = e.like(src, input)
        return build(op, [input, index, values], input.dtype, input.shape, dim)

    return function


def _within_input(input: Tensor, dim: Dim, index: Tensor, src: Operand) -> None:
    """1.7 checks the index against a number as if that had the input's shape."""
    if not isinstance(src, Tensor):
        unless_known(index.rank, {0})
        build("Covered", [input, index], input.dtype, _covered)


stricter_before(both("scatter") + " Tensor.scatter_", _within_input)(_scatter("Scatter"))
model(both("scatter_add") + " Tensor.scatter_add_")(_scatter("ScatterAdd"))


@model(both("index_fill"))
def index_fill(input: Tensor, dim: Int, index: Tensor, value: Number) -> Tensor:
    unless_known(input.rank, {0})
    narrow(index.dtype, {"int64"})
    handles.with_rank_at_most(index.shape, 1)
    operands = [input, index, e.like(value, input)]
    return build("IndexFill", operands, input.dtype, input.shape, canonical_axis(input, dim))


@model(both("bincount"))
def bincount(input: Tensor, *, minlength: Int = 0) -> Tensor:
    narrow(input.dtype, INTEGERS)
    return reductions.count_values(input, minlength, "int64")


def _selected(op: str, x: Tensor, dim: Dim, keepdim: bool, *attrs: Value) -> Fields:
    narrow(x.dtype, REALS)
    indices = reduce(f"Arg{op}", x, [dim], keepdim, *attrs, dtype="int64")
    return Fields(values=reduce(op, x, [dim], keepdim, *attrs), indices=indices)


@model(both("median"))
def median(input: Tensor, dim: Int | None = None, keepdim: Flag = False) -> Value:
    """Of two middle values, the lower."""
    narrow(input.dtype, REALS)
    return (
        reduce("LowerMedian", input, None, False)
        if dim is None
        else _selected("LowerMedian", input, dim, keepdim)
    )


@model(both("kthvalue"))
def kthvalue(input: Tensor, k: Int, dim: Int = -1, keepdim: Flag = False) -> Fields:
    unless_known(input.rank, {0})
    require(at_least(dim_at(input.shape, dim), k), "k is larger than the axis")
    return _selected("KthValue", input, dim, keepdim, k)


def _paired(axis: int) -> Model:
    def pairwise_distance(
        x1: Tensor, x2: Tensor, p: Number = 2, eps: Number = 1e-6, keepdim: Flag = False
    ) -> Tensor:
        """The norm was over axis 1 and could be complex. It is now over the last."""
        difference = minus(x1, x2)
        narrow(difference.dtype, FLOATS if axis == 1 and p == 2 else INEXACT)
        distances = vector_norm(plus(difference, eps), p, [axis], keepdim)
        return e.cast(distances, difference.dtype) if axis == 1 else distances

    return pairwise_distance


model(functional("pairwise_distance"), until=OLD)(_paired(1))
model(functional("pairwise_distance"), since=NEW)(_paired(-1))


def _distances(a: ShapeHandle, b: ShapeHandle, *_: Value) -> ShapeHandle:
    (*left, rows, width), (*right, columns, other) = (
        dims_of(with_rank_at_least(shape, 2)) for shape in (a, b)
    )
    merge_dims(width, other)
    return handles.concatenate(handles.broadcast(*map(handles.make_shape, (left, right))), [rows, columns])


@model("torch.cdist")
def cdist(x1: Tensor, x2: Tensor, p: Number = 2) -> Tensor:
    narrow(x1.dtype, FLOATS)
    return build("Distances", [x1, x2], e.same_dtype(x1, x2), _distances, e.like(p, x1).attrs[0])


def _halved(shape: ShapeHandle, axis: Dim) -> ShapeHandle:
    return replace_dim(shape, axis, dimensions.divide(dim_at(shape, axis), 2, evenly=True))


@model(functional("glu"))
def glu(input: Tensor, dim: Int = -1) -> Tensor:
    narrow(input.dtype, FLOATS)
    return build("Glu", [input], input.dtype, _halved, canonical_axis(input, dim))


def _windowed(shape: ShapeHandle, axis: Dim, size: Dim, step: Dim) -> ShapeHandle:
    room = dim_at(shape, axis) - size
    require(at_least(room, 0), "the window is larger than the axis")
    return handles.concatenate(replace_dim(shape, axis, room // step + 1), [size])


@model("Tensor.unfold")
def unfold(input: Tensor, dimension: Int, size: Int, step: Int) -> Tensor:
    unless_known(input.rank, {0})
    return view(build("Windows", [input], input.dtype, _windowed, dimension, size, step), input)
