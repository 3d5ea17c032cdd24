"""Reshaping, transposing, joining and splitting."""

import operator
from dataclasses import replace
from itertools import accumulate, pairwise

from codemods.libraries.arguments import is_list
from codemods.libraries.library import Model
from codemods.libraries.models import common
from codemods.libraries.models.torch import model
from codemods.libraries.models.torch.conventions import (
    both,
    integers,
    reader,
    sizes,
    stricter_before,
    unless_known,
    with_axis,
)
from codemods.libraries.parameters import Int, Ints, Shape, Tensors, Text
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Undetermined, current, options, require, truth
from codemods.shapes.dimensions import Dim, at_least
from codemods.shapes.dtypes import by_category
from codemods.shapes.graph import build, canonical_axis, copy, view
from codemods.shapes.handles import ShapeHandle, dim_at, dims_of, make_shape
from codemods.shapes.ops import creation, elementwise, indexing, joining, linalg, reshaping
from codemods.shapes.terms import term
from codemods.shapes.values import Symbolic, Tensor, Value

_STRIDED = frozenset({"Transpose", "SwapAxes", "Slice", "Index", "Split", "Broadcast"})
_DENSE = "contiguous"


@model("Tensor.contiguous")
def contiguous(input: Tensor) -> Tensor:
    if _may_be_strided(input):
        return replace(input, storage=term(_DENSE, input.storage))
    # This may be the very tensor, so it keeps its memory.
    return replace(input, op=_DENSE, inputs=(), attrs=()) if _has_unknown_layout(input) else input


def _has_unknown_layout(x: Tensor, depth: int = 6) -> bool:
    """Whether the layout may stem from a tensor that the code was given."""
    if x.op == "MatMul" or (x.storage is not None and x.storage.op == _DENSE) or options(x.rank) <= {0, 1}:
        return False
    if x.op in ("Input", "Select", "Loop") or depth == 0:
        return True
    return any(_has_unknown_layout(part, depth - 1) for part in x.inputs)


def _may_be_strided(x: Tensor, depth: int = 4) -> bool:
    """Whether the code has rearranged the tensor's memory. Elementwise ops keep their inputs' layout."""
    if x.storage is not None and x.storage.op == _DENSE:
        return False
    if x.op in _STRIDED:
        return True
    alike = (part for part in x.inputs if handles.shape_key(part.shape) is handles.shape_key(x.shape))
    return depth > 0 and x.op != "MatMul" and any(_may_be_strided(part, depth - 1) for part in alike)


@model("Tensor.reshape")
def reshape_method(input: Tensor, *shape: Value) -> Tensor:
    return reshaping.reshape(input, sizes(shape))


@model("torch.reshape")
def reshape(input: Tensor, shape: Shape) -> Tensor:
    return reshaping.reshape(input, shape)


def _keeps_runs(x: Tensor, result: Tensor) -> None:
    """A view cannot merge axes that a transposition has taken out of order."""
    before, after = handles.known_dims(x.shape), handles.known_dims(result.shape)
    if before is None or after is None or not all(isinstance(dim, int) for dim in (*before, *after)):
        return
    if x.attrs[0] is None or _may_be_strided(x.inputs[0]):
        return
    places = [place for place, dim in zip(x.attrs[0], before, strict=True) if dim != 1]
    following = dict(pairwise(sorted(places)))
    ends = accumulate((dim for dim in before if dim != 1), operator.mul)
    cuts = {end for end, (a, b) in zip(ends, pairwise(places), strict=False) if following.get(a) != b}
    require(cuts <= set(accumulate(after, operator.mul)), "the strides do not allow this view")


@model("Tensor.view")
def view_method(input: Tensor, *shape: Value) -> Tensor:
    result = reshape_method(input, *shape)
    if input.op == "Transpose" and _may_be_strided(input):
        _keeps_runs(input, result)
    if _may_be_strided(input) or (not current().witnessing and _has_unknown_layout(input)):
        require(
            truth(term("viewable", input.term, handles.shape_key(result.shape))), "the strides do not fit"
        )
    return result


@model("Tensor.view_as")
def view_as(input: Tensor, other: Tensor) -> Tensor:
    return view_method(input, other.shape)


@model("Tensor.reshape_as")
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return reshaping.reshape(input, other.shape)


@model(both("flatten"))
def flatten(input: Tensor, start_dim: Int = 0, end_dim: Int = -1) -> Tensor:
    return reshaping.flatten(input, start_dim, end_dim)


@model(both("ravel"))
def ravel(input: Tensor) -> Tensor:
    return reshaping.ravel(input)


