"""Workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Mapping

from codemods.findings import Finding, Report
from codemods.reporting.console import printable
from codemods.reporting.paths import repository_path
from codemods.reporting.summary import describe, severity

_LEVELS = {"info": "notice", "warning": "warning", "error": "error"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    commands = []
    for file in report.files:
        path = repository_path(file.path)
        commands += [_annotation(path, finding) for finding in file.findings]
    for error in report.errors:
        place = {"file": repository_path(error.path), "line": error.line or 1, "title": "codemods"}
        commands.append(_command("error", place, error.message))
    return "".join(commands)


def _annotation(path: str, finding: Finding) -> str:
    start, end = finding.start, finding.end
    properties: dict[str, object] = {"file": path, "line": start.line, "endLine": end.line}
    if start.line == end.line:
        properties |= {"col": start.column, "endColumn": end.column}
    properties["title"] = f"codemods ({finding.rule})"
    return _command(_LEVELS[severity(finding)], properties, describe(finding))


def _command(level: str, properties: Mapping[str, object], message: str) -> str:
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    return printable(f"::{level} {listed}::{message.translate(_IN_MESSAGE)}") + "\n"
