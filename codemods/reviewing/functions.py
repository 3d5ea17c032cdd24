"""Verify the author's own edits: each changed function, against what it was at the base."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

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
from codemods.verifying.functions import MODULE, verify_modules


def add_edited_functions(report: Report, base: str, changes: Sequence[git.Change], options: Settings) -> None:
    """Add a finding for each edited function that a witness refutes, and a note on the others."""
    packs = list(map(load_rules, options.rules))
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
    libraries = _versions(pack for pack in packs if any(root.encode() in old_data for root in pack.roots))
    if not libraries:
        return
    program = _program(document)
    source, lines = Source(program.text), Lines(document.text)
    old, new = parse(_program(decode_document(document.path, old_data)).text), parse(program.text)
    spans = _spans(new)
    ignored = {
        source.line_of(offset) for offset, rules in ignore_comments(source.text) if names_rule(rules, RULE)
    }

    def is_changed(span: range) -> bool:
        first, last = (program.position(source.starts[line - 1]) for line in (span[0], span[-1]))
        return change.touches(lines.of(first, last))

    for library, (oldest, newest) in libraries.items():
        for result in verify_modules(old, new, document.path, library, oldest, newest, assume_float):
            own = spans.get((result.name.partition("#")[0].rpartition(".")[2], result.line), [])
            if not any(map(is_changed, own)) or not ignored.isdisjoint(chain(*own)):
                continue
            if result.judgement.verdict is not Verdict.DIFFERENT:
                yield result, None
                continue
            # A comment must stand on a changed line: the nearest to where the graphs part.
            parting = parting_line(result)
            line = min(chain(*own), key=lambda at: (not is_changed(range(at, at + 1)), abs(at - parting)))
            text = source.lines[line - 1]
            start, end = source.starts[line - 1] + len(text) - len(text.lstrip()), source.starts[line] - 1
            yield result, as_finding(result, program.position(start), program.position(end), text)


def _versions(packs: Iterable[RuleFile]) -> dict[str, tuple[str | None, str | None]]:
    """Each library's old and new version. Packs for one library chain, from the first to the last."""
    versions: dict[str, tuple[str | None, str | None]] = {}
    for pack in packs:
        if pack.library:
            versions[pack.library] = versions.get(pack.library, (pack.old_version,))[0], pack.new_version
    return versions


def _spans(tree: ast.Module) -> dict[tuple[str, int], list[range]]:
    """The lines of each function, by its own name and line, and those of the module's other statements."""

    def lines(node: ast.stmt) -> range:
        return range(node.lineno, (node.end_lineno or node.lineno) + 1)

    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    spans = {
        (node.name, node.lineno): [lines(node)] for node in ast.walk(tree) if isinstance(node, functions)
    }
    spans[MODULE, 1] = [lines(node) for node in tree.body if not isinstance(node, (*functions, ast.ClassDef))]
    return spans


def _program(document: Document) -> Program:
    return notebook_program(document) if document.kind is Kind.NOTEBOOK else python_program(document)


def _notes(results: list[FunctionResult]) -> Iterator[str]:
    if not results:
        return
    yield verify_totals(results, "edited function")
    unproved = [r for r in results if r.judgement.verdict in (Verdict.SAME_SHAPES, Verdict.UNDECIDED)]
    for result in unproved:
        yield f"  {result.path}: {result.name} is {result.judgement.verdict}: {result.judgement.reason}"
