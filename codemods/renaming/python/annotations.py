"""Type replacements in Python: annotations change, and constructor calls and `isinstance` tests do not."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import libcst as cst

from codemods.findings import Edit
from codemods.renaming.python.flows import is_annotation
from codemods.renaming.python.meanings import Foreign, Meanings, Target, Variable
from codemods.renaming.python.modules import Module
from codemods.renaming.python.references import references, resolve, spelled_by
from codemods.renaming.survey import Replacement
from codemods.rulebook.renames import Rename
from codemods.syntax.nodes import dotted

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


def replace_annotations(meanings: Meanings, modules: Sequence[Module], rule: Rename) -> None:
    """`modules` are all those that spell the type. Only the given ones are changed."""
    if not (_is_python(rule.old) and _is_python(rule.new)):
        return
    tokens = map(re.escape, re.findall(r"\w+|\S", rule.old))
    pattern = re.compile(r"(?<![\w.])((?:\w+\.)*)" + r"\s*".join(tokens) + r"(?![\w.])")
    name = _NAME.findall(rule.old)[0]
    uses = [(module, reference) for module in modules for reference in references(module, name.__eq__)]
    imported = {resolve(meanings, m, use) for m, use in uses if not isinstance(use.node, ast.Name)}
    for module in modules:
        if module.unit.file.given:
            _Annotations(meanings, module, rule, imported).replace(pattern)


class _Annotations:
    def __init__(self, meanings: Meanings, module: Module, rule: Rename, imported: set[Target]) -> None:
        self.meanings = meanings
        self.module = module
        self.rule = rule
        self.imported = imported

    def replace(self, pattern: re.Pattern[str]) -> None:
        sites = [(found, node) for found, node in self._sites(pattern) if not self._defines_new(node)]
        for found, node in sites:
            scope = self.module.scopes.scope_of(node)
            root = self.meanings.variable(self.module, _NAME.findall(found[0])[0], scope)
            if not self._is_anothers(root, found):
                new = found[1] + self.rule.new
                reason, edits = self._provide(new, node, root, len(sites))
                edits = [] if reason else [Edit(*found.span(), new), *edits]
                self.module.unit.replacements.append(
                    Replacement(*found.span(), new, self.rule, (*edits,), reason)
                )

    def _sites(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], ast.expr]]:
        text, seen = self.module.unit.text, set()
        for node in self.module.nodes:
            is_quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_quoted or isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.BinOp):
                assert isinstance(node, ast.expr)
                start, end = self.module.source.span(node)
                matches = (
                    pattern.finditer(text, start, end) if is_quoted else [pattern.fullmatch(text, start, end)]
                )
                for found in filter(None, matches):
                    if found.start() not in seen and is_annotation(self.meanings, self.module, node):
                        seen.add(found.start())
                        yield found, node

    def _defines_new(self, node: ast.expr) -> bool:
        """The new type's own class or alias is made of the old type."""
        for outer in self.module.scopes.ancestors(node):
            targets = [*getattr(outer, "targets", ()), getattr(outer, "target", outer)]
            if any(spelled_by(target) == [self.rule.new] for target in targets):
                return True
        return False

    def _is_anothers(self, root: Target, found: re.Match[str]) -> bool:
        """A rule about a bare name means the project's own type. A library's is named with its module."""
        value = self._value(root, (found[1] + self.rule.old).split("."))
        return self.rule.old.isidentifier() and isinstance(value, Foreign)

    def _value(self, root: Target, parts: Sequence[str]) -> object:
        value = self.meanings.value_of(root)
        for part in parts[1:]:
            target = self.meanings.attribute(value, part)
            value = self.meanings.value_of(target)
        return value

    def _provide(self, new: str, node: ast.expr, old: Target, count: int) -> tuple[str | None, list[Edit]]:
        """The import that the new type needs, or the reason why it cannot be written here."""
        scope, edits = self.module.scopes.scope_of(node), []
        for found in _NAME.finditer(new):
            name = found[0]
            target = self.meanings.variable(self.module, name, scope)
            if target is None and (edit := self._import(name, old, count)):
                edits.append(edit)
            elif target is None:
                return f"cannot become `{new}`, since `{name}` is not in scope here", []
            elif self._is_too_early(target, node):
                return f"cannot become `{new}`, which is defined later; quote the annotation", []
        *path, last = dotted(ast.parse(new, mode="eval").body) or [new]
        if path:
            owner = self.meanings.value(self.module, node.value) if isinstance(node, ast.Attribute) else None
            if owner and not self.meanings.attribute(owner, last):
                return f"cannot become `{new}`, since `{'.'.join(path)}` has no `{last}`", []
        return None, edits

    def _is_too_early(self, target: Target, node: ast.expr) -> bool:
        scopes = self.module.scopes
        is_deferred = isinstance(node, ast.Constant) or "annotations" in scopes.module.names
        if is_deferred or self.module.name.endswith(".pyi") or not isinstance(target, Variable):
            return False
        ends = [getattr(binding.node, "end_lineno", 0) for binding in target.bindings]
        return target.module is self.module and min(ends, default=0) >= node.lineno

    def _import(self, name: str, old: Target, count: int) -> Edit | None:
        """Import the new name beside the old one, or in its place if nothing else uses that."""
        statement = old.bindings[0].node if isinstance(old, Variable) and old.module is self.module else None
        if not (isinstance(statement, ast.ImportFrom) and isinstance(old, Variable)):
            return None
        source = self.meanings.value_of(self.meanings.from_module(self.module, statement)[-1])
        if not isinstance(self.meanings.attribute(source, name), Variable):
            return None
        text, (start, end) = self.module.unit.text, self.module.source.span(statement)
        is_unused = (
            len(re.findall(rf"(?<![\w.]){old.name}\b", text)) == count + 1 and old not in self.imported
        )
        replaces = is_unused and not self.module.name.endswith("__init__.py")
        written = _with_import(text[start:end], old.name, name, replaces)
        # The edit is kept small, so that another rule can change the same statement.
        head = _shared(text[start:end], written)
        tail = _shared(text[start + head : end][::-1], written[head:][::-1])
        return Edit(start + head, end - tail, written[head : len(written) - tail])


def _shared(first: str, second: str) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _is_python(spelling: str) -> bool:
    try:
        ast.parse(spelling, mode="eval")
    except SyntaxError:
        return False
    return True


def _with_import(statement: str, old: str, new: str, replaces: bool) -> str:
    line = cst.ensure_type(cst.parse_statement(statement), cst.SimpleStatementLine)
    node = cst.ensure_type(line.body[0], cst.ImportFrom)
    assert not isinstance(node.names, cst.ImportStar)
    names = list(node.names)
    index = next(i for i, alias in enumerate(names) if (alias.evaluated_alias or alias.evaluated_name) == old)
    added = cst.ImportAlias(cst.Name(new), comma=names[index].comma)
    plain = names[index].with_changes(comma=cst.MaybeSentinel.DEFAULT)
    names[index : index + 1] = [added] if replaces else [plain, added]
    return cst.Module([]).code_for_node(node.with_changes(names=names))
