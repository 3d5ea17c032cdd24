"""Find, read and validate rule files. A pack is a TOML file, or a folder of them."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from codemods.errors import UsageError
from codemods.rulebook.packs import FOLDER, MAIN_FILE
from codemods.rulebook.packs import pack_names as pack_names
from codemods.rulebook.renames import parse_renames
from codemods.rulebook.rules import Library, Rule, RuleFile, UsageNote, api_of
from codemods.rulebook.tables import Table, parse_moves, parse_rule

PACKS = Path(FOLDER)

_PART_KEYS = ("rule", "moves", "rename", "link", "since", "unmodelled", "setup")
_MAIN_KEYS = (
    *(
        "library",
        "from",
        "to",
        "summary",
        "notes",
        "note",
        "also",
        "aliases",
        "fallback",
        "imports",
        "private",
    ),
    *("migrated", "favoured", *_PART_KEYS),
)
_IMPORT = re.compile(r"(import [\w.]+|from [\w.]+ import \w+)( as \w+)?")


def load_rules(name_or_path: str | os.PathLike[str]) -> RuleFile:
    """A built-in pack by name, or a rule file or folder by path."""
    name = os.fspath(name_or_path)
    if name in pack_names():
        return _load_pack(name)
    if Path(name).is_file() or Path(name, MAIN_FILE).is_file():
        return read_rules(Path(name))
    if name.endswith(".toml") or os.sep in name:
        raise UsageError(f"{name}: no such rule file")
    raise UsageError(f"{name!r} is neither a rule file nor a pack; the packs are {', '.join(pack_names())}")


@cache
def _load_pack(name: str) -> RuleFile:
    # The test suite checks the patterns of the packs, so that a run need not.
    return read_rules(PACKS / name if (PACKS / name).is_dir() else PACKS / f"{name}.toml", check=False)


def read_rules(path: Path, check: bool = True) -> RuleFile:
    """Read a rule file or folder. With `check`, every pattern is parsed and checked too."""
    main = path / MAIN_FILE if path.is_dir() else path
    others = sorted(set(path.glob("*.toml")) - {main}) if path.is_dir() else []
    with blame(str(main)):
        head = Table(read_toml(main), _MAIN_KEYS, "a rule file")
        file = _header(head, path)
    for part in (main, *others):
        with blame(str(part)):
            table = head if part == main else Table(read_toml(part), _PART_KEYS, f"a file beside {MAIN_FILE}")
            rules = tuple(_rules(table, check))
            file = replace(file, rules=file.rules + rules, moves=(*file.moves, parse_moves(table, check)))
        file = replace(file, renames=file.renames + parse_renames(table.values.get("rename", []), part))
    if check:
        with blame(str(path)):
            _check_file(file)
    return file


@contextmanager
def blame(place: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(error.strerror) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"not valid TOML: {error}") from None


def _header(table: Table, path: Path) -> RuleFile:
    library, old, new = table.text("library"), table.version("from"), table.version("to")
    if (old or new) and not library:
        raise UsageError("`from` and `to` need `library`")
    also = []
    for name, values in table.mapping("also").items():
        versions = Table(values, ("from", "to"), f"`also.{name}`")
        also.append(Library(name, versions.required("from"), versions.required("to")))
    for statement in table.texts("imports"):
        if not _IMPORT.fullmatch(statement):
            raise UsageError(f"`imports` has {statement!r}, which is not an import of one name")
    fallback = table.text("fallback")
    if fallback and not (library and fallback.startswith(f"{library}.")):
        raise UsageError("`fallback` must be a module of `library`")
    notes = [Table(note, ("text", "uses"), "a note") for note in table.items("note")]
    return RuleFile(
        name=path.resolve().name.removesuffix(".toml"),
        path=path,
        library=library,
        old_version=old,
        new_version=new,
        builtin=path.resolve().parent == PACKS,
        notes=table.texts("notes"),
        summary=table.text("summary") or "",
        also=tuple(also),
        aliases=dict(table.pairs("aliases")),
        fallback=fallback,
        imports=table.texts("imports"),
        private=table.texts("private"),
        migrated=table.texts("migrated"),
        favoured=table.texts("favoured"),
        usage_notes=tuple(UsageNote(note.required("text"), note.texts("uses")) for note in notes),
    )


def _rules(file: Table, check: bool) -> Iterator[Rule]:
    if not isinstance(tables := file.values.get("rule", []), list):
        raise UsageError("write each rule as a [[rule]] table, with two brackets")
    for number, values in enumerate(tables, 1):
        try:
            rule = parse_rule(values, file)
            if check:
                from codemods.rulebook.patterns import check_rule

                check_rule(rule)
        except UsageError as error:
            name = values.get("id", number) if isinstance(values, dict) else number
            raise UsageError(f"rule {name!r}: {error}") from None
        yield rule


def _check_file(file: RuleFile) -> None:
    from codemods.libraries.snapshots import snapshot_versions

    if not (file.rules or file.renames or file.names):
        raise UsageError("there is no [[rule]], [[rename]] or [moves] table")
    ids = Counter(rule.id for rule in file.rules)
    moved = Counter(name for moves in file.moves for name in moves.table)
    for kind, counts in (("rule", ids), ("move", moved)):
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise UsageError(f"{kind} {repeated[0]!r}: it is given twice")
    covered = {library.name for library in file.libraries}
    for rule in file.all_rules():
        for old in rule.old:
            root = (api_of(old) or "").partition(".")[0]
            if not root and not covered:
                raise UsageError(f"rule {rule.id!r}: an operator needs `library`, `from` and `to`")
            if root not in covered and not file.builtin and snapshot_versions(root):
                raise UsageError(
                    f"rule {rule.id!r}: rewrites of {root} are verified, so the file must give "
                    f'`library = "{root}"`, `from` and `to`'
                )
