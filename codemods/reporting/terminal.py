"""The reports that people read in a terminal, as lines of styled text."""

import textwrap
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from codemods.findings import Finding, Report, VerifyReport
from codemods.reporting import summary
from codemods.reporting.console import Line, Span, cells, head, one_line, tail
from codemods.reporting.drawing import graph_lines
from codemods.reporting.summary import Status, count, location, parting, status
from codemods.verdicts import Judgement, Verdict

_STATUS_COLOURS = {Status.FIXED: "green", Status.FIXABLE: "cyan", Status.HELD: "yellow", Status.MANUAL: "red"}
_VERDICT_COLOURS = {
    Verdict.EQUIVALENT: "green",
    Verdict.UNMODELLED: "cyan",
    Verdict.SAME_SHAPES: "yellow",
    Verdict.UNDECIDED: "yellow",
    Verdict.DIFFERENT: "red",
}
_EXCERPT_LINES = 6
_SITE_LENGTH = 400
_PLACES = 3


def report_lines(
    report: Report, *, concise: bool, patched: bool, explain: bool, width: int | None
) -> Iterator[Line]:
    """Each finding, then the to-do list and the totals. `patched` leaves out those that a patch has shown."""
    for finding in report.findings:
        if patched and not summary.is_left(finding):
            continue
        if concise:
            yield [*_heading(finding), (" " + summary.describe(finding), "")]
        else:
            yield from _finding(finding, explain, width)
    moves = [
        [("Moved " if file.written else "Can move ", ""), (file.path, "bold"), (" to ", ""), (to, "bold")]
        for file in report.files
        if (to := file.moved_to) is not None and not patched
    ]
    yield from moves
    if not concise:
        if moves:
            yield []
        yield from _to_do(report, width)
    yield from _closing(report, width)


def verify_lines(report: VerifyReport, *, concise: bool, explain: bool, width: int | None) -> Iterator[Line]:
    """A verdict for each function, under its file, then the totals."""
    for path, results in groupby(report.results, key=lambda result: result.path):
        if not concise:
            yield [(path, "bold underline")]
        for result in results:
            judgement = result.judgement
            if concise:
                yield [
                    (f"{path}:{result.line}:", "bold"),
                    (f" {result.name} {summary.grounds(judgement)}", ""),
                ]
                continue
            heading = [(f"  {judgement.verdict:<12}", _style(judgement.verdict)), (result.name, "bold")]
            heading.append((f"  line {result.line}", "dim"))
            yield [*heading, (f"  {judgement.result}", "cyan")] if judgement.result else heading
            if judgement.verdict is not Verdict.EQUIVALENT:
                yield from _prose([(" " * 14, "")], judgement.reason, width)
            yield from _evidence(judgement, 14, explain, width, locate=True)
        if not concise:
            yield []
    yield [(summary.verify_totals(report.results), "bold")]
    yield from _unhandled(report)


def _heading(finding: Finding) -> list[Span]:
    state = status(finding)
    return [
        (location(finding) + ":", "bold"),
        (f" {state}", f"bold {_STATUS_COLOURS[state]}"),
        (f" [{finding.rule}]", "dim"),
    ]


def _finding(finding: Finding, explain: bool, width: int | None) -> list[Line]:
    lines = [_heading(finding), *_prose([("  ", "")], finding.message, width)]
    first = finding.start.cell_line or finding.start.line
    gutter = len(str(first + finding.excerpt.count("\n"))) + 2
    colour = _STATUS_COLOURS[status(finding)]
    if finding.excerpt:
        lines += _excerpt(finding, first, gutter, colour)
    if finding.replacement is not None:
        for index, text in _abridged(finding.replacement):
            mark = " " * gutter + ("   " if index else " → ")
            lines.append([(mark, "dim"), (head(text, _SITE_LENGTH).expandtabs(4), colour)])
    if judgement := finding.judgement:
        lines += _verdict(judgement.verdict, judgement.result, judgement.reason, gutter + 3, width)
        if judgement.witness or judgement.graphs:
            lines += _evidence(judgement, gutter + 3, explain, width, locate=finding.replacement is None)
    if finding.link and summary.is_left(finding):
        lines.append([(" " * (gutter + 3), ""), (finding.link, "dim")])
    return [*lines, []]


@lru_cache(maxsize=256)
def _verdict(verdict: Verdict, result: str | None, reason: str, indent: int, width: int | None) -> list[Line]:
    """Thousands of findings share a few of these."""
    lead = [(" " * indent, ""), (verdict, _style(verdict))]
    if result:
        lead.append((f" {result}", "cyan"))
    return _prose([*lead, (": " if reason else "", "")], reason, width, indent)


