"""Shapes of known or unknown rank, and the operations that shape functions are written in."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from codemods.shapes import dimensions
from codemods.shapes.context import (
    Choice,
    ShapeError,
    Undetermined,
    current,
    derive,
    narrow,
    require,
    resolved,
    truth,
    unify,
)
from codemods.shapes.dimensions import Dim, atom_size, merge_dims, simplified, size
from codemods.shapes.terms import Term, gathered, term

MAX_RANK = 8
RANKS = frozenset(range(MAX_RANK + 1))

Dims: TypeAlias = tuple[Dim, ...]
Rank: TypeAlias = int | Choice[int]


@dataclass(slots=True, eq=False)
class ShapeHandle:
    """Opaque: read it through the functions below, which take the context's knowledge into account."""

    _dims: Dims | None
    _key: Term
    _rank: Rank
    _sized: "ShapeHandle | None" = None  # the same, with an unknown size for each axis of a rank


_KNOWN = term("known shape")


def make_shape(dims: Iterable[Dim]) -> ShapeHandle:
    listed = tuple(dims)
    return ShapeHandle(listed, _KNOWN, len(listed))


SCALAR = make_shape(())


def unknown_shape(key: Term, rank: Rank | None = None) -> ShapeHandle:
    """The shape that the key stands for, of which at most the rank is known."""
    return ShapeHandle(None, term("shape", key), Choice(term("rank", key), RANKS) if rank is None else rank)


def _settled(shape: ShapeHandle) -> ShapeHandle:
    if shape._dims is not None:
        return shape
    known = current().known
    while shape._key in known:
        shape = known[shape._key]
    rank = resolved(shape._rank)
    if isinstance(rank, Choice):
        return shape
    if shape._sized is None or shape._sized._rank != rank:
        shape._sized = make_shape(atom_size(shape._key, axis) for axis in range(rank))
    return shape._sized


def rank_of(shape: ShapeHandle) -> Rank:
    return resolved(shape._rank)


def known_dims(shape: ShapeHandle) -> Dims | None:
    dims = shape._dims if shape._dims is not None else _settled(shape)._dims
    return None if dims is None else tuple(map(simplified, dims))


def dims_of(shape: ShapeHandle) -> Dims:
    """The dimensions; raises `Undetermined` if the rank is unknown."""
    dims = known_dims(shape)
    if dims is None:
        raise Undetermined(shape._rank if isinstance(shape._rank, Choice) else None)
    return dims


def shape_key(shape: ShapeHandle) -> Term:
    """Equal for two shapes exactly when they are known to be equal."""
    dims = known_dims(shape)
    return _settled(shape)._key if dims is None else term("dims", *map(dimensions.key, dims))


def dims_differ(first: ShapeHandle, second: ShapeHandle) -> bool:
    """Whether both ranks are known, and the shapes are certain not to be equal."""
    left, right = known_dims(first), known_dims(second)
    if left is None or right is None:
        return False
    return len(left) != len(right) or any(answer is False for answer in map(dimensions.equal, left, right))


def with_rank(shape: ShapeHandle, *ranks: int) -> ShapeHandle:
    if isinstance(shape._rank, Choice) or shape._rank not in ranks:
        narrow(shape._rank, ranks, f"shape {show(shape)} must have rank {' or '.join(map(str, ranks))}")
    return shape


def with_rank_at_least(shape: ShapeHandle, rank: int) -> ShapeHandle:
    if (holds := derive(operator.ge, shape._rank, rank)) is not True:
        require(holds, f"shape {show(shape)} must have rank {rank} or more")
    return shape


def with_rank_at_most(shape: ShapeHandle, rank: int) -> ShapeHandle:
    if (holds := derive(operator.le, shape._rank, rank)) is not True:
        require(holds, f"shape {show(shape)} must have rank {rank} or less")
    return shape


def with_same_rank(first: ShapeHandle, second: ShapeHandle) -> None:
    if first._rank is not second._rank:
        unify(first._rank, second._rank, f"shapes {show(first)} and {show(second)} must have one rank")


def doubt_rank(subject: Term, shape: ShapeHandle) -> None:
    """Note that the subject would take another form if the rank were known."""
    current().doubt(subject, rank_of(shape))


def merge(first: ShapeHandle, *others: ShapeHandle) -> ShapeHandle:
    """The code raises unless the shapes are equal. Returns their common value."""
    for other in others:
        with_same_rank(first, other)
        first, other = _settled(first), _settled(other)
        if first._dims is not None and other._dims is not None:
            first = make_shape(map(merge_dims, first._dims, other._dims))
        elif first._key is not other._key:
            first = _identify(first, other)
    return first


