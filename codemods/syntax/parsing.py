"""`ast.parse` for code of any age.

Syntax that this interpreter lacks is replaced by stand-ins that keep every line and column, and the
expressions that a stand-in hides are put back into the tree, so that there is still one matcher.
"""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from threading import RLock
from typing import Any

from codemods.errors import SourceError
from codemods.findings import Edit
from codemods.syntax.lexing import Token, tokens
from codemods.syntax.nodes import statements
from codemods.syntax.source import Source, splice

_STATEMENT = r"(?m)(?:^|[;:])[ \t]*"
_PRINT = re.compile(_STATEMENT + r"""(print|exec)(?=[ \t]*["'{]|[ \t]+(?!(?:if|in|is|and|or|for)\b)[\w~])""")
_TYPE_ALIAS = re.compile(_STATEMENT + r"(type[ \t]+)\w+[ \t]*(?=[=\[])")
_GENERIC = re.compile(r"\b(?:def|class)[ \t]+\w+[ \t]*(?=\[)")
_EXCEPT = re.compile(r"(?m)^[ \t]*except\b")
_PYTHON_2 = re.compile(
    r"""`|<>|\b0\d+\b|\b\d+L\b|\bur["']|\braise +[\w.]+ *,|(def +\w+ *\(|lambda).*\(\w+ *,"""
)


class TypeParameter(ast.AST):
    """Stands for `T: bound = default` where `ast` has no type parameters."""

    _fields = ("name", "limits")


def parse(text: str) -> ast.Module:
    """The tree of a program with LF line ends. Raises `SourceError` if there is none."""
    try:
        try:
            return _parse(text)
        except SyntaxError:
            return _StandIns(Source(text)).parse()
    except SyntaxError as error:
        hint = "; this looks like Python 2, so port it first" if _PYTHON_2.search(error.text or "") else ""
        raise SourceError(f"not valid Python: {error.msg}{hint}", error.lineno) from None
    except ValueError as error:
        raise SourceError(f"not valid Python: {error}") from None
    except (RecursionError, MemoryError):
        raise SourceError("the code is nested too deeply for Python's parser") from None


def parse_in_place(source: Source, start: int, end: int) -> ast.expr:
    """The expression at a span of the text, with its positions in the whole text."""
    line, column = source.position(start)
    try:
        match parse(f"({source.text[start:end]}\n)").body:
            case [ast.Expr(value)]:
                pass
            case _:
                raise SourceError("not valid Python: expected one expression")
    except SourceError as error:
        raise SourceError(str(error), line) from None
    node: Any
    for node in ast.walk(value):
        if hasattr(node, "lineno"):
            node.col_offset += (column - 1) * (node.lineno == 1)
            node.end_col_offset += (column - 1) * (node.end_lineno == 1)
            node.lineno, node.end_lineno = node.lineno + line - 1, node.end_lineno + line - 1
    return value


def locate_fields(source: Source, string: ast.JoinedStr) -> None:
    """Correct the positions inside an f-string, which Python 3.11 gets wrong where it spans lines."""
    if sys.version_info >= (3, 12) or (
        string.lineno == string.end_lineno and "\\" not in source.segment(string)
    ):
        return
    spans = [span for token in tokens(source.text, *source.span(string)) for span in token.fields]
    for value, span in zip(_field_values(string), spans, strict=False):
        for node, placed in zip(ast.walk(value), ast.walk(parse_in_place(source, *span)), strict=False):
            ast.copy_location(node, placed)


def _field_values(string: ast.JoinedStr) -> Iterator[ast.expr]:
    for part in string.values:
        if isinstance(part, ast.FormattedValue):
            yield part.value
            if isinstance(part.format_spec, ast.JoinedStr):
                yield from _field_values(part.format_spec)


# The filters belong to the process: of two threads, the later would restore the other's "ignore" for good.
_FILTERING = RLock()


def _parse(text: str) -> ast.Module:
    with _FILTERING, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # old code is full of invalid escape sequences
        return ast.parse(text)


