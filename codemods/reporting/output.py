"""Print a report in the format asked for. Each format is imported on use, so a clean hook run loads none."""

import os
import sys
from importlib import import_module

from codemods.findings import Report, VerifyReport

FORMATS = ("text", "concise", "json", "sarif", "github", "rdjson", "gitlab", "markdown")


def needs_text(format: str, *, diff: bool = False, html: str | os.PathLike[str] | None = None) -> bool:
    """Whether this output reads the findings' edits and the files' text, which cost time and memory."""
    return diff or html is not None or format in ("sarif", "rdjson", "markdown")


def emit(
    report: Report | VerifyReport,
    format: str,
    *,
    diff: bool = False,
    explain: bool = False,
    html: str | os.PathLike[str] | None = None,
) -> None:
    """Print `report`, and write it to the page `html` too.

    With `diff`, standard output holds the patch alone and the rest goes to standard error, except that JSON
    stays one object and carries the patch.
    """
    if not _is_silent(report, format):
        _print(report, format, diff and isinstance(report, Report), explain)
    if html is not None:
        from codemods.reporting.page.build import write_page

        write_page(report, html)


def _is_silent(report: Report | VerifyReport, format: str) -> bool:
    return (
        isinstance(report, Report)
        and report.command in ("check", "fix")
        and format in ("text", "concise")
        and not (report.files or report.errors or sys.stdout.isatty())
    )


def _print(report: Report | VerifyReport, format: str, diff: bool, explain: bool) -> None:
    from codemods.reporting import console

    if format == "json":
        from codemods.reporting.formats.json import render

        console.write_document(render(report, diff=diff, explain=explain), sys.stdout)
        return

    stream = sys.stderr if diff else sys.stdout
    if diff and isinstance(report, Report):
        from codemods.reporting.patch import print_patch

        print_patch(report.files, sys.stdout)

    if format not in ("text", "concise"):
        from codemods.reporting.functions import as_report

        document = import_module(f"codemods.reporting.formats.{format}").render(as_report(report))
        console.write_document(document, stream)
    elif isinstance(report, VerifyReport):
        from codemods.reporting.terminal import verify_lines

        lines = verify_lines(
            report, concise=format == "concise", explain=explain, width=console.width(stream)
        )
        console.write_lines(lines, stream)
    else:
        from codemods.reporting.terminal import report_lines

        lines = report_lines(
            report, concise=format == "concise", patched=diff, explain=explain, width=console.width(stream)
        )
        console.write_lines(lines, stream)
    console.write_errors(report.errors)
