"""The closed `when` language. Every answer is True, False or None, which means unknown."""

import ast
import operator
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from codemods.matching.arguments import Bound
from codemods.matching.origins import (
    ends_with,
    lists_given,
    lists_variables,
    stems_from,
    text_ends_with,
    text_parts,
)
from codemods.matching.placeholders import Placeholders
from codemods.matching.uses import result_is
from codemods.rulebook.patterns import RESULT_PREDICATES, parse_expression
from codemods.syntax.nodes import dotted, is_from_source, is_under
from codemods.syntax.scopes import Scopes

UNKNOWN: Any = object()
COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: lambda a, b: type(a) is type(b) and a == b,
    ast.IsNot: lambda a, b: type(a) is not type(b) or a != b,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}
_KINDS: dict[str, tuple[type, ...]] = {
    "is_int": (int,),
    "is_number": (int, float, complex),
    "is_bool": (bool,),
    "is_string": (str,),
    "is_list": (list, tuple),
    "is_generator": (Generator,),
    "is_iterator": (Iterator, Generator),
}
_RESULTS: dict[str, type] = {
    **{f"builtins.{kind.__name__}": kind for kind in (int, float, str, list, tuple)},
    **{f"builtins.{name}": Iterator for name in ("enumerate", "filter", "iter", "map", "reversed", "zip")},
    "builtins.len": int,
    "builtins.sorted": list,
}


@dataclass(frozen=True, slots=True)
class _Named:
    """An imported object, of which only the name is known."""

    name: str


def literal_value(node: ast.AST) -> Any:
    """The value of a literal, or `UNKNOWN`."""
    if isinstance(node, ast.Constant):
        return node.value
    if not isinstance(node, ast.UnaryOp | ast.Tuple | ast.List | ast.Dict):
        return UNKNOWN
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNKNOWN


def items_of(node: ast.expr | None) -> list[ast.expr] | None:
    """The items of a list or tuple display whose length is plain to see."""
    if isinstance(node, ast.List | ast.Tuple) and not any(
        isinstance(item, ast.Starred) for item in node.elts
    ):
        return node.elts
    return None


