"""Where an argument comes from, for the conditions that look beyond the call."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from codemods.matching.uses import loads_of
from codemods.syntax.nodes import dotted, is_from_source, is_under
from codemods.syntax.scopes import Binding, Scopes

_WEIGHTS = re.compile(r"bias|kernel|(\w*trainable_)?(variables|weights)")
_VARIABLE_MAKERS = frozenset({"Variable", "add_weight", "variable"})
_VARIABLE_USES = frozenset({"assign", "convert_to_numpy", "eval", "get_value", "numpy", "set_value"})


def stems_from(node: ast.expr, maker: str, scopes: Scopes) -> bool:
    """Whether `maker`, or its result, may flow into an expression, by assignments and calls in this file."""
    pending: list[ast.AST] = [node]
    seen = set()
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        match each:
            case ast.Name() | ast.Attribute() if name := scopes.qualified(each):
                if name == maker:
                    return True
            case ast.Call(ast.Attribute(attr=method)) if maker.endswith(f".Tensor.{method}"):
                return True
            case ast.Call(function, arguments, keywords):
                is_named = isinstance(function, ast.Attribute) or scopes.qualified(function)
                pending += [*arguments, *keywords, *([function] if is_named else [])]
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
    return f".{ast.unparse(_value(node, scopes))}".endswith(f".{suffix}")


def text_parts(node: ast.expr, scopes: Scopes) -> Iterator[str]:
    """The literal pieces of a string that is formatted or joined from several."""
    pending = [_value(node, scopes)]
    while pending:
        match pending.pop():
            case ast.Constant(str(text)) | ast.Call(
                ast.Attribute(ast.Constant(str(text)), "format" | "join")
            ):
                yield text
            case ast.JoinedStr(parts):
                pending += parts
            case ast.BinOp(left, ast.Add() | ast.Mod(), right):
                pending += (left, right)


def chosen_library(bindings: Sequence[Binding], scopes: Scopes, libraries: Collection[str]) -> str | None:
    """The one library among the modules that a variable is set to, as with CuPy or else NumPy."""
    names = {binding.imported for binding in bindings}
    for binding in bindings:
        match binding.node:
            case ast.Assign([ast.Name()], ast.IfExp(_, first, second)):
                names |= {scopes.qualified(first), scopes.qualified(second)}
            case ast.Assign([ast.Name()], value):
                names.add(scopes.qualified(value))
    chosen = [name for name in names if name in libraries]
    return chosen[0] if len(chosen) == 1 and len(names - {None}) > 1 else None


def is_optimizer(node: ast.expr, scopes: Scopes) -> bool | None:
    """Unknown if it is only called so, as `config.optimizer` is, or its attribute is used as a variable."""
    made = _value(node, scopes)
    maker = scopes.qualified(made.func) if isinstance(made, ast.Call) else None
    path = ".".join(dotted(made) or dotted(node) or ())
    if is_under(maker or "", "keras.optimizers") or path.endswith("model.optimizer"):
        return True
    match scopes.parent(scopes.parents[node]):
        case ast.Attribute(attr=use) | ast.Call(ast.Attribute(attr=use)) if use in _VARIABLE_USES:
            return False if path == "self" else None
    return None if path.endswith("optimizer") else False


def lists_variables(node: ast.expr, scopes: Scopes) -> bool:
    """Whether a list holds Keras variables as they are, and not only what is computed from them."""
    values = [_value(item, scopes) for item in _items(_value(node, scopes))]
    values = [each.value if isinstance(each, ast.Subscript) else each for each in values]
    names = {each.attr for each in values if isinstance(each, ast.Attribute)}
    for statement in ast.walk(scopes.module.node) if names else ():
        match statement:
            case ast.Assign([ast.Attribute(attr=name)], value) if name in names:
                values += _items(value)
    makers = ((dotted(each.func) or [""])[-1] for each in values if isinstance(each, ast.Call))
    return any(map(_WEIGHTS.fullmatch, names)) or not _VARIABLE_MAKERS.isdisjoint(makers)


def _items(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return items
        case ast.ListComp(item):
            return [item]
    return [node]


def _value(node: ast.expr, scopes: Scopes) -> ast.expr:
    return (scopes.only_value(node) if isinstance(node, ast.Name) else None) or node
