"""Just enough of Python's tokens, on bytes, for the screen. In doubt, each answer keeps a suspect."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate, repeat

from stringzilla import Str, find

# Groups are repeated as `(?>(?:x)*)`, since `(?:x)*+` misbehaves before Python 3.11.5.
WORD = rb"[\w\x80-\xff]++"
VARIABLE = rb"(?<![\w.])(%s)" % WORD  # Only ASCII joins a word to what precedes; a byte order mark does not.
# What follows the word `import`.
IMPORTED = rb"[ \t]*((?:\\\r?\n\s*)?\((?>(?:[^)#]|#.*)*)|(?>(?:\\\r?\n|[^\r\n;#])*))"
GAP = rb"(?>(?:\s|\\\n|#[^\n]*\n)*)"
_NAME_BYTES = bytes(byte for byte in range(256) if chr(byte).isalnum() or byte > 127) + b"_."
# A word this long seldom occurs inside others, so a plain search beats compiling a pattern for it.
_RARE_LENGTH = 4
_ITERATORS = (b"enumerate", b"filter", b"iter", b"map", b"reversed", b"zip")
_VIEW = rb"\.%s(?:keys|values|items)\)*%s\(%s\)(?![ ]*[.\[\]:])" % ((GAP.replace(b"#", rb"\#"),) * 3)
_STRING = rb"""
    \"\"\"(?>(?:[^"\\]++|\\.|"(?!""))*)\"\"\" | '''(?>(?:[^'\\]++|\\.|'(?!''))*)'''
  | "(?!"")(?>(?:[^"\\\n]++|\\.)*)" | '(?!'')(?>(?:[^'\\\n]++|\\.)*)'
