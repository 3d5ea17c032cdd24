"""Sorts every spelling of an old name in a module into code, strings and comments."""

import ast
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from codemods.renaming.families import Respelling
from codemods.renaming.python.modules import Module
from codemods.renaming.python.names import NameReader, Use
from codemods.renaming.python.references import Reference, locate, references
from codemods.renaming.python.strings import StringReader
from codemods.renaming.survey import Unit
from codemods.syntax.alignment import mask
from codemods.syntax.lexing import tokens
from codemods.syntax.parsing import locate_fields

_RUNS_PYTHON = re.compile(r"(?:\$|\{[\w.]*)\Z|%(?!%|pip|conda|cd|env|run|load|mkdir)\w")


@dataclass(slots=True)
class Reading:
    """What the proof may find changed: the names by their offsets, and the strings that have an old name."""

    names: dict[Reference, int] = field(default_factory=dict)
    strings: set[ast.AST] = field(default_factory=set)


class PythonReader:
    def __init__(self, names: NameReader) -> None:
        self.names = names
        self.survey = names.survey
        self.strings = StringReader(names)
        self.readings: dict[Module, Reading] = {}
        self._hidden: list[Use] = []

    def read(self, module: Module) -> None:
        unit, text, families = module.unit, module.unit.text, self.survey.families
        reading = self.readings[module] = Reading()
        found = list(tokens(text))
        comments = [(token.start, token.end) for token in found if not token.quote]
        strings = [(token.start, token.end) for token in found if token.quote]
        fields = [span for token in found for span in token.fields if families.may_be_in(text[slice(*span)])]
        for node in _strings(module)[::-1] if fields else ():
            if isinstance(node, ast.JoinedStr):
                locate_fields(module.source, node)
        unit.code = code = mask(text, comments, strings)
        unit.prose += _joined(text, comments)
        for reference in references(module, families.rename):
            start, respelling = locate(reference, code, module.source.span), families.rename(reference.name)
            if respelling and start >= 0 and text.startswith(reference.name, start):
                reading.names[reference] = start
                self.names.read(Use(module, start, respelling), reference)
        taken = set(reading.names.values())
        unit.settled |= taken
        hits = {at: hit for span in strings for at, hit in self.survey.hits(text, *span) if at not in taken}
        self._read_strings(module, hits, fields)
        self._hidden += [Use(module, at, hit) for at, hit in families.find(code) if at not in taken]

    def read_magics(self, unit: Unit) -> None:
        """In what IPython runs, paths follow their files. A magic may also name the notebook's variables."""
        module = Module(unit.file.name, unit, ast.Module([], []))
        for start, respelling in self.survey.hits(unit.text, 0, len(unit.text)):
            use = Use(module, start, respelling)
            if not (self.survey.add_path(unit, start, respelling) or self.strings.read_dotted(use)):
                if _RUNS_PYTHON.search(unit.text, unit.text.rfind("\n", 0, start) + 1, start):
                    self._hidden.append(use)
                else:
                    self.survey.add_data(unit, start, respelling.old, "a command")

    def finish(self, protobuf_names: set[str]) -> None:
        self.names.finish(protobuf_names)
        self.strings.finish()
        self.names.tie_to_strings()
        for use in self._hidden:
            self.names.hold_everywhere(use, f"stands at {use.place} in code that cannot be analysed")

    def _read_strings(
        self, module: Module, hits: dict[int, Respelling], fields: Sequence[tuple[int, int]]
    ) -> None:
        offsets = sorted(hits)
        for node in _strings(module) if hits else ():
            start, end = module.source.span(node)
            inside = offsets[bisect_right(offsets, start) : bisect_right(offsets, end - 1)]
            if uses := [Use(module, at, hits.pop(at)) for at in inside if at in hits]:
                self.readings[module].strings.add(node)
                if isinstance(node, ast.JoinedStr):
                    missed = [
                        u for u in uses if any(start < first <= u.start < last for first, last in fields)
                    ]
                    self._hidden += missed
                    uses = [use for use in uses if use not in missed]
                    module.unit.settled |= {use.start for use in missed}
                prose = self.strings.read(node, uses) if uses else []
                module.unit.prose += [(start, end)] if prose else []
                module.unit.settled |= {use.start for use in uses} - {use.start for use in prose}


def _strings(module: Module) -> list[ast.Constant | ast.JoinedStr]:
    """Each string, after those that are nested in it. The text of an f-string is not a string of its own."""
    found: list[ast.Constant | ast.JoinedStr] = []
    parts: set[ast.AST] = set()
    for node in module.nodes:
        if isinstance(node, ast.FormattedValue) and node.format_spec:
            parts.add(node.format_spec)
        elif isinstance(node, ast.JoinedStr):
            parts.update(node.values)
        is_plain = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
        if (is_plain or isinstance(node, ast.JoinedStr)) and node not in parts:
            found.append(node)  # type: ignore[arg-type]
    return found[::-1]


def _joined(text: str, comments: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Comments on lines that follow each other are one text."""
    spans: list[tuple[int, int]] = []
    for start, end in comments:
        if spans and text[spans[-1][1] : start].isspace():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
