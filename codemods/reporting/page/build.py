"""One self-contained page. The findings travel as JSON, and the script draws only those in view, as text."""

import json
import os
import sys
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

from codemods.errors import UsageError
from codemods.findings import Edit, FileReport, Finding, Report, VerifyReport
from codemods.reporting import console, summary
from codemods.reporting.fixes import connected, edits_of, written_together
from codemods.reporting.formats.json import finding_data, judgement_data
from codemods.reporting.places import Lines


def write_page(report: Report | VerifyReport, path: str | os.PathLike[str]) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(render(report).encode())
    except OSError as error:
        raise UsageError(f"{os.fspath(path)}: cannot write the report: {error.strerror}") from error
    console.write_lines([[("Report: ", ""), (os.fspath(path), "bold")]], sys.stderr)


def render(report: Report | VerifyReport) -> str:
    data = _verify_data(report) if isinstance(report, VerifyReport) else _report_data(report)
    data["errors"] = [[console.error_place(error), error.message] for error in report.errors]
    script = _asset("graph.js") + _asset("page.js")
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        # With no `<` in it, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (files("codemods.reporting.page") / name).read_text(encoding="utf-8")


def _verify_data(report: VerifyReport) -> dict[str, object]:
    items = [
        {"place": f"{result.path}:{result.line}", "api": result.name}
        | judgement_data(result.judgement, graphs=True)
        for result in report.results
    ]
    return {
        "command": "verify",
        "lead": summary.verify_totals(report.results),
        "notes": [],
        "toDo": [],
        "items": items,
    }


def _report_data(report: Report) -> dict[str, object]:
    moves = [f"{file.path} → {file.moved_to}" for file in report.files if file.moved_to is not None]
    return {
        "command": report.command,
        "lead": " ".join([summary.checked(report), *(sentence for _, sentence in summary.totals(report))]),
        "notes": [*report.notes, *moves],
        "toDo": [[api, len(found), found[0].message] for api, found in summary.to_do(report.findings)],
        "items": [item for file in report.files for item in _items(file)],
    }


def _items(file: FileReport) -> Iterator[dict[str, object]]:
    lines = Lines(file.before or "")
    hunks: dict[int, list[dict[str, object]]] = {}
    for group in written_together(file.findings):
        # A notebook's edits are to its JSON, which is no way to read them.
        if group[0].edits and file.before is not None and group[0].start.cell is None:
            hunks |= _hunks(group, lines)
    for finding in file.findings:
        data = {key: value for key, value in finding_data(finding, graphs=True).items() if value is not None}
        yield data | {"place": summary.location(finding), "hunks": hunks.get(id(finding)) or [_site(finding)]}


def _hunks(group: list[Finding], lines: Lines) -> dict[int, list[dict[str, object]]]:
    """Deal a group's edits out to its findings, by `id`. Those at no site (imports) go to the first."""

    def covered(edit: Edit) -> range:
        return lines.covering(edit.start, edit.end)

    on_line = defaultdict(list)
    for finding in group:
        for line in lines.of(finding.start, finding.end):
            on_line[line].append(id(finding))
    dealt = defaultdict(list)
    for edits in connected(edits_of(group), covered):
        hunk = _hunk(edits, lines)
        owners = {owner for edit in edits for line in covered(edit) for owner in on_line[line]}
        for owner in owners or [id(group[0])]:
            dealt[owner].append(hunk)
    return dealt


def _hunk(edits: list[Edit], lines: Lines) -> dict[str, object]:
    """Edits in their lines. Each side lists pieces of text, unchanged and changed by turns."""
    first = lines.line(edits[0].start)
    start, end = lines.span(first, lines.line(edits[-1].end))
    old: list[str] = []
    new: list[str] = []
    for edit in edits:
        kept = console.tail(lines.text[start : edit.start]) if not old else lines.text[start : edit.start]
        old += [kept, lines.text[edit.start : edit.end]]
        new += [kept, edit.text]
        start = edit.end
    rest = console.head(lines.text[start:end].rstrip("\r\n"))
    return {"line": first, "old": [*old, rest], "new": [*new, rest]}


def _site(finding: Finding) -> dict[str, object]:
    text = finding.excerpt
    pieces = [text]
    if finding.start.cell is None:
        start, end = finding.start.column - 1, text.rfind("\n") + finding.end.column
        pieces = [console.tail(text[:start]), text[start:end], console.head(text[end:])]
    return {"line": finding.start.cell_line or finding.start.line, "old": pieces}
