"""A function's syntax, with each API replaced by what it means in one version.

Where the old and the new outline are equal, lifting would build one graph twice, and is left out.
"""

import ast
from dataclasses import dataclass, field

from codemods.libraries.registry import Api
from codemods.verifying.lifting import control
from codemods.verifying.lifting.entry import Host
from codemods.verifying.lifting.expressions import OPERATORS, looked_up
from codemods.verifying.lifting.module import MODULE, FunctionNode, Module
from codemods.verifying.lifting.names import PYTHON_MEMBERS
from codemods.verifying.versions import Versions, refuses

_APPLIES = {f"builtins.{name}": f"__{name}__" for name in ("abs", "float", "int", "len")} | {
    "builtins.sum": "__add__"
}
_NOT_CODE = frozenset({"ctx", "type_comment", "kind"})


@dataclass
class Outline:
    """`uses` are the parts of the module that it names. Unless `is_telling`, only lifting can judge it."""

    tokens: list[object] = field(default_factory=list)
    unmodelled: list[str] = field(default_factory=list)
    uses: set[str] = field(default_factory=set)
    is_telling: bool = True
    has_absent: bool = False


class _Reader:
    def __init__(self, module: Module, versions: Versions, api: Api) -> None:
        self.module, self.versions, self.api = module, versions, api
        self.outline = Outline()

    def read(self, host: Host) -> Outline:
        tokens, is_module = self.outline.tokens, isinstance(host, ast.Module)
        pending: list[object] = [host]
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                tokens.append(len(node))
                pending += node
            elif not isinstance(node, ast.AST):
                tokens.append(repr(node))
            elif is_module and isinstance(node, FunctionNode):
                tokens.append(node.name)
            elif not self._is_resolved(node):
                tokens.append(type(node))
                pending += [getattr(node, name, None) for name in node._fields if name not in _NOT_CODE]
        return self.outline

    def _is_resolved(self, node: ast.AST) -> bool:
        """Note what the node means, and say whether that is all there is to it."""
        match node:
            case ast.Name() | ast.Attribute() if name := self._qualified(node):
                self._api(name, called=False)
                return True
            case ast.Name(name):
                scopes = self.module.scopes
                if name in scopes.module.names and any(
                    b.scope is scopes.module for b in scopes.bindings(node)
                ):
                    self.outline.uses.update(
                        (name,) if name in self.module.plain_functions else (name, MODULE)
                    )
            case ast.Attribute(value, name):
                if isinstance(value, ast.Name) and value.id in ("self", "cls"):
                    self.outline.uses.update((name, "__init__"))
                else:
                    self._member(name)
            case ast.Call(function, arguments, keywords) if name := self._qualified(function):
                self._api(name, called=True)
                named = tuple(keyword.arg or "" for keyword in keywords)
                is_spread = "" in named or any(isinstance(part, ast.Starred) for part in arguments)
                is_refused = not is_spread and refuses(self.api, name, len(arguments), named)
                if self.api.owns(name) and is_refused:
                    self.outline.has_absent = True
                if self.api.owns(name) and (
                    self.versions.may_refuse_iterators(arguments)
                    or self.versions.shifts(name, name, len(arguments))
                ):
                    self.outline.is_telling = False
            case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
                self._operator(op, left, right)
            case ast.UnaryOp(op, operand) if not isinstance(operand, ast.Constant):
                self._operator(op)
            case ast.Compare(left, ops, others):
                for comparison, *operands in zip(ops, [left, *others], others, strict=False):
                    self._operator(comparison, *operands)
                self._keys(node)
            case ast.Dict() | ast.Set():
                self._keys(node)
            case ast.Subscript():
                self._member("__getitem__")
            case ast.Import() | ast.ImportFrom():
                self.outline.has_absent |= missing_import(node, self.api) is not None
                return True
        return False

    def _qualified(self, node: ast.expr) -> str | None:
        name = (
            self.module.scopes.qualified(node) if isinstance(getattr(node, "ctx", None), ast.Load) else None
        )
        return name and self.api.spelled(name)

    def _api(self, name: str, called: bool) -> None:
        meaning = self.versions.object_term(self.api, name, called)
        if self.api.owns(name) and self.api.has(name) is False:
            self.outline.has_absent = True
        if name in control.FUNCTIONS:
            self.outline.is_telling = False
        if meaning.op == "unmodelled":
            self.outline.unmodelled.append(name)
        self.outline.tokens.append(name if meaning.op == "unmodelled" else meaning)
        if name in _APPLIES:
            self._member(_APPLIES[name])

    def _operator(self, op: ast.AST, *operands: ast.expr) -> None:
        texts = (isinstance(o, ast.Constant) and isinstance(o.value, str | None) for o in operands)
        if type(op) in OPERATORS and not any(texts):
            model = self.api.member(OPERATORS[type(op)])
            self.outline.tokens.append(model and self.versions.new.core(model))
            self.outline.is_telling &= model is not None

    def _keys(self, node: ast.expr) -> None:
        """Lifting must see a key that a call of the library has made."""
        for key in looked_up(node):
            made = self.module.scopes.only_value(key) if isinstance(key, ast.Name) else key
            if isinstance(made, ast.Call) and self.api.owns(self._qualified(made.func) or ""):
                self.outline.is_telling = False

    def _member(self, name: str) -> None:
        full, model = f"{self.api.library.tensor}.{name}", self.api.member(name)
        self.outline.tokens += [model and self.versions.new.core(model), self.api.member(f"shape.{name}")]
        if self.versions.old.has(full):
            if self.api.has(full) is False or (model is None and name in PYTHON_MEMBERS):
                self.outline.is_telling = False
            elif model is None:
                self.outline.unmodelled.append(full)


def outline(module: Module, versions: Versions, api: Api, host: Host) -> Outline:
    return _Reader(module, versions, api).read(host)


def missing_import(node: ast.AST, api: Api) -> str | None:
    """Why an import statement fails in this version, if it does."""
    if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
        for alias in node.names:
            name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            name = api.spelled(name.removesuffix(".*"))
            if api.owns(name) and api.has(name) is False:
                return f"{api} has no `{name}`, which line {node.lineno} imports"
    return None
