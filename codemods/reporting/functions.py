"""Verdicts on functions as findings, for the formats and reviews that know only findings."""

from codemods.findings import FileReport, Finding, Position, Report, VerifyReport
from codemods.reporting.summary import parting, verify_totals
from codemods.verdicts import FunctionResult, Verdict

RULE = "changed-behaviour"

_MESSAGES = {
    Verdict.DIFFERENT: "does not give what it gave before",
    Verdict.SAME_SHAPES: "keeps its shapes and dtypes, but its values may have changed",
}


def is_difference(result: FunctionResult) -> bool:
    return result.judgement.verdict in _MESSAGES


def parting_line(result: FunctionResult) -> int:
    """The line of the new file where the graphs part, else that of the `def`."""
    graphs = result.judgement.graphs
    step = parting(graphs.new) if graphs else None
    return step.line if step and step.line else result.line


def as_finding(result: FunctionResult, start: Position, end: Position, excerpt: str = "") -> Finding:
    """The finding for a function that `is_difference`."""
    return Finding(
        path=result.path,
        start=start,
        end=end,
        rule=RULE,
        api=result.name,
        message=f"{result.name} {_MESSAGES[result.judgement.verdict]}.",
        excerpt=excerpt,
        judgement=result.judgement,
    )


def as_report(report: Report | VerifyReport) -> Report:
    if isinstance(report, Report):
        return report
    by_path: dict[str, list[Finding]] = {}
    for result in filter(is_difference, report.results):
        place = Position(parting_line(result), 1)
        by_path.setdefault(result.path, []).append(as_finding(result, place, place))
    files = [FileReport(path, tuple(findings)) for path, findings in by_path.items()]
    checked = len({result.path for result in report.results})
    return Report("verify", files, report.errors, [verify_totals(report.results)], checked)
