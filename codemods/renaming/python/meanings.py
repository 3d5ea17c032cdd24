"""What a name or an attribute refers to, across the project's modules.

The answer is certain or it is None. Nothing is guessed here; `names.py` decides what to do about the unknown.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from codemods.renaming.python.modules import Module, Modules, Package
from codemods.renaming.vocabulary import has_attribute
from codemods.syntax.nodes import dotted
from codemods.syntax.scopes import Binding, Scope

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
REGISTRARS = ("register_buffer", "register_parameter", "register_module", "add_module", "add_sublayer")
# What these libraries' functions return may be any object that they were given.
_PASSING = frozenset(
    {
        "builtins",
        "collections",
        "concurrent",
        "copy",
        "dataclasses",
        "functools",
        "heapq",
        "importlib",
        "mock",
    }
    | {
        "itertools",
        "multiprocessing",
        "operator",
        "pickle",
        "queue",
        "random",
        "typing",
        "unittest",
        "weakref",
    }
    | {"attr", "attrs", "pytest", "six", "typing_extensions"}
)
_LITERALS = (ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp, ast.SetComp, ast.JoinedStr)


@dataclass(frozen=True, slots=True)
class Variable:
    """A variable of the project. With a class's scope, it is a member, even if only `self.name` binds it."""

    module: Module
    scope: Scope
    name: str

    @property
    def bindings(self) -> Sequence[Binding]:
        return self.module.scopes.lookup(self.name, self.scope) if self.name in self.scope.names else ()

    @property
    def is_member(self) -> bool:
        return isinstance(self.scope.node, ast.ClassDef)


@dataclass(frozen=True, slots=True)
class Foreign:
    """A library's name or, with `made`, something that calling that name gave."""

    dotted: str
    made: bool = False

    @property
    def library(self) -> str:
        return self.dotted.partition(".")[0]


@dataclass(frozen=True, slots=True)
class Class:
    module: Module
    node: ast.ClassDef


@dataclass(frozen=True, slots=True)
class Instance:
    """An object of the class or of a subclass. `inherited` is `super()`."""

    of: Class
    inherited: bool = False


@dataclass(frozen=True, slots=True)
class Function:
    module: Module
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(frozen=True, slots=True)
class Either:
    """One of several modules, or a name from each, as where a backend is chosen on import."""

    options: tuple[Variable | Package | Foreign, ...]


