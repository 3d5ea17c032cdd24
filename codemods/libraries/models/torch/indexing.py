"""Subscripts, gathers and selection by a mask."""

import operator
from collections.abc import Mapping
from dataclasses import replace

from codemods.libraries.library import Model
from codemods.libraries.models.torch import NEW, OLD, model
from codemods.libraries.models.torch.comparisons import strict_mask
from codemods.libraries.models.torch.conventions import (
    along,
    both,
    changed_where,
    stricter_before,
    unless_known,
    with_axis,
)
from codemods.libraries.models.torch.structure import unbind
from codemods.libraries.parameters import Flag, Int, Key
from codemods.shapes import dimensions, handles
from codemods.shapes.context import current, narrow, options, require
from codemods.shapes.dimensions import Dim, at_least
from codemods.shapes.graph import build, canonical_axis
from codemods.shapes.handles import ShapeHandle, dim_at, dims_of, make_shape
from codemods.shapes.ops import creation, elementwise, indexing, reshaping
from codemods.shapes.terms import term
from codemods.shapes.values import Tensor, Value, term_of


@model(both("narrow"))
def narrow_(input: Tensor, dim: Int, start: Int, length: Int) -> Tensor:
    total = dim_at(input.shape, dim)
    first = start if start >= 0 else start + total
    for room in (first, length, total - first - length):
        require(at_least(room, 0), "the range leaves the axis")
    return indexing.take_range(input, dim, first, length)


@model(both("select"))
def select(input: Tensor, dim: Int, index: Int) -> Tensor:
    return indexing.take(input, operator.index(canonical_axis(input, dim)), index)


@model("Tensor.__getitem__")
def subscript(input: Tensor, key: Key) -> Tensor:
    for part in key:
        if isinstance(part, slice) and isinstance(part.step, int):
            require(part.step > 0, "the step of a slice must be positive")
    if input.made_by("WithMoreRows") and _takes_rows(key[0], input.inputs[0].dims[0]):
        return subscript(input.inputs[0], [slice(None), *key[1:]])
    return indexing.index(input, [_index(part) if isinstance(part, Tensor) else part for part in key])


def _takes_rows(part: Value, count: Dim) -> bool:
    return term_of(part) in (term_of(slice(count)), term_of(slice(0, count)))


def _index(picks: Tensor) -> Tensor:
    """Bytes are a mask, not positions."""
    narrow(picks.dtype, {"bool", "uint8", "int32", "int64"} if picks.rank != 0 else options(picks.dtype))
    return elementwise.cast(picks, "bool") if picks.dtype == "uint8" else picks


def _long_index(input: Tensor, dim: Dim, index: Tensor) -> None:
    narrow(index.dtype, {"int64"})


def _repeats_a_scalar(given: Mapping[str, Value]) -> bool:
    """1.7 gave a 0-D tensor back for any number of indices. More than one now raises."""
    return bool(given["input"].rank == 0)


@changed_where(both("index_select"), _repeats_a_scalar, _long_index)
def index_select(input: Tensor, dim: Int, index: Tensor) -> Tensor:
    narrow(index.dtype, {"int32", "int64"})
    handles.with_rank_at_most(index.shape, 1)
    unless_known(input.rank, {0})
    return along(input, dim, lambda x: indexing.gather(x, reshaping.ravel(index), dim))


def _gathered(shape: ShapeHandle, picks: ShapeHandle, axis: Dim) -> ShapeHandle:
    dims, counts = dims_of(shape) or (1,), dims_of(picks) or (1,)
    require(len(dims) == len(counts), "the index must have the rank of the input")
    for place, (dim, count) in enumerate(zip(dims, counts, strict=True)):
        if place != handles.axis_index(axis, len(dims)):
            require(at_least(dim, count), "the index is larger than the input")
    return picks


@stricter_before(both("gather"), _long_index)
def gather(input: Tensor, dim: Int, index: Tensor) -> Tensor:
    """Unlike NumPy's `take_along_axis`, it does not broadcast."""
    narrow(index.dtype, {"int32", "int64"})
    axis = canonical_axis(input, dim) if with_axis(input, dim) is input else dim
    result = build("GatherElements", [input, index], input.dtype, _gathered, axis)
    current().doubt(result.term, input.rank)
    return replace(result, shape=index.shape)


def _masked_select(takes_bytes: bool) -> Model:
    def masked_select(input: Tensor, mask: Tensor) -> Tensor:
        shape = handles.broadcast(input.shape, mask.shape)
        x, picks = (creation.fill(shape, part) for part in (input, strict_mask(mask, takes_bytes)))
        return indexing.masked(x, picks)

    return masked_select


model(both("masked_select"), until=OLD)(_masked_select(True))
model(both("masked_select"), since=NEW)(_masked_select(False))


@model(both("nonzero"))
def nonzero(input: Tensor, *, as_tuple: Flag = False) -> Value:
    count = dimensions.natural(term("true entries", input.term, current().epoch))
    places = build("Nonzero", [input], "int64", make_shape([count, len(input.dims) or int(as_tuple)]))
    return unbind(places, 1) if as_tuple else places
