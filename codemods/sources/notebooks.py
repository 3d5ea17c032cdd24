"""The cells of a Jupyter notebook, located in its JSON so that an edit leaves every other byte alone."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from codemods.errors import SourceError
from codemods.sources.documents import Document
from codemods.sources.magics import as_python, implied_imports, setup_statement
from codemods.sources.programs import Block, Program

_GAP = re.compile(r"[\s,:]*")
# Each of these is one character of a cell, but longer in the JSON.
_ESCAPE = re.compile(
    r"\\r\\n|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\."
)
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class _Value:
    """A JSON value and the offset where its text starts."""

    data: Any
    start: int


def notebook_program(document: Document) -> Program:
    """The code cells that hold Python, with stand-ins for IPython's own syntax."""
    blocks, prelude = [], ""
    for cell in map(_dedented, cells(document, "code")):
        if (python := as_python(cell.text)) is None:
            continue
        if setup := setup_statement(cell.text):
            blocks.append(_part(cell, [setup]))
        skipped, text = python
        body = _part(cell, [(skipped, len(cell.text))])
        blocks.append(replace(body, text=text, written=body.text))
        prelude = prelude or implied_imports(body.text)
    return Program(document, blocks, prelude)


def _part(block: Block, spans: Sequence[tuple[int, int]]) -> Block:
    """The block that these spans of another's text make up."""
    offsets = [here for here, _ in block.anchors]
    anchors, size = [], 0
    for start, end in spans:
        inside = block.anchors[bisect_right(offsets, start) : bisect_right(offsets, end)]
        anchors += [(size, block.locate(start)), *((here - start + size, there) for here, there in inside)]
        size += end - start
    text = "".join(block.text[start:end] for start, end in spans)
    return replace(block, text=text, anchors=anchors, first_line=block.text.count("\n", 0, spans[0][0]) + 1)


def _dedented(cell: Block) -> Block:
    """IPython takes the indentation of a cell's first line off every line that has it."""
    if not (indented := re.match(r"(?:[ \t]*\n)*([ \t]+)\S", cell.text)):
        return cell
    lines = re.finditer(rf"^(?:{indented[1]})?(.*\n?)", cell.text, re.MULTILINE)
    dedented = _part(cell, [line.span(1) for line in lines])
    return replace(dedented, line_break=cell.line_break + cell.escape(indented[1]))


def prose_program(document: Document) -> Program:
    """The text of the Markdown cells."""
    return Program(document, list(cells(document, "markdown")))


def cells(document: Document, cell_type: str) -> Iterator[Block]:
    text = document.text
    try:
        notebook = _Value(json.loads(text), len(text) - len(text.lstrip()))
    except json.JSONDecodeError as error:
        raise SourceError(f"not a notebook: the JSON is broken: {error.msg}", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise SourceError(f"not a notebook: the JSON cannot be read: {error}") from error
    top = _members(text, notebook)
    if cell_type == "code" and not _is_python(top.get("metadata")):
        return
    sheets = (
        [_members(text, sheet) for sheet in _items(text, top["worksheets"])] if "worksheets" in top else [top]
    )
    if not all("cells" in sheet for sheet in sheets):
        raise SourceError("not a notebook: it has no `cells`", 1)
    found = (cell for sheet in sheets for cell in _items(text, sheet["cells"]))
    for number, cell in enumerate(found, 1):
        members = _members(text, cell)
        source = members.get("source") or members.get("input")
        if cell.data.get("cell_type") == cell_type and source and source.data:
            yield _block(text, source, number)


def _is_python(metadata: _Value | None) -> bool:
    match metadata and metadata.data:
        case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}} if name:
            return "python" in name.lower()
    return True


def _children(text: str, parent: _Value, expected: type) -> Iterator[_Value]:
    """The items of an array, or the keys and values of an object in turn. The JSON is known to be valid."""
    if not isinstance(parent.data, expected):
        wanted = "an object" if expected is dict else "a list"
        raise SourceError(f"not a notebook: {wanted} is expected here", text.count("\n", 0, parent.start) + 1)
    offset = parent.start + 1
    while (gap := _GAP.match(text, offset)) and text[gap.end()] not in "]}":
        data, offset = _DECODER.raw_decode(text, gap.end())
        yield _Value(data, gap.end())


def _items(text: str, array: _Value) -> Iterator[_Value]:
    return _children(text, array, list)


def _members(text: str, value: _Value) -> dict[str, _Value]:
    children = _children(text, value, dict)
    return {key.data: next(children) for key in children}


def _block(text: str, source: _Value, cell: int) -> Block:
    strings = [source] if isinstance(source.data, str) else list(_items(text, source))
    parts: list[str] = []
    anchors, size = [], 0
    for string in strings:
        if not isinstance(string.data, str):
            raise SourceError(f"not a notebook: the source of cell {cell} is not text")
        done, end = string.start + 1, _DECODER.raw_decode(text, string.start)[1] - 1
        anchors.append((size, done))
        for escape in _ESCAPE.finditer(text, done, end):
            character = json.loads(f'"{escape[0]}"')
            parts += text[done : escape.start()], "\n" if character[0] == "\r" else character
            size += escape.start() - done + 1
            done = escape.end()
            anchors.append((size, done))
        parts.append(text[done:end])
        size += end - done
    line_break = r"\r\n" if strings[0].data.partition("\n")[0].endswith("\r") else r"\n"
    if isinstance(source.data, list):
        line_break += f'",{text[source.start + 1 : strings[0].start]}"'
    spell = partial(_escape, ensure_ascii=text.isascii())
    return Block("".join(parts), anchors, line_break, escape=spell, cell=cell)


def _escape(line: str, ensure_ascii: bool) -> str:
    return json.dumps(line, ensure_ascii=ensure_ascii)[1:-1]
