"""Where an argument comes from, for the conditions that look beyond the call."""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from codemods.matching.uses import loads_of
from codemods.syntax.nodes import dotted, is_from_source
from codemods.syntax.scopes import Binding, Scopes

_WEIGHTS = re.compile(r"bias|kernel|(\w*trainable_)?(variables|weights)")
_PLACEHOLDER = re.compile(r"\}|%(?:\(\w+\))?[-+ #\d.]*[a-z]")
_LISTS = re.compile(r"inputs|outputs|(\w*trainable_)(variables|weights)")
_LIST_TYPES = re.compile(r"(\w+\.)*([Ll]ist|[Tt]uple|Sequence)\b")
_COPIERS = frozenset({"builtins.list", "builtins.tuple"})
_VARIABLE_MAKERS = frozenset({"Variable", "add_weight", "variable"})

Sources = tuple[Binding | None, int]


def stems_from(node: ast.expr, maker: str, scopes: Scopes) -> bool:
    """Whether `maker`, or its result, may flow into an expression, by assignments and calls in this file."""
    pending: list[ast.AST] = [node]
    seen, variables = set(), set[Sources]()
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
                pending += given_once(scopes.bindings(each), scopes, variables)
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


def sources_key(bindings: Sequence[Binding]) -> Sources:
    """Stands for all the bindings of a variable, or for one of them. A variable may have thousands."""
    return bindings[0] if bindings else None, len(bindings)


def given_once(bindings: Sequence[Binding], scopes: Scopes, entered: set[Sources]) -> list[ast.expr]:
    """What the bindings are given, unless they have been `entered`."""
    if (key := sources_key(bindings)) in entered:
        return []
    entered.add(key)
    return [value for binding in bindings for value in given(binding, scopes)]


def sources_of(
    node: ast.expr, scopes: Scopes, keeps_class: Callable[[ast.Call], bool] = lambda call: False
) -> Iterator[ast.expr]:
    """What an expression may be, through variables, attributes of `self`, and this file's functions.

    A name or attribute with a source that is out of sight stands for itself. A method call that `keeps_class`
    is followed to its receiver.
    """
    pending, seen = [node], set()
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        match each:
            case ast.Call(ast.Attribute(receiver)) if keeps_class(each):
                pending.append(receiver)
            case _ if steps := _steps_back(each, scopes):
                pending += steps
            case _:
                yield each


def _steps_back(node: ast.expr, scopes: Scopes) -> list[ast.expr]:
    match node:
        case ast.Name() if is_from_source(node):
            statements = [binding.node for binding in scopes.bindings(node)]
        case ast.Attribute(ast.Name("self"), attr):
            owner = next((each for each in scopes.ancestors(node) if isinstance(each, ast.ClassDef)), node)
            statements = [
                scopes.parent(each) or each
                for each in ast.walk(owner)
                if isinstance(each, ast.Attribute) and each.attr == attr and isinstance(each.ctx, ast.Store)
            ]
        case ast.Call(ast.Name() as function) if is_from_source(function):
            match [binding.node for binding in scopes.bindings(function)]:
                case [ast.FunctionDef(body=body, decorator_list=[])]:
                    return list(_returned(body))
            return []
        case _:
            return []
    values = [
        each.value
        for each in statements
        if isinstance(each, ast.Assign) and not any(isinstance(t, ast.Tuple | ast.List) for t in each.targets)
    ]
    return values if len(values) == len(statements) else []


def _returned(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.Return) and node.value:
            yield node.value
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            yield from _returned(ast.iter_child_nodes(node))


