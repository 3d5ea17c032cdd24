"""What the engine says about one program."""

from typing import NamedTuple

from codemods.findings import Edit
from codemods.rulebook.rules import Replacement
from codemods.verdicts import Judgement


class ProgramFinding(NamedTuple):
    """A `Finding` whose place and edits are offsets into the program's text.

    Findings that can only be written together share one `edits` tuple, the same object.
    `sources` are the rule's replacements that the rewrite was made from; a fallback has none.
    """

    start: int
    end: int
    rule: str
    api: str
    message: str
    replacement: str | None = None
    judgement: Judgement | None = None
    edits: tuple[Edit, ...] = ()
    link: str | None = None
    sources: tuple[Replacement, ...] = ()


class ProgramResult(NamedTuple):
    """Findings in source order. `edits` are all of theirs, sorted and each once; `text` is the result.

    `notes` are the closing notes that this program's use of a library calls for.
    """

    text: str
    findings: tuple[ProgramFinding, ...] = ()
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()
