"""The last guard of a pass: the edited program must parse."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from codemods.errors import SourceError
from codemods.findings import Edit
from codemods.syntax.parsing import parse
from codemods.syntax.source import Source, splice

_DOTTED = re.compile(r"(?!\d)\w+(?:\.(?!\d)\w+)+")


def check_syntax(source: Source, tree: ast.Module, edits: Sequence[Edit]) -> None:
    """Raises `SourceError` if the sorted edits would break the program.

    One dotted name in place of another cannot, so the definitions that have no other edit are left out.
    """
    edits = [
        edit
        for edit in edits
        if not (_DOTTED.fullmatch(edit.text) and _DOTTED.fullmatch(source.text, edit.start, edit.end))
    ]
    if edits:
        try:
            parse(splice(source.text, sorted([*edits, *_stubs(source, tree, edits)])))
        except SourceError as error:
            raise SourceError(f"left as it is, since the rewritten code would be {error}") from None


def _stubs(source: Source, holder: ast.Module | ast.ClassDef, edits: Sequence[Edit]) -> Iterator[Edit]:
    for node in holder.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            start, end = source.span(node)
            # Lines that are added after a definition may belong to it.
            index = bisect_left(edits, start, key=lambda edit: edit.end)
            if index == len(edits) or edits[index].start > source.line_end(end) + 1:
                yield Edit(start, end, "def _(): 0")
            elif isinstance(node, ast.ClassDef):
                yield from _stubs(source, node, edits)
