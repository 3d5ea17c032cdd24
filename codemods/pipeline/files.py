"""One file through the engine: its programs, their findings in the file's terms, and the bytes to write."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from codemods.errors import SourceError
from codemods.findings import Edit, FileError, FileReport, Finding
from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.pipeline.results import ProgramFinding, ProgramResult
from codemods.rulebook.rules import RuleFile
from codemods.sources.documents import Document, Kind
from codemods.sources.programs import Program, python_program
from codemods.syntax.parsing import parse
from codemods.verdicts import Judgement, Verdict

_NO_PLACE = Judgement(Verdict.UNDECIDED, "the rewrite also changes code outside this cell or example")


@dataclass
class Outcome:
    """`old` and `new` are the file's bytes, if it changes."""

    report: FileReport | None = None
    errors: list[FileError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    imported: tuple[str, ...] = ()
    is_unparsed: bool = False
    old: bytes | None = None
    new: bytes | None = None


def process_document(
    document: Document, files: Sequence[RuleFile], options: Options, *, keep_graphs: bool
) -> Outcome:
    outcome, examples = Outcome(), options.migrate
    findings: list[Finding] = []
    edits: set[Edit] = set()
    programs = list(_programs(document, examples, outcome.errors))
    expected = []
    for program in programs:
        result = _run(program, files, options)
        placed = program.translate(result.edits)
        # Findings that are written together share a tuple, which may be as long as the file.
        groups = {id(each.edits): each.edits for each in result.findings}
        in_file = {key: _place(group, placed) for key, group in groups.items()}
        own = [each for each in result.findings if each.start >= len(program.prelude)]
        findings += (_finding(program, each, in_file[id(each.edits)], keep_graphs) for each in own)
        edits.update(edit for key in {id(each.edits) for each in own} for edit in in_file[key] or ())
        outcome.notes += result.notes
        expected.append(result.text if None not in in_file.values() else None)
    after = document.apply(edits) if edits else None
    if after is not None:
        outcome.old, outcome.new = document.data, document.encode(after)
        _check_output(replace(document, data=outcome.new, text=after), programs, expected, examples)
    if findings:
        findings.sort(key=lambda finding: (finding.start.line, finding.start.column))
        outcome.report = FileReport(document.path, tuple(findings), document.text, after, document.encoding)
    return outcome


def _programs(document: Document, examples: bool, errors: list[FileError]) -> Iterator[Program]:
    if document.kind is Kind.NOTEBOOK:
        from codemods.sources.notebooks import notebook_program

        yield _without_broken_blocks(notebook_program(document), errors)
        return
    if document.kind is Kind.PYTHON:
        yield python_program(document)
    if document.kind is not Kind.PYTHON or (examples and ">>> " in document.text):
        from codemods.sources.examples import example_programs

        # Examples are often fragments or pseudo-code, so one that does not parse is no error.
        yield from (_without_broken_blocks(program, []) for program in example_programs(document))


def _without_broken_blocks(program: Program, errors: list[FileError]) -> Program:
    blocks, broken = [], []
    for block in program.blocks:
        try:
            parse(block.text + "\n")
            blocks.append(block)
        except SourceError as error:
            broken.append(block)
            line = min(error.line or 1, block.text.count("\n") + 1)
            offset = sum(len(text) + 1 for text in block.text.split("\n")[: line - 1])
            message = f"cell {block.cell}, line {block.first_line + line - 1}: {error}"
            errors.append(
                FileError(
                    program.document.path, message, program.document.position(block.locate(offset)).line
                )
            )
    return replace(program, blocks=blocks, broken=broken)


def _run(program: Program, files: Sequence[RuleFile], options: Options) -> ProgramResult:
    unseen = cache(lambda: frozenset(re.findall(r"\w+", program.unseen())))

    def exports(name: str) -> bool:
        return (bool(unseen()) if name == "*" else name in unseen()) or options.project.exports(name)

    project = replace(options.project, exports=exports)
    try:
        return migrate_program(program.text, files, replace(options, project=project))
    except SourceError as error:
        if program.is_example:
            return ProgramResult(program.text)
        if program.whole_file:
            raise
        raise SourceError(str(error)) from error


def _place(edits: Sequence[Edit], placed: dict[Edit, Edit | None]) -> tuple[Edit, ...] | None:
    found = tuple(filter(None, map(placed.__getitem__, edits)))
    return found if len(found) == len(edits) else None


def _finding(
    program: Program, found: ProgramFinding, edits: tuple[Edit, ...] | None, keep_graphs: bool
) -> Finding:
    judgement = _NO_PLACE if edits is None else found.judgement
    if judgement and judgement.graphs and not keep_graphs:
        judgement = judgement._replace(graphs=None)
    start, end = program.position(found.start), program.position(found.end)
    return Finding(
        path=program.document.path,
        start=start,
        end=end,
        rule=found.rule,
        api=found.api,
        message=found.message,
        excerpt=program.excerpt(start, end),
        replacement=found.replacement,
        judgement=judgement,
        edits=edits or (),
        link=found.link,
    )


def _check_output(
    written: Document, programs: list[Program], expected: list[str | None], examples: bool
) -> None:
    """Read the new bytes as a second run would: they must parse, and hold the code that the engine made."""
    try:
        again = list(_programs(written, examples, []))
        if (
            written.kind is Kind.PYTHON and again[0].text != expected[0]
        ):  # The engine has parsed its own text.
            parse(again[0].text)
    except SourceError as error:
        raise AssertionError(f"the rewritten file does not parse: {error}") from error
    for before, text, after in zip(programs, expected, again, strict=True):
        # A module's own text has its doctests' edits too, and a doctest's prelude has the module's.
        if text is None or (before.whole_file and len(programs) > 1) or before.prelude:
            is_right = before.whole_file or len(after.blocks) >= len(before.blocks)
        else:
            is_right = after.text.split() == text.split() if not before.whole_file else after.text == text
        if not is_right:
            raise AssertionError("the rewritten file does not hold the code that was verified")
