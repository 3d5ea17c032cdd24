"""Names in settings, scripts and lists of files. Paths and dotted names follow the code; the rest is data."""

import ast
import re

from codemods.renaming.python.modules import Module
from codemods.renaming.python.names import Use
from codemods.renaming.python.strings import StringReader
from codemods.renaming.survey import Survey, Unit, is_sentence
from codemods.renaming.tree import Language

_COMMENT = re.compile(r"(?:^|(?<=\s))#(?!!).*", re.MULTILINE)


def read_settings(survey: Survey, strings: StringReader, unit: Unit) -> None:
    is_listing = unit.file.language is Language.LISTING
    is_generated = unit.file.name.endswith((".py", ".pyi"))
    comments = [found.span() for found in _COMMENT.finditer(unit.text) if is_sentence(found[0])]
    unit.prose += [] if is_listing or is_generated else comments
    module = Module(unit.file.name, unit, ast.Module([], []))  # A dotted name is looked up from this place.
    for start, respelling in survey.hits(unit.text, 0, len(unit.text)):
        if is_generated:
            survey.ledger.hold(unit, "stands in generated code; generate it again from the .proto file")
            survey.add(unit, start, respelling, unit)
            return
        if any(first <= start < last for first, last in unit.prose) or survey.add_path(
            unit, start, respelling
        ):
            continue
        if not strings.read_dotted(use := Use(module, start, respelling)) and not is_listing:
            strings.read_setting(use)