Known = Variable | Package | Foreign | Either
Target = Known | None
Value = Package | Foreign | Either | Class | Instance | Function | None


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` and for `a().c`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


class Meanings:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._values: dict[Variable, Value] = {}
        self._ancestors: dict[Class, list[Class | Foreign | None]] = {}
        self._stores: dict[Class, dict[str, list[ast.AST]]] = {}

    def variable(self, module: Module, name: str, scope: Scope) -> Target:
        """What a bare name means in a scope."""
        if bindings := module.scopes.lookup(name, scope):
            return Variable(module, bindings[0].scope, name)
        starred = self._starred(module, name, {module})
        return starred or (Foreign(f"builtins.{name}") if hasattr(builtins, name) else None)

    def target(self, module: Module, node: ast.Name | ast.Attribute) -> Target:
        if isinstance(node, ast.Attribute):
            return self.attribute(self.value(module, node.value), node.attr)
        if not isinstance(node.ctx, ast.Load):  # A class body may read a global that it goes on to bind.
            scope = module.scopes.scope_of(node)
            return self.variable(module, node.id, scope)
        bindings = module.scopes.bindings(node)
        return self.variable(module, node.id, bindings[0].scope if bindings else module.scopes.module)

    def attribute(self, owner: Value, name: str) -> Target:
        match owner:
            case Package():
                return self._export(owner, name, set())
            case Foreign(path, made=False):
                return Foreign(f"{path}.{name}")
            case Either(options):
                return _either(self.attribute(self.value_of(option), name) for option in options)
            case Class():
                return self._member(self.ancestors(owner), name)
            case Instance(of, inherited):
                return self._member(self.ancestors(of)[inherited:], name)
        return None

    def imported(self, module: Module, parts: Sequence[str], level: int = 0) -> list[Target]:
        """What each part of a dotted module path names."""
        owner: Target = self.modules.above(module.name, level) if level else None
        targets: list[Target] = []
        for index, part in enumerate(parts):
            if not level and not index:
                owner = self.modules.top(part, module.name, [*parts, None][1]) or Foreign(part)
            elif isinstance(owner, Package):
                owner = self.modules.child(owner, part)
            elif isinstance(owner, Foreign):
                owner = Foreign(f"{owner.dotted}.{part}")
            targets.append(owner)
        return targets

    def from_module(self, module: Module, statement: ast.ImportFrom) -> list[Target]:
        """As `imported`, for the path after `from`. A path of dots alone gives its package."""
        if not statement.module:
            return [self.modules.above(module.name, statement.level)]
        return self.imported(
            module, [*statement.module.split("."), statement.names[0].name], statement.level
        )[:-1]

    def alias(self, module: Module, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Target:
        """What an import binds."""
        if isinstance(statement, ast.Import):
            return self.imported(module, alias.name.split("."))[-1 if alias.asname else 0]
        owner = self.from_module(module, statement)[-1]
        if isinstance(owner, Package) and owner == module.package:
            return self.modules.child(owner, alias.name) or self.attribute(owner, alias.name)
        return self.attribute(self.value_of(owner), alias.name)

    def value(self, module: Module, node: ast.AST) -> Value:
        match node:
            case ast.Name():
                return self.value_of(self.target(module, node))
            case ast.Attribute(receiver, name):
                owner = self.value(module, receiver)
                if isinstance(owner, Foreign) and owner.made:
                    return None if owner.library in _PASSING else owner
                return self.value_of(self.attribute(owner, name))
            case ast.Call():
                return self._result(module, node)
            case ast.IfExp(_, body, orelse):
                return _agreed([self.value(module, body), self.value(module, orelse)])
            case ast.Lambda():
                return Function(module, node)
            case ast.Constant(str()):
                return Foreign("builtins.str", made=True)
        return Foreign("builtins.object", made=True) if isinstance(node, _LITERALS) else None

    def value_of(self, target: Target) -> Value:
        if isinstance(target, Either):
            return _agreed([self.value_of(option) for option in target.options])
        if not isinstance(target, Variable):
            return target
        if target not in self._values:
            self._values[target] = None  # `a = b; b = a` holds nothing.
            values = [
                self._bound(target.module, binding) for binding in target.bindings if not is_void(binding)
            ]
            for store in self.stores(target):
                assigned = assigned_value(target.module, store)
                if not (isinstance(assigned, ast.Constant) and assigned.value is None):
                    values.append(self.value(target.module, assigned) if assigned else None)
            self._values[target] = _agreed(values)
        return self._values[target]

    def ancestors(self, cls: Class) -> list[Class | Foreign | None]:
        """The class and all its bases, nearest first. None stands for a base that is not known."""
        if cls not in self._ancestors:
            found = self._ancestors[cls] = [cls]
            for node in cls.node.bases:
                base = self.value(cls.module, node.value if isinstance(node, ast.Subscript) else node)
                if isinstance(base, Class):
                    found += [ancestor for ancestor in self.ancestors(base) if ancestor not in found]
                else:
                    found.append(base if isinstance(base, Foreign) else None)
        return self._ancestors[cls]

    def own_member(self, cls: Class, name: str) -> Variable | None:
        scope = cls.module.scopes.inside(cls.node)
        is_bound = name in scope.names or name in self.instance_stores(cls)
        return Variable(cls.module, scope, name) if is_bound else None

    def stores(self, variable: Variable) -> Sequence[ast.AST]:
        """Where a class's methods bind a member."""
        node = variable.scope.node
        stores = self.instance_stores(Class(variable.module, node)) if isinstance(node, ast.ClassDef) else {}
        return stores.get(variable.name, ())

    def instance_stores(self, cls: Class) -> dict[str, list[ast.AST]]:
        """Each `self.name = ...`, and each string that registers or sets an attribute of `self`."""
        if cls not in self._stores:
            stores = self._stores[cls] = {}
            for method in _methods(cls):
                this = first_parameter(method)
                for node in ast.walk(method) if this else ():
                    match node:
                        case ast.Attribute(ast.Name(receiver), name, ast.Store()) if receiver == this:
                            stores.setdefault(name, []).append(node)
                        case ast.Call(
                            ast.Attribute(ast.Name(receiver), call), [ast.Constant(str(name)) as key, *_]
                        ) | ast.Call(
                            ast.Name(call), [ast.Name(receiver), ast.Constant(str(name)) as key, _]
                        ) if receiver == this and call in (*REGISTRARS, "setattr"):
                            stores.setdefault(name, []).append(key)
        return self._stores[cls]

    def _member(self, ancestors: Iterable[Class | Foreign | None], name: str) -> Target:
        for ancestor in ancestors:
            if isinstance(ancestor, Class) and (member := self.own_member(ancestor, name)):
                return member
            if isinstance(ancestor, Foreign) and has_attribute(ancestor.dotted, name):
                return Foreign(f"{ancestor.dotted}.{name}")
        return None

    def _export(self, package: Package, name: str, seen: set[Module]) -> Target:
        module = self.modules.source(package)
        if module and module not in seen:
            scope = module.scopes.module
            if module.scopes.lookup(name, scope):
                return Variable(module, scope, name)
            if starred := self._starred(module, name, {*seen, module}):
                return starred
        return self.modules.child(package, name)

    def _starred(self, module: Module, name: str, seen: set[Module]) -> Target:
        return _either(self._from_stars(module, name, seen))

    def _from_stars(self, module: Module, name: str, seen: set[Module]) -> Iterator[Target]:
        for star in reversed(module.scopes.stars):
            path = star.lstrip(".")
            level = len(star) - len(path)
            targets = self.imported(module, path.split("."), level) if path else []
            owner = targets[-1] if path else self.modules.above(module.name, level)
            if isinstance(owner, Package):
                source = self.modules.source(owner)
                if source and _is_exported(source, name):
                    yield self._export(owner, name, seen)
            elif isinstance(owner, Foreign) and has_attribute(owner.dotted, name):
                yield Foreign(f"{owner.dotted}.{name}")

    def _bound(self, module: Module, binding: Binding) -> Value:
        match binding.node, binding.target:
            case (ast.Import() | ast.ImportFrom()) as statement, ast.alias() as alias:
                return self.value_of(self.alias(module, statement, alias))
            case ast.ClassDef() as node, _:
                return Class(module, node)
            case (ast.FunctionDef() | ast.AsyncFunctionDef()) as node, _:
                is_property = any("propert" in last_name(decorator) for decorator in node.decorator_list)
                return None if is_property else Function(module, node)
            case ast.arg() as parameter, _:
                return self._parameter(module, parameter, binding.scope)
            case ast.With() | ast.AsyncWith(), target:
                item = module.scopes.parent(target)
                entered = self.value(module, item.context_expr) if isinstance(item, ast.withitem) else None
                return entered if isinstance(entered, Foreign) else None
            case ast.AnnAssign(annotation=annotation, value=None), _:
                return self._annotated(module, annotation)
        assigned = assigned_value(module, binding.target)
        return self.value(module, assigned) if assigned else None

    def _parameter(self, module: Module, parameter: ast.arg, scope: Scope) -> Value:
        method, owner = scope.node, scope.parent and scope.parent.node
        if (
            isinstance(owner, ast.ClassDef)
            and isinstance(method, FUNCTIONS)
            and parameter.arg == first_parameter(method)
        ):
            is_class = method.name == "__new__" or "classmethod" in map(last_name, method.decorator_list)
            return Class(module, owner) if is_class else Instance(Class(module, owner))
        arguments = module.scopes.parent(parameter)
        is_starred = isinstance(arguments, ast.arguments) and parameter in (arguments.vararg, arguments.kwarg)
        return (
            self._annotated(module, parameter.annotation) if parameter.annotation and not is_starred else None
        )

    def _annotated(self, module: Module, annotation: ast.expr) -> Value:
        match self.value(module, annotation) if dotted(annotation) else None:
            case Class() as cls:
                return Instance(cls)
            case Foreign(path) as foreign if foreign.library not in _PASSING:
                return Foreign(path, made=True)
        return None

    def _result(self, module: Module, call: ast.Call) -> Value:
        match self.value(module, call.func):
            case Class() as cls:
                return Instance(cls)
            case Foreign("builtins.super"):
                owners = (node for node in module.scopes.ancestors(call) if isinstance(node, ast.ClassDef))
                return Instance(Class(module, owner), True) if (owner := next(owners, None)) else None
            case Foreign(path) as foreign if foreign.library not in _PASSING and "load" not in path:
                # `jax.jit(f)` and `DataParallel(model)` stand for what they wrap.
                wrapped = self.value(module, call.args[0]) if call.args else None
                return None if isinstance(wrapped, Class | Instance | Function) else Foreign(path, made=True)
        return None


def assigned_value(module: Module, target: ast.AST) -> ast.expr | None:
    """The expression that a plain assignment gives to a target."""
    match module.scopes.parent(target):
        case ast.Assign(value=value) | ast.NamedExpr(value=value) | ast.AnnAssign(value=value):
            return value
        case ast.Call(ast.Name("setattr"), [_, _, value]):
            return value
    return None


def first_parameter(method: ast.FunctionDef | ast.AsyncFunctionDef) -> str | None:
    """The name by which a method knows its object."""
    parameters = [*method.args.posonlyargs, *method.args.args]
    return (
        parameters[0].arg
        if parameters and "staticmethod" not in map(last_name, method.decorator_list)
        else None
    )


def _methods(cls: Class) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for scope in cls.module.scopes.inside(cls.node).definitions:
        if isinstance(scope.node, FUNCTIONS):
            yield scope.node


def _is_exported(module: Module, name: str) -> bool:
    """Whether `from module import *` may bind a name."""
    bindings = module.scopes.lookup("__all__", module.scopes.module)
    listed = assigned_value(module, bindings[0].target) if len(bindings) == 1 else None
    is_literal = isinstance(listed, ast.List | ast.Tuple) and all(
        isinstance(e, ast.Constant) for e in listed.elts
    )
    if listed and is_literal and "__all__" not in module.scopes.module.loads:
        return name in ast.literal_eval(listed)
    return bool(bindings) or not name.startswith("_")


def is_void(binding: Binding) -> bool:
    """`del x`, and the `x = None` beside an optional import, say nothing of what `x` is."""
    match binding.node:
        case ast.Delete() | ast.Assign(value=ast.Constant(None)):
            return True
    return False


def _either(targets: Iterable[Target]) -> Target:
    groups = (target.options if isinstance(target, Either) else [target] for target in targets if target)
    options = tuple(dict.fromkeys(option for group in groups for option in group))
    return Either(options) if len(options) > 1 else next(iter(options), None)


def _agreed(values: Sequence[Value]) -> Value:
    """Names from two libraries, as in an import with a fallback, are a library's all the same."""
    first = values[0] if values else None
    modules = [
        v for v in values if isinstance(v, Package | Either) or (isinstance(v, Foreign) and not v.made)
    ]
    if len(modules) == len(values) and not all(isinstance(value, Foreign) for value in values):
        found = _either(modules)
        return None if isinstance(found, Variable) else found
    if isinstance(first, Foreign):
        return (
            first
            if all(isinstance(value, Foreign) and value.made == first.made for value in values)
            else None
        )
    if isinstance(first, Function) and all(isinstance(value, Function) for value in values):
        return values[-1] if all(getattr(v, "module", None) is first.module for v in values) else None
    return first if all(value == first for value in values) else None
