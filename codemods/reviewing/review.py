"""One run of `review`: `check` on the changed files, narrowed to the changed lines."""

import os
from collections.abc import Sequence

from codemods.findings import FileReport, Report
from codemods.pipeline.plan import Request
from codemods.pipeline.run import run
from codemods.reporting.fixes import edits_of
from codemods.reporting.places import Lines
from codemods.reviewing import git
from codemods.rulebook.settings import Settings
from codemods.sources.discovery import discover
from codemods.sources.documents import apply_edits


def review(revision: str, paths: Sequence[str], options: Settings, *, keep_graphs: bool = False) -> Report:
    """The findings on lines under `paths` that have changed since HEAD left `revision`."""
    base = git.merge_base(revision)
    # Discovery passes over links and virtual environments, which git would list.
    found, errors = discover(paths or ["."])
    wanted = set(map(os.path.relpath, found))
    changes = {change.path: change for change in git.changes(base) if change.hunks and change.path in wanted}
    if not changes:
        return Report("review", errors=errors)
    report = run(Request("review", list(changes), options, keep_text=True, keep_graphs=keep_graphs))
    report.errors += errors
    # A rename's rule may find its sites in other files than those named.
    whole = [file for file in report.files if file.path in changes]
    narrowed = (_narrowed(file, changes[file.path]) for file in whole)
    report.files = [file for file in narrowed if file.findings]
    if options.rules:
        from codemods.reviewing.functions import add_edited_functions

        add_edited_functions(report, base, list(changes.values()), whole, options)
    return report


def _narrowed(file: FileReport, change: git.Change) -> FileReport:
    lines = Lines(file.before or "")
    findings = tuple(
        finding for finding in file.findings if change.touches(lines.of(finding.start, finding.end))
    )
    edits = edits_of(findings)
    return file._replace(findings=findings, after=apply_edits(lines.text, edits) if edits else None)
