"""A cheap look at whether the verifier could show an expression to be a tensor, before it lifts code."""

import ast
import re
from collections.abc import Callable, Iterable
from functools import cached_property

from codemods.matching.references import Program
from codemods.syntax.nodes import children, is_from_source

_DEEPEST = 30
_NARROW = re.compile(r"(u?int|b?float)(8|16|32)|complex64|half|single|u?byte|u?short|[uif][124]")
_NOT_TENSORS = re.compile(
    r"as_list|device|dims?|dtype|(get_)?shape|item|name|ndim\w*|numel|numpy|size|tolist"
)


class TensorSources:
    """A tensor is known only if it stems from a modelled call or an annotation somewhere in the program."""

    def __init__(self, program: Program, has_model: Callable[[str], bool]) -> None:
        self._program = program
        self._has_model = has_model
        self._scopes = program.scopes
        self._answers: dict[object, bool] = {}
        self._depth = 0

    def may_give(self, node: ast.AST | None) -> bool:
        match node:
            case ast.Name():
                bindings = self._scopes.bindings(node) if is_from_source(node) else ()
                return bool(bindings) and self._any(bindings[0], (binding.node for binding in bindings))
            case ast.Call(function) if name := self._scopes.qualified(function):
                if name.startswith("builtins."):
                    return name != "builtins.len" and any(map(self.may_give, node.args))
                return self._program.leads_to_library(name) and self._has_model(name)
            case ast.Call(ast.Attribute(attr="long")):  # see `Library.own_methods`
                return True
            case ast.Call(function):
                return self.may_give(function)
            case ast.Attribute(ast.Name("self"), attr):
                return self._any(attr, self._members.get(attr, []))
            case ast.Attribute(value, attr):
                return not _NOT_TENSORS.fullmatch(attr) and self.may_give(value)
            case ast.arg(annotation=ast.expr() as annotation) | ast.AnnAssign(annotation=annotation):
                return not (self._scopes.qualified(annotation) or "").startswith("builtins.")
            case ast.FunctionDef(decorator_list=[]) | ast.Lambda():  # A decorator hides what it gives.
                return True
            case ast.Subscript(value) | ast.For(iter=value) | ast.comprehension(iter=value):
                return self.may_give(value)
            case ast.Assign(value=given) | ast.AugAssign(value=given) | ast.NamedExpr(value=given):
                return self.may_give(given)
            case ast.expr():
                return any(self.may_give(child) for child in children(node) if isinstance(child, ast.expr))
        return False

    def _any(self, variable: object, sources: Iterable[ast.AST]) -> bool:
        if self._depth > _DEEPEST:
            return True
        if variable not in self._answers:
            self._answers[variable] = False  # a variable that feeds itself gains nothing by it
            self._depth += 1
            self._answers[variable] = any(map(self.may_give, sources))
            self._depth -= 1
        return self._answers[variable]

    @cached_property
    def _members(self) -> dict[str, list[ast.AST]]:
        """The methods, and the assignments to attributes of `self`, by name."""
        members: dict[str, list[ast.AST]] = {}
        for node in self._scopes.statements_of(ast.FunctionDef, ast.Assign, ast.AnnAssign):
            match node:
                case ast.FunctionDef(name) | ast.AnnAssign(ast.Attribute(attr=name)):
                    members.setdefault(name, []).append(node)
                case ast.Assign([ast.Attribute(attr=name), *_]):
                    members.setdefault(name, []).append(node)
        return members


class NarrowSources(TensorSources):
    """A tensor is known to have a dtype of less than 64 bits only if it stems from code that names one."""

    def may_give(self, node: ast.AST | None) -> bool:
        match node:
            case ast.Attribute(attr=word) | ast.Name(word) | ast.Constant(str(word)) if _NARROW.fullmatch(
                word
            ):
                return True
            case ast.Call(ast.Name() as function) if not self._scopes.qualified(function):
                return False
            case ast.Call(function, arguments, keywords):
                return any(map(self.may_give, (function, *arguments, *(each.value for each in keywords))))
            case ast.arg() | ast.FunctionDef() | ast.Lambda():
                return False
        return super().may_give(node)
