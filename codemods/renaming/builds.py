"""Names in Bazel, CMake and make files: paths follow their files, and targets are renamed with their uses."""

import re
from dataclasses import dataclass

from codemods.renaming.families import Respelling
from codemods.renaming.native import Native
from codemods.renaming.survey import Survey, Unit, is_sentence
from codemods.syntax.alignment import mask

_PIECE = re.compile(r'(?P<string>"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*")|(?<![\\$])#.*')
_WORD_START = re.compile(r"""[^\s"'(),;=\[\]]*\Z""")
_WORD_END = re.compile(r"""[^\s"'(),;=\[\]]*""")
_PACKAGE = re.compile(r"(?i)\b(?:find_package|pkg_check_modules|fetchcontent_declare)\s*\(\s*([\w-]+)")
_FLAG = re.compile(r"""(?<![^\s"'(=\[])(?:-|/STACK|LINKER:)[^\s"']*\Z""")
_TOOL_VARIABLES = ("CMAKE_", "CUDA_", "CPACK_", "CTEST_")


@dataclass(frozen=True, slots=True)
class Target:
    """A target, variable or macro of the build."""

    name: str


def read_build_file(survey: Survey, unit: Unit) -> None:
    text = unit.text
    pieces = list(_PIECE.finditer(text))
    comments = [piece.span() for piece in pieces if not piece["string"]]
    unit.code = mask(text, comments, [piece.span() for piece in pieces if piece["string"]])
    sentences = (p.span() for p in pieces if p["string"] and is_sentence(p[0]) and " -" not in p[0])
    unit.prose += [*comments, *sentences]
    packages = tuple(f"{name.lower()}_" for name in _PACKAGE.findall(text) if name not in survey.packages)
    for start, respelling in survey.hits(text, 0, len(text)):
        in_prose = any(first <= start < last for first, last in unit.prose)
        if not in_prose and len(respelling.old.split()) == 1:
            _read_word(survey, unit, start, respelling, packages)


def _read_word(
    survey: Survey, unit: Unit, start: int, respelling: Respelling, packages: tuple[str, ...]
) -> None:
    head, tail = _WORD_START.search(unit.text, max(start - 200, 0), start), _WORD_END.match(unit.text, start)
    assert head and tail
    name, before, word = respelling.old, head[0], head[0] + tail[0]
    repository = re.match(r"@+([\w.-]+)//", word) or re.match(r"([\w-]+)::", word)
    if repository and repository[1] not in survey.packages and f"ALIAS {name}" not in unit.text:
        return
    is_tools = _FLAG.search(unit.text, max(start - 200, 0), start + len(name)) or name.startswith(
        _TOOL_VARIABLES
    )
    is_packages = f"{name.lower()}_".startswith(packages)
    if before in ("-D", "-U"):
        survey.add(unit, start, respelling, Native(name))
    elif not (survey.add_path(unit, start, respelling) or is_tools or is_packages):
        symbol = Target(word if re.match(r"[\w-]*[./]\w", tail[0]) else name)
        survey.add(unit, start, respelling, symbol)
        # What is spelled as a file, but is none of the project's, may be another's or may be built.
        if symbol.name == name and survey.families_in(unit.file.name).rename(name):
            survey.define(symbol, name, unit.file)
            survey.ledger.link(symbol, Native(name))
