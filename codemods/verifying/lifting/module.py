"""What can be said about a module without running it."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from codemods.syntax.scopes import Scopes

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
MODULE = "<module>"  # stands for the code outside functions
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def statements(node: ast.AST, into_definitions: bool = True) -> Iterator[ast.AST]:
    """The statements below a node, in order."""
    for block in _BLOCKS:
        children = getattr(node, block, ())
        for child in children if isinstance(children, list) else ():
            yield child
            if into_definitions or not isinstance(child, FunctionNode | ast.ClassDef):
                yield from statements(child, into_definitions)


def _methods(owner: ast.ClassDef) -> dict[str, FunctionNode]:
    return {node.name: node for node in reversed(owner.body) if isinstance(node, FunctionNode)}


def _special_methods(owner: ast.ClassDef) -> set[str] | None:
    """The names with two leading underscores. None unless the class is nothing but plain methods."""
    parts = [n for n in owner.body if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    names = {node.name for node in parts if isinstance(node, ast.FunctionDef) and not node.decorator_list}
    return {name for name in names if name.startswith("__")} if len(names) == len(parts) else None


class Module:
    def __init__(self, tree: ast.Module, scopes: Scopes) -> None:
        self.tree = tree
        self.scopes = scopes
        self.special_methods = cache(_special_methods)
        self._methods = cache(_methods)

    @cached_property
    def shared_names(self) -> frozenset[str]:
        """Variables that some function declares `global` or `nonlocal`: any call may change them."""
        declarations = self.scopes.statements_of(ast.Global, ast.Nonlocal)
        return frozenset(name for node in declarations for name in node.names)

    @cached_property
    def attribute_stores(self) -> Counter[str]:
        """How often each attribute name is assigned or defined as a method."""
        count: Counter[str] = Counter()
        for owner in self.scopes.statements_of(ast.ClassDef):
            count.update(child.name for child in owner.body if isinstance(child, FunctionNode))
        count.update(name for _, name in self._stores if name is not None)
        return count

    def is_set_once(self, owner: ast.ClassDef, attribute: str) -> bool:
        """False too if the class, a base or a subclass sets attributes of `self` whose names are computed."""
        return self.attribute_stores[attribute] == 1 and not any(
            other in self._lineage(owner) or owner in self._lineage(other) for other in self._open_classes
        )

    def _lineage(self, owner: ast.ClassDef) -> list[ast.ClassDef]:
        """The class and its bases, as far as they are in this module."""
        found = [owner]
        for each in found:
            names = (base for base in each.bases if isinstance(base, ast.Name))
            nodes = (binding.node for name in names for binding in self.scopes.bindings(name))
            found += (node for node in nodes if isinstance(node, ast.ClassDef) and node not in found)
        return found

    @cached_property
    def _open_classes(self) -> set[ast.ClassDef]:
        found = set()
        targets = (target for target, name in self._stores if name is None and type(target) is ast.Name)
        for binding in (binding for target in targets for binding in self.scopes.bindings(target)):
            owner = self.scopes.parent(method := binding.scope.node)
            if isinstance(method, FunctionNode) and isinstance(owner, ast.ClassDef):
                receiver = [*method.args.posonlyargs, *method.args.args][:1]
                if binding.node in receiver:
                    found.add(owner)
        return found

    @cached_property
    def _stores(self) -> list[tuple[ast.expr, str | None]]:
        """Each object whose attribute is set or deleted, with the name; None if that is computed."""
        stores: list[tuple[ast.expr, str | None]] = []
        for node in self.scopes.read().attributes:
            if type(node.ctx) is not ast.Load:
                stores.append((node.value, None if node.attr == "__dict__" else node.attr))
            elif node.attr == "__dict__" and self._may_be_written(node):
                stores.append((node.value, None))
        for call in self.scopes.calls:
            function = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
            if function == "vars" and call.args and self._may_be_written(call):
                stores.append((call.args[0], None))
            elif function in ("setattr", "__setattr__") and len(call.args) > 1:
                *_, target, name, _ = getattr(call.func, "value", call.func), *call.args
                stores.append((target, str(name.value) if isinstance(name, ast.Constant) else None))
        return stores

    def _may_be_written(self, table: ast.expr) -> bool:
        """Whether an object's dict is changed here, or given a name under which it could be."""
        match self.scopes.parent(table):
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update" | "__setitem__"):
                return True
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                return True
        return False

    @cached_property
    def functions(self) -> dict[str, tuple[FunctionNode, ast.ClassDef | None]]:
        """Functions and methods by qualified name. A name that is defined again gets a number."""
        found: dict[str, tuple[FunctionNode, ast.ClassDef | None]] = {}
        seen: Counter[str] = Counter()

        def collect(holder: ast.Module | ast.ClassDef, prefix: str) -> None:
            for node in statements(holder, into_definitions=False):
                if isinstance(node, ast.ClassDef):
                    collect(node, f"{prefix}{node.name}.")
                elif isinstance(node, FunctionNode):
                    seen[name := prefix + node.name] += 1
                    owner = holder if isinstance(holder, ast.ClassDef) else None
                    found[name if seen[name] == 1 else f"{name}#{seen[name]}"] = node, owner

        collect(self.tree, "")
        return found

    @cached_property
    def plain_functions(self) -> frozenset[str]:
        """The names that only `def` binds at the top."""
        names = self.scopes.module.names
        return frozenset(name for name in names if all(isinstance(b.node, FunctionNode) for b in names[name]))

    def annotation_names(self, function: FunctionNode | ast.Lambda) -> list[str]:
        """The dotted names that defining the function looks up for its annotations."""
        if any(
            b.imported == "__future__.annotations" for b in self.scopes.module.names.get("annotations", ())
        ):
            return []
        annotations = [getattr(part, "annotation", None) for part in ast.iter_child_nodes(function.args)]
        roots = filter(None, [*annotations, getattr(function, "returns", None)])
        parts = (part for root in roots for part in ast.walk(root) if isinstance(part, ast.Attribute))
        return [name for part in parts if (name := self.scopes.qualified(part))]

    def method(self, owner: ast.ClassDef, name: str, inherited: bool = True) -> FunctionNode | None:
        """The plain method of that name, in the class or in a base class of this module."""
        if node := self._methods(owner).get(name):
            return None if node.decorator_list else node
        for base in owner.bases[:1] if inherited else ():
            bindings = self.scopes.bindings(base) if isinstance(base, ast.Name) else ()
            if len(bindings) == 1 and isinstance(parent := bindings[0].node, ast.ClassDef):
                return self.method(parent, name) if parent.lineno < owner.lineno else None
        return None
