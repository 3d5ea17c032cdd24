"""Fill in a replacement with the arguments of a site.

The result is a built expression: a library name or builtin is one `Name` with dots in it, and each argument
is the program's own node.
"""

import ast
import builtins
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from inspect import Parameter, Signature
from typing import Any

from codemods.matching.arguments import Bound
from codemods.matching.conditions import UNKNOWN, Conditions, literal_value
from codemods.rewriting.effects import Effect, Effects, source_position
from codemods.rewriting.folding import flagged, fold
from codemods.rulebook.patterns import PREDICATES, local_names
from codemods.rulebook.rules import Rule
from codemods.syntax.nodes import dotted, full_name

_INDEX_MAKERS = (".s_", ".index_exp", ".ops.index")
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class Unfit(Exception):
    """A replacement cannot be used at this site. The message says why, if the user needs to know."""


class Defaults(Enum):
    """Which arguments to write out, of those that the caller did not pass."""

    REQUIRED = auto()
    DIFFERING = auto()
    ALL = auto()


@dataclass(slots=True)
class _Argument:
    keyword: str | None
    value: ast.expr | None
    is_optional: bool = False
    was_keyword: bool = False


@cache
def _names_in(template: ast.AST) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(template) if isinstance(node, ast.Name))


_locals_of = cache(local_names)


def renamed_keywords(keywords: list[ast.keyword], rule: Rule) -> list[ast.keyword]:
    names = dict(rule.keywords)
    kept = [keyword for keyword in keywords if keyword.arg not in rule.drop]
    renamed = [
        ast.keyword(names[k.arg], k.value) if k.arg in names else ast.keyword(k.arg, k.value) for k in kept
    ]
    if len({keyword.arg for keyword in renamed if keyword.arg}) < sum(
        bool(keyword.arg) for keyword in renamed
    ):
        raise Unfit("the call passes an argument under both its old and its new name")
    return renamed


