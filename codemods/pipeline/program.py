"""All matching, verifying and rewriting for one piece of Python text."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from codemods.errors import SourceError
from codemods.findings import Edit
from codemods.matching.catalog import catalog_for
from codemods.matching.options import Options
from codemods.matching.references import Program
from codemods.matching.search import find_sites
from codemods.matching.sites import Matcher
from codemods.pipeline.messages import message_for
from codemods.pipeline.passes import is_refuted, join
from codemods.pipeline.results import ProgramFinding, ProgramResult
from codemods.rewriting.choosing import Chooser, Outcome
from codemods.rewriting.planning import Change, plan_changes
from codemods.rewriting.rereading import check_syntax
from codemods.rulebook.rules import RuleFile
from codemods.syntax.nodes import is_under, prefixes
from codemods.syntax.source import splice

_MOST_PASSES = 20


def migrate_program(text: str, rule_files: Sequence[RuleFile], options: Options) -> ProgramResult:
    """The findings and edits for text with LF line ends. Raises `SourceError` if it does not parse."""
    catalog = catalog_for(rule_files, options)
    try:
        first = Matcher(Program(text, catalog, options))
        result, is_settled = _one_pass(first)
        if not (is_settled or options.edits):
            written = migrate_program(text, rule_files, replace(options, edits=True))
            return result._replace(findings=tuple(each._replace(edits=()) for each in written.findings))
        for _ in range(_MOST_PASSES):
            if is_settled:
                first.release()
                return result
            later, is_settled = _one_pass(Matcher(Program(result.text, catalog, options), first))
            result = join(result, later)
    except RecursionError:
        raise SourceError("the code is nested too deeply to be rewritten") from None
    rules = ", ".join(sorted({finding.rule for finding in later.findings if finding.edits}))
    raise SourceError(
        f"left as it is, since these rules still rewrite it after {_MOST_PASSES} passes: {rules}"
    )


def _one_pass(matcher: Matcher) -> tuple[ProgramResult, bool]:
    """The result, and whether another pass over it would surely write nothing."""
    program, outcomes = matcher.program, _outcomes(matcher)
    if program.evidence:
        _keep_evidence(program, outcomes)
    changes = plan_changes(program, outcomes) if outcomes else []
    edits = _edits(changes)
    text = splice(program.source.text, edits)
    check_syntax(program.source, program.tree, edits)
    result = ProgramResult(text, tuple(map(_finding, changes)), tuple(edits), _notes(program, outcomes))
    written = [change.start for change in changes if change.edits]
    if not program.options.edits:
        # Edits are costly, so they are made only where a refutation may rest on a name that they remove.
        written = sorted(change.start for change in changes if change.outcome.is_written)
        outcomes = [each for each in outcomes if is_refuted(each.judgement)]
    return result, not any(_may_be_freed(program, outcome, written) for outcome in outcomes)


def _outcomes(matcher: Matcher) -> list[Outcome]:
    return list(filter(None, map(Chooser(matcher).choose, list(find_sites(matcher)))))


def _edits(changes: Sequence[Change]) -> list[Edit]:
    return sorted(set().union(*{id(change.edits): change.edits for change in changes}.values()))


def _keep_evidence(program: Program, outcomes: Sequence[Outcome]) -> None:
    """Hold one use of a name that `file_uses` found, if without it a second run would rewrite a held site."""
    held = {each.site.offer.id for each in outcomes if not each.is_written and _asks_about_file(each)}
    if not held:
        return
    trial = Program(program.source.text, program.catalog, replace(program.options, edits=True))
    after = Program(
        splice(trial.source.text, _edits(plan_changes(trial, _outcomes(Matcher(trial))))),
        trial.catalog,
        trial.options,
    )
    if freed := sorted(held & {each.site.offer.id for each in _outcomes(Matcher(after)) if each.is_written}):
        uses = [each for each in outcomes if each.is_written and _shows(program, each)]
        for outcome in [each for each in uses if not each.site.imported][:1] or uses:
            outcome.hold(f"it shows that {freed[0]} must be held in this file; settle that finding first")


def _asks_about_file(outcome: Outcome) -> bool:
    rule = outcome.site.offer.rule
    return any("file_uses" in (text or "") for text in (rule.when, *(each.when for each in rule.new)))


def _shows(program: Program, outcome: Outcome) -> bool:
    use = outcome.site.reference or outcome.site.imported
    names = (use.name, program.catalog.unaliased(use.name)) if use else ()
    return any(is_under(name, found) for name in names for found in program.evidence)


def _may_be_freed(program: Program, outcome: Outcome, written: Sequence[int]) -> bool:
    """A rewrite inside the arguments of a held site can remove what held it, such as a side effect."""
    site = outcome.site
    if outcome.is_written or outcome.judgement is None or site.bound is None or site.hold:
        return False
    start, end = program.source.span(site.node)
    return bisect_left(written, start) < bisect_left(written, end)


def _finding(change: Change) -> ProgramFinding:
    offer = change.outcome.site.offer
    return ProgramFinding(
        change.start,
        change.end,
        offer.id,
        offer.name,
        message_for(change.outcome),
        change.replacement,
        change.outcome.judgement,
        change.edits,
        offer.rule.link,
        change.outcome.candidate.sources if change.outcome.candidate else (),
    )


def _notes(program: Program, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    notes = [note for file in program.catalog.files for note in file.usage_notes]
    if not (notes and program.options.migrate):
        return ()
    names = set(map(program.catalog.unaliased, {reference.name for reference in program.references}))
    names.update(each.candidate.rename for each in outcomes if each.candidate and each.candidate.rename)
    used = {prefix for name in names for prefix in prefixes(name)}
    return tuple(note.text for note in notes if not used.isdisjoint(note.uses))
