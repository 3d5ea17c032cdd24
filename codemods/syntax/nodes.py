"""Small questions about `ast` nodes."""

import ast
import sys
from collections.abc import Collection, Container, Iterator
from functools import lru_cache
from itertools import accumulate, compress
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)

# The fields that hold no node, or one with nothing in it.
_LEAVES = {"ctx", "op", "ops", "type_comment", "arg", "attr", "conversion", "is_async", "simple", "kwd_attrs"}
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_BLOCKS_OF = {
    kind: blocks
    for kind in (*ast.stmt.__subclasses__(), ast.Module, ast.ExceptHandler, ast.match_case)
    if (blocks := [field for field in _BLOCKS if field in vars(kind)["_fields"]])
}


def dotted(node: ast.AST) -> list[str] | None:
    """The parts of `a.b.c`, or None for anything but a chain of attributes on a name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id, *reversed(parts)] if isinstance(node, ast.Name) else None


def statements(node: ast.AST) -> list[ast.AST]:
    """Every statement and clause under `node`, in no set order. Far cheaper than `ast.walk`."""
    found: list[ast.AST] = []
    holders = [node]
    for holder in holders:
        for field in _BLOCKS_OF.get(type(holder), ()):
            found += (block := getattr(holder, field))
            holders += of_kinds(block, _BLOCKS_OF)
    return found


class _ChildFields(dict[type[ast.AST], tuple[str, ...]]):
    def __missing__(self, kind: type[ast.AST]) -> tuple[str, ...]:
        return self.setdefault(kind, tuple(name for name in kind._fields if name not in _LEAVES))


_CHILD_FIELDS = _ChildFields({ast.Name: (), ast.Constant: (), ast.Global: (), ast.Nonlocal: ()})


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` less contexts and operators, and quicker."""
    found: list[ast.AST] = []
    for field in _CHILD_FIELDS[type(node)]:
        value = getattr(node, field, None)
        if type(value) is list:
            found += filter(None, value)
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    """As `ast.walk`, by way of `children`."""
    found = [node]
    for each in found:
        if type(each) is not ast.Name:
            found += children(each)
    return found


def of_kinds(nodes: Collection[Node], kinds: Container[type]) -> Iterator[Node]:
    """The nodes whose exact type is among the kinds. It filters without running any Python code."""
    return compress(nodes, map(kinds.__contains__, map(type, nodes)))


def first_line(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> int:
    """The line on which a definition starts, decorators included."""
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


def imported_name(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The full name that an alias imports. A relative import keeps its leading dots."""
    return joined(source_module(statement), alias.name)


def source_module(statement: ast.Import | ast.ImportFrom) -> str:
    """What follows `from`, leading dots included. Empty for a plain import."""
    return "" if isinstance(statement, ast.Import) else "." * statement.level + (statement.module or "")


def joined(module: str, name: str) -> str:
    return f"{module}.{name}" if module.strip(".") else module + name


def bound_name(alias: ast.alias) -> str:
    """The variable that an alias binds: `import a.b` binds `a`."""
    return alias.asname or alias.name.partition(".")[0]


def is_from_source(node: ast.AST) -> bool:
    """Whether a node of a built expression is the program's own. Built nodes have no position."""
    return hasattr(node, "lineno")


def built_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a built expression in the order of its text. The program's own nodes are not entered."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if not hasattr(node, "lineno"):
            stack += reversed(children(node))


def full_name(name: str) -> ast.Name:
    """How a built expression refers to a library name or a builtin: one `Name`, with dots in it."""
    return ast.Name(name, ast.Load())


def is_under(name: str, prefix: str) -> bool:
    """Whether a dotted name is `prefix` or lies inside it."""
    return name.startswith(prefix) and (name == prefix or name[len(prefix)] == ".")


def is_among(name: str, modules: tuple[str, ...]) -> bool:
    """Whether a dotted name is under any of the modules."""
    return name.startswith(modules) and any(is_under(name, module) for module in modules)


@lru_cache(maxsize=4096)
def prefixes(name: str) -> tuple[str, ...]:
    """`a`, `a.b` and `a.b.c`, for `a.b.c`."""
    return tuple(accumulate(name.split("."), "{}.{}".format))


def is_standard(name: str) -> bool:
    """Whether a dotted name belongs to the standard library."""
    return name.partition(".")[0] in sys.stdlib_module_names


def call_shape(call: ast.Call) -> tuple[int, tuple[str, ...], bool]:
    """How many positional arguments and which keywords a call surely has, and whether it may have more."""
    args, named = call.args, call.keywords
    positional = len(args) - list(map(type, args)).count(ast.Starred)
    keywords = tuple([keyword.arg for keyword in named if keyword.arg]) if named else ()
    return positional, keywords, positional < len(args) or len(keywords) < len(named)
