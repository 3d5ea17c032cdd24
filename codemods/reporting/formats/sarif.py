"""SARIF 2.1.0, with fixes and all that GitHub code scanning asks for."""

import json
import os
import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from codemods.findings import FileError, FileReport, Finding, Report
from codemods.reporting.fingerprints import fingerprints
from codemods.reporting.fixes import with_fixes
from codemods.reporting.paths import repository_path
from codemods.reporting.places import Lines, utf16_length
from codemods.reporting.summary import describe, severity

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"info": "note", "warning": "warning", "error": "error"}
_CHARSETS = {"utf-8-sig": "utf-8", "latin-1": "iso-8859-1", "iso8859-1": "iso-8859-1"}


def render(report: Report) -> str:
    examples = {finding.rule: finding for finding in reversed(report.findings)}
    run = {
        "tool": {
            "driver": {
                "name": "codemods",
                "version": version("ml-codemods"),
                "rules": [_rule(examples[rule]) for rule in sorted(examples)],
            }
        },
        "columnKind": "utf16CodeUnits",
        "artifacts": [
            {"location": _artifact(file.path), "encoding": _CHARSETS.get(file.encoding, file.encoding)}
            for file in report.files
        ],
        "results": [result for file in report.files for result in _results(file)],
        "invocations": [
            {
                "executionSuccessful": not report.errors,
                "toolExecutionNotifications": [_notification(error) for error in report.errors],
            }
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _artifact(path: str) -> dict[str, str]:
    return {"uri": quote(os.fsencode(repository_path(path))), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    # SARIF reads `[text](target)` as a link and `{0}` as a placeholder.
    text = re.sub(r"\[([^\[\]]*)\]\(", r"\\[\1\\](", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _rule(finding: Finding) -> dict[str, object]:
    return {
        "id": finding.rule,
        "shortDescription": {"text": finding.rule},
        "fullDescription": {"text": finding.message},
        "help": {
            "text": f"{finding.message} To keep a line as it is, add `# codemods: ignore[{finding.rule}]`."
        },
    } | ({"helpUri": finding.link} if finding.link else {})


def _results(file: FileReport) -> Iterator[dict[str, object]]:
    artifact = _artifact(file.path)
    lines = Lines(file.before) if file.before is not None else None
    for (finding, edits), fingerprint in zip(with_fixes(file.findings), fingerprints(file), strict=True):
        region = (
            _region(lines, lines.offset(finding.start), lines.offset(finding.end))
            if lines
            else {"startLine": finding.start.line, "endLine": finding.end.line}
        )
        result: dict[str, object] = {
            "ruleId": finding.rule,
            "level": _LEVELS[severity(finding)],
            "message": _message(describe(finding)),
            "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
            "partialFingerprints": {"codemods/v1": fingerprint},
            "properties": {"verdict": finding.verdict, "applied": finding.applied},
        }
        if lines and edits:
            replacements = [
                {
                    "deletedRegion": _region(lines, edit.start, edit.end),
                    "insertedContent": {"text": edit.text},
                }
                for edit in edits
            ]
            result["fixes"] = [
                {
                    "description": _message(f"Replace {finding.api}"),
                    "artifactChanges": [{"artifactLocation": artifact, "replacements": replacements}],
                }
            ]
        yield result


def _region(lines: Lines, start: int, end: int) -> dict[str, int]:
    places = (*lines.place(start, utf16_length), *lines.place(end, utf16_length))
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), places, strict=True))


def _notification(error: FileError) -> dict[str, object]:
    region = {"region": {"startLine": error.line}} if error.line else {}
    return {
        "level": "error",
        "message": _message(error.message),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(error.path), **region}}],
    }