def _identify(first: ShapeHandle, second: ShapeHandle) -> ShapeHandle:
    if first._dims is not None or second._dims is not None:
        raise Undetermined
    kept, merged = sorted((first, second), key=lambda shape: shape._key.serial)
    current().learn(merged._key, kept, lambda: merge(kept, merged), lambda: merged._rank)
    return kept


def merge_prefix(shape: ShapeHandle, prefix: ShapeHandle) -> ShapeHandle:
    """The code raises unless the shape starts with the prefix."""
    count = len(dims_of(prefix))
    with_rank_at_least(shape, count)
    return concatenate(merge(subshape(shape, 0, count), prefix), subshape(shape, count))


def subshape(shape: ShapeHandle, start: int, end: int | None = None) -> ShapeHandle:
    return shape if start == 0 and end is None else make_shape(dims_of(shape)[start:end])


def concatenate(*shapes: ShapeHandle | Sequence[Dim]) -> ShapeHandle:
    parts = [dims_of(shape) if isinstance(shape, ShapeHandle) else shape for shape in shapes]
    return make_shape(dim for part in parts for dim in part)


def axis_index(axis: Dim, rank: int) -> int:
    """The axis counted from the front; the code raises if it is out of range."""
    number = operator.index(axis)
    if not -rank <= number < rank:
        raise ShapeError(f"axis {number} is out of range for rank {rank}")
    return number % rank


def dim_at(shape: ShapeHandle, axis: Dim) -> Dim:
    """One dimension, also of a shape whose rank is unknown."""
    dims = known_dims(shape)
    if dims is not None:
        return dims[axis_index(axis, len(dims))]
    number = operator.index(axis)
    with_rank_at_least(shape, number + 1 if number >= 0 else -number)
    result = size(shape_key(shape), number)
    doubt_rank(dimensions.key(result), shape)
    return result


def replace_dim(shape: ShapeHandle, axis: Dim, dim: Dim) -> ShapeHandle:
    dims = dims_of(shape)
    index = axis_index(axis, len(dims))
    return make_shape((*dims[:index], dim, *dims[index + 1 :]))


def num_elements(shape: ShapeHandle) -> Dim:
    dims = known_dims(shape)
    if dims is not None:
        return dimensions.product(dims)
    result = size("elements", shape_key(shape))
    doubt_rank(dimensions.key(result), shape)
    return result


def broadcast(first: ShapeHandle, *others: ShapeHandle) -> ShapeHandle:
    for other in others:
        left, right = known_dims(first), known_dims(other)
        if left is not None and right is not None:
            width = max(len(left), len(right))
            padded = [(1,) * (width - len(dims)) + dims for dims in (left, right)]
            first = make_shape(map(dimensions.broadcast_dims, *padded))
        elif left is not None and not left:
            first = other
        elif (right is None or right) and shape_key(first) is not shape_key(other):
            both = gathered("broadcast", _broadcast_key(first), _broadcast_key(other))
            require(truth(both), "shapes must broadcast")
            for shape in (first, other):
                doubt_rank(both, shape)
            first = unknown_shape(both, derive(max, first._rank, other._rank))
    return first


def _broadcast_key(shape: ShapeHandle) -> Term:
    match shape_key(shape):
        case Term(op="shape", args=(Term(op="broadcast") as inner,)):
            return inner
        case other:
            return other


def shape_from_string(text: str, key: Term) -> ShapeHandle:
    """Read `[?,3]`, `2,n` or `batch 3`. A name is one size throughout; `?` alone is an unknown rank."""
    words = text.strip().removeprefix("[").removesuffix("]").replace(",", " ").split()
    if text.strip() == "?" or any(word == "..." or word.startswith("*") for word in words):
        return unknown_shape(key)
    dims: list[Dim] = []
    for axis, word in enumerate(words):
        if word.isdecimal():
            dims.append(int(word))
        elif word == "?" or word.startswith("_"):
            dims.append(size(key, axis))
        elif word.isidentifier():
            dims.append(size(word))
        else:
            raise ValueError(f"{word!r} is not a size, a name or '?'")
    return make_shape(dims)


def show(shape: ShapeHandle) -> str:
    dims = known_dims(shape)
    return "[...]" if dims is None else f"[{','.join(map(dimensions.show, dims))}]"


def declared_rank(shape: ShapeHandle) -> Rank:
    """The rank, without what the context knows about it."""
    return shape._rank
