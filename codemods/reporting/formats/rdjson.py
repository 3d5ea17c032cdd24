"""reviewdog's diagnostic format. Columns count UTF-8 bytes."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator

from codemods.findings import FileReport, Report
from codemods.reporting.fixes import with_fixes
from codemods.reporting.paths import repository_path
from codemods.reporting.places import Lines, utf8_length
from codemods.reporting.summary import FILE_ERROR, describe, severity


def render(report: Report) -> str:
    diagnostics = [diagnostic for file in report.files for diagnostic in _diagnostics(file)]
    diagnostics += [
        {
            "message": error.message,
            "location": {"path": repository_path(error.path), "range": {"start": {"line": error.line or 1}}},
            "severity": "ERROR",
            "code": {"value": FILE_ERROR},
        }
        for error in report.errors
    ]
    return json.dumps({"source": {"name": "codemods"}, "diagnostics": diagnostics}) + "\n"


def _diagnostics(file: FileReport) -> Iterator[dict[str, object]]:
    path = repository_path(file.path)
    lines = Lines(file.before or "")

    def position(offset: int) -> dict[str, int]:
        line, column = lines.place(offset, utf8_length)
        # reviewdog takes lines from the file's bytes, byte order mark and all.
        mark = len(BOM_UTF8) if line == 1 and file.encoding == "utf-8-sig" else 0
        return {"line": line, "column": column + mark}

    def span(start: int, end: int) -> dict[str, dict[str, int]]:
        return {"start": position(start), "end": position(end)}

    for finding, edits in with_fixes(file.findings):
        site = (
            {"start": {"line": finding.start.line}}
            if file.before is None
            else span(lines.offset(finding.start), lines.offset(finding.end))
        )
        yield {
            "message": describe(finding),
            "location": {"path": path, "range": site},
            "severity": severity(finding).upper(),
            "code": {"value": finding.rule} | ({"url": finding.link} if finding.link else {}),
            "suggestions": [{"range": span(edit.start, edit.end), "text": edit.text} for edit in edits],
        }
