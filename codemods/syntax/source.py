"""Program text, and the way from `ast` positions (lines and UTF-8 columns) to offsets in it."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, count, repeat
from operator import add
from typing import Any

from stringzilla import Str

from codemods.findings import Edit


class Source:
    """Text with LF line ends."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.starts = [0, *map(add, accumulate(map(len, self.lines)), count(1))]

    def offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        return self.starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))

    def position(self, offset: int) -> tuple[int, int]:
        line = self.line_of(offset)
        return line, len(self.text[self.starts[line - 1] : offset].encode())

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def span(self, node: ast.AST) -> tuple[int, int]:
        at: Any = node
        return self.offset(at.lineno, at.col_offset), self.offset(at.end_lineno, at.end_col_offset)

    def segment(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def around(self, node: ast.AST) -> tuple[str, str]:
        """What precedes a node on its first line, and what follows it on its last."""
        start, end = self.span(node)
        return self.text[self.starts[self.line_of(start) - 1] : start], self.text[end : self.line_end(end)]

    def line_end(self, offset: int) -> int:
        return self.starts[self.line_of(offset)] - 1

    def stands_alone(self, statement: ast.AST) -> bool:
        """Whether a statement shares its lines with nothing but a comment."""
        before, after = self.around(statement)
        return not before.strip() and after.lstrip()[:1] in ("", "#")

    def lines_with(self, words: Iterable[str]) -> list[int]:
        """The sorted lines on which one of the words stands, in code or not, alone or in another."""
        lines: set[int] = set()
        for word in words:
            *before_each, _ = Str(self.text).split(word)
            lines.update(accumulate(map(Str.count, before_each, repeat("\n"))))
        return [line + 1 for line in sorted(lines)]

    def lines_with_attribute(self, words: frozenset[str]) -> list[int]:
        """The sorted lines with a dot that one of the words follows."""
        return sorted({self.line_of(hit.start()) for hit in _attribute_finder(words).finditer(self.text)})


@cache
def _attribute_finder(words: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"\.(?=(?>(?:[\s\\]|#.*)*)(?:{'|'.join(sorted(words))})\b)")


def splice(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with sorted, disjoint edits applied."""
    pieces = []
    for edit in edits:
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join(pieces) + text[start:end]
