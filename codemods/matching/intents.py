"""Code that means an old form which the new version still has: a test of its error, or a table of APIs."""

import ast
import re

from codemods.syntax.nodes import dotted
from codemods.syntax.scopes import Scopes

_EXPECTS_ERROR = re.compile(r"raises|assert_?[rR]aises\w*")
_EXPECTS_WARNING = re.compile(r"warns|deprecated_call|assert_?([wW]arns|deprecated)\w*")


def is_on_purpose(node: ast.AST, is_deprecated: bool, scopes: Scopes) -> bool:
    """A deprecated form still works, so a test that expects an error of it is about something else."""
    expects = _EXPECTS_WARNING if is_deprecated else _EXPECTS_ERROR
    if any(expects.fullmatch((dotted(each.func) or [""])[-1]) for each in _checks(node, scopes)):
        return True
    return is_deprecated and isinstance(node, ast.Name | ast.Attribute) and _is_compared(node, scopes)


def _checks(node: ast.AST, scopes: Scopes) -> list[ast.Call]:
    """The calls that may check what an expression does: in a `with` around it, or of a lambda of it."""
    parent = scopes.parent(node)
    match parent, parent and scopes.parent(parent):
        case ast.Expr(), ast.With(items):
            return [item.context_expr for item in items if isinstance(item.context_expr, ast.Call)]
        case ast.Lambda(), ast.Call() as call:
            return [call]
    return []


def _is_compared(node: ast.AST, scopes: Scopes) -> bool:
    """Whether the object itself matters, which its successor is not."""
    match parent := scopes.parent(node):
        case ast.Compare() | ast.Set():
            return True
        case ast.Dict(keys):
            return node in keys
        case ast.Tuple() | ast.List():
            return _is_compared(parent, scopes)
    return False
