"""The second screen: parse only the functions that hold a suspect, and ask the engine's own search."""

import ast
import re
from bisect import bisect_left
from collections.abc import Sequence

from codemods.errors import SourceError
from codemods.matching.catalog import Stage, catalog_for
from codemods.matching.options import Options
from codemods.matching.references import Program
from codemods.matching.screen_lexing import long_strings
from codemods.matching.search import find_sites
from codemods.matching.sites import Matcher
from codemods.rulebook.rules import RuleFile

# A line that goes on with a definition: indented further, blank, a comment, or a closing bracket.
_INSIDE = rb"(?>(?:\n(?:\1[ \t].*+|[ \t]*+(?:[#)\]].*+)?(?=\n)))*)"
_FUNCTION = re.compile(rb"\n([ \t]*+)(?>(?:@.*+%s\n\1)*)(?:async )?def (\w++).*+%s" % (_INSIDE, _INSIDE))


def has_no_site(data: bytes, kept: Sequence[int], files: Sequence[RuleFile], options: Options) -> bool:
    """`kept` are the sorted offsets of the suspects and the libraries' imports. False is always safe."""
    try:
        text = skeleton(data, kept).decode("utf-8-sig")
        return not find_sites(_Unverified(Program(text, catalog_for(files, options), options)))
    except (UnicodeDecodeError, SourceError, RecursionError, _NeedsFactsError):
        return False


def skeleton(data: bytes, kept: Sequence[int]) -> bytes:
    """The code less each function that holds none of the offsets and rebinds no global.

    Indentation tells where a function ends. If that misleads, a bracket stays open and nothing parses.
    """
    masked = bytearray(data)
    for start, end in long_strings(data):
        masked[start:end] = b"'" * (end - start)
    parts: list[bytes] = []
    done = 0
    for function in _FUNCTION.finditer(masked):
        start, end = function.span()
        holds_one = bisect_left(kept, start) < bisect_left(kept, end)
        if not holds_one and masked.find(b"global ", start, end) < 0:
            parts += data[done:start], b"\n%sdef %s(): 0" % function.groups()
            done = end
    return b"".join([*parts, data[done:]])


class _NeedsFactsError(Exception):
    """The answer depends on what the verifier knows, which the missing functions may change."""


class _Unverified(Matcher):
    """Proves no call unchanged, so it finds at least the sites that the whole file has."""

    def verifier(self, stage: Stage) -> None:
        return None

    def is_tensor(self, stage: Stage, node: ast.expr) -> bool | None:
        raise _NeedsFactsError
