"""Keeping what was aligned aligned when names change their length."""

import re
from collections.abc import Sequence

from codemods.findings import Edit
from codemods.syntax.lexing import Token
from codemods.syntax.source import Source

_BRACKET = re.compile(r"[][(){}]")
_BLOCK_HEAD = re.compile(r"(?:\)|\b(?:do|else|try|const|override|noexcept))\s*$")
_PADDING = re.compile(r"(?<=\S) +(?=\\$)")
_UNDERLINE = re.compile(r"([ \t]*)([-=~^\"'`#*+])\2{2,}")
_CELL = re.compile(r"(?<=\|)[^|]*?( +)(?=\|)")


def mask(text: str, comments: Sequence[tuple[int, int]], strings: Sequence[tuple[int, int]]) -> str:
    """The text with the same lines and columns, but blanks for its comments and quotes for its strings."""
    parts: list[str] = []
    done = 0
    for start, end, filler in sorted([*((*s, " ") for s in comments), *((*s, '"') for s in strings)]):
        parts += text[done:start], "\n".join(filler * len(line) for line in text[start:end].split("\n"))
        done = end
    return "".join([*parts, text[done:]])


def mask_python(text: str, found: Sequence[Token]) -> str:
    """`mask`, from the tokens of Python text."""
    comments = [(token.start, token.end) for token in found if not token.quote]
    return mask(text, comments, [(token.start, token.end) for token in found if token.quote])


class _Lines(Source):
    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        super().__init__(text)
        self.edits: dict[int, list[Edit]] = {}
        for edit in edits:
            if "\n" not in edit.text and "\n" not in text[edit.start : edit.end]:
                self.edits.setdefault(self.line_of(edit.start) - 1, []).append(edit)

    def growth(self, number: int, start: int, end: int) -> int:
        """How much longer the text between two columns of a line becomes."""
        origin = self.starts[number]
        inside = (e for e in self.edits.get(number, ()) if start <= e.start - origin < end)
        edits = (edit for edit in inside if edit.end - origin <= end)
        return sum(len(edit.text) - (edit.end - edit.start) for edit in edits)

    def resize(self, number: int, start: int, end: int, change: int, least: int) -> list[Edit]:
        """Lengthen or shorten a run of spaces."""
        origin = self.starts[number]
        width = max(end - start + change, least)
        return [Edit(origin + start, origin + end, " " * width)] if width != end - start else []


def realign_code(text: str, code: str, edits: Sequence[Edit], *, braces: bool) -> list[Edit]:
    """Edits that move each continuation line along with the token that it stands under.

    `code` is `text` as `mask` gives it. With `braces`, a statement ends as in C.
    """
    lines = _Lines(text, edits)
    results: list[Edit] = []
    statement: list[tuple[int, int, int]] = []  # Number, indent and shift of each line so far.
    brackets: list[str] = []
    masked = code.split("\n")
    for number, (line, bare) in enumerate(zip(lines.lines, masked, strict=True)):
        blanks = len(line) - len(line.lstrip(" \t"))
        if blanks == len(line):
            continue
        indent, shift = len(line[:blanks].expandtabs()), 0
        if not bare[:blanks].strip():  # Otherwise the line starts inside a string.
            shift = _shift(lines, masked, statement, indent)
            spaces = len(line[:blanks].rstrip(" "))
            results += lines.resize(number, spaces, blanks, shift, 0) if spaces < blanks else []
            statement.append((number, indent, shift))
        gap = _PADDING.search(line) if shift or number in lines.edits else None
        if gap and bare[gap.start()] == " " and (len(gap[0]) > 1 or _is_in_column(lines.lines, number)):
            results += lines.resize(number, *gap.span(), -shift - lines.growth(number, 0, len(line)), 1)
        _track(brackets, bare, braces)
        if not _goes_on(bare.strip(), brackets, braces):
            statement.clear()
    return results


def _is_in_column(lines: list[str], number: int) -> bool:
    """Whether the backslash that ends a line is level with one that a neighbour is padded to reach."""
    around = lines[max(number - 1, 0) : number + 2]
    return any(len(line) == len(lines[number]) and line.endswith("  \\") for line in around)


def _shift(lines: _Lines, masked: list[str], statement: list[tuple[int, int, int]], indent: int) -> int:
    for number, above, shift in reversed(statement):
        if above <= indent:
            bare = masked[number]
            column = indent - (len(bare[:indent].expandtabs()) - len(bare[:indent]))
            pair = bare[column - 1 : column + 1]
            starts_token = len(pair) == 2 and pair[1] != " " and not pair.replace("_", "a").isalnum()
            hangs = bare.rstrip(" \\").endswith(("(", "[", "{", "="))
            aligned = above < indent and starts_token and pair != '""' and not hangs
            return shift + (lines.growth(number, 0, column) if aligned else 0)
    return 0


def _track(brackets: list[str], line: str, braces: bool) -> None:
    for found in _BRACKET.finditer(line):
        if found[0] in ")]}":
            del brackets[-1:]
        else:
            before, after = line[: found.start()], line[found.end() :].strip(" \\")
            is_block = braces and found[0] == "{" and (not after or _BLOCK_HEAD.search(before) is not None)
            brackets.append("block" if is_block else found[0])


def _goes_on(line: str, brackets: list[str], braces: bool) -> bool:
    if any(bracket != "block" for bracket in brackets):
        return True
    if braces:
        line = line.rstrip(" \\")
        return not (line.startswith("#") or line.endswith((";", "{", "}", ":")))
    return line.endswith("\\")


def realign_prose(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """Edits that fit a heading's underline to its new title, and keep the columns of a table."""
    lines = _Lines(text, edits)
    results: list[Edit] = []
    for number in lines.edits:
        line = lines.lines[number]
        for cell in _CELL.finditer(line) if line.lstrip().startswith("|") else ():
            around = lines.lines[max(number - 1, 0) : number + 2]
            if sum(other[cell.end() : cell.end() + 1] in ("|", "+") for other in around) > 1:
                results += lines.resize(number, *cell.span(1), -lines.growth(number, *cell.span()), 1)
        for other in (number + 1, number - 1):
            rule = _UNDERLINE.fullmatch(lines.lines[other]) if 0 <= other < len(lines.lines) else None
            if not rule or len(rule[0]) < len(line) or rule[0].strip() in ('"""', "'''", "```", "~~~"):
                break
            width = len(line) + lines.growth(number, 0, len(line))
            if width != len(rule[0]) and (len(rule[0]) == len(line) or width > len(rule[0])):
                start = lines.starts[other] + len(rule[1])
                results.append(Edit(start, lines.starts[other + 1] - 1, rule[2] * (width - len(rule[1]))))
    return results
