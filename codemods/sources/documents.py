"""A file as text, exactly as it was saved, and the way back to its bytes."""

import codecs
import json
import re
import tokenize
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from codemods.errors import SourceError
from codemods.findings import Edit, Position
from codemods.sources.discovery import MARKDOWN_SUFFIXES, NOTEBOOK_SUFFIXES, REST_SUFFIXES
from codemods.sources.reading import read_bytes

# Only these end a line of Python; `str.splitlines` would also split at form feeds and U+2028.
LINE_END = re.compile(r"\r\n?|\n")
_LF = re.compile("\n")


class Kind(Enum):
    PYTHON = auto()
    NOTEBOOK = auto()
    MARKDOWN = auto()
    REST = auto()
    TEXT = auto()


def kind_of(path: str) -> Kind:
    """The kind that the suffix says. Anything else is Python, since scripts often have no suffix."""
    name = path.lower()
    if name.endswith(NOTEBOOK_SUFFIXES):
        return Kind.NOTEBOOK
    if name.endswith(MARKDOWN_SUFFIXES):
        return Kind.MARKDOWN
    return Kind.REST if name.endswith(REST_SUFFIXES) else Kind.PYTHON


@dataclass(frozen=True)
class Document:
    """`text` has the file's own line ends and no byte order mark. Offsets and edits count its code points."""

    path: str
    kind: Kind
    data: bytes
    text: str
    encoding: str

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, (LINE_END if "\r" in self.text else _LF).finditer(self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self.line_starts, offset)
        return Position(line, offset - self.line_starts[line - 1] + 1)

    def lines(self, first: int, last: int) -> str:
        """These lines, joined by LF."""
        end = self.line_starts[last] if last < len(self.line_starts) else len(self.text)
        return LINE_END.sub("\n", self.text[self.line_starts[first - 1] : end]).removesuffix("\n")

    def apply(self, edits: Iterable[Edit]) -> str:
        return apply_edits(self.text, edits)

    def encode(self, text: str) -> bytes:
        """The bytes of an edited text, in the file's own encoding."""
        try:
            if self.text.encode(self.encoding) != self.data:
                raise SourceError(f"saving it as {self.encoding} would change other bytes; save it as UTF-8")
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise SourceError(f"{self.encoding} cannot hold {error.object[error.start]!r}") from error


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Make the edits, any two of which are equal or disjoint."""
    parts: list[str] = []
    done = 0
    for edit in sorted(set(edits)):
        if edit.start < done:
            raise ValueError(f"edits overlap at offset {edit.start}")
        parts += text[done : edit.start], edit.text
        done = edit.end
    return "".join([*parts, text[done:]])


def read_document(path: str, kind: Kind | None = None) -> Document:
    return decode_document(path, read_bytes(path), kind)


def decode_document(path: str, data: bytes, kind: Kind | None = None) -> Document:
    """Decode as its readers do: Python by its coding line, a notebook as JSON, the rest as UTF-8."""
    kind = kind or kind_of(path)
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        if kind is Kind.NOTEBOOK:
            encoding = json.detect_encoding(data)
        elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise SourceError("saved as UTF-16; save it as UTF-8", 1)
        elif kind is Kind.PYTHON:
            lines = (line[0] for line in re.finditer(rb"[^\r\n]*(?:\r\n?|\n|\Z)", data))
            encoding, _ = tokenize.detect_encoding(lambda: next(lines, b""))
        return Document(path, kind, data, data.decode(encoding), encoding)
    except (SyntaxError, LookupError) as error:
        raise SourceError(f"cannot be decoded: {error}", 1) from error
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        cause = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding}"
        advice = "add a coding line or save it as UTF-8" if kind is Kind.PYTHON else "save it as UTF-8"
        raise SourceError(f"cannot be decoded: {cause}; {advice}", line) from error
