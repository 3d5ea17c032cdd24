"""The first look at a file: which rules it concerns, and whether the engine has to see it."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from itertools import repeat
from typing import NamedTuple

from stringzilla import contains

from codemods.matching.screen import Screening, imports
from codemods.pipeline.plan import Plan, Rules
from codemods.sources.discovery import DOC_SUFFIXES, NOTEBOOK_SUFFIXES
from codemods.sources.reading import check_size, read_bytes

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")


class Need(Enum):
    NOTHING = auto()
    SYNTAX = auto()  # Cleared of sites, and not parsed.
    BLOCKS = auto()  # Only the functions at `Triage.kept` may have a site.
    ENGINE = auto()


class Triage(NamedTuple):
    need: Need
    size: int = 0
    imported: tuple[str, ...] = ()
    kept: tuple[int, ...] = ()
    lacks_members: bool = False  # It spells none of `Plan.members`.


def read(plan: Plan, path: str) -> bytes:
    if (data := plan.request.contents.get(path)) is None:
        return read_bytes(path)
    check_size(path, len(data))
    return data


def concerning(plan: Plan, data: bytes) -> Iterator[Rules]:
    """The rules whose library, or one of whose own names, is spelt anywhere in a file."""
    for rules in plan.rules:
        outline = rules.index.outline
        if any(map(contains, repeat(data), outline.roots + outline.words)):
            yield rules


def imported_roots(plan: Plan, data: bytes) -> tuple[str, ...]:
    return tuple(root for root in plan.roots if imports(data, root))


def searchable(data: bytes) -> bytes:
    """Bytes in which imports can be sought, even in UTF-16, with no-break spaces, or made by a magic."""
    if data.startswith(_UTF_16):
        data = data.replace(b"\0", b"")
    elif not data.isascii():
        data = data.replace(_NO_BREAK_SPACE, b" ")
    return data + b"\nimport numpy" if contains(data, b"%pylab") else data


def triage(plan: Plan, path: str, parse_cleared: bool) -> Triage:
    """With `parse_cleared`, a file that imports a library is parsed even if it has no site."""
    try:
        return _triage(plan, path, read(plan, path), parse_cleared)
    except Exception:
        return Triage(Need.ENGINE)  # Which reports what is wrong with the file, and does without the screen.


def _triage(plan: Plan, path: str, data: bytes, parse_cleared: bool) -> Triage:
    size, request = len(data), plan.request
    if not request.screen or data.startswith(_UTF_16):
        return Triage(Need.ENGINE, size)
    # It may reach a library through the project.
    if request.is_migration and plan.roots and b"import" in data:
        return Triage(Need.ENGINE, size, tuple(root for root in plan.roots if contains(data, root)))
    if request.is_migration or path.lower().endswith(NOTEBOOK_SUFFIXES + DOC_SUFFIXES):
        return Triage(Need.ENGINE if any(concerning(plan, searchable(data))) else Need.NOTHING, size)
    imported: set[str] = set()
    kept: list[int] = []
    is_suspect = False
    for rules in concerning(plan, data):
        if rules.index.outline.words:
            return Triage(Need.ENGINE, size)
        screening = Screening(data, rules.index)
        is_odd = not screening.imported and contains(data, _NO_BREAK_SPACE)
        if is_odd and imported_roots(plan, searchable(data)):
            return Triage(Need.ENGINE, size)
        if screening.is_unplaced and screening.suspects:
            return Triage(Need.ENGINE, size)
        if screening.imported and not plan.is_indexed(rules, folder_of(path)):
            return Triage(Need.ENGINE, size)
        imported.update(screening.imported.values())
        kept += (*screening.suspects, *screening.imported)
        is_suspect |= bool(screening.suspects)
    lacks_members = not (parse_cleared or any(map(contains, repeat(data), plan.members)))
    if not (imported or is_suspect):
        return Triage(Need.NOTHING, lacks_members=lacks_members)
    if is_suspect and parse_cleared:
        return Triage(Need.ENGINE, size, tuple(imported))
    if parse_cleared and not _compiles(data):
        return Triage(Need.ENGINE, size)
    need = Need.BLOCKS if is_suspect else Need.NOTHING if parse_cleared else Need.SYNTAX
    return Triage(need, size, tuple(imported), tuple(sorted(kept)) if is_suspect else (), lacks_members)


def folder_of(path: str) -> str:
    return _absolute(os.getcwd(), os.path.dirname(path))


@cache
def _absolute(current: str, folder: str) -> str:
    return os.path.normpath(os.path.join(current, folder))


def _compiles(data: bytes) -> bool:
    """The symbol table is the cheapest thing that Python makes with its real parser."""
    import symtable
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(data, "", "exec")  # type: ignore[arg-type]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