"""
_PLAIN_GROUP = rb"""\([^()\[\]{}'"\#]*+\)|\[[^()\[\]{}'"\#]*+\]"""
_ARGUMENT_START = rb"(?>(?:\s|\\\n|\#[^\n]*+)*)(?:(\w++)\s*+=(?!=)|([*)]))?"
_SKIP = rb"""(?>(?:[^()\[\]{},'"\#]++|%s|\#[^\n]*+|%s)*)""" % (_PLAIN_GROUP, _STRING)
_SKIP_IN_LINE = rb"""(?>(?:[^()\[\]{},'"\#\n;\\]++|\\.|%s|\#[^\n]*+|%s)*)""" % (_PLAIN_GROUP, _STRING)
_INNER_GROUP = rb"""\[[^\[\]'"\#]*\]|(?<=[\w)\]])\([^()'"\#]*\)"""
# A call, or a name with nothing but brackets and comments around it.
_VALUE = rb"(?:[\s\\(]|\#[^\n]*\n)*+([\w.\x80-\xff]++)(?>(?:[\s\\)]|\#[^\n]*)*)(?:(\()|\Z)"
# An annotation may go on over further lines.
_ASSIGNMENT = rb"(?:[ \t\f]|\\\n)*(?::[^=\n]*)?(?:=(?!=)|(?<=[\[,])\n)[\s\\]*"


@cache
def _pattern(text: bytes) -> re.Pattern[bytes]:
    """Compiled on first use, which a clean hook run may never come to."""
    return re.compile(text, re.VERBOSE | re.DOTALL)


def with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def variable_offsets(data: bytes, word: bytes) -> Iterable[int]:
    """Where a word stands whole, and not after a dot."""
    if len(word) < _RARE_LENGTH:
        # The test of what precedes comes last, so that the search is for a literal.
        finder = _pattern(rb"%s(?<![\w.]%s)(?![\w\x80-\xff])" % (re.escape(word), re.escape(word)))
        return map(re.Match.start, finder.finditer(data))
    found = filter(None, map(_pattern(VARIABLE).match, repeat(data), occurrences(data, word)))
    return [each.start() for each in found if each[0] == word]


def occurrences(data: bytes, word: bytes) -> Iterator[int]:
    """Where a word stands, whole or not. No Python code runs for any one of them."""
    *ends, _ = accumulate(map(len, Str(data).split(word, keepseparator=True)))
    return map(len(word).__rsub__, ends)


def call_shape(data: bytes, start: int) -> tuple[int, list[str], bool] | None:
    """From after a call's `(`: the count of positional arguments, the keywords, and whether it is starred."""
    positional, keywords, is_starred, opening = 0, [], False, start
    while (first := _pattern(_ARGUMENT_START).match(data, start)) and first[2] != b")":
        if first[1]:
            keywords.append(first[1].decode())
        elif first[2]:
            is_starred = True
        else:
            positional += 1
        if (end := _argument_end(data, first.end())) is None:
            return None
        start = end + 1
        if data[end] == ord(")"):
            break
    # A lambda's commas and defaults look like further arguments.
    has_lambda = data.find(b"lambda", opening, start) >= 0
    if has_lambda and _pattern(rb"lambda\b[^:]*[,=]").search(data, opening, start):
        return None
    return positional, keywords, is_starred


def _argument_end(data: bytes, start: int, skip: bytes = _SKIP, ends: bytes = b",)") -> int | None:
    """The offset of the comma or bracket that ends an argument."""
    depth, match = 0, _pattern(skip).match
    while skipped := match(data, start):
        start = skipped.end() + 1
        mark = data[start - 1 : start]
        if mark in b"\"'":  # Also the end of the file.
            break
        if not depth and mark in ends:
            return start - 1
        depth += (mark in b"([{") - (mark in b")]}")
    return None


class Iterators:
    """Which arguments in a file may be a generator, a call such as `map` or `d.values()`, or hold one."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._cleared: set[bytes] = set()

    def at(self, start: int) -> bool:
        pending: list[bytes] = []
        end = _argument_end(self.data, start)
        if end is None or self._may_be_one(self.data[start:end], pending):
            return True
        seen = set()
        while pending:
            if (word := pending.pop()) not in seen and word not in self._cleared:
                seen.add(word)
                if any(value is None or self._may_be_one(value, pending) for value in self._values(word)):
                    return True
        self._cleared |= seen
        return False

    def _values(self, variable: bytes) -> Iterator[bytes | None]:
        """What a variable of this name is assigned anywhere; None for text that cannot be read."""
        data, assignment = self.data, _pattern(_ASSIGNMENT)
        for offset in variable_offsets(data, variable):
            assigned = assignment.match(data, offset + len(variable))
            # After a comma or a bracket, it is a keyword or one of several targets.
            if assigned and not data[max(offset - 2, 0) : offset].rstrip(b" ").endswith((b",", b"(")):
                if assigned[0].count(b"[") > assigned[0].count(b"]"):
                    yield None
                elif b"=" in assigned[0]:
                    end = _argument_end(data, assigned.end(), _SKIP_IN_LINE, b",)]}\n;")
                    yield None if end is None else data[assigned.end() : end]

    @cached_property
    def _renames_a_maker(self) -> bool:
        """After `pairs = zip`, any call may make an iterator."""
        renaming = _pattern(rb"=[ ]*+(?:%s)[ ]*+[\n;\#]" % b"|".join(_ITERATORS))
        return find(self.data, b"builtins") >= 0 or bool(renaming.search(self.data))

    def _may_be_one(self, value: bytes, variables: list[bytes]) -> bool:
        """A value that is a variable is added to `variables`."""
        if found := _pattern(_VALUE).match(value):
            if found[2] and (found[1].endswith(_ITERATORS) or self._renames_a_maker):
                return True
            if not found[2] and b"." not in found[1]:
                variables.append(found[1])
        if _pattern(_VIEW).search(value):
            return True
        count = 1
        while count and b"for" in value:  # What stands in a list or a call is not the value itself.
            value, count = _pattern(_INNER_GROUP).subn(b" ", value)
        return b"for" in value and bool(_pattern(rb"(?<![A-Za-z_])for\b").search(value))


def imported_names(clause: bytes) -> Iterator[tuple[str, bytes]]:
    """Each name in what follows `import`, with the variable that it binds."""
    for item in _pattern(rb"\#[^\n]*|[()\\]").sub(b" ", clause).split(b","):
        if words := item.split():
            yield words[0].decode(errors="replace"), words[-1]


def dotted(chain: bytes) -> str:
    """A chain of attributes without the space and comments in it."""
    return b"".join(_without_comments(chain).replace(b"\\", b"").split()).decode(errors="replace")


def last_name(text: bytes) -> bytes:
    """The dotted name with which the text ends."""
    return text[len(text.rstrip(_NAME_BYTES)) :]


def callee_before(before: bytes) -> bytes | None:
    """If a first argument follows this text, the text up to its bracket."""
    before = before.rstrip()
    if not before.endswith(b"(") and b"#" in before.rpartition(b"\n")[2]:
        before = _without_comments(before).rstrip()
    return before[:-1] if before.endswith(b"(") else None


def assigned_to(before: bytes) -> list[bytes]:
    """The variables that are given the value that follows this text."""
    before = before.rstrip(b" \t\\\n")
    if not before.endswith(b"=") or before.endswith((b"==", b"!=", b"<=", b">=")):
        return []
    names = (last_name(side.rstrip()) for side in before.rpartition(b"\n")[2].split(b"=")[:-1])
    return [name for name in names if name and b"." not in name]


def long_strings(data: bytes) -> Iterator[tuple[int, int]]:
    """The spans of the strings in triple quotes."""
    others = rb"""(?>(?:[^'"\#]++|\#[^\n]*+|(?!'{3}|"{3})(?:%s))*)""" % _STRING
    start = 0
    while found := _pattern(rb"%s(%s)" % (others, _STRING)).match(data, start):
        yield found.span(1)
        start = found.end()


def _without_comments(text: bytes) -> bytes:
    return _pattern(rb"\#[^\n]*").sub(b"", text) if b"#" in text else text


class Prose:
    """Tells comments, docstrings and messages from code, for offsets in rising order."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.start = 0

    def holds(self, offset: int) -> bool:
        data = self.data
        line = data[data.rfind(b"\n", 0, offset) + 1 : offset]
        if line.lstrip().startswith((b">>> ", b"#")) and not any(mark in line for mark in b"{\"'"):
            return True
        skipped = _pattern(rb"""(?>(?:[^'"\#]++|\#[^\n]*+\n|%s)*)""" % _STRING).match(
            data, self.start, offset
        )
        start = self.start = skipped.end() if skipped else offset
        token = _pattern(rb"\#[^\n]*+|%s" % _STRING).match(data, start)
        if start == offset or not token or token.end() <= offset:
            return False
        before = data[data.rfind(b"\n", 0, start) + 1 : start]
        # Quotes may nest in an f-string, so what follows one on its line may be code.
        if _pattern(rb"""\b(?:r?[ft]|[ft]r)(?:['"]|\Z)""").search(before.lower()):
            return False
        text = token[0]
        if text.startswith(b"#") or b">>>" in text or (b"\n" in text and not before.strip(b" \t\frRuU")):
            return True
        # Any other string may be an annotation or a patch target, unless it reads as words.
        return b"[" not in text and bool(_pattern(rb"\w\ \w").search(text))
