"""Python code inside a document, as plain text with LF line ends, and the map back to the file."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

from codemods.findings import Edit, Position
from codemods.sources.documents import LINE_END, Document

_FIRST = itemgetter(0)


@dataclass(frozen=True)
class Block:
    """One stretch of code: a whole file, a notebook cell, or an example in a document.

    `anchors` pair offsets in `text` with offsets in the document; from each anchor on, both advance together.
    So a line break of `text` stands for all that the document has between two lines, such as `\\r\\n`, the
    next line's prompt, or the quotes between two JSON strings.
    """

    text: str
    anchors: Sequence[tuple[int, int]]
    line_break: str = "\n"
    statement_break: str | None = None  # Before a new statement, where that differs: a doctest's `>>>`.
    escape: Callable[[str], str] = str
    cell: int | None = None
    first_line: int = 1  # Within the cell, whose first line may be a magic.
    written: str | None = None  # What the author wrote, where `text` has stand-ins of the same length.

    def locate(self, offset: int) -> int:
        anchors = self.anchors
        here, there = anchors[bisect_right(anchors, offset, key=_FIRST) - 1 if len(anchors) > 1 else 0]
        return there + offset - here

    def translate(self, edit: Edit, source: str) -> Edit:
        """Spell an edit as the document does. The line breaks that it spans are used again, in order."""
        if "\n" not in edit.text:
            return Edit(self.locate(edit.start), self.locate(edit.end), self.escape(edit.text))
        breaks = (
            source[self.locate(offset) : self.locate(offset + 1)]
            for offset in range(edit.start, edit.end)
            if self.text[offset] == "\n"
        )
        first, *rest = edit.text.split("\n")
        parts = [self.escape(first)]
        for number, line in enumerate(rest, 1):
            begins_statement = line.startswith(("import ", "from ")) or (
                edit.end == 0 and number == len(rest) and not line
            )
            if begins_statement and self.statement_break:
                parts.append(self.statement_break)
            else:
                parts.append(next(breaks, self.line_break))
            parts.append(self.escape(line))
        return Edit(self.locate(edit.start), self.locate(edit.end), "".join(parts))


def block_of_lines(document: Document, spans: Iterable[tuple[int, int]]) -> Block:
    """The block whose lines are these spans of the document."""
    lines, anchors, offset = [], [], 0
    for start, end in spans:
        lines.append(document.text[start:end])
        anchors.append((offset, start))
        offset += end - start + 1
    return Block("\n".join(lines), anchors, line_end_of(document))


def line_end_of(document: Document) -> str:
    return first[0] if (first := LINE_END.search(document.text)) else "\n"


@dataclass(frozen=True)
class Program:
    """Blocks that share their names. A `prelude` holds the imports of a doctest's module or of `%pylab`."""

    document: Document
    blocks: Sequence[Block]
    prelude: str = ""
    whole_file: bool = False
    is_example: bool = False
    broken: Sequence[Block] = ()  # Left out of `text`, as they do not parse.
    _line_starts: dict[int, list[int]] = field(default_factory=dict, init=False, compare=False, repr=False)

    _excerpts: dict[tuple[int | None, int, int], str] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    # The blank line tells an insertion after one block from an insertion before the next.
    _GAP = "\n\n"

    @cached_property
    def text(self) -> str:
        if self.whole_file:
            return self.blocks[0].text
        return self.prelude + "".join(block.text + self._GAP for block in self.blocks)

    @cached_property
    def _starts(self) -> list[int]:
        starts = [len(self.prelude)]
        for block in self.blocks[:-1]:
            starts.append(starts[-1] + len(block.text) + len(self._GAP))
        return starts

    @cached_property
    def _cell_lines(self) -> dict[tuple[int | None, int], str]:
        return {
            (block.cell, number): line
            for block in self.blocks
            for number, line in enumerate((block.written or block.text).split("\n"), block.first_line)
        }

    def _find(self, offset: int) -> tuple[int, int]:
        """The index of the block at or before an offset, and the offset within it."""
        if self.whole_file:
            return 0, offset
        index = max(bisect_right(self._starts, offset) - 1, 0)
        return index, max(offset - self._starts[index], 0)

    def locate(self, offset: int) -> int:
        """The offset in the document of an offset in `text`."""
        index, offset = self._find(offset)
        return self.blocks[index].locate(min(offset, len(self.blocks[index].text)))

    def position(self, offset: int) -> Position:
        index, offset = self._find(offset)
        block = self.blocks[index]
        position = self.document.position(block.locate(min(offset, len(block.text))))
        if block.cell is None:
            return position
        if index not in self._line_starts:
            self._line_starts[index] = [end.end() for end in LINE_END.finditer(block.text)]
        line = block.first_line + bisect_right(self._line_starts[index], offset)
        return position._replace(cell=block.cell, cell_line=line)

    def unseen(self) -> str:
        """Code that uses the program's names from outside it: doctests, magics, a doctest's module."""
        if self.whole_file:
            return "\n".join(re.findall(r"(?:>>>|\.\.\.) (.*)", self.text)) if ">>> " in self.text else ""
        lines = [self.prelude, *(block.written or block.text for block in self.broken)]
        for block in self.blocks:
            pairs = zip((block.written or block.text).split("\n"), block.text.split("\n"), strict=True)
            lines += (written for written, seen in pairs if written != seen)
        return "\n".join(lines)

    def excerpt(self, first: Position, last: Position) -> str:
        """The whole lines that hold a span: a cell's lines in a notebook, and otherwise the file's."""
        key = (first.cell, first.cell_line or first.line, last.cell_line or last.line)
        if key not in self._excerpts:  # The sites of one long line share it.
            if first.cell is None:
                self._excerpts[key] = self.document.lines(first.line, last.line)
            else:
                lines = (self._cell_lines.get((first.cell, line), "") for line in range(key[1], key[2] + 1))
                self._excerpts[key] = "\n".join(lines)
        return self._excerpts[key]

    def translate(self, edits: Iterable[Edit]) -> dict[Edit, Edit | None]:
        """Map edits of `text` to edits of the document; None for one that the document has no place for."""
        edits = set(edits)
        ends = {edit.end for edit in edits}
        return {edit: self._translate(edit, edit.start in ends) for edit in edits}

    def _translate(self, edit: Edit, touches_another: bool) -> Edit | None:
        if edit.start < len(self.prelude) and edit.start != edit.end:
            return None
        index, start = self._find(edit.start)
        block, end, text = self.blocks[index], start + edit.end - edit.start, edit.text
        if edit.start < len(self.prelude):  # What would join the prelude opens the first block instead.
            text = text.strip("\n") + "\n"
        size = len(block.text)
        if end > size + len(self._GAP):
            return None
        if end > size:  # The line break after a block's last line is not in the document.
            text = text.rstrip("\n")
            if start > size and text:
                text = "\n" + text
            elif not text and 0 < start <= size and block.text[start - 1] == "\n" and not touches_another:
                start -= 1
            start, end = min(start, size), size
        return block.translate(Edit(start, end, text), self.document.text)


def python_program(document: Document) -> Program:
    """The program that is the whole of a Python file."""
    text, anchors = document.text, [(0, 0)]
    if "\r" in text:
        pairs = (end.end() for end in LINE_END.finditer(text) if len(end[0]) == 2)
        anchors += ((offset - count, offset) for count, offset in enumerate(pairs, 1))
        text = LINE_END.sub("\n", text)
    return Program(document, [Block(text, anchors, line_end_of(document))], whole_file=True)
