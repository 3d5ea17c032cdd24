"""Join a project-wide rename to a run, after its rules, and write both together or not at all."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codemods.findings import Edit, FileError, FileReport, Report
from codemods.matching.options import Options
from codemods.pipeline.files import Outcome
from codemods.pipeline.plan import Plan, Request, as_written
from codemods.pipeline.run import run
from codemods.renaming.project import plan_renames
from codemods.rulebook.renames import Rename
from codemods.rulebook.rules import RuleFile
from codemods.rulebook.settings import Settings
from codemods.sources.documents import Document, Kind, decode_document, read_document
from codemods.sources.writing import Change, WriteError, write_all


def run_renames(renames: Sequence[Rename], paths: Sequence[str], options: Settings, *, write: bool) -> Report:
    """Carry out renames that come from no rule file. `options` are those of the command line."""
    file = RuleFile("rename", Path("rename"), renames=tuple(renames))
    report = run(Request("migrate", paths, options, write=write, keep_text=True, rule_files=[file]))
    return replace(report, command="rename")


def add_renames(report: Report, plan: Plan, rewritten: Sequence[Outcome]) -> None:
    """`rewritten` are the files that the rules change; the renames start from their new text."""
    request, settings = plan.request, plan.settings
    changes = {
        os.path.realpath(each.report.path): Change(each.report.path, each.old, each.new)
        for each in rewritten
        if each.report and each.old is not None and each.new is not None
    }

    def read(path: str, kind: Kind | None = None) -> Document:
        change = changes.get(os.path.realpath(path)) if changes else None
        data = change.new if change else request.contents.get(path)
        return read_document(path, kind) if data is None else decode_document(path, data, kind)

    wanted = Options(select=settings.select, ignore=settings.ignore).wants
    renames = [
        rename
        for rules in plan.rules
        for rename in (() if rules.is_pack else rules.file.renames)
        if wanted(f"{rules.file.name}/{rename.id}")
    ]
    root = settings.root if settings.exclude else plan.options_root
    renamed = plan_renames(
        renames,
        request.paths,
        exclude=(
            *settings.exclude,
            *(_rebased(each, plan.options_root, root) for each in request.options.exclude),
        ),
        root=root,
        carry_out=request.is_migration,
        unsafe=settings.unsafe_fixes,
        read=read,
    )
    report.checked = max(report.checked, renamed.checked)
    report.errors += (error for error in renamed.errors if error not in report.errors)
    report.notes += renamed.notes
    files = {os.path.realpath(file.path): file for file in report.files}
    files |= {os.path.realpath(each.report.path): each.report for each in rewritten if each.report}
    for file in renamed.files:
        real = os.path.realpath(file.path)
        files[real] = _joined(files[real], file) if real in files else file
    for change in renamed.changes:
        real = os.path.realpath(change.path)
        changes[real] = change._replace(old=changes[real].old) if real in changes else change
    if request.write and changes and not report.errors:
        try:
            write_all(
                [change for change in changes.values() if change.path not in request.contents], request.paths
            )
            files |= {real: as_written(files[real]) for real in changes if real in files}
        except WriteError as error:
            report.errors.append(FileError(error.path, str(error)))
    if request.write and request.is_migration and report.errors:
        report.notes.append("Nothing was written: a rename is made in every file or in none.")
    report.files = list(files.values())


def _rebased(pattern: str, folder: str, root: str) -> str:
    """A pattern with a slash before its end is relative to its folder; any other matches at every depth."""
    if "/" not in pattern.rstrip("/") or os.path.samefile(folder, root):
        return pattern
    return f"/{os.path.relpath(folder, root)}/{pattern.removeprefix('./').lstrip('/')}"


def _joined(first: FileReport, second: FileReport) -> FileReport:
    """One report for a file that both rules and renames have findings in."""
    findings = (*first.findings, *second.findings)
    if first.after is not None and first.before is not None and second.after is not None:
        # The second edits count in the text that the first ones made, so one edit stands for them all.
        whole = (Edit(0, len(first.before), second.after),)
        findings = tuple(each._replace(edits=whole) if each.edits else each for each in findings)
    return second._replace(
        findings=tuple(sorted(findings, key=lambda each: (each.start.line, each.start.column))),
        before=second.before if first.before is None else first.before,
        after=first.after if second.after is None else second.after,
    )