class Filler:
    """Fills one template. `tested` collects the parameters whose literal values chose a branch."""

    def __init__(
        self,
        rule: Rule,
        conditions: Conditions,
        effects: Effects,
        signature_of: Callable[[str], Signature | None],
        defaults: Defaults,
    ) -> None:
        self.tested: set[str] = set()
        self.had_choice = False
        self._rule = rule
        self._bound: Bound = conditions.bound
        self._conditions = conditions
        self._effects = effects
        self._signature_of = signature_of
        self._defaults = defaults
        self._locals: dict[str, str] = {}

    def fill(self, template: ast.expr) -> ast.expr:
        self._locals = self._renamed(_locals_of(template))
        result: ast.expr = self._fill(template)
        return result

    def _renamed(self, names: set[str]) -> dict[str, str]:
        """A spelling for each name that the template binds, which captures nothing in the arguments."""
        if not names:
            return {}
        bound = self._bound
        arguments = (*bound.passed.values(), *bound.rest, *(option.value for option in bound.options))
        used = frozenset().union(*map(_names_in.__wrapped__, arguments))
        suffix = ""
        while not used.isdisjoint(name + suffix for name in names):
            suffix += "_"
        return {name: name + suffix for name in names}

    def _fill(self, node: Any) -> Any:
        match node:
            case list():
                return [each for item in node for each in self._spread(item)]
            case ast.Name(name) if name in self._locals:
                return ast.Name(self._locals[name], node.ctx)
            case ast.arg(name):
                return ast.arg(self._locals[name])
            case ast.Name(name) if name in self._bound.parameters:
                return self._parameter(name)
            case ast.Name() | ast.Attribute() if (parts := dotted(node)) and self._is_global(parts[0]):
                return full_name(".".join(["builtins", *parts] if hasattr(builtins, parts[0]) else parts))
            case ast.IfExp() | ast.BoolOp() if (chosen := self._choose(node)) is not node:
                return self._fill(chosen)
            case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name()) if (
                truth := self._truth(node)
            ) is not None:
                return ast.Constant(truth)
            case ast.Call(ast.Name(name)) if name in PREDICATES:
                raise Unfit(f"it is not known whether `{ast.unparse(node)}` holds here")
            case ast.Call(ast.Name("always" | "flagged" | "subscript" as name), [argument]):
                return self._helper(name, self._fill(argument))
            case ast.Call():
                call = self._call(node)
                return fold(call) or call
            case ast.AST():
                copy = type(node)(*(self._fill(getattr(node, field)) for field in node._fields))
                return (fold(copy) or copy) if isinstance(copy, ast.expr) else copy
        return node

    def _is_global(self, name: str) -> bool:
        return name not in self._locals and name not in self._bound.parameters

    def _spread(self, item: Any) -> list[Any]:
        match item:
            case ast.Starred(ast.Name(name)) if name in self._bound.parameters and self._bound.is_variadic(
                name
            ):
                return self._bound.rest
        return [self._fill(item)]

    def _parameter(self, name: str) -> ast.expr:
        if self._bound.is_variadic(name):
            return ast.Tuple(list(self._bound.rest), ast.Load())
        if argument := self._bound.passed.get(name):
            return argument
        if default := self._bound.default(name):
            filled: ast.expr = self._fill(default)
            return filled
        raise Unfit(f"the replacement needs `{name}`, which the call does not pass")

    def _truth(self, test: ast.expr) -> bool | None:
        truth = self._conditions.truth(test) if _names_in(test).isdisjoint(self._locals) else None
        if isinstance(test, ast.Call) and not _names_in(test) & PREDICATES:
            return None
        if truth is not None:
            self.tested |= _names_in(test)
        return truth

    def _choose(self, node: ast.expr) -> ast.expr:
        """The branch that literals select, or else the node itself."""
        match node:
            case ast.IfExp(test, body, orelse) if (truth := self._truth(test)) is not None:
                return self._choose(body if truth else orelse)
            case ast.BoolOp(op, [first, *others]) if (truth := self._truth(first)) is not None:
                if truth == isinstance(op, ast.Or):
                    return first
                return self._choose(ast.BoolOp(op, others) if len(others) > 1 else others[0])
        return node

    def _helper(self, name: str, argument: ast.expr) -> ast.expr:
        if name == "flagged":
            if indices := flagged(argument):
                return indices
            raise Unfit("the flags are not a literal list")
        if name == "subscript":
            qualified = self._conditions.scopes.qualified
            match argument:
                case ast.Subscript(maker, index) if (qualified(maker) or "").endswith(_INDEX_MAKERS):
                    return index
            raise Unfit
        return argument

    def _call(self, template: ast.Call) -> ast.Call:
        function = self._fill(template.func)
        signature = self._signature_of(function.id) if isinstance(function, ast.Name) else None
        parameters = signature.parameters if signature else {}
        slots = [parameter for parameter in parameters.values() if parameter.kind in _POSITIONAL]
        positional = [each for item in template.args for each in self._arguments(None, item)]
        named = [each for item in template.keywords for each in self._arguments(item.arg or "**", item.value)]
        if any(isinstance(argument.value, ast.Starred) for argument in positional):
            slots = []
        for index, argument in enumerate(positional):
            self._settle(argument, slots[index] if index < len(slots) else None)
        for argument in named:
            self._settle(argument, parameters.get(argument.keyword or ""))
        while positional and positional[-1].is_optional:
            positional.pop()
        cut = self._first_keyword(positional, named, slots)
        for argument, slot in zip(positional[cut:], slots[cut:], strict=False):
            argument.keyword = slot.name
        args = [argument.value for argument in positional[:cut] if argument.value]
        if len(args) < cut:
            raise Unfit("the call leaves out an argument that the replacement must pass by position")
        keywords = [
            ast.keyword(None if each.keyword == "**" else each.keyword, each.value)
            for each in _in_source_order([*positional[cut:], *named])
            if each.value and not each.is_optional
        ]
        return ast.Call(function, args, keywords)

    def _arguments(self, keyword: str | None, template: ast.expr) -> Iterator[_Argument]:
        bound, chosen = self._bound, self._choose(template)
        names = _names_in(template) & bound.parameters.keys()
        match chosen:
            case ast.Name(name) if keyword == "**" and name in names and bound.is_variadic(name):
                for option in renamed_keywords(bound.options, self._rule):
                    yield _Argument(option.arg or "**", option.value)
            case ast.Starred():
                yield from (_Argument(None, value) for value in self._spread(chosen))
            case ast.Constant() if chosen.value is ...:
                yield _Argument(keyword, None, is_optional=True)
            case ast.Name(name) if name in names and not (name in bound.passed or bound.is_variadic(name)):
                value = self._parameter(name) if bound.default(name) else None
                yield _Argument(keyword, value, is_optional=True)
            case _:
                value = self._fill(chosen)
                if isinstance(value, ast.IfExp) and ... in (
                    literal_value(value.body),
                    literal_value(value.orelse),
                ):
                    raise Unfit("whether an argument is needed depends on a value that is not a literal")
                is_default = (
                    names and names.isdisjoint(bound.passed) and not any(map(bound.is_variadic, names))
                )
                is_optional = bool(is_default) and "always" not in _names_in(template)
                was_keyword = isinstance(chosen, ast.Name) and chosen.id in bound.by_keyword
                yield _Argument(keyword, value, is_optional, was_keyword or is_optional)

    def _settle(self, argument: _Argument, parameter: Parameter | None) -> None:
        """Decide whether an argument that stems from defaults alone must be written after all."""
        if not argument.is_optional or argument.value is None:
            return
        value, is_computed = literal_value(argument.value), argument.was_keyword
        argument.was_keyword = False
        if parameter and parameter.default is Parameter.empty:
            argument.is_optional = False
        elif not (parameter and value is not UNKNOWN and parameter.default == value):
            is_known = parameter is not None and parameter.default is not ...
            is_telling = is_computed or (value is not None and argument.keyword != "name")
            self.had_choice |= is_telling
            least = Defaults.DIFFERING if is_known or is_computed else Defaults.ALL
            argument.is_optional = not (is_telling and self._defaults.value >= least.value)

    def _first_keyword(
        self, positional: list[_Argument], named: list[_Argument], slots: list[Parameter]
    ) -> int:
        """Where keywords start: after a gap, as the caller did, or to keep order."""
        if len(positional) > len(slots):
            return len(positional)
        earliest = sum(slot.kind is Parameter.POSITIONAL_ONLY for slot in slots)
        for index, argument in enumerate(positional):
            later = [each.value for each in (*positional[index + 1 :], *named) if each.value]
            overtakes = argument.value and any(self._overtakes(argument.value, other) for other in later)
            if index >= earliest and (argument.is_optional or argument.was_keyword or overtakes):
                return index
        return len(positional)

    def _overtakes(self, value: ast.expr, other: ast.expr) -> bool:
        first, second = source_position(value), source_position(other)
        if not (first and second and first > second):
            return False
        return Effect.clash(self._effects.of(value), self._effects.of(other))


def _in_source_order(arguments: list[_Argument]) -> list[_Argument]:
    """Sort the arguments that hold the caller's code, and leave the others in their places."""
    places = [argument.value and source_position(argument.value) for argument in arguments]
    ordered = iter(sorted((place, index) for index, place in enumerate(places) if place))
    return [
        arguments[next(ordered)[1]] if place else each for place, each in zip(places, arguments, strict=True)
    ]
