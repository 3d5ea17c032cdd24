"""The builtins, `math` functions and container methods that shape-handling code uses.

Each raises `Undetermined` for arguments that it cannot follow.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from codemods.libraries.arguments import Unmodelled, is_list
from codemods.shapes import dimensions, handles
from codemods.shapes.context import Choice, Undetermined, current, truth
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.terms import term
from codemods.shapes.values import (
    TYPED,
    Many,
    Named,
    Real,
    Tensor,
    Unknown,
    Value,
    as_float,
    number_term,
    term_of,
)
from codemods.verifying.lifting import sequences
from codemods.verifying.lifting.branches import fork
from codemods.verifying.lifting.loops import MOST_UNROLLED
from codemods.verifying.lifting.machine import Box, Escaped, Machine
from codemods.verifying.lifting.operators import apply_member, condition, is_tensor, operate

_WHOLE = {"ceil", "floor", "trunc", "factorial", "gcd"}
_REAL = {"sqrt", "log", "log2", "log10", "exp", "pow", "sin", "cos", "tan", "tanh", "fabs"}


def _length(run: Machine, value: Value) -> Value:
    content = run.content(value)
    if isinstance(content, ShapeHandle):
        return handles.rank_of(content)
    if is_tensor(content):
        return apply_member(run, "__len__", [content])
    if isinstance(content, Unknown):
        return dimensions.natural(term("length", term("items", content.term, current().epoch)))
    parts = sequences.items(run, content)
    return parts.length if isinstance(parts, Many) else len(parts)


def _range(run: Machine, *bounds: Value) -> Value:
    numbers = [run.caller.reader.integer(run.frozen(bound)) for bound in bounds]
    whole = [number for number in numbers if isinstance(number, int)]
    if len(whole) == len(numbers) and 0 not in whole[2:] and not range(*whole)[MOST_UNROLLED:]:
        return tuple(range(*whole))
    key = term("range", term_of(numbers))
    return Many(key, dimensions.integer(key))


def _zip(run: Machine, *iterables: Value, strict: Value = False) -> Value:
    columns = [sequences.items(run, iterable) for iterable in iterables]
    if strict is False and not any(isinstance(column, Many) for column in columns):
        return tuple(zip(*columns, strict=False))
    key = term("zip", run.identify(strict), *map(run.identify, columns))
    return Many(
        key, tuple(column.element if isinstance(column, Many) else Unknown(key) for column in columns)
    )


def _enumerate(run: Machine, iterable: Value, start: Value = 0) -> Value:
    parts = sequences.items(run, iterable)
    if not isinstance(parts, Many) and isinstance(start, int):
        return tuple(enumerate(parts, start))
    key = term("enumerate", run.identify(parts), run.identify(start))
    return Many(key, (dimensions.integer(key), parts.element if isinstance(parts, Many) else Unknown(key)))


def _list(run: Machine, iterable: Value = ()) -> Value:
    parts = sequences.items(run, iterable)
    return run.box(parts if isinstance(parts, Many) else list(parts))


def _tuple(run: Machine, iterable: Value = ()) -> Value:
    parts = sequences.items(run, iterable)
    return parts if isinstance(parts, Many) else tuple(parts)


def _reversed(run: Machine, iterable: Value) -> Value:
    parts = sequences.items(run, iterable)
    return (
        Many(term("reversed", parts.term), parts.element, parts.length)
        if isinstance(parts, Many)
        else parts[::-1]
    )


def _known(run: Machine, iterable: Value) -> Sequence[Value]:
    content = run.content(iterable)
    parts = handles.dims_of(content) if isinstance(content, ShapeHandle) else sequences.items(run, content)
    if isinstance(parts, Many):
        raise Undetermined
    return parts


def _sum(run: Machine, iterable: Value, start: Value = 0) -> Value:
    return reduce(lambda total, item: operate(run, "__add__", total, item), _known(run, iterable), start)


def _product(run: Machine, iterable: Value) -> Value:
    return reduce(lambda total, item: operate(run, "__mul__", total, item), _known(run, iterable), 1)


def _product_of_sizes(run: Machine, iterable: Value) -> Value:
    if isinstance(iterable, Tensor | Unknown):
        raise Undetermined
    sizes = _known(run, iterable)
    if not all(isinstance(size, int | DimensionHandle) for size in sizes):
        raise Undetermined
    return dimensions.product(sizes) if sizes else 1.0


def _extreme(function: Callable[[Value, Value], Value], beats: str) -> Callable[..., Value]:
    def pick(run: Machine, *values: Value) -> Value:
        parts = _known(run, values[0]) if len(values) == 1 else values
        if parts and all(isinstance(part, int | DimensionHandle) for part in parts):
            return reduce(function, parts)
        if len(parts) != 2 or run.visits is not None or not all(isinstance(part, TYPED) for part in parts):
            raise Undetermined
        first, second = parts
        return fork(run, condition(run, operate(run, beats, second, first)), lambda: second, lambda: first)

    return pick


def _check_conversion(run: Machine, method: str, value: Value) -> None:
    if is_tensor(value) and run.api.member(method):
        apply_member(run, method, [value])


def _int(run: Machine, value: Value) -> Value:
    if isinstance(value, int | DimensionHandle) or (isinstance(value, float) and math.isfinite(value)):
        return value if isinstance(value, DimensionHandle) else int(value)
    _check_conversion(run, "__int__", value)
    return dimensions.integer(term("int", run.identify(value), current().epoch))


def _float(run: Machine, value: Value) -> Value:
    if isinstance(value, Tensor) and isinstance(value.value, int | float | Real) and value.dtype == "float64":
        value = value.value
    if isinstance(value, int | float) or (isinstance(value, str) and value.lstrip("+-") in ("inf", "nan")):
        return float(value)
    if isinstance(value, DimensionHandle):
        return as_float(value)
    _check_conversion(run, "__float__", value)
    return value if isinstance(value, Real) else Real(term("float", run.identify(value), current().epoch))


def _abs(run: Machine, value: Value) -> Value:
    if isinstance(value, int | float):
        return abs(value)
    if isinstance(value, Tensor | Unknown):
        return apply_member(run, "__abs__", [value]) if is_tensor(value) else operate(run, "__abs__", value)
    raise Undetermined


def _isinstance(run: Machine, value: Value, classes: Value) -> bool | Choice[bool]:
    listed = classes if isinstance(classes, tuple) else (classes,)
    names = {item.name if isinstance(item, Named) else "?" for item in listed}
    content = run.content(value)
    if isinstance(content, Unknown) and names == {"builtins.list", "builtins.tuple"}:
        return is_list(content)
    if isinstance(content, Tensor) and not content.assumed:
        if names == {run.api.library.tensor}:
            return True
        if names <= {"builtins.list", "builtins.tuple", "builtins.dict"}:
            return False
    own = {f"builtins.{kind.__name__}" for kind in type(content).__mro__}
    if type(content) in (list, dict, str, bool, int, float, type(None)):
        if names & own:
            return True
        if all(name.startswith("builtins.") for name in names):
            return False
    return truth(term("isinstance", run.identify(value), run.identify(classes)))


def _math(name: str) -> Callable[..., Value]:
    def compute(run: Machine, *values: Value) -> Value:
        numbers = [run.caller.reader.number(run.frozen(value)) for value in values]
        if all(isinstance(number, int | float) for number in numbers):
            return getattr(math, name)(*numbers)
        key = term(name, *map(number_term, numbers))
        return dimensions.integer(key) if name in _WHOLE else Real(key)

    return compute


def _slice(run: Machine, *bounds: Value) -> Value:
    return slice(*bounds)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "builtins.abs": _abs,
    "builtins.bool": condition,
    "builtins.enumerate": _enumerate,
    "builtins.float": _float,
    "builtins.int": _int,
    "builtins.isinstance": _isinstance,
    "builtins.len": _length,
    "builtins.list": _list,
    "builtins.max": _extreme(dimensions.maximum, "__gt__"),
    "builtins.min": _extreme(dimensions.minimum, "__lt__"),
    "builtins.range": _range,
    "builtins.reversed": _reversed,
    "builtins.slice": _slice,
    "builtins.sum": _sum,
    "builtins.tuple": _tuple,
    "builtins.xrange": _range,
    "builtins.zip": _zip,
    "math.prod": _product,
    "numpy.prod": _product_of_sizes,
    "six.moves.range": _range,
    "six.moves.xrange": _range,
    "six.moves.zip": _zip,
    **{f"math.{name}": _math(name) for name in _WHOLE | _REAL},
}
CONSTANTS = {f"math.{name}": getattr(math, name) for name in ("pi", "e", "inf", "nan", "tau")}


def call_function(
    run: Machine, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    try:
        return FUNCTIONS[name](run, *arguments, **keywords)
    except (Unmodelled, TypeError, ValueError, ArithmeticError) as error:
        raise Undetermined from error


def call_method(run: Machine, receiver: Value, name: str, arguments: Sequence[Value]) -> Value:
    """A method of a list, a dict or a shape."""
    content = run.content(receiver)
    if isinstance(content, tuple | ShapeHandle) and name == "as_list" and not arguments:
        return _list(run, content)
    if not isinstance(receiver, Box) or isinstance(run.variables.get(receiver), Escaped):
        raise Undetermined
    match content, name, arguments:
        case list() | Many(), "append" | "extend", [more]:
            added = [more] if name == "append" else sequences.items(run, more)
            if isinstance(content, list) and not isinstance(added, Many):
                run.write(receiver, [*content, *added])
            else:  # what goes into a list of unknown length is out of sight
                key = term("extended", run.escape(content), run.escape(added))
                run.write(receiver, Many(key))
            return None
        case list(), "insert", [int() as place, item]:
            run.write(receiver, [*content[:place], item, *content[place:]])
            return None
        case list(), "pop", [] if content:
            run.write(receiver, content[:-1])
            return content[-1]
        case dict(), "items" | "keys" | "values", []:
            return tuple(getattr(content, name)())
        case dict(), "get", [str() | int() as key, *default] if len(default) < 2:
            return content.get(key, *default)
    raise Undetermined
