"""Python examples in docs: doctests, fenced blocks in Markdown and code blocks in reST."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemods.sources.documents import Document, Kind
from codemods.sources.programs import Block, Program, block_of_lines, line_end_of, python_program
from codemods.syntax.alignment import mask_python
from codemods.syntax.lexing import tokens

_Span = tuple[int, int]

_LANGUAGES = frozenset({"python", "python3", "py", "py3", "pycon", "ipython", "ipython3", "doctest", ""})
_PROMPT = re.compile(r"[ \t]*>>> ")
_CONTINUATION = re.compile(r"[ \t]*\.\.\.(?: |$)")
_DIRECTIVE = re.compile(r"\s*\.\. +([\w:-]+?):: *(\S*)")
_CODE_DIRECTIVES = frozenset({"code", "code-block", "sourcecode", "ipython"})
_PYTHON_DIRECTIVES = frozenset({"testcode", "testsetup", "testcleanup", "doctest", "plot", "jupyter-execute"})
_IMPORT_LINE = re.compile(r"(?m)^(?:import|from)\b(?:\([^)]*\)|\\\n|.)*")
_IMPORT = re.compile(r"(?:from\b[\w. ]+)?\bimport\b")
_REST_OF_LINE = re.compile(r"(?m)[ \t\f]*$")
_OPTION = re.compile(r"\s*:[\w-]+:")


def example_programs(document: Document) -> list[Program]:
    """One program for a page, whose examples build on each other, or one for each docstring of a module."""
    if document.kind is Kind.PYTHON:
        return list(_docstring_programs(document)) if ">>> " in document.text else []
    lines = _line_spans(document)
    find = _markdown_blocks if document.kind is Kind.MARKDOWN else _rest_blocks
    return [Program(document, list(find(document, lines)), is_example=True)]


def _line_spans(document: Document) -> list[_Span]:
    text, starts = document.text, document.line_starts
    pairs = zip(starts, [*starts[1:], len(text)], strict=True)
    return [(start, start + len(text[start:end].rstrip("\r\n"))) for start, end in pairs]


def _block(document: Document, spans: Sequence[_Span], prompt: str = "") -> Block:
    """A new line gets the margin of the first: its indentation, a quotation's `>`, a doctest's prompt."""
    start = next((start for start, end in spans if end > start), spans[0][0])
    margin = document.text[start - document.position(start).column + 1 : start - len(prompt)]
    margin = line_end_of(document) + re.sub(r"[^\t>]", " ", margin)
    block = block_of_lines(document, spans)
    if prompt:
        return replace(block, line_break=margin + "... ", statement_break=margin + prompt)
    return replace(block, line_break=margin)


def _doctests(document: Document, lines: Sequence[_Span]) -> Iterator[Block]:
    example: list[_Span] = []
    for start, end in [*lines, (0, 0)]:
        if example and (continued := _CONTINUATION.match(document.text, start, end)):
            example.append((continued.end(), end))
            continue
        if example:
            yield _block(document, example, ">>> ")
        prompt = _PROMPT.match(document.text, start, end)
        example = [(prompt.end(), end)] if prompt else []


def _code(document: Document, lines: Sequence[_Span]) -> Iterator[Block]:
    """A block of code is either a session at the prompt or plain Python."""
    filled = [(start, end) for start, end in lines if document.text[start:end].strip()]
    if any(_PROMPT.match(document.text, *line) for line in filled):
        yield from _doctests(document, lines)
    elif filled:
        margin = min(_indentation(document.text[start:end]) for start, end in filled)
        lines = lines[lines.index(filled[0]) : lines.index(filled[-1]) + 1]
        yield _block(document, [(min(start + margin, end), end) for start, end in lines])


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _markdown_blocks(document: Document, lines: Sequence[_Span]) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    for token in MarkdownIt("commonmark").disable("inline").parse(document.text):
        if token.type not in ("fence", "code_block") or not token.map:
            continue
        words = re.findall(
            r"[\w+-]+", token.info.lower().replace("{code-cell}", "").replace("{code-block}", "")
        )
        if words and words[0] not in _LANGUAGES:
            continue
        # A line of code is the end of a line of the page, after the marks of lists and quotations.
        code = token.content.removesuffix("\n").split("\n")
        own = list(zip(lines[token.map[0] + (token.type == "fence") :][: len(code)], code, strict=False))
        if all(document.text.endswith(line, start, end) for (start, end), line in own):
            yield from _code(document, [(end - len(line), end) for (_, end), line in own])


def _rest_blocks(document: Document, lines: Sequence[_Span]) -> Iterator[Block]:
    texts = [document.text[start:end] for start, end in lines]
    prose_start = index = 0
    while index < len(texts):
        line = texts[index]
        index += 1
        if directive := _DIRECTIVE.match(line):
            if directive[1] not in _CODE_DIRECTIVES | _PYTHON_DIRECTIVES:
                continue
            is_python = directive[1] in _PYTHON_DIRECTIVES or directive[2].lower() in _LANGUAGES
        elif line.rstrip().endswith("::"):
            is_python = True
        else:
            continue
        yield from _doctests(document, lines[prose_start:index])
        while directive and index < len(texts) and _OPTION.match(texts[index]):
            index += 1
        first, depth = index, _indentation(line)
        while index < len(texts) and (not texts[index].strip() or _indentation(texts[index]) > depth):
            depth = max(depth, _indentation(texts[index]) - 1) if depth == _indentation(line) else depth
            index += 1
        if is_python:
            yield from _code(document, lines[first:index])
        prose_start = index
    yield from _doctests(document, lines[prose_start:])


def _docstring_programs(document: Document) -> Iterator[Program]:
    """A doctest runs with its module's globals, so it sees the module's imports."""
    text, lines = python_program(document).text, _line_spans(document)
    found = list(tokens(text))
    code = mask_python(text, found)
    statements = ";".join(_IMPORT_LINE.findall(code)).replace("\\", " ").split(";")
    imports = filter(_IMPORT.match, (" ".join(each.split()) + "\n" for each in statements))
    prelude = "".join(line for line in imports if "__future__" not in line) + "\n"
    done = line = depth = 0
    for token in (each for each in found if each.quote and text.find(">>> ", each.start, each.end) >= 0):
        passed, done = code[done : token.start], token.start
        line += passed.count("\n")
        depth += sum(map(passed.count, "([{")) - sum(map(passed.count, ")]}"))
        before = code[code.rfind("\n", 0, token.start) + 1 : token.start]
        is_continued = code.endswith("\\\n", 0, token.start - len(before))
        if not (depth or before.strip() or is_continued) and _REST_OF_LINE.match(code, token.end):
            own = lines[line : line + text.count("\n", token.start, token.end) + 1]
            column = token.end - text.rfind("\n", 0, token.end) - 1
            own[-1] = own[-1][0], own[-1][0] + column - len(token.quote)
            if blocks := list(_doctests(document, own)):
                yield Program(document, blocks, prelude, is_example=True)
