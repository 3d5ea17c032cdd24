"""Markdown, for a job summary or a pull request's description."""

from collections.abc import Iterator

from codemods.findings import FileReport, Report
from codemods.reporting import summary
from codemods.reporting.console import error_place
from codemods.reporting.markup import code, explanation, fence, prose
from codemods.reporting.patch import readable_patch


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"## codemods {report.command}"
    sentences = [
        summary.checked(report),
        *(sentence for _, sentence in summary.totals(report)),
        *report.notes,
    ]
    yield "\n".join(f"- {prose(sentence)}" for sentence in sentences)
    if report.errors:
        yield "### Files that could not be handled"
        yield "\n".join(f"- {code(error_place(error))}: {prose(error.message)}" for error in report.errors)
    if groups := summary.to_do(report.findings):
        yield "### To do"
        yield "\n".join(f"- [ ] {code(api)}: {summary.count(len(found), 'site')}" for api, found in groups)
    for file in report.files:
        yield from _file(file)


def _file(file: FileReport) -> Iterator[str]:
    yield f"### {code(file.path)}"
    for finding in file.findings:
        yield f"**{summary.status(finding).capitalize()}** at {code(summary.location(finding))}"
        if finding.excerpt and summary.is_left(finding):
            yield fence(finding.excerpt + "\n", "python")
        yield explanation(finding)
    if patch := readable_patch(file):
        yield fence(patch, "diff")
