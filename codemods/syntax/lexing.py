"""Strings and comments in Python text of any version, including text that `tokenize` refuses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = r"""(?:\b(?P<prefix>[A-Za-z]{1,2}))?(?P<quote>\"{3}|'{3}|["'])"""
_TOKEN = re.compile(rf"#.*|{_OPENING}")
_IN_FIELD = re.compile(rf"#.*|{_OPENING}|[=!<>]=|[][(){{}}:!=]")
_IN_STRING = re.compile(r"""\\N\{[^}\n]*\}|\\[^{}]|\{\{?|\}|["'\n]""")
_IGNORE = re.compile(r"#\s*codemods:\s*ignore\b(?:\[([^\]\n]*)\])?")
_FORMATTED = frozenset({"f", "fr", "rf", "t", "tr", "rt"})


class Token(NamedTuple):
    """A comment, which has no quote, or a string. `fields` are the spans of an f-string's expressions."""

    start: int
    end: int
    quote: str = ""
    fields: tuple[tuple[int, int], ...] = ()


def tokens(text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    while found := _TOKEN.search(text, start, len(text) if end is None else end):
        token = _string(text, found) if found["quote"] else Token(*found.span())
        start = token.end
        yield token


def comments(text: str) -> list[str]:
    return [text[token.start : token.end] for token in tokens(text) if not token.quote] if "#" in text else []


def ignore_comments(text: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The offset and the rule patterns of each `# codemods: ignore[...]`. A bare one covers every rule."""
    for token in tokens(text) if "codemods:" in text else ():
        if not token.quote and (found := _IGNORE.search(text, token.start, token.end)):
            yield token.start, ("*",) if found[1] is None else tuple(found[1].replace(",", " ").split())


def _string(text: str, opening: re.Match[str]) -> Token:
    quote, prefix = opening["quote"], (opening["prefix"] or "").lower()
    fields: list[tuple[int, int]] = []
    position, depth = opening.end(), 0
    while found := _IN_STRING.search(text, position):
        mark, position = found[0], found.end()
        if text.startswith(quote, found.start()):
            return Token(opening.start(), found.start() + len(quote), quote, tuple(fields))
        if mark == "\n" and len(quote) == 1 and not depth:
            break
        if mark.startswith("\\N") and "r" in prefix:
            position = found.start() + 2
        elif mark == "}":
            depth = max(depth - 1, 0)
        elif prefix in _FORMATTED and (mark == "{" or (mark == "{{" and depth)):
            position, depth = _field_end(text, found.start() + 1), depth + 1
            fields.append((found.start() + 1, position))
    return Token(opening.start(), position, quote)


def _field_end(text: str, position: int) -> int:
    depth = 0
    while found := _IN_FIELD.search(text, position):
        mark, position = found[0], _string(text, found).end if found["quote"] else found.end()
        if not depth and mark in ("}", ":", "!", "="):
            return found.start()
        depth += (mark in ("(", "[", "{")) - (mark in (")", "]", "}"))
    return len(text)
