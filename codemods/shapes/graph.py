"""Adding an op to the graph: its term, and its shape from its shape function."""

import operator
from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache, partial
from typing import TypeAlias

from codemods.shapes import handles
from codemods.shapes.context import (
    Choice,
    InferenceContext,
    ShapeError,
    Undetermined,
    current,
    derive,
    require,
    truth,
)
from codemods.shapes.dimensions import Dim, DimensionHandle, atom_size, integer
from codemods.shapes.dtypes import INEXACT, DType
from codemods.shapes.handles import Rank, ShapeHandle
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Symbolic, Tensor, Value, new_memory, term_of

ShapeFunction: TypeAlias = Callable[..., ShapeHandle]


def build(
    op: str, inputs: Sequence[Tensor], dtype: DType, shape: ShapeFunction | ShapeHandle, *attrs: Value
) -> Tensor:
    """The result of an op. `attrs` must hold everything but the inputs on which its values depend.

    A shape function takes the inputs' shapes and then the attrs. It may assume known ranks and constant
    attrs: where they are not, the result's shape is an unknown that depends on the same things.
    """
    context = current()
    details = tuple(map(term_of, attrs))
    if isinstance(dtype, str) and dtype not in INEXACT:  # no gradient flows through the result
        inputs = [x.inputs[0] if x.made_by("StopGradient") else x for x in inputs]
    inherited = bool(inputs) and term_of(dtype) is term_of(inputs[0].dtype)
    key = term(op, *(x.term for x in inputs), details, inherited or term_of(dtype), context.epoch)
    if not inherited:
        context.doubt(key, dtype)
    if not isinstance(shape, ShapeHandle):
        shape = _infer(key, shape, [x.shape for x in inputs], attrs, details)
    assumed = any(x.assumed for x in inputs)
    context.built.append(
        made := Tensor(
            key,
            shape,
            dtype,
            op,
            tuple(inputs),
            attrs,
            None,
            new_memory(),
            assumed,
            context.epoch,
            context.line,
        )
    )
    return made


def _infer(
    key: Term,
    function: ShapeFunction,
    shapes: list[ShapeHandle],
    attrs: tuple[Value, ...],
    details: tuple[Term, ...],
) -> ShapeHandle:
    try:
        return function(*shapes, *attrs)
    except Undetermined as open_point:
        question = open_point.question
    result = term("shape of", function, *map(handles.shape_key, shapes), details)
    for subject in (key, result):
        current().doubt(subject, question)
    require(truth(result), "the shapes do not fit")
    return handles.unknown_shape(result, _result_rank(function, shapes, attrs))


def _result_rank(function: ShapeFunction, shapes: list[ShapeHandle], attrs: tuple[Value, ...]) -> Rank | None:
    """Learn which input ranks the op accepts, and what rank it gives for each, by trying them."""
    ranks = [handles.rank_of(shape) for shape in shapes]
    if len({rank.term for rank in ranks if isinstance(rank, Choice)}) > 2:
        return None
    try:
        return derive(_probe, function, _frozen(attrs), *ranks)
    except Undetermined:
        return None


class _Slice(tuple[Hashable, ...]):
    __slots__ = ()


_ANY_INTEGER = term("any integer")


def _frozen(attr: Value) -> Hashable:
    match attr:
        case Symbolic() | Choice() | Tensor() | ShapeHandle():
            raise Undetermined
        case DimensionHandle() | Term():
            return _ANY_INTEGER
        case slice():
            return (_Slice, *map(_frozen, (attr.start, attr.stop, attr.step)))
        case tuple() | list():
            return tuple(map(_frozen, attr))
    constant: Hashable = attr
    return constant


def _thawed(attr: Value) -> Value:
    if attr is _ANY_INTEGER:
        return integer(current().draw(_ANY_INTEGER))
    if not isinstance(attr, tuple):
        return attr
    return slice(*map(_thawed, attr[1:])) if attr[:1] == (_Slice,) else tuple(map(_thawed, attr))


def _probe(function: ShapeFunction, attrs: Hashable, *ranks: int) -> int:
    outcome = _try_ranks(function, attrs, ranks)
    if isinstance(outcome, Exception):
        raise type(outcome)(*outcome.args[:1] if isinstance(outcome, ShapeError) else ())
    return outcome


@lru_cache(maxsize=16384)
def _try_ranks(function: ShapeFunction, attrs: Hashable, ranks: tuple[int, ...]) -> int | Exception:
    with InferenceContext().active():
        shapes = map(_probed_shape, range(len(ranks)), ranks)
        try:
            return len(handles.dims_of(function(*shapes, *_thawed(attrs))))
        except (ShapeError, Undetermined) as error:
            return error.with_traceback(None)


@cache
def _probed_shape(place: int, rank: int) -> ShapeHandle:
    return handles.make_shape(_probed_size(place, axis) for axis in range(rank))


_probed_size = cache(partial(atom_size, "probe"))


def view(result: Tensor, of: Tensor) -> Tensor:
    """The result, sharing the memory of another tensor."""
    return result.held_in(of.storage, result.assumed)


def copy(x: Tensor) -> Tensor:
    """The same values in memory of their own."""
    return x.held_in(new_memory(), x.assumed)


def plain(x: Tensor) -> Tensor:
    """The tensor, now certain to be a plain one: no subclass and no look-alike."""
    return x.held_in(x.storage, assumed=False)


def canonical_axis(x: Tensor, axis: Dim, extra: int = 0) -> Dim:
    """The axis counted from the front where the rank is known. `extra` counts axes that the op adds."""
    rank = x.rank
    if not isinstance(axis, int):
        return axis
    if isinstance(rank, int):
        return handles.axis_index(axis, rank + extra)
    require(derive(operator.gt, rank, (axis if axis >= 0 else ~axis) - extra), f"axis {axis} is out of range")
    return axis if isinstance(x.rank, Choice) else canonical_axis(x, axis, extra)


def canonical_axes(x: Tensor, axes: Sequence[Dim], extra: int = 0) -> Sequence[Dim]:
    """A set of axes, in order. The code raises if one is given twice."""
    if isinstance(axes, Symbolic) or not all(isinstance(axis, int) for axis in axes):
        return axes
    for axis in axes:  # the first round may settle the rank
        canonical_axis(x, axis, extra)
    numbers = sorted(canonical_axis(x, axis, extra) for axis in axes)
    require(len(set(numbers)) == len(numbers), "an axis is repeated")
    return tuple(numbers)


def along(op: str, x: Tensor, axis: Dim, *attrs: Value, dtype: DType | None = None) -> Tensor:
    """An op that works along one axis and keeps the shape, such as Softmax, Sort or Cumsum."""
    axis = canonical_axis(x, axis)
    result = build(op, [x], x.dtype if dtype is None else dtype, x.shape, axis, *attrs)
    current().doubt(result.term, x.rank)
    return result
