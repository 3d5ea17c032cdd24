"""From the fate of each site to findings, edits and new bytes."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemods.errors import SourceError
from codemods.findings import Edit, FileReport, Finding, Position
from codemods.matching.options import names_rule
from codemods.renaming.moves import named_parts
from codemods.renaming.survey import Replacement, Survey, Unit
from codemods.renaming.tree import File, Language, entry_of
from codemods.rulebook.renames import Rename
from codemods.sources.writing import Change
from codemods.syntax.alignment import realign_code, realign_prose
from codemods.syntax.lexing import ignore_comments
from codemods.verdicts import Judgement, Verdict

_PROVED = Judgement(Verdict.UNMODELLED, "a name of the project's own; every name keeps its definition")
_UNPROVED = Judgement(Verdict.UNMODELLED, "a name of the project's own; `migrate` checks it for collisions")
_UNVERIFIED = Judgement(Verdict.UNMODELLED, "not verified: only the names of Python code are resolved")


def is_ignored(unit: Unit, offset: int, rule: Rename) -> bool:
    """The comment is honoured in every language, whatever starts a comment there."""
    _, mark, rest = _lines(unit.text, offset, offset).partition("codemods:")
    return any(names_rule(patterns, rule.full_id) for _, patterns in ignore_comments(f"# {mark}{rest}"))


def _lines(text: str, start: int, end: int) -> str:
    last = text.find("\n", end)
    return text[text.rfind("\n", 0, start) + 1 : last if last >= 0 else len(text)]


def decide(survey: Survey, unit: Unit, *, types: bool = True) -> list[Replacement]:
    """What becomes of each site of a unit that is worth reporting, in order."""
    decided = list(unit.replacements) if types else []
    edits = [edit for replacement in decided for edit in replacement.edits]
    for site in {site.start: site for site in unit.sites}.values():
        fate = survey.ledger.fate(site.symbol)
        respelling = fate.respell(site.respelling)
        if any(edit.start < site.end and site.start < edit.end for edit in edits):
            continue
        if fate.renamed or fate.reason:
            own = (Edit(site.start, site.end, respelling.new), *filter(None, [site.article]))
            decided.append(
                Replacement(
                    site.start,
                    site.end,
                    respelling.new,
                    respelling.rule,
                    own * fate.renamed,
                    fate.reason and (site.reason or fate.reason),
                )
            )
    kept = [item for item in decided if not is_ignored(unit, item.start, item.rule)]
    return sorted(kept, key=lambda item: item.start)


def _aligned(unit: Unit, decided: list[Replacement]) -> list[Replacement]:
    """Give each edit of white space to the last rename before it."""
    edits = sorted({edit for item in decided for edit in item.edits})
    extra = [
        edit
        for edit in realign_prose(unit.text, edits)
        if any(start <= edit.start and edit.end <= end for start, end in unit.prose)
    ]
    if unit.code is not None:
        braces = unit.file.language in (Language.C, Language.PROTOBUF)
        extra += realign_code(unit.text, unit.code, edits, braces=braces)
    written = [index for index, item in enumerate(decided) if item.edits]
    for edit in {edit.start: edit for edit in reversed(extra)}.values():  # Two titles may share a rule.
        earlier = bisect_left(edits, edit.end, key=lambda other: other.start)
        if not earlier or edits[earlier - 1].end <= edit.start:
            index = written[max(bisect_left(written, edit.start, key=lambda i: decided[i].start) - 1, 0)]
            decided[index] = replace(decided[index], edits=(*decided[index].edits, edit))
    return decided


@dataclass(frozen=True, slots=True)
class Outcome:
    report: FileReport
    change: Change | None


def outcome(
    survey: Survey, file: File, units: Sequence[tuple[Unit, list[Replacement]]], moved_to: str | None
) -> Outcome:
    findings = list(_name_findings(survey, file))
    for unit, decided in units:
        findings += _findings(
            unit, _aligned(unit, decided) if survey.carry_out else decided, survey.carry_out
        )
    findings.sort(key=lambda finding: (finding.start.line, finding.start.column))
    edits = [edit for finding in findings for edit in finding.edits]
    target = moved_to and os.path.relpath(os.path.join(survey.tree.root, moved_to))
    report = FileReport(file.path, tuple(findings), moved_to=target)
    if edits:
        document = units[0][0].program.document
        after = document.apply(edits)
        report = report._replace(before=document.text, after=after, encoding=document.encoding)
        return Outcome(report, Change(file.path, document.data, document.encode(after), target))
    if not target:
        return Outcome(report, None)
    try:
        data = units[0][0].program.document.data if units else _bytes(file.path)
    except OSError as error:
        raise SourceError(f"cannot be moved: {error.strerror}") from error
    return Outcome(report, Change(file.path, data, data, target))


def _bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _findings(unit: Unit, decided: Sequence[Replacement], carry_out: bool) -> Iterator[Finding]:
    program, text = unit.program, unit.text
    translated = program.translate(edit for item in decided for edit in item.edits) if carry_out else {}
    is_python = unit.file.language in (Language.PYTHON, Language.NOTEBOOK)
    judgement = _UNVERIFIED if not is_python else _PROVED if carry_out else _UNPROVED
    for item in decided:
        old = " ".join(text[item.start : item.end].split())
        message = _message(old, item.new, item.rule, item.reason)
        yield Finding(
            unit.file.path,
            program.position(item.start),
            program.position(item.end),
            item.rule.full_id,
            old,
            message if is_python or item.reason else f"{message} This was not verified.",
            program.excerpt(program.position(item.start), program.position(item.end)),
            item.new,
            Judgement(Verdict.UNDECIDED, f"it {item.reason}") if item.reason else judgement,
            tuple(filter(None, (translated.get(edit) for edit in item.edits))),
        )


def _name_findings(survey: Survey, file: File) -> Iterator[Finding]:
    """A file or folder that keeps its old name. A folder is reported with the first of its files."""
    for name, respelling in named_parts(survey, file):
        fate = survey.ledger.fate(entry_of(name))
        is_first = name == file.name or name not in survey.reported
        if is_first and (fate.reason or (fate.renamed and not survey.carry_out)):
            survey.reported.add(name)
            old, new, rule = respelling.old, fate.respell(respelling).new, respelling.rule
            message = f"In the path {name}, {_message(old, new, rule, fate.reason)}"
            judgement = Judgement(Verdict.UNDECIDED, f"it {fate.reason}") if fate.reason else _UNPROVED
            yield Finding(
                file.path, Position(1, 1), Position(1, 1), rule.full_id, old, message, "", new, judgement
            )


def _message(old: str, new: str, rule: Rename, reason: str | None) -> str:
    main = f"`{old}` is not renamed: it {reason}." if reason else f"`{old}` is now `{' '.join(new.split())}`."
    return f"{main} {rule.message}" if rule.message else main