def _excerpt(finding: Finding, first: int, gutter: int, colour: str) -> Iterator[Line]:
    last = finding.excerpt.count("\n")
    # A notebook's columns count in its JSON, not in the cell's text.
    marked = finding.start.cell is None
    for index, text in _abridged(finding.excerpt):
        if index < 0:
            yield [(" " * gutter + " │ " + text, "dim")]
            continue
        start = finding.start.column - 1 if marked and index == 0 else 0
        end = finding.end.column - 1 if marked and index == last else len(text)
        before, site, after = tail(text[:start]), head(text[start:end], _SITE_LENGTH), head(text[end:])
        if "\t" in text:
            before, site, after = (part.replace("\t", "    ") for part in (before, site, after))
        yield [(f"{first + index:>{gutter}} │ ", "dim"), (before, ""), (site, "bold"), (after, "")]
        if marked and last == 0:
            yield [(" " * gutter + " │ " + " " * cells(before), "dim"), ("^" * max(cells(site), 1), colour)]


def _abridged(text: str) -> list[tuple[int, str]]:
    """The numbered lines of `text`; one line, numbered -1, stands for the middle of a long one."""
    lines = list(enumerate(text.split("\n"))) if "\n" in text else [(0, text)]
    if len(lines) <= _EXCERPT_LINES:
        return lines
    return [*lines[: _EXCERPT_LINES - 2], (-1, "..."), lines[-1]]


def _style(verdict: Verdict) -> str:
    return f"bold {_VERDICT_COLOURS[verdict]}"


def _evidence(
    judgement: Judgement, indent: int, explain: bool, width: int | None, *, locate: bool
) -> Iterator[Line]:
    """The witness, where the graphs part (if `locate`), and the graphs themselves (if `explain`)."""
    margin = " " * indent
    if witness := judgement.witness:
        yield [(margin + "with  ", "dim"), (summary.witness_inputs(witness.inputs), "")]
        yield from _prose([(margin + "old   ", "dim")], witness.old, width)
        yield from _prose([(margin + "new   ", "dim")], witness.new, width)
    graphs = judgement.graphs
    if graphs and locate and judgement.verdict is not Verdict.EQUIVALENT:
        ops = [
            f"{side} {step.label}" + (f" (line {step.line})" if step.line else "")
            for side, step in (("old", parting(graphs.old)), ("new", parting(graphs.new)))
            if step
        ]
        if ops:
            yield [(margin + "graphs part at ", "dim"), (", ".join(ops), "")]
    if graphs and explain:
        yield []
        for line in graph_lines(graphs, width and width - 4):
            yield [("    ", ""), *line] if line else []
        yield []


def _prose(
    lead: list[Span], text: str, width: int | None, indent: int | None = None, style: str = ""
) -> list[Line]:
    """`text` after `lead`, wrapped to hang at `indent`, which is by default the end of `lead`."""
    text = one_line(text)
    if width is None or (taken := sum(len(part) for part, _ in lead)) + len(text) <= width or not text:
        return [[*lead, (text, style)]]
    first, *rest = textwrap.wrap(
        text,
        width,
        initial_indent=" " * taken,
        subsequent_indent=" " * (taken if indent is None else indent),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [[*lead, (first[taken:], style)], *([(line, style)] for line in rest)]


def _to_do(report: Report, width: int | None) -> Iterator[Line]:
    groups = summary.to_do(report.findings)
    # A short report is its own list.
    if not groups or (len(report.findings) <= _PLACES and report.command != "migrate"):
        return
    yield [("To do", "bold underline")]
    digits = len(f"{len(groups[0][1]):,}") + 2
    for api, findings in groups:
        places = ", ".join(map(location, findings[:_PLACES]))
        if len(findings) > _PLACES:
            places += f" and {len(findings) - _PLACES:,} more"
        lead = [(f"{len(findings):>{digits},}  ", "yellow"), (api + "  ", "bold")]
        yield from _prose(lead, places, width, digits + 4, "dim")
    yield []


def _closing(report: Report, width: int | None) -> Iterator[Line]:
    totals = summary.totals(report)
    yield [(summary.checked(report), "bold")]
    for state, sentence in totals:
        yield from _prose([], sentence, width, 2, _STATUS_COLOURS[state])
    if report.command == "check" and Status.FIXABLE in dict(totals):
        yield [("Run `codemods fix` to write them, or add --diff to see the patch.", "dim")]
    yield from _unhandled(report)
    for note in report.notes:
        for line in note.split("\n"):
            yield from _prose([("    " if line.startswith(" ") else "- ", "dim")], line, width)


def _unhandled(report: Report | VerifyReport) -> Iterator[Line]:
    if report.errors:
        yield [(f"Could not handle {count(len({error.path for error in report.errors}), 'file')}.", "red")]
