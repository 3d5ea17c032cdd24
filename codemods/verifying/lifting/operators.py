"""Python's operators: on tensors through the library's models, on anything else as Python has them."""

import operator
from collections.abc import Sequence
from dataclasses import replace

from codemods.libraries.arguments import Unmodelled, is_none, is_true, note_role, plain_term
from codemods.libraries.models.common import identical
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, ShapeError, Undetermined, current, decided, derive, options, truth
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import category
from codemods.shapes.graph import build, copy
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.ops.elementwise import cast
from codemods.shapes.terms import Term, gathered, term
from codemods.shapes.values import (
    SCALARS,
    DTypeName,
    Many,
    Named,
    Real,
    Symbolic,
    Tensor,
    Unknown,
    Value,
    number_term,
)
from codemods.verifying.lifting.machine import Box, Escaped, Machine

COMPARISONS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}
_POLYNOMIAL = {"__add__", "__sub__", "__mul__", "__floordiv__", "__mod__", "__neg__"}
_CONSTANTS = (bool, int, float, complex, str, bytes, type(None))
_MOST_POSTPONED = 24
_MOST_ITEMS = 256


def is_tensor(value: Value) -> bool:
    """Whether the value is a tensor, or an unknown that the code uses as one."""
    if isinstance(value, Unknown):
        return "tensor" in current().roles.get(value.term, ())
    return isinstance(value, Tensor)


def condition(run: Machine, value: Value) -> bool | Choice[bool]:
    content = run.content(value)
    return is_true(Unknown(content.term) if isinstance(content, Named) else content)


def negated(value: bool | Choice[bool]) -> bool | Choice[bool]:
    return derive(operator.not_, value)


def undetermined(run: Machine, name: str, operands: Sequence[Value], open_point: Undetermined) -> Unknown:
    """The result of something without side effects that cannot be worked out."""
    key = term(name, *map(run.identify, operands), current().epoch)
    current().doubt(key, open_point.question)
    return Unknown(key)


def unmodelled_member(run: Machine, name: str, arguments: Sequence[Value]) -> Unknown:
    """A tensor's method that has no model for this use. It may differ unless the versions share a model."""
    full = f"{run.api.library.tensor}.{name}"
    run.unmodelled.append(full)
    run.may_reject_inputs = True
    identity: Term | str = full
    if model := run.api.member(name):
        identity = term("model", run.versions.new.core(model), name)
    elif run.versions.old is not run.versions.new:
        identity = term("unmodelled", full, run.api.tested)
    return run.opaque(f"`{full}`, which has no model for this use", identity, *map(run.escape, arguments))


def as_key(run: Machine, value: Value) -> Value:
    """A value that is hashed or searched for. For a tensor, that changes with the meaning of `==`."""
    if not isinstance(value, Tensor) or run.visits is not None:
        return value
    before, new = run.versions.old.member("__eq__"), run.versions.new
    is_kept = (before and new.core(before)) is new.member("__eq__")
    return value if is_kept else unmodelled_member(run, "__hash__", [value])


def apply_member(run: Machine, name: str, operands: Sequence[Value]) -> Value:
    try:
        result = run.caller.operate(name, [run.frozen(operand) for operand in operands])
    except Unmodelled:
        return unmodelled_member(run, name, operands)
    if run.guarded:
        run.effect(run.api.member(name), *map(run.identify, operands))
    return run.thawed(result)


def _weight(value: Value) -> int:
    return 1 + sum(map(_weight, value.operation[1])) if isinstance(value, Unknown) and value.operation else 1


def postponed(run: Machine, name: str, operands: tuple[Value, ...]) -> Value:
    """An operator on unknowns. Its term names the model, which applies if they turn out to be tensors."""
    for operand in operands:
        if isinstance(operand, Unknown):
            note_role(operand, "operand")
    model = run.api.member(name)
    meaning = run.versions.new.core(model) if model else run.api.tested
    result = Unknown(term(name, meaning, *map(run.identify, operands), current().epoch), (name, operands))
    run.postponed.append(result.term)
    return result if _weight(result) <= _MOST_POSTPONED else forced(run, result, Unknown(result.term))


