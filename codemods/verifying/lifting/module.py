"""What can be said about a module without running it."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from codemods.syntax.nodes import dotted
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
        find = self.scopes.statements_of
        for node in find(ast.ClassDef):
            count.update(child.name for child in node.body if isinstance(child, FunctionNode))
        targets = [each for node in find(ast.Assign, ast.Delete) for each in node.targets]
        targets += (node.target for node in find(ast.AnnAssign, ast.AugAssign, ast.For, ast.AsyncFor))
        targets += (item.optional_vars for node in find(ast.With, ast.AsyncWith) for item in node.items)
        for target in targets:
            if type(target) is ast.Attribute:
                count[target.attr] += 1
            elif type(target) is not ast.Name:
                targets += [target.value] if type(target) is ast.Starred else getattr(target, "elts", ())
        return count

    def is_set_once(self, attribute: str) -> bool:
        by_name = self._set_by_name
        return self.attribute_stores[attribute] == 1 and attribute not in by_name and None not in by_name

    @cached_property
    def _set_by_name(self) -> set[object]:
        """What is given to `setattr`. None stands for any attribute of `self`, as with `self.__dict__`."""
        names: set[object] = set()
        for scope in self.scopes.walk():
            for use in (*scope.loads.get("setattr", ()), *scope.loads.get("vars", ())):
                match self.scopes.parent(use):
                    case ast.Call(args=[_, ast.Constant(name), _]):
                        names.add(name)
                    case ast.Call(args=[ast.Name("self"), *_]):
                        names.add(None)
        tables = (node for node in self.scopes.attributes if node.attr in ("__dict__", "__setattr__"))
        is_open = any(node.attr != "__dict__" or dotted(node.value) == ["self"] for node in tables)
        return names | {None} if is_open else names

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
