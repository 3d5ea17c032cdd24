"""What becomes of a program's imports: which get a new source, which go, and where new ones stand."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from codemods.findings import Edit
from codemods.matching.references import Import, Program, Reference
from codemods.rewriting.choosing import Outcome
from codemods.rewriting.editor import lay_out
from codemods.rewriting.spelling import Addition, Clause, Needs, Speller
from codemods.syntax.lexing import comments
from codemods.syntax.nodes import bound_name, imported_name, is_standard, is_under, source_module
from codemods.syntax.scopes import Binding

Statement = ast.Import | ast.ImportFrom
_WORD = re.compile(r"(?<![\w.])\w+")


class ImportPlan:
    """Rebinding is decided before any name is spelled, and removal after all of them are."""

    def __init__(self, program: Program, outcomes: Sequence[Outcome]) -> None:
        self._program = program
        self.findings = {each.site.imported: each for each in outcomes if each.site.imported}
        self._of_reference = {each.site.reference: each for each in outcomes if each.site.reference}
        self.speller = Speller(program, {imported.alias for imported in self.findings})
        self._is_only_imported: dict[Binding, bool] = {}
        self.removed: dict[Import, Clause | None] = {}
        for imported, outcome in self.findings.items():
            if clause := self._rebinding(imported, outcome):
                self.speller.rebound[imported.alias] = clause
            elif self._may_go(imported):
                self.speller.leaving.add(imported.alias)

    def dependents(self, imported: Import) -> list[Outcome]:
        """The written sites that reached their old names through an import."""
        outcomes = (self._of_reference.get(reference) for reference in self._uses(imported))
        return [outcome for outcome in outcomes if outcome and outcome.is_written]

    def has_findings(self, imported: Import) -> bool:
        """Whether a use of an import is reported in its own right."""
        return any(reference in self._of_reference for reference in self._uses(imported))

    def remove_unused(self, needs: Sequence[Needs]) -> None:
        kept = set().union(*(each.aliases for each in needs))
        for imported in self._program.imports:
            is_needed = imported.alias in kept and not imported.binds_parent
            if not (is_needed or imported.alias in self.speller.rebound) and self._may_go(imported):
                self.removed[imported] = self._package_left(imported, kept) if imported.binds_parent else None

    def changed(self) -> dict[Statement, list[Import]]:
        statements = defaultdict(list)
        for imported in self._program.imports:
            if imported in self.removed or imported.alias in self.speller.rebound:
                statements[imported.statement].append(imported)
        return statements

    def clauses(self, imported: Import) -> list[Clause]:
        """What stands for a changed import."""
        clause = self.speller.rebound.get(imported.alias) or self.removed.get(imported)
        if clause and clause == Clause("builtins", clause.variable) and not self._is_pinned(imported):
            return []
        return [clause] if clause else []

    def edit(self, statement: Statement, changed: Sequence[Import], joining: Sequence[Clause]) -> Edit:
        """The one edit of a statement. `joining` are new imports that take the place of what it loses."""
        source = self._program.source
        start, end = source.span(statement)
        before, after = source.around(statement)
        indent = before[: len(before) - len(before.lstrip())]
        new = {each.alias: self.clauses(each) for each in changed}
        packages = {Clause(None, each.variable) for each in joining if not (each.module or each.local)}
        new = {alias: [each for each in several if each not in packages] for alias, several in new.items()}
        new[changed[0].alias] += joining
        module = own = source_module(statement) or None
        new = {alias: [self._as_relative(each, own or "") for each in new[alias]] for alias in new}
        clauses = [clause for several in new.values() for clause in several]
        if len(new) == len(statement.names) and own and clauses and all(c.module != own for c in clauses):
            module = clauses[0].module or own
        seen = {Clause(own, alias.name, alias.asname).alias for alias in statement.names if alias not in new}
        changes: list[list[str] | None] = []
        for alias in statement.names:
            texts = [c.alias for c in new.get(alias, ()) if c.module == module and c.alias not in seen]
            texts = texts if module else texts[:1]  # each further module gets a statement of its own
            seen.update(texts)
            changes.append(list(dict.fromkeys(texts)) if alias in new else None)
        lines = list(
            dict.fromkeys(
                str(clause) for clause in clauses if clause.module != module or clause.alias not in seen
            )
        )
        text = source.text[start:end]
        if any(change != [] for change in changes):
            source_now = module if module != own else None
            lines.insert(0, lay_out(self._program.options, "edit_import", text, changes, source_now, indent))
            text = ""
        is_alone = source.stands_alone(statement)
        if not lines and (not is_alone or self._must_stay(statement)):
            lines.append("pass")
        kept = "".join(f"{comment}\n{indent}" for comment in comments(text))
        if lines:
            return Edit(start, end, kept + (f"\n{indent}" if is_alone else "; ").join(lines))
        if kept or after.strip():
            return Edit(start, end + len(after), (kept + after.strip()).rstrip())
        return Edit(start - len(before), min(end + len(after) + 1, len(source.text)), "")

    def _as_relative(self, clause: Clause, own: str) -> Clause:
        """A relative import stays relative, if its new source is in the same package."""
        dots = own.removesuffix(own.lstrip("."))
        package = self._program.absolute(dots)
        if dots and clause.module and is_under(clause.module, package):
            return replace(clause, module=dots + clause.module.removeprefix(package).lstrip("."))
        return clause

    def insertion(self, addition: Addition) -> Edit:
        source, anchor = self._program.source, addition.anchor
        start, end = source.span(anchor)
        before, after = source.around(anchor)
        is_import = isinstance(anchor, ast.Import | ast.ImportFrom)
        if is_import and not source.stands_alone(anchor):
            return Edit(end, end, f"; {addition.clause}")
        goes_first = is_standard(addition.clause.meaning)
        if isinstance(anchor, Statement) and (
            not goes_first or is_standard(imported_name(anchor, anchor.names[0]))
        ):
            return Edit(end + len(after), end + len(after), f"\n{before}{addition.clause}")
        decorators = getattr(anchor, "decorator_list", None)
        start = source.starts[(decorators[0] if decorators else anchor).lineno - 1]
        return Edit(start, start, f"{before if is_import else ''}{addition.clause}\n")

    @cached_property
    def _by_alias(self) -> dict[ast.AST | None, list[Reference]]:
        uses: dict[ast.AST | None, list[Reference]] = defaultdict(list)
        for reference in self._program.references:
            for binding in reference.bindings or (None,):
                uses[binding.target if binding else None].append(reference)
        return uses

    def _uses(self, imported: Import) -> list[Reference]:
        uses = self._by_alias.get(None if imported.is_star else imported.alias, [])
        if imported.is_star or imported.binds_parent:
            return [reference for reference in uses if is_under(reference.name, imported.name)]
        return uses

    def _is_pinned(self, imported: Import) -> bool:
        """Whether code that is not seen here may use the variable, which must then keep its name."""
        program, variable = self._program, bound_name(imported.alias)
        scope = program.scopes.scope_of(imported.statement)
        if imported.is_star or imported.binds_parent:
            return imported.is_star and program.options.project.exports("*")
        bindings = program.scopes.lookup(variable, scope)
        if bindings[0] not in self._is_only_imported:
            is_only_imported = program.scopes.meaning(variable, bindings) and all(
                b.imported for b in bindings
            )
            self._is_only_imported[bindings[0]] = bool(is_only_imported)
        if not self._is_only_imported[bindings[0]]:
            return True
        if isinstance(scope.node, ast.ClassDef) or imported.alias.asname == imported.alias.name:
            return True
        is_marked = re.search(r"noqa(?!: *E)|unused-import", program.source.around(imported.statement)[1])
        is_global = bindings[0].scope.parent is None
        return is_global and bool(
            is_marked or variable in self._all or program.options.project.exports(variable)
        )

    @cached_property
    def _all(self) -> set[str]:
        return {str(string.value) for string in self._program.listed_in_all}

    def _rebinding(self, imported: Import, outcome: Outcome) -> Clause | None:
        """The import that gives the same variable, or its new name, from where it now lives."""
        name = outcome.candidate and outcome.is_written and outcome.candidate.rename
        if not name or outcome.site.offer.rest:
            return None
        uses = [self._of_reference.get(reference) for reference in self._uses(imported)]
        is_pinned = self._is_pinned(imported)
        if imported.binds_package:
            return None if uses or is_pinned or not self.speller.is_importable(name) else Clause(None, name)
        if not all(use and (use.is_written or self._stays_missing(use, name, imported)) for use in uses):
            return None
        if uses and not is_pinned and not any(_leads_to(use, name) for use in uses):
            return None
        for route in self.speller.routes(name, outcome.site):
            if clause := self._clause(imported, route, is_pinned or not uses):
                return clause
        return None

    def _clause(self, imported: Import, name: str, keeps_variable: bool) -> Clause | None:
        module, _, last = name.rpartition(".")
        variable = bound_name(imported.alias)
        if imported.is_star:
            return Clause(name, "*") if self.speller.is_importable(name) else None
        if not module or (isinstance(imported.statement, ast.Import) and self.speller.is_importable(name)):
            return Clause(None, name, variable)
        if module == "builtins" and last != variable and not keeps_variable:
            return None
        if not self.speller.is_importable(module):
            return None
        is_namespace = any(len(reference.chain) > 1 for reference in self._uses(imported))
        if last == variable or (
            not (keeps_variable or imported.alias.asname or is_namespace)
            and self.speller.claim(Clause(module, last))
        ):
            return Clause(module, last)
        return Clause(module, last, variable)

    def _stays_missing(self, use: Outcome, name: str, imported: Import) -> bool:
        """Whether a held use would still fail, and be reported, rather than take on another meaning."""
        assert use.site.reference is not None
        moved = name + use.site.reference.name.removeprefix(imported.name)
        stage = self._program.catalog.home(moved)
        return stage is not None and stage.lacks(moved)

    def _may_go(self, imported: Import) -> bool:
        outcome = self.findings.get(imported)
        uses = self._uses(imported)
        if outcome is None and not (
            uses and self._program.leads_to_library(self._program.origin(imported.name))
        ):
            return False
        for reference in uses:
            if not ((use := self._of_reference.get(reference)) and use.is_written):
                return False
        if (outcome and outcome.site.hold) or self._is_pinned(imported):
            return False
        if outcome:
            # An import that is never used and cannot succeed does nothing but stop the program.
            return bool(uses) or (
                outcome.site.offer.gone and self._program.options.migrate and not imported.is_star
            )
        # The import still works, so it stays if a doctest or a type comment may need it.
        return (
            not (imported.is_star or imported.binds_parent)
            and self._stray_mentions[bound_name(imported.alias)] <= 0
        )

    @cached_property
    def _stray_mentions(self) -> Counter[str]:
        """How often each word stands in the text, other than in an import or as a reference."""
        source = self._program.source
        statements = {imported.statement for imported in self._program.imports}
        counts = Counter(_WORD.findall(source.text))
        counts.subtract(word for statement in statements for word in _WORD.findall(source.segment(statement)))
        counts.subtract(reference.root.id for reference in self._program.references)
        return counts

    def _package_left(self, imported: Import, kept: set[ast.AST]) -> Clause | None:
        """`import a` in place of `import a.b`, if `a` is still needed and no import beside it binds it."""
        program, variable = self._program, bound_name(imported.alias)
        outcomes = (self._of_reference.get(reference) for reference in self._by_alias.get(imported.alias, ()))
        if imported.alias not in kept and all(outcome and outcome.is_written for outcome in outcomes):
            return None
        for other in program.imports:
            is_beside = program.scopes.parent(other.statement) is program.scopes.parent(imported.statement)
            if (
                other is not imported
                and other.binds_package
                and bound_name(other.alias) == variable
                and is_beside
            ):
                stays = self.removed.get(other, other not in self.findings)
                if (
                    stays
                    and program.scopes.parent(other.statement)
                    is program.scopes.scope_of(other.statement).node
                ):
                    kept.add(other.alias)
                    return None
        return Clause(None, variable)

    @cached_property
    def _gone(self) -> set[ast.alias]:
        return {
            each.alias for several in self.changed().values() for each in several if not self.clauses(each)
        }

    def _must_stay(self, statement: Statement) -> bool:
        """Whether a statement is the first of a block that would lose all its statements."""
        parent = self._program.scopes.parent(statement)
        if parent is self._program.tree:
            return False
        blocks = (getattr(parent, name, []) for name in ("body", "orelse", "finalbody"))
        block = next(block for block in blocks if statement in block)
        return block[0] is statement and all(
            isinstance(each, Statement) and self._gone.issuperset(each.names) for each in block
        )


def _leads_to(use: Outcome | None, name: str) -> bool:
    nodes = ast.walk(use.candidate.new) if use and use.candidate and use.is_written else ()
    return any(isinstance(node, ast.Name) and is_under(node.id, name) for node in nodes)
