"""From the outcomes of a program's sites to disjoint edits, which suffice for each finding alone."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from codemods.findings import Edit
from codemods.matching.references import Import, Program
from codemods.rewriting.choosing import Outcome
from codemods.rewriting.continuations import realigned
from codemods.rewriting.imports import ImportPlan, Statement
from codemods.rewriting.rendering import Renderer, Rewrite
from codemods.rewriting.spelling import Addition
from codemods.verdicts import Judgement, Verdict

_STRENGTH = list(Verdict)


class Change(NamedTuple):
    """An outcome with its span, its new text, and every edit that it takes."""

    outcome: Outcome
    start: int
    end: int
    replacement: str | None = None
    edits: tuple[Edit, ...] = ()


@dataclass(slots=True, eq=False)
class _Bundle:
    """Edits that are written together or not at all."""

    edits: set[Edit] = field(default_factory=set)
    members: list[Outcome] = field(default_factory=list)


def plan_changes(program: Program, outcomes: Sequence[Outcome]) -> list[Change]:
    """Holding a site whose text would be misread changes which imports stay, so the plan is made anew."""
    while wrong := (plan := _Plan(program, outcomes)).misread():
        for rewrite in wrong:
            rewrite.outcome.hold(
                "the replacement cannot be written here so that it reads back as it was verified"
            )
    return plan.changes()


class _Plan:
    def __init__(self, program: Program, outcomes: Sequence[Outcome]) -> None:
        self._program = program
        self._outcomes = outcomes
        self._imports = ImportPlan(program, outcomes)
        self._renderer = Renderer(program, self._imports.speller, program.options.edits)
        self._outermost = self._renderer.nest(
            [each for each in outcomes if each.is_written and not each.site.imported]
        )
        for rewrite in self._outermost:
            self._renderer.render(rewrite)
        self._rewrites = {each.outcome: each for top in self._outermost for each in top.family()}
        self._imports.remove_unused([rewrite.needs for rewrite in self._rewrites.values()])
        self._bundles: dict[Outcome, _Bundle] = {}
        self._texts: dict[Outcome, str] = {}

    def misread(self) -> list[Rewrite]:
        return self._renderer.misread(self._outermost)

    def changes(self) -> list[Change]:
        changed = self._imports.changed()
        shown = [
            each for each in self._outcomes if not each.site.imported or self._settle_import(each, changed)
        ]
        if self._program.options.edits:
            self._realign()
            self._bundle(changed)
        frozen = {bundle: tuple(sorted(bundle.edits)) for bundle in set(self._bundles.values())}
        preview = Renderer(self._program, self._imports.speller, is_final=False)
        changes = []
        for outcome in shown:
            site, candidate = outcome.site, outcome.candidate
            edits = frozen[self._bundles[outcome]] if outcome in self._bundles else ()
            rewrite = self._rewrites.get(outcome)
            if rewrite is None and candidate and (site.reference or site.bound):
                preview.render(rewrite := preview.rewrite(outcome), is_hole=True)
            if rewrite:
                changes.append(Change(outcome, rewrite.start, rewrite.end, rewrite.text or None, edits))
            else:
                text = self._texts.get(outcome) or (candidate and candidate.rename)
                node = site.head if site.offer.gone and not site.receiver else site.node
                changes.append(Change(outcome, *self._program.source.span(node), text or None, edits))
        return sorted(changes, key=lambda change: (change.start, -change.end))

    def _settle_import(self, outcome: Outcome, changed: dict[Statement, list[Import]]) -> bool:
        """Give an import the verdict that its fate calls for. False if there is nothing to say about it."""
        imported = outcome.site.imported
        assert imported is not None
        if imported.alias in self._imports.speller.rebound:
            self._texts[outcome] = str(self._imports.speller.rebound[imported.alias])
        elif imported in changed.get(imported.statement, ()):
            verdicts = [use.judgement.verdict for use in self._imports.dependents(imported) if use.judgement]
            verdict = max(verdicts, key=_STRENGTH.index, default=Verdict.EQUIVALENT)
            reason = "nothing uses the import any more" if verdicts else "nothing uses the import"
            outcome.candidate, outcome.judgement, outcome.is_written = None, Judgement(verdict, reason), True
        elif outcome.is_written:
            outcome.hold("the import must stay until every use of it is rewritten")
        return outcome.is_written or outcome.site.offer.gone or not self._imports.has_findings(imported)

    def _realign(self) -> None:
        statements: dict[ast.stmt, list[Rewrite]] = defaultdict(list)
        for rewrite in self._outermost:
            if len(rewrite.edits) == 1:
                outer = self._program.scopes.ancestors(rewrite.node)
                statements[next(node for node in outer if isinstance(node, ast.stmt))].append(rewrite)
        for statement, rewrites in statements.items():
            edits = realigned(self._program.source, statement, [each.edits[0] for each in rewrites])
            for rewrite in rewrites if edits else ():
                rewrite.edits = edits[rewrite.edits[0]]

    def _bundle(self, changed: dict[Statement, list[Import]]) -> None:
        joining: dict[Statement, list[Addition]] = defaultdict(list)
        users: dict[object, list[Outcome]] = defaultdict(list)
        insertions: dict[Addition, Edit | None] = {}
        for top in self._outermost:
            bundle = _Bundle(set(top.edits))
            for rewrite in top.family():
                bundle.members.append(rewrite.outcome)
                self._bundles[rewrite.outcome] = bundle
                for need in (*rewrite.needs.aliases, *rewrite.needs.additions):
                    users[need].append(rewrite.outcome)
                for addition in rewrite.needs.additions:
                    if addition not in insertions:
                        if isinstance(addition.anchor, Statement) and addition.anchor in changed:
                            joining[addition.anchor].append(addition)
                        insertions[addition] = (
                            None if addition.anchor in changed else self._imports.insertion(addition)
                        )
                    bundle.edits.update(filter(None, [insertions[addition]]))
        removals = []
        for statement, imports in changed.items():
            additions = sorted(joining[statement], key=lambda addition: str(addition.clause))
            edit = self._imports.edit(statement, imports, [addition.clause for addition in additions])
            findings = [self._imports.findings[each] for each in imports if each in self._imports.findings]
            uses = [use for imported in imports for use in self._imports.dependents(imported)]
            if additions or any(imported.alias in self._imports.speller.rebound for imported in imports):
                needy = (
                    use for need in (*additions, *(each.alias for each in imports)) for use in users[need]
                )
                self._merge([*findings, *uses, *needy], edit)
            else:
                removals.append((findings or uses[-1:], uses, edit))
        for owners, uses, edit in removals:
            # The uses can be rewritten without the removal, but not the other way round.
            parts = {self._bundles[each] for each in (*uses, *owners) if each in self._bundles}
            whole = _Bundle({edit}.union(*(bundle.edits for bundle in parts)))
            self._bundles.update(dict.fromkeys(owners, whole))

    def _merge(self, outcomes: Iterable[Outcome], edit: Edit) -> None:
        merged = _Bundle({edit})
        for outcome in outcomes:
            bundle = self._bundles.get(outcome) or _Bundle(members=[outcome])
            if bundle is not merged:
                merged.edits |= bundle.edits
                merged.members += bundle.members
                self._bundles.update(dict.fromkeys(bundle.members, merged))