def text_ends_with(node: ast.expr, suffix: str, scopes: Scopes) -> bool | None:
    """Whether a string or path ends so, if its last piece is a literal that settles that."""
    match value_of(node, scopes):
        case ast.Constant(str(text)):
            return text.endswith(suffix)
        case ast.Call(function, [*_, last]) if scopes.qualified(function) == "os.path.join":
            return (
                text_ends_with(last, suffix, scopes)
                if isinstance(last, ast.Constant | ast.JoinedStr)
                else None
            )
        case ast.BinOp(_, ast.Div(), ast.Constant(str(text))):
            return text.endswith(suffix)
        case ast.BinOp(_, ast.Add(), ast.Constant(str(tail))) | ast.JoinedStr([*_, ast.Constant(str(tail))]):
            pass
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(
            ast.Attribute(ast.Constant(str(text)), "format")
        ):
            tail = _PLACEHOLDER.split(text)[-1]
        case _:
            return None
    return tail.endswith(suffix) or (None if suffix.endswith(tail) else False)


def ends_with(node: ast.expr, suffix: str, scopes: Scopes) -> bool:
    """Whether an expression, or the only value of a variable, is a name or attribute that ends so."""
    return f".{ast.unparse(value_of(node, scopes))}".endswith(f".{suffix}")


def text_parts(node: ast.expr, scopes: Scopes) -> Iterator[str]:
    """The literal pieces of a string that is formatted or joined from several."""
    pending = [value_of(node, scopes)]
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


def lists_given(node: ast.expr, scopes: Scopes) -> list[ast.expr]:
    """The lists that this file shows a variable to be given, by assignments and by calls of its functions."""
    pending, seen = [node], set()
    lists: list[ast.expr] = []
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        match each:
            case ast.List() | ast.Tuple() | ast.ListComp():
                lists.append(each)
            case ast.Attribute(attr=name) if _LISTS.fullmatch(name) and not _steps_back(each, scopes):
                lists.append(each)
            case ast.Call(function, [items]) if scopes.qualified(function) in _COPIERS:
                lists.append(items)
            case ast.Name() if is_from_source(each):
                for binding in reaching(each, scopes):
                    match binding.node:
                        case ast.arg() as parameter if _takes_list(parameter, scopes):
                            lists.append(each)
                        case ast.arg() | ast.Assign([ast.Name()]):
                            pending += given(binding, scopes)
            case _:
                pending += _steps_back(each, scopes)
    return lists


def reaching(name: ast.Name, scopes: Scopes) -> Sequence[Binding]:
    """A name's bindings, or only the last before it if that is always run, as `x = stack(x)` is."""
    bindings = scopes.bindings(name)
    if len(bindings) < 2 or getattr(bindings[-1].node, "lineno", 0) >= name.lineno:
        return bindings
    last = max(getattr(each.node, "lineno", 0) for each in bindings)
    for node in scopes.ancestors(name):
        for binding in reversed(bindings):
            statement = binding.node
            if (
                isinstance(statement, ast.Assign)
                and statement.lineno == last
                and (statement.end_lineno or 0) < name.lineno
                and statement in getattr(node, "body" if isinstance(node, ast.stmt | ast.Module) else "", ())
            ):
                return [binding]
    return bindings


def _takes_list(parameter: ast.arg, scopes: Scopes) -> bool:
    signature = scopes.parent(parameter)
    annotation = ast.unparse(parameter.annotation) if parameter.annotation else ""
    return getattr(signature, "vararg", None) is parameter or bool(_LIST_TYPES.match(annotation))


def lists_variables(node: ast.expr, scopes: Scopes) -> bool:
    """Whether a list holds Keras variables as they are, and not only what is computed from them."""
    lists = lists_given(node, scopes) or [value_of(node, scopes)]
    items = [item for each in lists for item in _items(each)]
    if isinstance(node, ast.Name) and is_from_source(node) and (bindings := scopes.bindings(node)):
        for load in loads_of(node.id, bindings[0].scope, scopes):
            match scopes.parent(scopes.parent(load) or load):
                case ast.Call(ast.Attribute(receiver, "append"), [item]) if receiver is load:
                    items.append(item)
    values = [value_of(item, scopes) for item in items]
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


def value_of(node: ast.expr, scopes: Scopes) -> ast.expr:
    return (scopes.only_value(node) if isinstance(node, ast.Name) else None) or node