@model(both("unsqueeze"))
def unsqueeze(input: Tensor, dim: Int) -> Tensor:
    return reshaping.expand_dims(input, dim)


def _squeezed(shape: ShapeHandle, axis: Dim) -> ShapeHandle:
    dims = dims_of(shape)
    place = handles.axis_index(axis, len(dims) or 1)
    return make_shape(dim for index, dim in enumerate(dims) if index != place or dim != 1)


@model(both("squeeze"))
def squeeze(input: Tensor, dim: Int | None = None) -> Tensor:
    if dim is None:
        return reshaping.squeeze(input)
    if with_axis(input, dim) is input:
        return reshaping.squeeze(input, [dim], strict=False)
    return (
        input
        if options(input.rank) == {0}
        else view(build("Squeeze0", [input], input.dtype, _squeezed, dim), input)
    )


@model(both("transpose swapaxes swapdims"))
def transpose(input: Tensor, dim0: Int, dim1: Int) -> Tensor:
    if options(input.rank) == {0} and with_axis(input, dim0, dim1) is not input:
        return input
    return reshaping.swap_axes(input, dim0, dim1)


@model(both("t"))
def t(input: Tensor) -> Tensor:
    handles.with_rank_at_most(input.shape, 2)
    return reshaping.transpose(input)


@model("Tensor.T", attribute=True)
def reversed_axes(input: Tensor) -> Tensor:
    return reshaping.transpose(input)


@model("Tensor.mT", attribute=True)
def matrix_transpose(input: Tensor) -> Tensor:
    return input if options(input.rank) == {0} else reshaping.matrix_transpose(input)


@model(both("adjoint"))
def adjoint(input: Tensor) -> Tensor:
    return elementwise.conjugate(matrix_transpose(input))


@model("Tensor.mH", attribute=True)
def matrix_adjoint(input: Tensor) -> Tensor:
    return adjoint(input)


@model("Tensor.H", attribute=True)
def hermitian(input: Tensor) -> Tensor:
    handles.with_rank(input.shape, 0, 2)
    return adjoint(input)


@model("Tensor.permute torch.permute")
def permute(input: Tensor, *dims: Value) -> Tensor:
    require(bool(dims), "the order of the axes is missing")
    return reshaping.transpose(input, integers(dims))


@model(both("movedim moveaxis"))
def movedim(input: Tensor, source: Int, destination: Int) -> Tensor:
    unless_known(input.rank, {0})
    return reshaping.move_axis(input, source, destination)


def _expanded(x: Tensor, shape: ShapeHandle) -> Tensor:
    wanted = handles.known_dims(shape)
    if wanted is not None:
        handles.with_rank_at_most(x.shape, len(wanted))
        shape = make_shape(
            dim_at(x.shape, axis - len(wanted)) if dim == -1 else dim for axis, dim in enumerate(wanted)
        )
    return view(creation.fill(shape, x), x)


@model("Tensor.expand Tensor.broadcast_to torch.broadcast_to")
def expand(input: Tensor, *size: Value) -> Tensor:
    return _expanded(input, sizes(size))


@model("Tensor.expand_as")
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    return _expanded(input, other.shape)


@model("torch.broadcast_tensors")
def broadcast_tensors(first: Tensor, /, *others: Tensor) -> Value:
    shape = handles.broadcast(first.shape, *(x.shape for x in others))
    return tuple(view(creation.fill(shape, x), x) for x in (first, *others))


@model("Tensor.repeat")
def repeat(input: Tensor, *repeats: Value) -> Tensor:
    counts = integers(repeats)
    handles.with_rank_at_most(input.shape, len(counts))
    return joining.tile(reshaping.at_least_rank(input, len(counts)), counts)


@model(both("tile"))
def tile(input: Tensor, *dims: Value) -> Tensor:
    return joining.tile_any_rank(input, integers(dims))


def _repeated(shape: ShapeHandle, count: Dim, axis: Dim) -> ShapeHandle:
    return handles.replace_dim(shape, axis, dim_at(shape, axis) * count)


@model(both("repeat_interleave"))
def repeat_interleave(input: Tensor, repeats: Value, dim: Int | None = None) -> Tensor:
    if not isinstance(repeats, int | dimensions.DimensionHandle):
        raise Undetermined
    x, axis = (reshaping.ravel(input), 0) if dim is None else (input, canonical_axis(input, dim))
    return build("Repeat", [x], x.dtype, _repeated, repeats, axis)