def every(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


def negated(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


@dataclass(frozen=True, slots=True)
class Conditions:
    """Evaluates conditions on the arguments of one call."""

    bound: Bound
    scopes: Scopes
    is_tensor: Callable[[ast.expr], bool | None]
    result: ast.expr | None = None
    file_uses: Callable[[str], bool | None] = lambda name: None
    placeholders: Placeholders | None = None

    def holds(self, text: str) -> bool | None:
        return self.truth(parse_expression(text))

    def truth(self, node: ast.expr) -> bool | None:
        match node:
            case ast.BoolOp(ast.And(), values):
                return every(map(self.truth, values))
            case ast.BoolOp(ast.Or(), values):
                return negated(every(negated(self.truth(value)) for value in values))
            case ast.UnaryOp(ast.Not(), operand):
                return negated(self.truth(operand))
            case ast.Compare(left, ops, rights):
                return every(map(self._compare, [left, *rights], ops, rights))
            case ast.Call(ast.Name("surely"), [condition]):
                return bool(self.truth(condition))
            case ast.Call(ast.Name("file_uses"), [dotted_name]):
                return self.file_uses(ast.unparse(dotted_name))
            case ast.Call(ast.Name("made_by"), [ast.Name(name), module]):
                maker = self._maker(self.bound.passed[name]) if name in self.bound.passed else None
                return (maker is not None and is_under(maker, ast.unparse(module))) or None
            case ast.Call(ast.Name("stems_from" | "ends_with" as function), [ast.Name(name), origin]):
                argument = self.bound.passed.get(name)
                test = stems_from if function == "stems_from" else ends_with
                return argument is not None and test(argument, ast.unparse(origin), self.scopes)
            case ast.Call(ast.Name("has_suffix"), [ast.Name(name), ast.Constant(str(suffix))]):
                argument = self.bound.passed.get(name)
                return text_ends_with(argument, suffix, self.scopes) if argument else None
            case ast.Call(ast.Name(function), []) if function in RESULT_PREDICATES:
                return result_is(function, self.result, self.scopes) if self.result else None
            case ast.Call(ast.Name(function), [ast.Name(name)]) if function != "len":
                is_known = name in self.bound.parameters and name not in self.bound.hidden
                return self._predicate(function, name) if is_known else None
        value = self._value(node)
        return None if value is UNKNOWN or isinstance(value, _Named) else bool(value)

    def _argument(self, name: str) -> ast.expr | None:
        return None if name in self.bound.hidden else self.bound.passed.get(name) or self.bound.default(name)

    def _items(self, name: str) -> list[ast.expr] | None:
        return items_of(ast.List(self.bound.rest) if self.bound.is_variadic(name) else self._argument(name))

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name in self.bound.parameters:
                argument = self._argument(name)
                if argument is None:
                    return UNKNOWN
                if name not in self.bound.passed and (parts := dotted(argument)):
                    return _named(parts)
                if is_from_source(argument) and (qualified := self.scopes.qualified(argument)):
                    return _Named(qualified)
                return literal_value(argument)
            case ast.Call(ast.Name("len"), [ast.Name(name)]) if name in self.bound.parameters:
                return UNKNOWN if (items := self._items(name)) is None else len(items)
            case ast.Subscript(ast.Name(name), position) if name in self.bound.parameters:
                items, index = self._items(name) or [], literal_value(position)
                is_there = type(index) is int and -len(items) <= index < len(items)
                return literal_value(items[index]) if is_there else UNKNOWN
            case ast.Tuple(items) | ast.List(items):
                values = [self._value(item) for item in items]
                return (
                    UNKNOWN if UNKNOWN in values else values if isinstance(node, ast.List) else tuple(values)
                )
        parts = dotted(node)
        return _named(parts) if parts and parts[0] not in self.bound.parameters else literal_value(node)

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> bool | None:
        first, second = self._value(left), self._value(right)
        if (
            second is None
            and isinstance(left, ast.Name)
            and left.id in self.bound.passed
            and first is UNKNOWN
        ):
            first = self._type(self.bound.passed[left.id]) or UNKNOWN
        if isinstance(first, str) and isinstance(op, ast.In) and second is UNKNOWN:
            text = self.bound.passed.get(right.id) if isinstance(right, ast.Name) else None
            return (text is not None and any(first in part for part in text_parts(text, self.scopes))) or None
        if first is UNKNOWN or second is UNKNOWN:
            return None
        try:
            answer = COMPARISONS[type(op)](first, second)
        except TypeError:
            return None
        # An imported name can hold any value, so only a match is an answer.
        is_match = answer == isinstance(op, ast.Eq | ast.Is | ast.In)
        return answer if is_match or not isinstance(first, _Named) else None

    def _predicate(self, function: str, name: str) -> bool | None:
        argument = self._argument(name)
        if function == "passed":
            if self.bound.is_variadic(name):
                is_rest = self.bound.parameters[name].kind.name == "VAR_POSITIONAL"
                return bool(self.bound.rest if is_rest else self.bound.options)
            return name in self.bound.passed
        if function == "by_keyword":
            return name in self.bound.by_keyword
        if function == "literal":
            return argument is not None and literal_value(argument) is not UNKNOWN
        if function == "lists_variables":
            return name in self.bound.passed and lists_variables(self.bound.passed[name], self.scopes)
        if function == "may_be_list":
            return name in self.bound.passed and bool(lists_given(self.bound.passed[name], self.scopes))
        if function in ("is_concrete", "is_placeholder", "is_symbolic"):
            ask = getattr(self.placeholders or Placeholders(self.scopes), function)
            return ask(self.bound.passed[name]) if name in self.bound.passed else function == "is_concrete"
        if function != "is_tensor" and function not in _KINDS:
            return None
        if argument is None:
            return False
        if kind := self._type(argument):
            return kind in _KINDS.get(function, ())
        if function == "is_iterator":
            return self._is_view(argument)
        if function == "is_generator":
            return False
        if function == "is_tensor" and name in self.bound.passed and is_from_source(argument):
            return self.is_tensor(argument)
        return None

    def _is_view(self, node: ast.expr, depth: int = 0) -> bool:
        """By the method's name alone, so it is no evidence of a type: sparse tensors have `values()` too."""
        match node:
            case ast.Call(ast.Attribute(_, "keys" | "values" | "items"), [], []):
                return True
            case ast.Name() if depth < 8 and (assigned := self.scopes.only_value(node)):
                return self._is_view(assigned, depth + 1)
        return False

    def _maker(self, node: ast.expr, depth: int = 0) -> str | None:
        """The function whose call starts an expression such as `np.array(x).astype(t)[0]`."""
        match node:
            case ast.Call(function) if name := self.scopes.qualified(function):
                return name
            case ast.Call(ast.Attribute(inner)) | ast.Subscript(inner):
                return self._maker(inner, depth)
            case ast.Name() if depth < 8 and (assigned := self.scopes.only_value(node)):
                return self._maker(assigned, depth + 1)
        return None

    def _type(self, node: ast.expr, depth: int = 0) -> type | None:
        """The Python type that an expression has by its syntax."""
        if (value := literal_value(node)) is not UNKNOWN:
            return type(value)
        match node:
            case ast.List() | ast.ListComp():
                return list
            case ast.Tuple():
                return tuple
            case ast.GeneratorExp():
                return Generator
            case ast.JoinedStr():
                return str
            case ast.Call(function):
                return _RESULTS.get(self.scopes.qualified(function) or "")
            case ast.BinOp(left, ast.Add() | ast.Sub(), right) if depth < 8:
                kind = self._type(left, depth + 1)
                return kind if kind is self._type(right, depth + 1) else None
            case ast.Name() if depth < 8 and (assigned := self.scopes.only_value(node)):
                kind = self._type(assigned, depth + 1)
                return None if kind is type(None) else kind
        return None


def _named(parts: list[str]) -> _Named:
    return _Named(".".join(parts if len(parts) > 1 else ["builtins", *parts]))
