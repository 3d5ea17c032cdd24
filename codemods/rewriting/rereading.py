"""The last guard of a pass: the edited program must parse."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from codemods.errors import SourceError
from codemods.findings import Edit
from codemods.syntax.nodes import first_line
from codemods.syntax.parsing import parse
from codemods.syntax.source import Source, splice

_END = attrgetter("end")
_DOTTED = re.compile(r"(?!\d)\w+(?:\.(?!\d)\w+)+")


def check_syntax(source: Source, tree: ast.Module, edits: Sequence[Edit]) -> None:
    """Raises `SourceError` if the sorted edits would break the program.

    One dotted name in place of another cannot, so the statements that have no other edit are left out.
    """
    risky = [
        edit
        for edit in edits
        if not (_DOTTED.fullmatch(edit.text) and _DOTTED.fullmatch(source.text, edit.start, edit.end))
    ]
    is_in_doubt = risky and _error(source, sorted([*risky, *_stubs(source, tree, risky)]))
    if is_in_doubt and (error := _error(source, edits)):
        raise SourceError(f"left as it is, since the rewritten code would be {error}")


def _error(source: Source, edits: Sequence[Edit]) -> SourceError | None:
    try:
        parse(splice(source.text, edits))
    except SourceError as error:
        return error
    return None


def _stubs(source: Source, holder: ast.AST, edits: Sequence[Edit]) -> Iterator[Edit]:
    """A short statement for each run of statements that no edit touches."""
    for clause in (holder, *getattr(holder, "handlers", ()), *getattr(holder, "cases", ())):
        for field in ("body", "orelse", "finalbody"):
            for is_touched, group in groupby(getattr(clause, field, ()), partial(_is_touched, source, edits)):
                nodes = list(group)
                if is_touched:
                    yield from (stub for node in nodes for stub in _stubs(source, node, edits))
                else:
                    text = "def _(): pass" if getattr(nodes[0], "decorator_list", None) else "pass"
                    yield Edit(source.span(nodes[0])[0], source.span(nodes[-1])[1], text)


def _is_touched(source: Source, edits: Sequence[Edit], node: Any) -> bool:
    """Lines that are added just before or after a statement may belong with it."""
    first = first_line(node) if hasattr(node, "decorator_list") else node.lineno
    index = bisect_left(edits, source.starts[first - 1] - 1, key=_END)
    is_near = index < len(edits) and edits[index].start <= source.starts[node.end_lineno]
    return is_near or (type(node) is ast.If and source.lines[node.lineno - 1].lstrip().startswith("elif"))