@model("torch.cat torch.concat torch.concatenate")
def cat(tensors: Tensors, dim: Int = 0, *, axis: Int | None = None) -> Tensor:
    return joining.concat(common.promoted(tensors, by_category), dim if axis is None else axis)


@model("torch.stack")
def stack(tensors: Tensors, dim: Int = 0, *, axis: Int | None = None) -> Tensor:
    return joining.pack(common.promoted(tensors, by_category), dim if axis is None else axis)


@model("torch.vstack torch.row_stack")
def vstack(tensors: Tensors) -> Tensor:
    return cat(common.each(tensors, lambda x: reshaping.at_least_rank(x, 2)))


@model(both("unbind"))
def unbind(input: Tensor, dim: Int = 0) -> Value:
    parts = joining.unpack(input, dim)
    return tuple(parts) if isinstance(parts, list) else parts


def _in_parts_of(x: Tensor, length: Dim, axis: Dim) -> tuple[Tensor, ...]:
    require(at_least(length, 1), "the size of a part must be positive")
    total = dim_at(x.shape, axis)
    whole = operator.index(total // length)
    rest = total - whole * length
    return tuple(joining.split_sizes(x, [length] * whole + [rest] * (rest != 0), axis))


@model("torch.split Tensor.split")
def split(tensor: Tensor, split_size_or_sections: Value, dim: Int = 0) -> Value:
    if isinstance(split_size_or_sections, Symbolic):
        raise Undetermined
    if is_list(split_size_or_sections):
        return tuple(joining.split_sizes(tensor, reader().integers(split_size_or_sections), dim))
    return _in_parts_of(tensor, reader().integer(split_size_or_sections), dim)


@model(both("chunk"))
def chunk(input: Tensor, chunks: Int, dim: Int = 0) -> Value:
    """There may be fewer parts than asked for, so their number is known only with the size."""
    require(at_least(chunks, 1), "the number of chunks must be positive")
    return _in_parts_of(input, (dim_at(input.shape, dim) + chunks - 1) // chunks, dim)


@model(both("flip"))
def flip(input: Tensor, dims: Ints) -> Tensor:
    x = with_axis(input, *dims)
    return copy(reshaping.reshape(indexing.reverse(x, dims), input.shape))


@model(both("roll"))
def roll(input: Tensor, shifts: Ints, dims: Ints) -> Tensor:
    require(len(shifts) == len(dims), "there must be one shift per axis")
    return build(
        "Roll", [input], input.dtype, input.shape, shifts, [canonical_axis(input, dim) for dim in dims]
    )


def _triangle(upper: bool) -> Model:
    def function(input: Tensor, diagonal: Int = 0) -> Tensor:
        return linalg.triangle(input, upper, diagonal)

    return function


model(both("triu"))(_triangle(True))
model(both("tril"))(_triangle(False))


@model(both("diag_embed"))
def diag_embed(input: Tensor) -> Tensor:
    return linalg.diagonal_matrix(input)


@model(both("diagonal"))
def diagonal(input: Tensor, offset: Int = 0, dim1: Int = 0, dim2: Int = 1) -> Tensor:
    if offset != 0:
        raise Undetermined
    if {dim1, dim2} != {-2, -1}:
        last = [handles.axis_index(axis, len(input.dims)) for axis in (dim1, dim2)]
        input = reshaping.transpose(
            input, [*(a for a in range(len(input.dims)) if a not in last), *sorted(last)]
        )
    return view(linalg.diagonal(input), input)


@model(both("diag"))
def diag(input: Tensor) -> Tensor:
    handles.with_rank(input.shape, 1, 2)
    return linalg.diagonal_matrix(input) if input.rank == 1 else linalg.diagonal(input)


def _unindexed(*tensors: Value, **options: Value) -> None:
    require(not options, "there is no `indexing`")


@stricter_before("torch.meshgrid", _unindexed)
def meshgrid(*tensors: Value, indexing: Text | None = "ij") -> Value:
    given = tensors[0] if len(tensors) == 1 and is_list(tensors[0]) else tensors
    vectors = [reader().tensor(x) for x in given]
    elementwise.same_dtype(*vectors)
    counts = [handles.num_elements(handles.with_rank_at_most(x.shape, 1)) for x in vectors]
    axes = list(range(len(vectors)))
    if indexing is not None and {"ij": False, "xy": True}[indexing]:
        axes[:2] = axes[1::-1]
    shape = make_shape(counts[axis] for axis in axes)
    return tuple(
        view(
            creation.fill(shape, reshaping.reshape(x, [count if a == axis else 1 for a in range(len(axes))])),
            x,
        )
        for x, count, axis in zip(vectors, counts, axes, strict=True)
    )
