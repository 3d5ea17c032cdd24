"""What a run found and did. Every stage produces these values and every report is drawn from them.

They are named tuples, which cost far less than dataclasses to define, to copy and to send between processes.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from codemods.verdicts import FunctionResult, Judgement, Verdict


class Edit(NamedTuple):
    """Replace `text[start:end]`. Offsets count code points."""

    start: int
    end: int
    text: str


class Position(NamedTuple):
    """A place in a file as it was read: 1-based, in code points. A notebook adds the cell and its line."""

    line: int
    column: int
    cell: int | None = None
    cell_line: int | None = None


class Finding(NamedTuple):
    """One site that needs attention, or got it.

    `edits` are what `fix` writes for this finding, as offsets into `FileReport.before`, and are empty when it
    is held. They suffice alone, imports included. Any two edits of a file are equal or disjoint, so the set
    of all of them gives `FileReport.after`.
    """

    path: str
    start: Position
    end: Position
    rule: str
    api: str
    message: str
    excerpt: str
    replacement: str | None = None
    judgement: Judgement | None = None
    edits: tuple[Edit, ...] = ()
    applied: bool = False
    link: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.judgement.verdict if self.judgement else None


class FileError(NamedTuple):
    """A file that could not be handled."""

    path: str
    message: str
    line: int | None = None


class FileReport(NamedTuple):
    """The outcome for a file with findings or changes.

    `before` and `after` are the decoded text, with its own line ends and without a byte order mark;
    `encoding` (`utf-8-sig` for a file with the mark) gives the bytes back. They are kept only for the reports
    that need them, and `after` is None where nothing changes.
    """

    path: str
    findings: tuple[Finding, ...]
    before: str | None = None
    after: str | None = None
    encoding: str = "utf-8"
    moved_to: str | None = None
    written: bool = False


@dataclass(slots=True)
class Report:
    """The outcome of `check`, `fix`, `migrate`, `rename` or `review`. `notes` close the summary."""

    command: str
    files: list[FileReport] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    checked: int = 0

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.findings]

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else int(any(not finding.applied for finding in self.findings))


@dataclass(slots=True)
class VerifyReport:
    """The outcome of `verify`."""

    results: list[FunctionResult] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        differing = (Verdict.DIFFERENT, Verdict.SAME_SHAPES)
        return 2 if self.errors else int(any(r.judgement.verdict in differing for r in self.results))
