"""Reads a project's files into units, once each."""

import ast
import codecs
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from codemods.errors import SourceError
from codemods.findings import FileError
from codemods.renaming.survey import Survey, Unit
from codemods.renaming.tree import File, Language
from codemods.rulebook.renames import Rename
from codemods.sources.documents import Document, Kind
from codemods.sources.notebooks import cells, notebook_program, prose_program
from codemods.sources.programs import Program, python_program
from codemods.sources.reading import read_bytes
from codemods.syntax.parsing import parse
from codemods.syntax.source import Source

Reader = Callable[[str, Kind | None], Document]

_KINDS = {Language.PYTHON: Kind.PYTHON, Language.NOTEBOOK: Kind.NOTEBOOK}
# Beyond this size, a JSON or text file is a data set and not settings.
_MOST_SETTINGS_BYTES = 300_000
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Loader:
    """A file that cannot be read is an error only if it may hold an old name."""

    def __init__(self, survey: Survey, renames: Sequence[Rename], read: Reader) -> None:
        self.survey = survey
        self.errors: list[FileError] = []
        self.units: dict[File, list[Unit]] = {}
        self._read = read
        self._rule_files = {os.path.realpath(rule.path) for rule in renames if rule.path}
        words = (
            max(re.findall(r"(?!const\b)\b\w+", rule.old) or [rule.old], key=len) for rule in survey.types
        )
        self._types = re.compile("|".join(rf"\b{word}\b" for word in words) or "(?!)")

    def has_old_name(self, text: str) -> bool:
        return self.survey.families.may_be_in(text) or self._types.search(text) is not None

    def document(self, file: File) -> Document | None:
        try:
            if file.language is Language.DATA or os.path.realpath(file.path) in self._rule_files:
                return None
            if not file.language.moves and os.path.getsize(file.path) > _MOST_SETTINGS_BYTES:
                return None
            return self._read(file.path, _KINDS.get(file.language, Kind.TEXT))
        except OSError as error:
            self._fail(file, SourceError(f"cannot be read: {error.strerror}"))
        except SourceError as error:
            return self._undecoded(file, error)
        return None

    def load(self, file: File, document: Document) -> list[Unit]:
        """The file's code, and for a notebook then its Markdown and what IPython runs in other ways."""
        if file not in self.units:
            self.units[file] = []
            try:
                is_notebook = file.language is Language.NOTEBOOK
                readers = (
                    (notebook_program, prose_program, _shell_program) if is_notebook else (python_program,)
                )
                self.units[file] = [Unit(file, reader(document)) for reader in readers]
            except SourceError as error:
                self._fail(file, error, document.text)
        return self.units[file]

    def parse(self, file: File) -> tuple[Unit, ast.Module] | None:
        if file not in self.units and (document := self.document(file)):
            self.load(file, document)
        for unit in self.units.get(file, [])[:1]:
            try:
                return unit, parse(unit.text)
            except SourceError as error:
                line = error.line and unit.program.position(Source(unit.text).starts[: error.line][-1]).line
                self._fail(file, SourceError(str(error), line), unit.text)
        return None

    def _undecoded(self, file: File, error: SourceError) -> Document | None:
        """Only Python declares its encoding. In other files, Latin-1 keeps whatever bytes are not UTF-8."""
        try:
            data = read_bytes(file.path)
        except SourceError:
            self._fail(file, error)
            return None
        encoding = _WIDE.get(data[:2], "latin-1")
        text = data.decode(encoding, "replace")
        if file.language in _KINDS:
            self._fail(file, error, text)
            return None
        return Document(file.path, Kind.TEXT, data, text, encoding)

    def _fail(self, file: File, error: SourceError, text: str | None = None) -> None:
        if file.given and (text is None or self.has_old_name(text)):
            failure = FileError(
                file.path, f"{error}; mend or exclude it to go on with the rename", error.line
            )
            self.errors += [] if failure in self.errors else [failure]


def _shell_program(document: Document) -> Program:
    """A notebook's magics, shell lines and cells in other languages, with blanks in place of its Python."""
    python = {block.cell: block.text for block in notebook_program(document).blocks}
    blocks = []
    for block in cells(document, "code"):
        pairs = zip(block.text, python.get(block.cell, "").rjust(len(block.text), "\0"), strict=True)
        text = "".join(" " if written == read != "\n" else written for written, read in pairs)
        blocks.append(replace(block, text=text, written=block.text))
    return Program(document, blocks)