def forced(run: Machine, value: Value, otherwise: Value = None) -> Value:
    """A postponed operator, applied to tensors. When only facts are gathered, nothing is assumed."""
    if isinstance(value, Unknown) and value.operation and run.visits is None:
        try:
            reader, is_comparison = run.caller.reader, value.operation[0] in COMPARISONS
            return reader.applied(value) if is_comparison else reader.operand(value)
        except (Unmodelled, Undetermined):
            pass
    return value if otherwise is None else otherwise


def operate(run: Machine, name: str, *operands: Value) -> Value:
    values = [run.content(operand) for operand in operands]
    if name in ("__eq__", "__ne__") and (answer := _equal_without_tensors(run, *values)) is not None:
        return answer if name == "__eq__" else negated(answer)
    if name in ("__eq__", "__ne__") and all(map(is_tensor, values)):  # it may compare objects
        return apply_member(run, name, operands)
    if any(isinstance(value, Tensor) for value in values) and not any(isinstance(v, str) for v in values):
        return apply_member(run, name, operands)
    try:
        if all(isinstance(value, (*SCALARS, Choice)) for value in values):
            return _on_numbers(name, values)
        if all(isinstance(value, (*SCALARS, Choice, Unknown)) for value in values):
            return postponed(run, name, tuple(values))
        return _on_sequences(run, name, values)
    except Undetermined as open_point:
        result = undetermined(run, name, operands, open_point)
        if name in COMPARISONS:
            return truth(result.term)
        is_list = name in ("__add__", "__mul__") and any(isinstance(v, list | Many) for v in values)
        holds_tensors = any(is_tensor(value) for value in values)
        return run.box(Many(result.term)) if is_list and not holds_tensors else result


def _is_dtype(value: Value) -> bool:
    if isinstance(value, Choice):
        return all(isinstance(option, str) for option in options(value))
    return isinstance(value, DTypeName)


def _equal_without_tensors(run: Machine, a: Value, b: Value) -> bool | Choice[bool] | None:
    if _is_dtype(a) or _is_dtype(b):
        left, right = (value if _is_dtype(value) else run.api.dtype(value) for value in (a, b))
        if left is not None and right is not None:
            return derive(operator.eq, left, right)
    elif isinstance(a, _CONSTANTS) and isinstance(b, _CONSTANTS):
        return bool(a == b)
    elif not any(isinstance(value, str | None | Named) for value in (a, b)):
        return None
    return truth(gathered("equal", run.identify(a), run.identify(b)))


def _on_numbers(name: str, values: list[Value]) -> Value:
    function = getattr(operator, name)
    if any(isinstance(value, Choice) for value in values):
        if all(isinstance(value, int | Choice) for value in values) and name in COMPARISONS | {
            "__add__",
            "__sub__",
        }:
            return derive(function, *values)
        values = [decided(value) for value in values]
    if all(isinstance(value, int | float | complex) for value in values):
        if name in ("__pow__", "__lshift__", "__mul__") and max(map(abs, values)) > 2**64:
            raise Undetermined
        if name in ("__pow__", "__lshift__") and abs(values[1]) > _MOST_ITEMS:
            raise Undetermined
        try:
            return function(*values)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise Undetermined from error
    integers = all(isinstance(value, int | DimensionHandle) for value in values)
    if integers and name in _POLYNOMIAL:
        return function(*values)
    if integers and name in COMPARISONS:
        a, b = values
        if name in ("__eq__", "__ne__"):
            answer = dimensions.equal(a, b)
        else:
            answer = dimensions.at_least(*((a, b) if name in ("__ge__", "__lt__") else (b, a)))
        return answer if name in ("__eq__", "__ge__", "__le__") else negated(answer)
    if name == "__pow__" and isinstance(values[1], float) and values[1] == 0.5:
        return Real(term("sqrt", number_term(values[0])))
    key = term(name, *map(plain_term, values))
    if name in COMPARISONS:
        return truth(key)
    stays_whole = (
        integers
        and name != "__truediv__"
        and (name != "__pow__" or dimensions.at_least(values[1], 0) is True)
    )
    return dimensions.integer(key) if stays_whole else Real(key)


