"""What one module of a project imports and passes on, read from its text wherever that will do."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from codemods.errors import SourceError
from codemods.matching.origins import chosen_library
from codemods.matching.screen_blocks import skeleton
from codemods.matching.screen_lexing import IMPORTED, imported_names, occurrences
from codemods.sources.documents import read_document
from codemods.sources.programs import python_program
from codemods.sources.reading import read_bytes
from codemods.syntax.parsing import parse
from codemods.syntax.scopes import Scopes

_IMPORT = re.compile(rb"import(?<![\w.]import)\b%s" % IMPORTED)
_FROM = re.compile(rb"from[ \t]*([\w.\x80-\xff]+)[\s\\]*\Z")
_ALIAS = re.compile(rb"\n[ \t]*+(\w++) *+= *+[A-Za-z_][\w.]*+(?:[ \t]*(?=[\r\n#])| if )")
_START = re.compile(rb"(?<![\w.])")
_CHAIN = re.compile(rb"(?:\.\w+)+")


class Import(NamedTuple):
    """`name` is dotted, with the leading dots of a relative import and a final `*` for a star."""

    name: str
    variable: bytes


class Meaning(NamedTuple):
    """What a name stands for. It is not sure if a variable on the way may hold something else too."""

    name: str
    is_sure: bool = True


def read_module(path: str) -> bytes:
    """A neighbour that cannot be read says nothing. A notebook's line breaks are made real."""
    try:
        data = read_bytes(path)
    except SourceError:
        return b""
    return re.sub(rb'\\n(?:",\s*")?|"', b"\n", data) if path.endswith(".ipynb") else data


def imports_in(data: bytes) -> Iterator[Import]:
    for found in _IMPORT.finditer(data):
        source = _FROM.search(data, max(found.start() - 200, 0), found.start())
        module = source[1].decode(errors="replace") if source else ""
        for name, variable in imported_names(found[1]):
            yield Import(module + "." * (bool(module) and not module.endswith(".")) + name, variable)


def spelled(name: str, variable: bytes, data: bytes) -> list[str]:
    """An imported name, and those under it that a text reads from its variable."""
    starts = [start for start in occurrences(data, variable) if _START.match(data, start)]
    return [name, *(name + chain.decode() for chain in _chains(variable, starts, data))]


def taken_through(variable: bytes, data: bytes) -> set[bytes]:
    """The attributes that a text may read from a module's variable, also as `self.variable.name`."""
    return {chain.split(b".")[1] for chain in _chains(variable, occurrences(data, variable), data)}


def _chains(variable: bytes, starts: Iterable[int], data: bytes) -> list[bytes]:
    """The attributes that follow a variable at these offsets, as `.a.b`, each once."""
    ends = map(len(variable).__add__, starts)
    return list(dict.fromkeys(map(re.Match.group, filter(None, map(_CHAIN.match, repeat(data), ends)))))


def passed_on(path: str) -> tuple[frozenset[bytes], list[str], frozenset[bytes]]:
    """From a module's text: the variables that may stand for something else, its stars, and their rivals."""
    data = b"\n" + read_module(path) + b"\n"
    found = list(imports_in(data))
    variables = {*(each.variable.partition(b".")[0] for each in found), *_ALIAS.findall(data)}
    stars = [each.name for each in found if each.name.endswith("*")]
    defined = re.findall(rb"\n(?:def |class |async def )?(\w+) *[=(:]", data) if stars else ()
    return frozenset(variables), stars, frozenset(defined)


def meanings_in(
    roots: Collection[str], path: str, variables: frozenset[bytes], is_screen: bool
) -> dict[str, Meaning | None]:
    """What those of the variables that the module binds stand for. All at once, so that it is parsed once.

    With `is_screen`, its functions are left out if the rest parses, and so any meaning needs confirming.
    """
    try:
        text = python_program(read_document(path)).text
        scopes = Scopes(parse(skeleton(text.encode(), ()).decode() if is_screen else text))
    except SourceError:
        return meanings_in(roots, path, variables, is_screen=False) if is_screen else {}
    found = ((name, scopes.lookup(name, scopes.module)) for name in map(bytes.decode, variables))
    meanings: dict[str, Meaning | None] = {}
    for name, bindings in found:
        if bindings:
            sure = scopes.meaning(name, bindings)
            meaning = sure or chosen_library(bindings, scopes, roots)
            meanings[name] = Meaning(meaning, bool(sure)) if meaning else None
    return meanings
