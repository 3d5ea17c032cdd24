"""Continuation lines move with the bracket that they stand under, when a rewrite shifts it."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from codemods.findings import Edit
from codemods.syntax.alignment import mask_python, realign_code
from codemods.syntax.lexing import tokens
from codemods.syntax.source import Source

_PIECE = re.compile(r"\w+|.")


def realigned(source: Source, statement: ast.stmt, edits: Sequence[Edit]) -> dict[Edit, list[Edit]]:
    """What to write in place of each of a statement's sorted edits: itself, and the indents after it."""
    first = source.line_of(edits[0].start)
    body = getattr(statement, "body", None) or [case.pattern for case in getattr(statement, "cases", ())]
    last = body[0].lineno if body else statement.end_lineno or 0
    if last <= first:
        return {}
    heads = (statement, *getattr(statement, "decorator_list", ()))
    origin = source.starts[min(first, *(node.lineno for node in heads)) - 1]
    text = source.text[origin : source.starts[last] - 1]
    if "\\" not in text and _stand_right_of_all_indents(source, edits, source.lines[first:last]):
        return {}
    code = mask_python(text, list(tokens(text)))
    parts = [_moved(part, -origin) for edit in edits for part in _within_lines(source.text, edit)]
    limit = source.starts[last] - 1 - len(source.lines[last - 1].lstrip())  # Another statement may follow.
    results = {edit: [edit] for edit in edits}
    for indent in (_moved(each, origin) for each in realign_code(text, code, parts, braces=False)):
        index = bisect_right(edits, indent.start, key=lambda edit: edit.start) - 1
        edit, following = edits[index], edits[index + 1 : index + 2]
        if index < 0 or indent.end > (following[0].start if following else limit):
            continue
        if indent.start >= edit.end:
            results[edit].append(indent)
        else:
            results[edit][0] = _indented(source, results[edit][0], indent)
    return results


def _stand_right_of_all_indents(source: Source, edits: Sequence[Edit], lines: Sequence[str]) -> bool:
    """Then no line is aligned with anything that they shift."""
    deepest = max(len(line[: len(line) - len(line.lstrip())].expandtabs()) for line in lines)
    return all(
        "\n" not in source.text[edit.start : edit.end]
        and edit.start - source.starts[source.line_of(edit.start) - 1] >= deepest
        for edit in edits
    )


def _moved(edit: Edit, distance: int) -> Edit:
    return Edit(edit.start + distance, edit.end + distance, edit.text)


def _within_lines(text: str, edit: Edit) -> Iterator[Edit]:
    """The least edits that an edit amounts to. There are none if it changes the number of lines."""
    old, new, start = text[edit.start : edit.end].split("\n"), edit.text.split("\n"), edit.start
    for before, after in zip(old, new, strict=True) if len(old) == len(new) else ():
        yield from (_moved(each, start) for each in _differences(before, after))
        start += len(before) + 1


@lru_cache(maxsize=256)
def _differences(before: str, after: str) -> list[Edit]:
    pieces, others = _PIECE.findall(before), _PIECE.findall(after)
    at = list(accumulate(map(len, pieces), initial=0))
    steps = [step for step in SequenceMatcher(None, pieces, others).get_opcodes() if step[0] != "equal"]
    return [Edit(at[low], at[high], "".join(others[begin:end])) for _, low, high, begin, end in steps]


def _indented(source: Source, edit: Edit, indent: Edit) -> Edit:
    """An edit with the new indent of one of its own lines, if that line is still where it was."""
    line = source.line_of(indent.start)
    old, new = source.text[edit.start : edit.end].split("\n"), edit.text.split("\n")
    index, margin = line - source.line_of(edit.start), source.text[source.starts[line - 1] : indent.end]
    if not index or len(old) != len(new) or margin != new[index].removesuffix(new[index].lstrip()):
        return edit
    new[index] = source.text[source.starts[line - 1] : indent.start] + indent.text + new[index].lstrip()
    return Edit(edit.start, edit.end, "\n".join(new))