def _blank(text: str) -> str:
    """White space with the same lines and UTF-8 columns, as one logical line."""
    return "\\\n".join(" " * len(line.encode()) for line in text.split("\n"))


class _StandIns:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.edits: list[Edit] = []
        self.strings: list[Token] = []
        self.parameters: dict[int, list[TypeParameter]] = {}
        found = list(tokens(source.text))
        masks = [Edit(t.start, t.end, ('"' if t.quote else " ") * (t.end - t.start)) for t in found]
        self.code = splice(source.text, masks)
        for token in found:
            self._string(token)

    def parse(self) -> ast.Module:
        self.edits += (
            Edit(*found.span(1), "_" * (len(found[1]) - 1) + ",") for found in _PRINT.finditer(self.code)
        )
        for found in _EXCEPT.finditer(self.code):
            for index in self._marks(found.end(), ",:"):
                if self.code[index] != ",":
                    break
                self.edits.append(Edit(index, index + 1, "|"))
        for found in _TYPE_ALIAS.finditer(self.code):
            self.edits.append(Edit(*found.span(1), "_.".ljust(len(found[1]))))
            self._type_parameters(found.end())
        for found in _GENERIC.finditer(self.code):
            self._type_parameters(found.end())
        tree = _parse(splice(self.source.text, sorted(self.edits)))
        self._restore(tree)
        return tree

    def _string(self, token: Token) -> None:
        text = self.source.text[token.start : token.end]
        if not token.fields:
            if text[0] in "tT":
                self.edits.append(Edit(token.start, token.start + 1, "f"))
            return
        try:
            _parse(text)
        except SyntaxError:
            self.edits.append(
                Edit(token.start, token.end, f'f"{{_}}{_blank(text[:-1]).removeprefix(" " * 5)}"')
            )
            self.strings.append(token)

    def _marks(self, start: int, wanted: str) -> Iterator[int]:
        """The offsets of wanted characters outside brackets, and lastly that of a bracket that closes."""
        depth = 0
        for index in range(start, len(self.code)):
            character = self.code[index]
            depth += (character in "([{") - (character in ")]}")
            if depth < 0 or (not depth and character in wanted):
                yield index
            if depth < 0:
                return

    def _type_parameters(self, opening: int) -> None:
        if self.code[opening] != "[":
            return
        parameters: list[Any] = self.parameters.setdefault(self.source.line_of(opening), [])
        start = opening
        for index in self._marks(opening + 1, ",:="):
            if self.code[start] in ":=" and parameters:
                parameters[-1].limits.append(parse_in_place(self.source, start + 1, index))
            elif name := self.code[start + 1 : index].strip().lstrip("*"):
                parameters.append(parameter := TypeParameter())
                vars(parameter).update(name=name, limits=[])
            start = index
        self.edits.append(Edit(opening, start + 1, _blank(self.source.text[opening : start + 1])))

    def _restore(self, tree: ast.Module) -> None:
        node: Any
        for node in statements(tree) if self.parameters else ():
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Assign):
                parameters: list[Any] = self.parameters.get(node.lineno, [])
                if not isinstance(node, ast.Assign):
                    vars(node)["type_params"] = parameters
                elif limits := [limit for parameter in parameters for limit in parameter.limits]:
                    node.value = ast.copy_location(ast.Tuple([*limits, node.value], ast.Load()), node)
        waiting = {self.source.position(token.start): token for token in self.strings}
        for node in list(ast.walk(tree)) if waiting else ():
            if isinstance(node, ast.JoinedStr):
                first, last = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
                if hidden := [place for place in waiting if first <= place < last]:
                    self._refill(node)
                    for place in hidden:
                        del waiting[place]

    def _refill(self, string: ast.JoinedStr) -> None:
        """Give an f-string the fields of its real text, in place of the stand-in's."""
        found = tokens(self.source.text, *self.source.span(string))
        values = [parse_in_place(self.source, *span) for token in found for span in token.fields]
        string.values = [ast.copy_location(ast.FormattedValue(value, -1, None), string) for value in values]
