"""Every place where Python's syntax spells a name, and what the name means there."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from codemods.renaming.python.calls import parameter_for
from codemods.renaming.python.meanings import Meanings, Target
from codemods.renaming.python.modules import Module

_FIELDS = {
    "Name": "id",
    "Attribute": "attr",
    "arg": "arg",
    "keyword": "arg",
    "MatchMapping": "rest",
} | dict.fromkeys(
    (
        *("FunctionDef", "AsyncFunctionDef", "ClassDef", "ExceptHandler", "MatchAs", "MatchStar"),
        *("TypeVar", "ParamSpec", "TypeVarTuple"),
    ),
    "name",
)


@dataclass(frozen=True, slots=True)
class Reference:
    """The name at `index` among those that a node spells."""

    node: ast.AST
    index: int
    name: str


def spelled_by(node: ast.AST) -> list[str]:
    """The names that a node itself spells, in source order."""
    if field := _FIELDS.get(type(node).__name__):
        return [name] if (name := getattr(node, field)) else []
    match node:
        case ast.alias(name, asname):
            return [*name.split("."), *filter(None, [asname])]
        case ast.ImportFrom(str(path)):
            return path.split(".")
        case ast.Global(names) | ast.Nonlocal(names) | ast.MatchClass(kwd_attrs=names):
            return names
    return []


def references(module: Module, wanted: Callable[[str], object]) -> Iterator[Reference]:
    for node in module.nodes:
        if type(node) is not ast.Constant:
            for index, name in enumerate(spelled_by(node)):
                if wanted(name):
                    yield Reference(node, index, name)


def locate(reference: Reference, code: str, span: Callable[[ast.AST], tuple[int, int]]) -> int:
    """The offset of the name. `code` is the text without comments and strings, and `span` locates a node."""
    node, name = reference.node, reference.name
    start, end = span(node)
    match node:
        case ast.Name() | ast.arg() | ast.keyword():
            return start
        case ast.Attribute() | ast.MatchAs() | ast.MatchStar():
            return end - len(name)
        case ast.MatchMapping():
            return code.rfind(name, start, end)
        case ast.MatchClass():
            return code.rfind(name, start, span(node.kwd_patterns[reference.index])[0])
        case ast.ExceptHandler(ast.expr() as kind):
            start = span(kind)[1]
    offset = start
    for word in spelled_by(node)[: reference.index + 1]:
        found = re.compile(rf"\b{word}\b").search(code, start)
        offset, start = found.span() if found else (-1, start)
    return offset


def resolve(meanings: Meanings, module: Module, reference: Reference) -> Target:
    node, index, name, scopes = reference.node, reference.index, reference.name, module.scopes
    parent = scopes.parent(node)
    match node:
        case ast.Name() | ast.Attribute():
            return meanings.target(module, node)
        case ast.keyword():
            return parameter_for(meanings, module, parent, name) if isinstance(parent, ast.Call) else None
        case ast.arg():
            assert parent
            return meanings.variable(module, name, scopes.inside(scopes.parents[parent]))
        case ast.ImportFrom():
            return meanings.from_module(module, node)[index]
        case ast.alias(path) if index <= path.count("."):
            if isinstance(parent, ast.ImportFrom):
                return meanings.alias(module, parent, node)
            return meanings.imported(module, path.split("."))[index]
        case ast.MatchClass(cls):
            return meanings.attribute(meanings.value(module, cls), name)
    opens = type(node).__name__.startswith(("TypeVar", "ParamSpec")) and hasattr(parent, "body")
    return meanings.variable(
        module, name, scopes.inside(parent) if parent and opens else scopes.scope_of(node)
    )
