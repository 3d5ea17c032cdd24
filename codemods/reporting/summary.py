"""What became of each finding, the totals and the to-do list, in the words that every report uses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Literal

from codemods.findings import Finding, Report
from codemods.reporting.console import one_line
from codemods.verdicts import FunctionResult, Judgement, Step, Verdict

# The rule that a file which could not be handled stands under, in formats that have no place for errors.
FILE_ERROR = "file-error"


class Status(StrEnum):
    FIXED = "fixed"
    FIXABLE = "fixable"
    HELD = "held"
    MANUAL = "manual"


def status(finding: Finding) -> Status:
    if finding.applied:
        return Status.FIXED
    if finding.edits or (finding.verdict is not None and finding.verdict.is_written):
        return Status.FIXABLE
    return Status.MANUAL if finding.replacement is None else Status.HELD


def is_left(finding: Finding) -> bool:
    """Whether the finding needs a person."""
    return status(finding) in (Status.HELD, Status.MANUAL)


def severity(finding: Finding) -> Literal["info", "warning", "error"]:
    """An error is code that a witness refutes, as opposed to a rewrite that one refutes."""
    if finding.applied:
        return "info"
    return "error" if finding.verdict is Verdict.DIFFERENT and finding.replacement is None else "warning"


def to_do(findings: Iterable[Finding]) -> list[tuple[str, list[Finding]]]:
    """The findings that need a person, by API, the most used first."""
    groups = defaultdict(list)
    for finding in filter(is_left, findings):
        groups[finding.api].append(finding)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def location(finding: Finding) -> str:
    start = finding.start
    if start.cell is not None:
        return f"{finding.path}:cell {start.cell}:{start.cell_line}"
    return f"{finding.path}:{start.line}:{start.column}"


def checked(report: Report) -> str:
    is_clean = not (report.files or report.errors)
    return f"Checked {count(report.checked, 'file')}{': nothing to do' if is_clean else ''}."


def totals(report: Report) -> list[tuple[Status, str]]:
    """A sentence each on what was written, what could be, and what is left."""
    by_status = defaultdict(list)
    for finding in report.findings:
        by_status[status(finding)].append(finding)
    sentences = []
    for state, verb in (Status.FIXED, "Wrote"), (Status.FIXABLE, "Can write"):
        if found := by_status[state]:
            kinds = Counter(map(_ground, found))
            sentences.append((state, f"{verb} {_spread(found, 'rewrite')}: {_parts(kinds)}."))
    if left := by_status[Status.HELD] + by_status[Status.MANUAL]:
        kinds = Counter(finding.verdict or "with no rewrite" for finding in left)
        sentences.append((Status.HELD, f"Left to do: {_spread(left, 'finding')}: {_parts(kinds)}."))
    return sentences


def verify_totals(results: Sequence[FunctionResult], noun: str = "function") -> str:
    verdicts = Counter(result.judgement.verdict for result in results)
    parts = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in Verdict if verdicts[verdict])
    return f"Compared {count(len(results), noun)}{': ' if parts else ''}{parts}."


def _ground(finding: Finding) -> str:
    match finding.verdict:
        case Verdict.EQUIVALENT:
            return "proved equivalent"
        case Verdict.UNMODELLED | None:
            return "unmodelled"
        case verdict:
            return f"unsafe ({verdict})"


def _spread(findings: list[Finding], noun: str) -> str:
    return f"{count(len(findings), noun)} in {count(len({finding.path for finding in findings}), 'file')}"


def _parts(kinds: Counter[str]) -> str:
    return ", ".join(f"{number:,} {kind}" for kind, number in kinds.most_common())


def parting(steps: Iterable[Step]) -> Step | None:
    """The first op that the other graph lacks; an input or a constant only if there is no such op."""
    return min((step for step in steps if not step.shared), key=lambda step: not step.inputs, default=None)


def grounds(judgement: Judgement) -> str:
    """The verdict with its reason, shapes and witness, on one line."""
    text = f"{judgement.verdict}: {one_line(judgement.reason).rstrip('.')}".removesuffix(": ")
    if judgement.result:
        text += f"; both give {judgement.result}"
    if witness := judgement.witness:
        text += f"; with {witness_inputs(witness.inputs)}, old: {witness.old}, new: {witness.new}"
    return text


def witness_inputs(inputs: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in inputs) or "any input"


def describe(finding: Finding) -> str:
    """All that a finding says, on one line, for formats that have only a message."""
    text = one_line(finding.message)
    if finding.replacement is not None:
        lead = {Status.FIXED: "Now", Status.FIXABLE: "Use"}.get(status(finding), "Not proved:")
        text += f" {lead} `{one_line(finding.replacement)}`"
    if finding.judgement and finding.judgement.reason in finding.message and not finding.judgement.witness:
        text += f" ({finding.judgement.verdict.value})"
    elif finding.judgement:
        text += f" ({grounds(finding.judgement)})"
    return text
