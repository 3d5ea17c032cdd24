"""Python's scoping: which bindings a name can mean, and which imported object an expression names.

The body of a function or class is read on first need, so the cost follows the scopes that are asked about.
"""

from __future__ import annotations

import ast
import builtins
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from codemods.syntax.nodes import (
    bound_name,
    children,
    dotted,
    first_line,
    imported_name,
    is_from_source,
    joined,
    of_kinds,
    source_module,
    statements,
)

_BUILTINS = frozenset(name for name in vars(builtins) if not name.startswith("_"))
# Star imports of array libraries replace these, and so do modules that pass such imports on.
_OFTEN_REPLACED = frozenset({"abs", "all", "any", "divmod", "max", "min", "pow", "round", "sum"})
_IMPORTERS = ("importlib.import_module", "pytest.importorskip")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BINDERS = (ast.stmt, ast.NamedExpr, ast.comprehension, ast.ExceptHandler)
_CAPTURES = {ast.ExceptHandler: "name", ast.MatchAs: "name", ast.MatchStar: "name", ast.MatchMapping: "rest"}
_SPECIAL = frozenset(
    {
        *_DEFINITIONS,
        *_COMPREHENSIONS,
        *_CAPTURES,
        ast.Lambda,
        ast.Import,
        ast.ImportFrom,
        ast.Global,
        ast.Nonlocal,
    }
)
_OPERATIONS = frozenset({ast.BinOp, ast.Compare, ast.AugAssign})


@dataclass(slots=True, eq=False)
class Binding:
    """One place that binds (or deletes) a variable.

    `node` is the statement, or else the `arg`, `NamedExpr`, `comprehension` or `ExceptHandler`. `target` is
    the part of it that spells the name. `scope` owns the variable, wherever the statement stands.
    """

    node: ast.AST
    target: ast.AST
    scope: Scope
    imported: str | None = None


@dataclass(eq=False, slots=True)
class Scope:
    """A module, class, function, lambda or comprehension. The tables cover its own code only."""

    node: ast.AST
    parent: Scope | None
    names: dict[str, list[Binding]] = field(default_factory=dict)
    loads: dict[str, list[ast.Name]] = field(default_factory=dict)
    declared: dict[str, ast.Global | ast.Nonlocal] = field(default_factory=dict)
    children: list[Scope] = field(default_factory=list)
    definitions: list[Scope] = field(default_factory=list)
    is_read: bool = False


def _start(scope: Scope) -> int:
    assert isinstance(scope.node, _DEFINITIONS)
    return first_line(scope.node)


