"""The second screen: parse only the functions that hold a suspect, and ask the engine's own search."""

import ast
import re
from bisect import bisect_left
from collections.abc import Sequence

from codemods.errors import SourceError
from codemods.matching.catalog import Stage, catalog_for
from codemods.matching.options import Options
from codemods.matching.references import Program
from codemods.matching.screen_lexing import WORD, long_strings
from codemods.matching.search import find_sites
from codemods.matching.sites import Matcher
from codemods.rulebook.rules import RuleFile

# A line that goes on with a definition: indented further, blank, a comment, or a closing bracket.
_INSIDE = rb"(?>(?:\n(?:\1[ \t].*+|[ \t]*+(?:[#)\]].*+)?(?=\n)))*)"
_FUNCTION = rb"\n([ \t]*+)(?>(?:@.*+%s\n\1)*)(?:async )?def (%s).*+%s" % (_INSIDE, WORD, _INSIDE)
_TABLE = rb"\n\w[^\n#]*= [\[{](?P<items>(?>(?:\n(?:[ \t#].*+|(?=\n)))+))(?=\n[\]}]\n)"
_BINDS_OUTSIDE = re.compile(rb"global[\s\\]")
_BLOCK = re.compile(_FUNCTION + b"|" + _TABLE)


def has_no_site(data: bytes, kept: Sequence[int], files: Sequence[RuleFile], options: Options) -> bool:
    """`kept` are the sorted offsets of the suspects and the libraries' imports. False is always safe."""
    try:
        text = skeleton(data, kept).decode("utf-8-sig")
        matcher = _Unverified(Program(text, catalog_for(files, options), options))
    except (UnicodeDecodeError, SourceError, RecursionError):
        return False
    try:
        return not any(find_sites(matcher))
    except (SourceError, RecursionError, _NeedsFactsError):
        return False
    finally:
        matcher.release()


def skeleton(data: bytes, kept: Sequence[int]) -> bytes:
    """The code less each function, and the items of each long table, that hold none of the offsets.

    Indentation tells where a function ends. If that misleads, a bracket stays open and nothing parses.
    """
    masked = bytearray(data)
    for start, end in long_strings(data):
        masked[start:end] = b"'" * (end - start)
    rest, dropped, done = [], [], 0
    for block in _BLOCK.finditer(masked):
        start, end = block.span("items") if block["items"] else block.span()
        holds_one = bisect_left(kept, start) < bisect_left(kept, end)
        if not holds_one and not _BINDS_OUTSIDE.search(masked, start, end):
            rest.append(data[done:start])
            dropped.append(block)
            done = end
    rest.append(data[done:])
    # A function's name still hides an import or a builtin, if the remaining code has it.
    words = set(re.findall(WORD, b" ".join(rest)))
    stubs = [
        b""
        if block["items"]
        else b"\n" + block[1] + (b"def %s(): 0" % block[2] if block[2] in words else b"0")
        for block in dropped
    ]
    return b"".join(part + stub for part, stub in zip(rest, [*stubs, b""], strict=True))


class _NeedsFactsError(Exception):
    """The answer depends on what the verifier knows, which the missing functions may change."""


class _Unverified(Matcher):
    """Proves no call unchanged, so it finds at least the sites that the whole file has."""

    def verifier(self, stage: Stage) -> None:
        return None

    def is_tensor(self, stage: Stage, node: ast.expr) -> bool | None:
        raise _NeedsFactsError
