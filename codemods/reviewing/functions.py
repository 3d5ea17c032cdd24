"""Verify the author's own edits: each changed function, against what it was at the base."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemods.errors import SourceError
from codemods.findings import FileReport, Finding, Report
from codemods.matching.options import names_rule
from codemods.pipeline.examiner import internal_error
from codemods.pipeline.triage import folder_of
from codemods.reporting.functions import RULE, as_finding, parting_line
from codemods.reporting.places import Lines
from codemods.reporting.summary import verify_totals
from codemods.reviewing import git
from codemods.rulebook.loading import load_rules
from codemods.rulebook.rules import RuleFile
from codemods.rulebook.settings import Settings, SettingsFinder
from codemods.sources.discovery import without
from codemods.sources.documents import Document, Kind, decode_document, read_document
from codemods.sources.notebooks import notebook_program
from codemods.sources.programs import Program, python_program
from codemods.syntax.lexing import ignore_comments
from codemods.syntax.parsing import parse
from codemods.syntax.source import Source
from codemods.verdicts import FunctionResult, Verdict
from codemods.verifying.functions import verify_modules


def add_edited_functions(report: Report, base: str, changes: Sequence[git.Change], options: Settings) -> None:
    """Add a finding for each edited function that a witness refutes, and a note on the others."""
    packs = [file for file in map(load_rules, options.rules) if file.library]
    finder = SettingsFinder()
    files = {file.path: file for file in report.files}
    broken = {error.path for error in report.errors}
    earlier = git.read_files(base, [change.old_path for change in changes if change.old_path])
    verified = []
    for change in changes:
        settings = finder.for_folder(folder_of(change.path)).override(options)
        included = without(without([change.path], settings.exclude, settings.root), options.exclude, ".")
        if change.old_path not in earlier or change.path in broken or not included:
            continue
        try:
            new = read_document(change.path)
            old = earlier[change.old_path]
            edited = list(_edited(old, new, change, packs, "float" in settings.assume))
        except SourceError as error:
            report.notes.append(f"The edits to {change.path} were not verified: {error}")
            continue
        except Exception as error:
            report.errors.append(internal_error(change.path, error))
            continue
        verified += [result for result, _ in edited]
        if refuted := [finding for _, finding in edited if finding]:
            file = files.get(change.path) or FileReport(change.path, (), new.text, None, new.encoding)
            findings = sorted([*file.findings, *refuted], key=lambda finding: finding.start)
            files[change.path] = replace(file, findings=tuple(findings))
    report.files = sorted(files.values(), key=lambda file: file.path)
    report.notes += _notes(verified)


def _edited(
    old_data: bytes, document: Document, change: git.Change, packs: list[RuleFile], assume_float: bool
) -> Iterator[tuple[FunctionResult, Finding | None]]:
    packs = [pack for pack in packs if any(root.encode() in old_data for root in pack.roots)]
    if not packs:
        return
    program = _program(document)
    source, lines = Source(program.text), Lines(document.text)
    old, new = parse(_program(decode_document(document.path, old_data)).text), parse(program.text)
    spans = {
        node.lineno: range(node.lineno, (node.end_lineno or node.lineno) + 1)
        for node in ast.walk(new)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    ignored = {
        source.line_of(offset) for offset, rules in ignore_comments(source.text) if names_rule(rules, RULE)
    }

    def is_changed(first: int, last: int) -> bool:
        return change.touches(
            lines.of(*(program.position(source.starts[line - 1]) for line in (first, last)))
        )

    for pack in packs:
        assert pack.library
        versions = pack.old_version, pack.new_version
        for result in verify_modules(old, new, document.path, pack.library, *versions, assume_float):
            span = spans.get(result.line)
            if span is None or not is_changed(span[0], span[-1]) or not ignored.isdisjoint(span):
                continue
            if result.judgement.verdict is not Verdict.DIFFERENT:
                yield result, None
                continue
            # A comment must stand on a changed line: the nearest to where the graphs part.
            parting = parting_line(result)
            line = min(span, key=lambda line: (not is_changed(line, line), abs(line - parting)))
            text = source.lines[line - 1]
            start, end = source.starts[line - 1] + len(text) - len(text.lstrip()), source.starts[line] - 1
            yield result, as_finding(result, program.position(start), program.position(end), text)


def _program(document: Document) -> Program:
    return notebook_program(document) if document.kind is Kind.NOTEBOOK else python_program(document)


def _notes(results: list[FunctionResult]) -> Iterator[str]:
    if not results:
        return
    yield verify_totals(results, "edited function")
    unproved = [r for r in results if r.judgement.verdict in (Verdict.SAME_SHAPES, Verdict.UNDECIDED)]
    for result in unproved:
        yield f"  {result.path}: {result.name} is {result.judgement.verdict}: {result.judgement.reason}"
