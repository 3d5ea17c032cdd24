"""Verify the author's own edits: each changed function, against what it was at the base."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain

from codemods.errors import SourceError
from codemods.findings import FileReport, Finding, Report
from codemods.libraries.registry import has_models
from codemods.matching.options import names_rule
from codemods.pipeline.examiner import internal_error
from codemods.pipeline.pairs import Comparison, code_of, library_of
from codemods.pipeline.triage import folder_of
from codemods.reporting.functions import RULE, as_finding, parting_line
from codemods.reporting.places import Lines
from codemods.reporting.summary import is_left, verify_totals
from codemods.reviewing import git
from codemods.rulebook.loading import load_rules
from codemods.rulebook.rules import Library, RuleFile
from codemods.rulebook.settings import Settings, SettingsFinder
from codemods.sources.discovery import without
from codemods.sources.documents import Document, decode_document, read_document
from codemods.syntax.lexing import ignore_comments
from codemods.syntax.parsing import parse
from codemods.syntax.source import Source
from codemods.verdicts import FunctionResult, Graphs, Judgement, Verdict
from codemods.verifying.functions import MODULE


def add_edited_functions(
    report: Report, base: str, changes: Sequence[git.Change], whole: Sequence[FileReport], options: Settings
) -> None:
    """Add a finding for each edited function that a witness refutes, and notes on the others.

    `whole` has the findings in the changed files, on unchanged lines too.
    """
    packs = list(map(load_rules, options.rules))
    finder = SettingsFinder()
    checked, files = {file.path: file for file in whole}, {file.path: file for file in report.files}
    broken = {error.path for error in report.errors}
    earlier = git.read_files(base, [change.old_path for change in changes if change.old_path])
    verified: list[FunctionResult] = []
    for change in changes:
        path, old = change.path, earlier.get(change.old_path or "", b"")
        settings = finder.for_folder(folder_of(path)).override(options)
        included = without(without([path], settings.exclude, settings.root), options.exclude, ".")
        libraries = _libraries(pack for pack in packs if any(root.encode() in old for root in pack.roots))
        if path in broken or not (included and libraries):
            continue
        try:
            edited = _Edited(change, checked.get(path, FileReport(path, ())))
            results = list(edited.verify(decode_document(path, old), libraries, "float" in settings.assume))
        except SourceError as error:
            report.notes.append(f"The edits to {path} were not verified: {error}")
            continue
        except Exception as error:
            report.errors.append(internal_error(path, error))
            continue
        verified += results
        if refuted := [edited.finding(r) for r in results if r.judgement.verdict is Verdict.DIFFERENT]:
            document = edited.program.document
            file = files.get(path) or FileReport(path, (), document.text, None, document.encoding)
            findings = sorted([*file.findings, *refuted], key=lambda finding: finding.start)
            files[path] = file._replace(findings=tuple(findings))
    report.files = sorted(files.values(), key=lambda file: file.path)
    report.notes += _notes(verified)


class _Edited:
    """A changed file, and what `check` found in it. Its lines are those of its program."""

    def __init__(self, change: git.Change, checked: FileReport) -> None:
        self.change, self.checked = change, checked
        self.program = code_of(read_document(change.path))
        self.source, self.lines = Source(self.program.text), Lines(self.program.document.text)
        self.spans = _spans(parse(self.program.text))

    def verify(
        self, base: Document, libraries: Sequence[Library], assume_float: bool
    ) -> Iterator[FunctionResult]:
        # An old API that is still in the file is no fault of the edit, and would hide one by raising first.
        # So the file is verified with the proved fixes made.
        document = self.program.document
        fixed = code_of(replace(document, text=self.checked.after or document.text)).text
        to_source = _line_map(fixed.split("\n"), self.source.lines)
        old, new = parse(code_of(base).text), parse(fixed)
        known = {name for name, _ in _spans(old)}
        comments = ignore_comments(self.source.text)
        ignored = {self.source.line_of(offset) for offset, rules in comments if names_rule(rules, RULE)}
        for library in libraries:
            for found in Comparison(library, assume_float, edited_only=True).of_trees(
                old, new, document.path
            ):
                line = 1 if found.name == MODULE else to_source[found.line]
                result = found._replace(line=line, judgement=self._own(found.judgement, to_source))
                spans = self._spans_of(result)
                is_edited = _own_name(result) in known and any(map(self._is_changed, spans))
                if is_edited and ignored.isdisjoint(chain(*spans)):
                    yield result

    def finding(self, result: FunctionResult) -> Finding:
        """A comment must stand on a changed line: the nearest to where the graphs part."""
        parting = parting_line(result)
        line = min(
            chain(*self._spans_of(result)),
            key=lambda line: (not self._is_changed(range(line, line + 1)), abs(line - parting)),
        )
        text, end = self.source.lines[line - 1], self.source.starts[line] - 1
        return as_finding(
            result, self.program.position(end - len(text.lstrip())), self.program.position(end), text
        )

    def _own(self, judgement: Judgement, to_source: Mapping[int, int]) -> Judgement:
        """The judgement of the author's edit, in the author's line numbers."""
        for finding in filter(is_left, self.checked.findings) if judgement.witness else ():
            if f"`{finding.api}`" in judgement.reason:
                return Judgement(Verdict.UNDECIDED, f"the file still uses `{finding.api}`")
        if graphs := judgement.graphs:
            steps = tuple(step._replace(line=to_source.get(step.line or 0)) for step in graphs.new)
            return judgement._replace(graphs=Graphs(graphs.old, steps))
        return judgement

    def _spans_of(self, result: FunctionResult) -> list[range]:
        return self.spans.get((_own_name(result), result.line), [])

    def _is_changed(self, span: range) -> bool:
        first, last = (self.program.position(self.source.starts[line - 1]) for line in (span[0], span[-1]))
        return self.change.touches(self.lines.of(first, last))


def _own_name(result: FunctionResult) -> str:
    return result.name.rpartition(".")[2].partition("#")[0]


def _line_map(lines: list[str], original: list[str]) -> dict[int, int]:
    """For each of `lines`, the line of `original` that it came from."""
    return {
        line + 1: max(min(start + line - first, end - 1), start) + 1
        for _, first, last, start, end in SequenceMatcher(None, lines, original).get_opcodes()
        for line in range(first, last)
    }


def _libraries(packs: Iterable[RuleFile]) -> list[Library]:
    by_library = defaultdict(list)
    for pack in packs:
        if pack.libraries and has_models(pack.library):
            by_library[pack.library].append(pack)
    return list(map(library_of, by_library.values()))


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


def _notes(results: list[FunctionResult]) -> Iterator[str]:
    if results:
        yield verify_totals(results, "edited function")
    for result in results:
        if (judgement := result.judgement).verdict in (Verdict.SAME_SHAPES, Verdict.UNDECIDED):
            yield f"  {result.path}: {result.name} is {judgement.verdict}: {judgement.reason}"