def _on_sequences(run: Machine, name: str, values: list[Value]) -> Value:
    values = [handles.dims_of(value) if isinstance(value, ShapeHandle) else value for value in values]
    match name, values:
        case "__add__", [list() as a, list() as b] if len(a) + len(b) <= _MOST_ITEMS:
            return run.box(a + b)
        case "__add__", [tuple() as a, tuple() | list() as b] | [list() as a, tuple() as b]:
            return (*a, *b)
        case "__add__", [str() as text, str() as more] if len(text) + len(more) <= _MOST_ITEMS:
            return text + more
        case "__mul__", [list() | tuple() as a, int() as n] | [int() as n, list() | tuple() as a]:
            if len(a) * n <= _MOST_ITEMS:
                return run.box(a * n) if isinstance(a, list) else a * n
        case "__mul__", [list() | tuple(), Choice() as count] | [Choice() as count, list() | tuple()]:
            return _on_sequences(run, name, [decided(count) if value is count else value for value in values])
        case "__eq__" | "__ne__", [tuple() as a, tuple() as b]:
            if all(isinstance(item, int | DimensionHandle) for item in (*a, *b)):
                return (a == b) == (name == "__eq__")
    raise Undetermined


def same_object(run: Machine, a: Value, b: Value) -> bool | Choice[bool]:
    if a is None or b is None:
        return is_none(b if a is None else a)
    if isinstance(a, bool) and isinstance(b, bool):
        return a is b
    return a is b or identical(run.frozen(a), run.frozen(b))


def contains(run: Machine, container: Value, item: Value) -> bool | Choice[bool]:
    content = run.content(container)
    if isinstance(content, list | tuple | dict) and isinstance(item, (*_CONSTANTS, Choice)):
        members = [run.api.dtype(member) if _is_dtype(item) else member for member in content]
        if all(
            isinstance(member, _CONSTANTS) and (member is not None or not _is_dtype(item))
            for member in members
        ):
            return derive(operator.contains, tuple(members), item)
    return truth(term("contains", run.identify(container), run.identify(item), current().epoch))


def in_place(run: Machine, name: str, target: Value, operand: Value) -> Value:
    """An augmented assignment. A list or a mutable tensor changes for everyone who holds it."""
    result = operate(run, name, target, operand)
    if isinstance(target, Box):
        content = run.content(result)
        if isinstance(run.variables.get(target), Escaped) or not isinstance(content, list | Many):
            run.effect(name, run.escape(target), run.escape(operand))
        else:
            run.write(target, content)
        return target
    if (
        isinstance(target, Unknown)
        and not isinstance(operand, Tensor | Symbolic | Box)
        and not is_tensor(target)
    ):
        run.effect(name, target.term, run.identify(operand))
        return result
    if isinstance(target, Tensor | Unknown) and run.api.library.mutable:
        return write_into(run, target, result)
    return result


def write_into(run: Machine, target: Tensor | Unknown, result: Value) -> Value:
    """Store a result in a tensor's memory."""
    if isinstance(result, Tensor):
        result = _written_into(run.caller.reader.tensor(target), result)
    run.effect("write", target.term, run.exposed(target), run.identify(forced(run, result)))
    return result


def _fits(target: str, result: str) -> bool:
    if category(result) > category(target):
        raise ShapeError(f"{result} cannot be written into {target}")
    return True


def _written_into(target: Tensor, result: Tensor) -> Tensor:
    derive(_fits, target.dtype, result.dtype)
    stored = build("Assign", [result], target.dtype, handles.merge(target.shape, result.shape))
    return replace(stored, storage=target.storage, assumed=target.assumed)


def overwritten(target: Tensor, result: Tensor) -> Tensor:
    """Store a result in memory that nothing else has, which is no side effect."""
    _written_into(target, result)
    return copy(cast(result, target.dtype))
