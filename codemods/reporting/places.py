"""Lines and columns as other tools count them."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property

from codemods.findings import Position
from codemods.sources.documents import LINE_END


def utf8_length(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Lines:
    """A file's text in lines that end at LF, as they do for git, SARIF and reviewdog."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    @cached_property
    def _python_starts(self) -> list[int]:
        return [0, *(match.end() for match in LINE_END.finditer(self.text))]

    def offset(self, position: Position) -> int:
        """The offset of a finding's position, for which a lone CR ends a line too."""
        return self._python_starts[position.line - 1] + position.column - 1

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def place(self, offset: int, length: Callable[[str], int]) -> tuple[int, int]:
        """The 1-based line and column of `offset`, in the unit that `length` counts."""
        line = self.line(offset)
        return line, length(self.text[self._starts[line - 1] : offset]) + 1

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The offsets around lines `first` to `last`, with the final line end."""
        return self._starts[first - 1], self._starts[last] if last < len(self._starts) else len(self.text)

    def covering(self, start: int, end: int) -> range:
        return range(self.line(start), self.line(end) + 1)

    def of(self, start: Position, end: Position) -> range:
        return self.covering(self.offset(start), self.offset(end))
