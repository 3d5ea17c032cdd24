"""GitLab's Code Quality report."""

import json
from hashlib import sha256

from codemods.findings import Report
from codemods.reporting.fingerprints import fingerprints
from codemods.reporting.paths import repository_path
from codemods.reporting.summary import FILE_ERROR, describe, severity

_SEVERITIES = {"info": "info", "warning": "minor", "error": "major"}


def render(report: Report) -> str:
    issues = []
    for file in report.files:
        path = repository_path(file.path)
        issues += [
            _issue(describe(finding), finding.rule, fingerprint, severity(finding), path, finding.start.line)
            for finding, fingerprint in zip(file.findings, fingerprints(file), strict=True)
        ]
    for error in report.errors:
        path = repository_path(error.path)
        fingerprint = sha256(ascii((path, error.message)).encode()).hexdigest()
        issues.append(_issue(error.message, FILE_ERROR, fingerprint, "error", path, error.line or 1))
    return json.dumps(issues) + "\n"


def _issue(text: str, rule: str, fingerprint: str, level: str, path: str, line: int) -> dict[str, object]:
    return {
        "description": text,
        "check_name": rule,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[level],
        "location": {"path": path, "lines": {"begin": line}},
    }