class Scopes:
    """The scopes of one module.

    `provides(module, name)` says whether `from module import *` binds the name (None: cannot tell).
    `origin(name)` maps a dotted name that is reached through a re-export to the library's own.
    """

    def __init__(
        self,
        tree: ast.Module,
        provides: Callable[[str, str], bool | None] = lambda module, name: None,
        origin: Callable[[str], str] = lambda name: name,
    ) -> None:
        self.tree = tree
        self.module = Scope(tree, None)
        self.stars: list[str] = []
        # The nodes of four kinds, in the scopes that have been read.
        self.strings: list[ast.Constant] = []
        self.calls: list[ast.Call] = []
        self.attributes: list[ast.Attribute] = []
        self.operations: list[ast.AST] = []
        self.parents: dict[ast.AST, ast.AST] = {}
        self._statements = statements(tree)
        self._provides = provides
        self._origin = origin
        self._homes: dict[ast.AST, Scope] = {}
        self._opened: dict[ast.AST, Scope] = {tree: self.module}
        self._meanings: dict[tuple[Scope, str], str | None] = {}
        self._read(self.module)

    def statements_of(self, *kinds: type[Any]) -> Iterator[Any]:
        """The module's statements of these kinds, at any depth and in no set order."""
        return of_kinds(self._statements, set(kinds))

    def bindings(self, name: ast.Name) -> Sequence[Binding]:
        """Every binding of the variable. Empty for a builtin or unknown name."""
        scope = self.scope_of(name)
        found = self.lookup(name.id, scope)
        if not (isinstance(scope.node, ast.ClassDef) and found and found[0].scope is scope):
            return found
        # A class body reads the global until it has bound the name itself.
        plain = [b.node for b in found if isinstance(b.node, ast.stmt) and b.target in self._direct(b)]
        if any((node.end_lineno, node.end_col_offset) <= (name.lineno, name.col_offset) for node in plain):
            return found
        outer = self.lookup(name.id, self.module)
        return outer if len(plain) == len(found) else [*found, *outer]

    def lookup(self, name: str, scope: Scope) -> Sequence[Binding]:
        """The bindings that `name` would mean in code of `scope`."""
        for writer in self._writers.pop(name, ()):
            self.scope_of(writer)
        return self._owner(name, scope).names.get(name, ())

    def only_value(self, name: ast.Name) -> ast.expr | None:
        """What a variable is assigned, if one plain assignment is its only binding."""
        match [binding.node for binding in self.bindings(name)[:2]] if is_from_source(name) else None:
            case [ast.Assign([ast.Name()], value) | ast.AnnAssign(value=value)]:
                return value
        return None

    def qualified(self, expr: ast.AST) -> str | None:
        """The full dotted name of an imported or builtin object, also through `alias = module.name`."""
        name = self._written(expr)
        return name and self._origin(name)

    def _written(self, expr: ast.AST) -> str | None:
        rest = ""
        while isinstance(expr, ast.Attribute):
            rest = f".{expr.attr}{rest}"
            expr = expr.value
        if not isinstance(expr, ast.Name):
            return None
        root = self.meaning(expr.id, self.bindings(expr))
        return root and root + rest

    def meaning(self, name: str, bindings: Sequence[Binding]) -> str | None:
        """The one dotted name that all the bindings give a variable, before re-exports are followed."""
        if not bindings:
            return self._unbound(name)
        key = (bindings[0].scope, name)
        if bindings[0].scope is not bindings[-1].scope:
            return None
        if key not in self._meanings:
            self._meanings[key] = None  # `a = b; b = a` names nothing
            real = [binding for binding in bindings if not self._is_placeholder(binding)]
            if len(real) < len(bindings) and not any(self._imported(binding) for binding in real):
                real = list(bindings)
            found = {self._imported(binding) or self._aliased(binding) for binding in real}
            if len(found) > 1:
                found = {each and self._origin(each) for each in found}
            self._meanings[key] = found.pop() if len(found) == 1 else None
        return self._meanings[key]

    def scope_of(self, node: ast.AST) -> Scope:
        """The scope in which a node is evaluated. A node that is not in the tree counts as module code."""
        self._reach(node)
        child = node
        while child not in self._homes:
            parent = self.parents.get(child)
            if parent is None:
                return self.module
            child = parent
        return self._homes[child]

    def parent(self, node: ast.AST) -> ast.AST | None:
        self._reach(node)
        return self.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes that hold `node`, innermost first."""
        parent = self.parent(node)
        while parent is not None:
            yield parent
            parent = self.parents.get(parent)

    def inside(self, node: ast.AST) -> Scope:
        """The scope that a module, definition, lambda or comprehension opens."""
        self._reach(node)
        return self._read(self._opened[node])

    def walk(self, lines: Sequence[int] | None = None) -> Iterator[Scope]:
        """Every scope, leaving out the definitions that hold none of the sorted `lines`."""
        stack = [self.module]
        while stack:
            scope = self._read(stack.pop())
            yield scope
            for child in reversed(scope.children):
                if lines is not None and isinstance(child.node, _DEFINITIONS):
                    after = bisect_right(lines, child.node.lineno - 1)
                    if after == len(lines) or lines[after] > (child.node.end_lineno or 0):
                        continue
                stack.append(child)

    def read(self, lines: Sequence[int] | None = None) -> Scopes:
        """Read every scope that `walk` reaches, so that the lists of nodes have theirs."""
        for _ in self.walk(lines):
            pass
        return self

    def graft(self, node: ast.expr, host: ast.AST) -> None:
        """Read `node` as if it stood inside `host`, as the code in a quoted annotation does."""
        self.parents[node] = host
        self._visit([node], self.scope_of(host))

    def release(self) -> None:
        """Let go of the tree at once. The scopes are cyclic, and collecting it with them costs far more."""
        for scope in self._opened.values():
            scope.names.clear()
            scope.loads.clear()
            scope.node, scope.parent = self.tree, None
        vars(self).clear()

    @cached_property
    def _writers(self) -> dict[str, list[ast.AST]]:
        """The `global` and `nonlocal` statements whose scopes must be read before a name is looked up."""
        writers: dict[str, list[ast.AST]] = {}
        for node in self.statements_of(ast.Global, ast.Nonlocal):
            for name in node.names:
                writers.setdefault(name, []).append(node)
        return writers

    def _owner(self, name: str, scope: Scope) -> Scope:
        start = scope
        while scope.parent is not None:
            if scope is start or not isinstance(scope.node, ast.ClassDef):
                if isinstance(scope.declared.get(name), ast.Global):
                    return self.module
                if name in scope.names:
                    return scope
            scope = scope.parent
        return scope

    def _direct(self, binding: Binding) -> Sequence[ast.AST]:
        """The targets that the binding's statement is sure to bind, if it stands directly in its scope."""
        if self.parents[binding.node] is not binding.scope.node:
            return ()
        match binding.node:
            case ast.Assign(targets) | ast.Import(targets) | ast.ImportFrom(names=targets):
                return targets
            case ast.AnnAssign(target, value=ast.expr()):
                return [target]
        return [binding.node]

    def _unbound(self, name: str) -> str | None:
        answers = [(module, self._provides(module, name)) for module in reversed(self.stars)]
        for module, provided in answers:
            if provided:
                return joined(module, name)
        if name in _OFTEN_REPLACED and any(provided is None for _, provided in answers):
            return None
        return f"builtins.{name}" if name in _BUILTINS else None

    def _is_placeholder(self, binding: Binding) -> bool:
        """`del`, an annotation and the stand-in for an optional import give a name no other meaning."""
        match binding.node:
            case ast.Delete() | ast.AnnAssign(value=None | ast.Constant(None)):
                return True
            case ast.Assign(value=ast.Constant(None | False)):
                return True
            case ast.Assign(value=ast.Call()):
                return isinstance(self.parents[binding.node], ast.ExceptHandler)
        return False

    def _imported(self, binding: Binding) -> str | None:
        match binding.node:
            case ast.Assign(targets, ast.Call(function, [ast.Constant(str(module)), *_])):
                if binding.target in targets and self.qualified(function) in _IMPORTERS:
                    return module
        return binding.imported

    def _aliased(self, binding: Binding) -> str | None:
        match binding.node:
            case ast.Assign(targets, value) if binding.target in targets and dotted(value):
                return self._written(value)
        return None

    def _reach(self, node: ast.AST) -> None:
        """Read the scopes around a node."""
        if node in self.parents or node is self.tree:
            return
        line = getattr(node, "lineno", None)
        if line is None:
            # An expression without a position was built; other nodes may just be of a kind that has none.
            for _ in () if isinstance(node, ast.expr) else self.walk():
                if node in self.parents:
                    break
            return
        scope = self.module
        while node not in self.parents and (index := bisect_right(scope.definitions, line, key=_start)):
            scope = self._read(scope.definitions[index - 1])

    def _read(self, scope: Scope) -> Scope:
        if scope.is_read:
            return scope
        scope.is_read = True
        node = scope.node
        assert isinstance(node, (ast.Module, *_DEFINITIONS))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self._bind_parameters(node.args, scope)
        for parameter in getattr(node, "type_params", ()):
            self._bind(parameter.name, parameter, scope, parameter)
        self._enter(node.body, node, scope)
        scope.definitions.sort(key=_start)
        # A `nonlocal` write belongs to a scope further out, all of which have been read.
        for name, declaration in scope.declared.items():
            if scope.parent is not None and (written := scope.names.pop(name, None)):
                outer = scope.parent
                while isinstance(outer.node, ast.ClassDef) and outer.parent:
                    outer = outer.parent
                owner = self.module if isinstance(declaration, ast.Global) else self._owner(name, outer)
                moved = [Binding(b.node, b.target, owner, b.imported) for b in written]
                owner.names.setdefault(name, []).extend(moved)
        return scope

    def _enter(self, nodes: Sequence[ast.AST], parent: ast.AST, scope: Scope) -> None:
        for node in nodes:
            self.parents[node] = parent
            self._homes[node] = scope
        self._visit(list(reversed(nodes)), scope)

    def _visit(self, stack: list[Any], scope: Scope) -> None:
        """The hot loop: every node of a scope passes through here once, in source order."""
        parents, homes, loads = self.parents, self._homes, scope.loads
        while stack:
            kind = type(node := stack.pop())
            while kind is ast.Attribute or kind is ast.keyword:
                if kind is ast.Attribute:
                    self.attributes.append(node)
                parents[inner := node.value] = node
                kind = type(node := inner)
            if kind is ast.Name:
                homes[node] = scope
                if type(node.ctx) is not ast.Load:
                    self._bind(node.id, node, scope)
                elif (name := node.id) in loads:
                    loads[name].append(node)
                else:
                    loads[name] = [node]
                continue
            if kind is ast.Constant:
                if type(node.value) is str:
                    self.strings.append(node)
                continue
            if kind is ast.Call:
                self.calls.append(node)
                below = [node.func, *node.args, *node.keywords]
            elif kind is ast.Assign:
                below = [*node.targets, node.value]
            elif kind in _SPECIAL and self._visit_special(node, scope):
                continue
            else:
                below = children(node)
                if kind in _OPERATIONS:
                    self.operations.append(node)
            for child in below:
                parents[child] = node
            stack += below[::-1]

    def _visit_special(self, node: ast.AST, scope: Scope) -> bool:
        """Record what a node binds. True if its children have been dealt with too."""
        match node:
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self.parents[alias] = node
                    full = imported_name(node, alias)
                    if alias.name == "*":
                        self.stars.append(source_module(node))
                    else:
                        whole = alias.asname or isinstance(node, ast.ImportFrom)
                        self._bind(
                            bound_name(alias), alias, scope, node, full if whole else bound_name(alias)
                        )
            case ast.Global() | ast.Nonlocal():
                scope.declared.update(dict.fromkeys(node.names, node))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._bind(node.name, node, scope, node)
                scope.definitions.append(self._open(node, scope, is_read=False))
                if isinstance(node, ast.ClassDef):
                    header: list[ast.AST] = [*node.bases, *node.keywords]
                else:
                    header = [node.args, node.returns] if node.returns else [node.args]
                self._enter([*node.decorator_list, *getattr(node, "type_params", ()), *header], node, scope)
            case ast.Lambda():
                self._enter([node.args], node, scope)
                inner = self._open(node, scope)
                self._bind_parameters(node.args, inner)
                self._enter([node.body], node, inner)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                inner = self._open(node, scope)
                for index, clause in enumerate(node.generators):
                    self.parents[clause] = node
                    self._enter([clause.iter], clause, inner if index else scope)
                    self._enter([clause.target, *clause.ifs], clause, inner)
                self._enter(
                    [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], node, inner
                )
            case _:
                if name := getattr(node, _CAPTURES[type(node)]):
                    self._bind(name, node, scope)
                return False
        return True

    def _open(self, node: ast.AST, parent: Scope, is_read: bool = True) -> Scope:
        scope = self._opened[node] = Scope(node, parent, is_read=is_read)
        parent.children.append(scope)
        return scope

    def _bind_parameters(self, args: ast.arguments, scope: Scope) -> None:
        for arg in (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg):
            if arg is not None:
                self._bind(arg.arg, arg, scope, arg)

    def _bind(
        self,
        name: str,
        target: ast.AST,
        scope: Scope,
        node: ast.AST | None = None,
        imported: str | None = None,
    ) -> None:
        node = node or target
        if isinstance(node, (ast.Name, ast.pattern)):
            node = self.parents[node]
            while not isinstance(node, _BINDERS):
                node = self.parents[node]
        if isinstance(node, ast.NamedExpr):
            while isinstance(scope.node, _COMPREHENSIONS) and scope.parent:
                scope = scope.parent
        scope.names.setdefault(name, []).append(Binding(node, target, scope, imported))
