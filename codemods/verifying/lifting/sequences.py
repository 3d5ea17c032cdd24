"""Iterating, unpacking and subscripting whatever a value turns out to be."""

from collections.abc import Sequence

from codemods.libraries.arguments import Unmodelled, listed, note_role
from codemods.shapes import dimensions, handles
from codemods.shapes.context import ShapeError, Undetermined, current
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops import joining
from codemods.shapes.terms import term
from codemods.shapes.values import Many, Named, Tensor, Unknown, Value
from codemods.verifying.lifting.machine import Machine
from codemods.verifying.lifting.operators import (
    COMPARISONS,
    apply_member,
    forced,
    is_tensor,
    postponed,
    undetermined,
)

_KEY_MAKERS = frozenset({"numpy.s_", "jax.numpy.s_", "jax.ops.index"})


def items(run: Machine, value: Value) -> Sequence[Value] | Many:
    value = run.content(value)
    if isinstance(value, ShapeHandle):
        value = dims if (dims := handles.known_dims(value)) is not None else value
    match value:
        case list() | tuple() | Many():
            return value
        case dict() | str():
            return list(value)
        case Tensor() | Unknown() if is_tensor(value):
            try:
                return joining.unpack(run.caller.reader.tensor(value))
            except (Undetermined, Unmodelled, ShapeError):
                pass
        case Unknown():
            return listed(value)
    key = term("items", run.identify(value), current().epoch)
    if isinstance(value, ShapeHandle):
        handles.doubt_rank(key, value)
        return Many(key, dimensions.size(key))
    return Many(key)


def unpacked(run: Machine, value: Value, count: int, star: int | None) -> Sequence[Value]:
    """The values for `count` targets, of which the one at `star` takes what is left."""
    if isinstance(value, ShapeHandle) and star is None:
        return handles.dims_of(handles.with_rank(value, count))
    parts = items(run, value)
    if not isinstance(parts, Many):
        if len(parts) != count if star is None else len(parts) < count - 1:
            raise ShapeError(f"{len(parts)} values are unpacked into {count} names")
        if star is None:
            return parts
        end = len(parts) - (count - star - 1)
        return [*parts[:star], run.box(list(parts[star:end])), *parts[end:]]
    if star is None:
        dimensions.merge_dims(parts.length, count)
    rest = Many(term("rest", parts.term, star, count))
    places = [i if star is None or i < star else i - count for i in range(count)]
    return [run.box(rest) if i == star else _item(parts, place) for i, place in enumerate(places)]


def _item(parts: Many, place: Value) -> Value:
    if parts.pick and isinstance(place, int | DimensionHandle):
        return parts.pick(place)
    return Unknown(term("item", parts.term, place if isinstance(place, int) else place.term))


def subscript(run: Machine, container: Value, key: Value) -> Value:
    content = run.content(container)
    if isinstance(content, Named) and content.name in _KEY_MAKERS:
        return key
    parts = key if isinstance(key, tuple) else (key,)
    if isinstance(content, Unknown):
        if run.visits is None and _is_mask_of(key, content):
            note_role(key, "tensor")
        if run.visits is None and isinstance(key, Unknown) and key.operation and is_tensor(key):
            parts = (key := forced(run, key),)
        only_tensors_take = [part is None or part is Ellipsis or isinstance(part, Tensor) for part in parts]
        if (
            is_tensor(content)
            or any(only_tensors_take)
            or (key is parts and any(isinstance(p, slice) for p in parts))
        ):
            return apply_member(run, "__getitem__", [content, key])
        if isinstance(key, slice):
            return postponed(run, "__getitem__", (content, key))
        note_role(content, "indexed")
        if isinstance(key, int):
            run.postponed.append(item := term("item", term("items", content.term, current().epoch), key))
            return Unknown(item)
        return run.read("an item", content.term, run.identify(key))
    if isinstance(content, Tensor):
        return apply_member(run, "__getitem__", [content, key])
    try:
        return _of_python_value(run, content, key)
    except Undetermined as open_point:
        result = undetermined(run, "item", [container, key], open_point)
        is_sequence = isinstance(key, slice) and isinstance(content, list | tuple | Many | ShapeHandle)
        return run.box(Many(result.term)) if is_sequence else result


def _is_mask_of(key: Value, container: Unknown) -> bool:
    """Whether the key compares the container's entries, as in `x[(x > 0) & (x < 1)]`."""
    if not isinstance(key, Unknown) or key.operation is None:
        return False
    name, operands = key.operation
    if name in COMPARISONS:
        return any(operand is container for operand in operands)
    return name in ("__and__", "__or__", "__invert__") and any(
        _is_mask_of(part, container) for part in operands
    )


def _of_python_value(run: Machine, content: Value, key: Value) -> Value:
    if isinstance(key, Unknown):
        note_role(key, "index")
    match content:
        case ShapeHandle() if isinstance(key, int):
            return handles.dim_at(content, key)
        case ShapeHandle():
            return _of_python_value(run, handles.dims_of(content), key)
        case Many() if isinstance(key, int | DimensionHandle):
            return _item(content, key)
        case list() | tuple() | str() | dict():
            try:
                result: Value = content[key]
            except IndexError as error:
                raise ShapeError("an index is out of range") from error
            except (KeyError, TypeError, ValueError) as error:
                raise Undetermined from error
            return run.box(result) if isinstance(key, slice) and isinstance(content, list) else result
    raise Undetermined
