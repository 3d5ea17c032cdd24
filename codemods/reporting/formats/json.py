"""The tool's own JSON: one object, to which keys are only ever added."""

import json
from collections import Counter

from codemods.findings import Finding, Report, VerifyReport
from codemods.reporting.summary import Status, parting, status
from codemods.verdicts import Judgement, Verdict


def render(report: Report | VerifyReport, *, diff: bool = False, explain: bool = False) -> str:
    data = report_data(report, graphs=explain)
    if diff and isinstance(report, Report):
        from codemods.reporting.patch import readable_patch

        data["diff"] = "".join(map(readable_patch, report.files))
    return json.dumps(data) + "\n"


def report_data(report: Report | VerifyReport, *, graphs: bool) -> dict[str, object]:
    errors = [error._asdict() for error in report.errors]
    if isinstance(report, VerifyReport):
        verdicts = Counter(result.judgement.verdict for result in report.results)
        return {
            "results": [
                {"path": result.path, "name": result.name, "line": result.line}
                | judgement_data(result.judgement, graphs=graphs)
                for result in report.results
            ],
            "errors": errors,
            "summary": {verdict: verdicts[verdict] for verdict in Verdict},
        }
    states = Counter(map(status, report.findings))
    return {
        "findings": [finding_data(finding, graphs=graphs) for finding in report.findings],
        "errors": errors,
        "moves": [
            {"path": file.path, "to": file.moved_to, "applied": file.written}
            for file in report.files
            if file.moved_to is not None
        ],
        "notes": report.notes,
        "summary": {"checked": report.checked} | {state.value: states[state] for state in Status},
    }


def finding_data(finding: Finding, *, graphs: bool) -> dict[str, object]:
    return {
        "path": finding.path,
        "line": finding.start.line,
        "column": finding.start.column,
        "end_line": finding.end.line,
        "end_column": finding.end.column,
        "cell": finding.start.cell,
        "cell_line": finding.start.cell_line,
        "rule": finding.rule,
        "api": finding.api,
        "message": finding.message,
        "replacement": finding.replacement,
        "applied": finding.applied,
        "status": status(finding),
        "link": finding.link,
    } | judgement_data(finding.judgement, graphs=graphs)


def judgement_data(judgement: Judgement | None, *, graphs: bool) -> dict[str, object]:
    data: dict[str, object] = dict.fromkeys(("verdict", "reason", "result", "witness", "parting"))
    if judgement is None:
        return data
    data |= {"verdict": judgement.verdict, "reason": judgement.reason, "result": judgement.result}
    if witness := judgement.witness:
        data["witness"] = {"inputs": dict(witness.inputs), "old": witness.old, "new": witness.new}
    if judgement.graphs:
        sides = {"old": judgement.graphs.old, "new": judgement.graphs.new}
        first = {side: parting(steps) for side, steps in sides.items()}
        if any(first.values()) and judgement.verdict is not Verdict.EQUIVALENT:
            data["parting"] = {
                side: step
                and {
                    "op": step.label,
                    "result": step.result,
                    "line": step.line,
                    "index": sides[side].index(step),
                }
                for side, step in first.items()
            }
        if graphs:
            data["graphs"] = {
                side: [
                    {
                        "op": s.label,
                        "result": s.result,
                        "inputs": s.inputs,
                        "line": s.line,
                        "shared": s.shared,
                    }
                    for s in steps
                ]
                for side, steps in sides.items()
            }
    return data
