"""Where an argument comes from, for the conditions that look beyond the call."""

import ast
from collections.abc import Iterator

from codemods.matching.uses import loads_of
from codemods.syntax.nodes import is_from_source
from codemods.syntax.scopes import Binding, Scopes


def stems_from(node: ast.expr, maker: str, scopes: Scopes) -> bool:
    """Whether a result of `maker` may flow into an expression, by assignments and calls in this file."""
    pending: list[ast.AST] = [node]
    seen = set()
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        match each:
            case ast.Call(function, arguments, keywords):
                if scopes.qualified(function) == maker:
                    return True
                pending += [*arguments, *keywords]
            case ast.Name() if is_from_source(each):
                for binding in scopes.bindings(each):
                    pending += given(binding, scopes)
            case _:
                pending += ast.iter_child_nodes(each)
    return False


def given(binding: Binding, scopes: Scopes) -> Iterator[ast.expr]:
    """The expressions from which a binding takes its value."""
    match binding.node, binding.scope.node:
        case ast.arg() as parameter, ast.FunctionDef(name, signature):
            positional = [*signature.posonlyargs, *signature.args]
            for load in loads_of(name, scopes.module, scopes):
                if isinstance(call := scopes.parent(load), ast.Call) and call.func is load:
                    pairs = zip(positional, call.args, strict=False)
                    yield from (argument for slot, argument in pairs if slot is parameter)
                    yield from (each.value for each in call.keywords if each.arg == parameter.arg)
        case ast.For(iter=source) | ast.comprehension(iter=source), _:
            yield source
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr() as statement, _:
            if statement.value:
                yield statement.value


def ends_with(node: ast.expr, suffix: str, scopes: Scopes) -> bool:
    """Whether an expression, or the only value of a variable, is a name or attribute that ends so."""
    if isinstance(node, ast.Name):
        node = scopes.only_value(node) or node
    return f".{ast.unparse(node)}".endswith(f".{suffix}")
