"""A rewrite at one site, taken apart into its operands and its form."""

import ast
from collections.abc import Hashable
from dataclasses import dataclass

from codemods.shapes.terms import term
from codemods.shapes.values import Many, Unknown, Value
from codemods.syntax.nodes import children, walk
from codemods.syntax.scopes import Scopes
from codemods.verifying.lifting.annotations import is_foreign
from codemods.verifying.lifting.module import Module
from codemods.verifying.versions import Versions


@dataclass(frozen=True, eq=False)
class Trial:
    """A rewrite whose `operands` are the parts of the source that both expressions are made from."""

    site: ast.AST
    old: ast.expr
    new: ast.expr
    operands: list[ast.expr]
    form: Hashable


def trial_of(scopes: Scopes, versions: Versions, site: ast.AST, old: ast.expr, new: ast.expr) -> Trial:
    forms = _Forms(scopes, versions, set(walk(site)) - {site, getattr(site, "func", None)})
    form = forms.of(old), forms.of(new)
    return Trial(site, old, new, list(forms.operands), form)


class _Forms:
    """Expressions with a number in place of each operand, which is one of the nodes `inside`."""

    def __init__(self, scopes: Scopes, versions: Versions, inside: set[ast.AST]) -> None:
        self.operands: dict[ast.expr, None] = {}
        self._scopes, self._versions, self._inside = scopes, versions, inside
        self._numbers: dict[Hashable, int] = {}

    def of(self, node: object) -> Hashable:
        if isinstance(node, list):
            return tuple(map(self.of, node))
        if not isinstance(node, ast.AST):
            return repr(node)
        if node in self._inside and isinstance(node, ast.expr) and not _is_display(node):
            if name := self._scopes.qualified(node):
                return name
            self.operands[node] = None
            return self._numbers.setdefault(_variable(node), len(self._numbers)), _sort(self._versions, node)
        return type(node), *[self.of(getattr(node, field, None)) for field in node._fields]


def _is_display(node: ast.expr) -> bool:
    """Whether the node only holds or spells out values, so that the verifier can look inside."""
    is_negative = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
    return is_negative or isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Starred | ast.Slice)


def _sort(versions: Versions, node: ast.expr) -> Hashable:
    return isinstance(node, ast.ListComp), versions.may_refuse_iterators([node])


def _variable(node: ast.expr) -> Hashable:
    return node.id if isinstance(node, ast.Name) else node


def unknown_operands(trial: Trial) -> dict[ast.expr, Value]:
    names = [_variable(node) for node in trial.operands]
    keys = [term("parameter", f"operand {names.index(name) + 1}") for name in names]
    pairs = zip(trial.operands, keys, strict=True)
    return {node: Many(key) if isinstance(node, ast.ListComp) else Unknown(key) for node, key in pairs}


def applies_python(trial: Trial, module: Module) -> bool:
    """Whether a new operator or member meets an operand that facts may show to be a list or a number."""
    before, after = (_met_by_python(node, set(trial.operands)) for node in (trial.old, trial.new))
    receivers = {operand for operand, kind in before if kind is ast.Attribute}  # these are tensors
    return not all(operand in receivers or _is_from_outside(operand, module) for operand, _ in after)


def has_foreign_operand(trial: Trial, scopes: Scopes) -> bool:
    """Whether an operand may be annotated or made as something other than a tensor."""
    sources: list[ast.AST | None] = list(trial.operands)
    for name in (operand for operand in trial.operands if isinstance(operand, ast.Name)):
        for binding in scopes.bindings(name):
            sources += [getattr(binding.node, "annotation", None), getattr(binding.node, "value", None)]
    named = (
        getattr(node, "func", None) or (node.value if isinstance(node, ast.Subscript) else node)
        for node in sources
    )
    return any(is_foreign(scopes.qualified(node) or "") for node in named if node)


def _met_by_python(root: ast.AST, operands: set[ast.AST]) -> list[tuple[ast.AST, type]]:
    python = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Attribute, ast.Subscript)
    met: list[tuple[ast.AST, type]] = []
    pending = [root]
    for node in pending:
        for child in children(node):
            if child not in operands:
                pending.append(child)
            elif isinstance(node, python):
                met.append((child, type(node)))
    return met


def _is_from_outside(node: ast.AST, module: Module) -> bool:
    """Whether the function's code can say nothing of the value's type: a bare parameter, or a setting."""
    match node:
        case ast.Name(name) if name != "self":
            nodes = [binding.node for binding in module.scopes.bindings(node)]
            if all(isinstance(bound, ast.arg) and bound.annotation is None for bound in nodes):
                return True
            return _is_inherited(module.scopes.only_value(node), module)
        case ast.Attribute(value, name) if name not in ("shape", "size", "ndim"):
            return _is_inherited(node, module) or _is_from_outside(value, module)
        case ast.BinOp(ast.Constant(int() | float()), _, other):
            return _is_from_outside(other, module)
    return False


def _is_inherited(node: ast.AST | None, module: Module) -> bool:
    """An attribute of `self` that nothing in the module sets."""
    match node:
        case ast.Attribute(ast.Name("self"), name):
            return not module.attribute_stores[name]
    return False
