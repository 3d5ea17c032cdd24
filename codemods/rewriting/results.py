"""Which fields of a tuple result the code around a call uses."""

import ast
from dataclasses import dataclass

from codemods.matching.conditions import literal_value
from codemods.matching.references import Program
from codemods.matching.sites import Site
from codemods.matching.uses import loads_of
from codemods.syntax.scopes import Scope


@dataclass(frozen=True, slots=True)
class ResultUse:
    """`node` is `f(...)[0]`, `f(...).name`, or the assignment that unpacks the result into `targets`."""

    node: ast.AST
    indices: tuple[int, ...]
    targets: tuple[ast.expr, ...] = ()
    can_narrow: bool = False
    can_extend: bool = False

    def item(self, result: ast.expr, index: int) -> ast.expr:
        return ast.Subscript(result, ast.Constant(index), ast.Load())

    def field(self, result: ast.expr, index: int) -> ast.expr:
        """A field of `result`, selected as the code selects it."""
        match self.node:
            case ast.Attribute(attr=attr):
                return ast.Attribute(result, attr, ast.Load())
            case ast.Subscript(slice=position):
                return ast.Subscript(result, position, ast.Load())
        return self.item(result, index)


class Results:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._needed: dict[tuple[str, Scope], bool] = {}

    def use(self, site: Site) -> ResultUse | None:
        """None where the result is used whole, or in a way that hides which fields matter."""
        fields = site.offer.rule.fields
        match parent := self._program.scopes.parents.get(site.node) if site.call else None:
            case ast.Attribute(attr=attr, ctx=ast.Load()) if attr in fields:
                return ResultUse(parent, (fields.index(attr),))
            case ast.Subscript(value, position, ast.Load()) if value is site.node:
                if type(index := literal_value(position)) is int and -len(fields) <= index < len(fields):
                    return ResultUse(parent, (index % len(fields),))
            case ast.Assign([ast.Tuple(targets) | ast.List(targets) as whole]) if len(targets) == len(fields):
                if not any(isinstance(target, ast.Starred) for target in targets):
                    used = tuple(index for index, target in enumerate(targets) if self._is_read(target))
                    can_narrow = "#" not in self._program.source.segment(whole)
                    return ResultUse(
                        parent,
                        used or (0,),
                        tuple(targets),
                        can_narrow,
                        self._program.source.stands_alone(parent),
                    )
        return None

    def _is_read(self, target: ast.expr) -> bool:
        if not isinstance(target, ast.Name):
            return True
        bindings = self._program.scopes.bindings(target)
        if not bindings:
            return True
        key = (target.id, bindings[0].scope)
        if key not in self._needed:
            self._needed[key] = self._is_needed(*key)
        return self._needed[key]

    def _is_needed(self, name: str, scope: Scope) -> bool:
        if any(isinstance(binding.node, ast.Delete | ast.AugAssign) for binding in scope.names[name]):
            return True
        # Other modules can read a global or a class attribute, unless it is `_`.
        if name != "_" and not isinstance(scope.node, ast.FunctionDef | ast.AsyncFunctionDef):
            return True
        readers = [name] if name == "_" else [name, "locals", "vars", "eval"]
        return any(next(loads_of(reader, scope, self._program.scopes), None) for reader in readers)
