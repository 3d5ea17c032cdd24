"""What the code around a call does with its result, for the conditions that take no argument."""

import ast
import re
from collections.abc import Iterator

from codemods.syntax.scopes import Scope, Scopes

_WRITERS = re.compile(r"update|assign|set_|scatter|gradient|watch|[Vv]ariable|_$")
_PLAIN_ATTRIBUTES = frozenset({"shape", "dtype", "ndim", "T"})
_SEQUENCE_READERS = frozenset(f"builtins.{name}" for name in ("enumerate", "len", "list", "tuple", "zip"))
_FURTHEST = 4


def result_is(question: str, node: ast.expr, scopes: Scopes) -> bool | None:
    if question == "is_tested":
        return _is_tested(node, scopes, 0)
    if question == "is_taken_apart":
        return _is_taken_apart(node, scopes, 0)
    if not isinstance(call := node, ast.Call):
        return None
    match scopes.parent(call):
        case ast.Expr():
            return question != "is_stored"
        case ast.Assign(targets) if any(not isinstance(target, ast.Name) for target in targets):
            return question == "is_stored" and any(isinstance(target, ast.Attribute) for target in targets)
    libraries = {"numpy", "tensorflow", (scopes.qualified(call.func) or "").partition(".")[0]}
    return question == "only_read" and (_is_only_read(call, libraries, scopes, 0) or None)


def _is_only_read(node: ast.AST, libraries: set[str], scopes: Scopes, depth: int) -> bool:
    match parent := scopes.parent(node):
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.Subscript(ctx=ast.Load()) | ast.Expr():
            return True
        case ast.AugAssign(value=value):
            return value is node
        case ast.Attribute(attr=attr, ctx=ast.Load()):
            return attr in _PLAIN_ATTRIBUTES
        case ast.List() | ast.Tuple() | ast.keyword() | ast.IfExp():
            return _is_only_read(parent, libraries, scopes, depth)
        case ast.Call(function) if function is not node:
            root, _, rest = (scopes.qualified(function) or "").partition(".")
            return bool(rest) and root in libraries and not _WRITERS.search(rest)
        case ast.Assign([ast.Name(name) as target]) if depth < _FURTHEST:
            bindings = scopes.bindings(target)
            scope = bindings[0].scope
            is_local = isinstance(scope.node, ast.FunctionDef | ast.AsyncFunctionDef)
            if is_local and not any(isinstance(binding.node, ast.AugAssign) for binding in bindings):
                return all(
                    _is_only_read(load, libraries, scopes, depth + 1)
                    for load in loads_of(name, scope, scopes)
                )
    return False


def _is_tested(node: ast.AST, scopes: Scopes, depth: int) -> bool:
    match parent := scopes.parent(node):
        case ast.Compare(left, _, rights):
            return any(isinstance(each, ast.Constant) and each.value is None for each in (left, *rights))
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Assert(test) if test is node:
            return True
        case ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.MatchClass():
            return True
        case ast.Call(function):
            return scopes.qualified(function) in ("builtins.isinstance", "builtins.issubclass")
        case ast.Tuple() | ast.IfExp() | ast.BinOp(op=ast.BitOr()):
            return _is_tested(parent, scopes, depth)
        case ast.Assign([ast.Name() as target]) | ast.AnnAssign(ast.Name() as target) if (
            node is parent.value and depth < _FURTHEST
        ):
            loads = loads_of(target.id, scopes.bindings(target)[0].scope, scopes)
            return any(_is_tested(load, scopes, depth + 1) for load in loads)
    return False


def _is_taken_apart(node: ast.AST, scopes: Scopes, depth: int) -> bool:
    """Whether every use is one that `None` would not survive."""
    match scopes.parent(node):
        case ast.Subscript(whole) | ast.Starred(whole) | ast.For(iter=whole) | ast.comprehension(iter=whole):
            return whole is node
        case ast.Assign([ast.Tuple() | ast.List()]) | ast.BinOp(op=ast.Add()):
            return True
        case ast.Call(function):
            return scopes.qualified(function) in _SEQUENCE_READERS
        case ast.Assign([ast.Name() as target]) if depth < _FURTHEST:
            loads = list(loads_of(target.id, scopes.bindings(target)[0].scope, scopes))
            return bool(loads) and all(_is_taken_apart(load, scopes, depth + 1) for load in loads)
    return False


def loads_of(name: str, scope: Scope, scopes: Scopes) -> Iterator[ast.Name]:
    """Every read of a name in a scope and in those inside it, whatever it means there."""
    yield from scopes.inside(scope.node).loads.get(name, ())
    for child in scope.children:
        yield from loads_of(name, child, scopes)
