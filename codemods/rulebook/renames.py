"""The `[[rename]]` tables of a rule file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from codemods.errors import UsageError

_WORDS = re.compile(r"[^\W\d_]\w*(?:[ -]\w+)*")
_TYPE = re.compile(r"[\w:.]*[^\W\d][\w \t:.,*&<>\[\]|]*")
_LISTS = ("keep", "include", "exclude", "packages")
_KEYS = ("id", "old", "new", "kind", "message", "except", "forms", *_LISTS)


class RenameKind(StrEnum):
    FAMILY = "family"
    TYPE = "type"


@dataclass(frozen=True, slots=True)
class Rename:
    """A family of names, or a type, and what it becomes. `path` is that of the rule file, if there is one."""

    id: str
    old: str
    new: str
    kind: RenameKind = RenameKind.FAMILY
    message: str | None = None
    exceptions: tuple[tuple[str, str], ...] = ()
    forms: tuple[tuple[str, str], ...] = ()
    keep: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    path: str | None = None

    @property
    def full_id(self) -> str:
        """As findings give it, after the name of the rule file."""
        return f"{os.path.splitext(os.path.basename(self.path))[0]}/{self.id}" if self.path else self.id


def parse_renames(tables: object, path: str | os.PathLike[str]) -> tuple[Rename, ...]:
    """Validate the value of a rule file's `rename` key. An error names the file, the rule and the cause."""
    if not isinstance(tables, list | tuple) or not all(isinstance(table, Mapping) for table in tables):
        raise UsageError(f"{path}: write each rename as a [[rename]] table")
    renames: list[Rename] = []
    for number, table in enumerate(tables, 1):
        try:
            rename = parse_rename(table, os.fspath(path))
            if any(other.id == rename.id for other in renames):
                raise UsageError("another rename has this id")
        except UsageError as error:
            raise UsageError(f"{path}: rename {table.get('id', number)!r}: {error}") from None
        renames.append(rename)
    return tuple(renames)


def parse_rename(table: Mapping[str, object], path: str | None = None) -> Rename:
    """Validate one table. An error gives the cause alone."""
    if unknown := sorted(table.keys() - _KEYS):
        raise UsageError(f"unknown key {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
    name, old, new = (_text(table, key) for key in ("id", "old", "new"))
    kind = table.get("kind", RenameKind.FAMILY if _WORDS.fullmatch(old) else RenameKind.TYPE)
    if kind not in tuple(RenameKind):
        raise UsageError(f"`kind` is {kind!r}; it must be 'family' or 'type'")
    is_family = kind == RenameKind.FAMILY
    for key, value in (("old", old), ("new", new)):
        if not (_WORDS if is_family else _TYPE).fullmatch(value):
            expected = "a word or phrase, such as 'LazyTensor'" if is_family else "a name or a type"
            raise UsageError(f"`{key}` is {value!r}; it must be {expected}")
    if old == new:
        raise UsageError("`old` and `new` are the same")
    if not is_family and (misplaced := table.keys() & {"except", "forms", "keep", "packages"}):
        raise UsageError(f"`{min(misplaced)}` is for a family of names, not for a type")
    keep, include, exclude, packages = (_list(table, key) for key in _LISTS)
    message = _text(table, "message") if "message" in table else None
    exceptions, forms = _names(table, "except"), _names(table, "forms")
    return Rename(
        name,
        old,
        new,
        RenameKind(str(kind)),
        message,
        exceptions,
        forms,
        keep,
        include,
        exclude,
        packages,
        path,
    )


def _text(table: Mapping[str, object], key: str) -> str:
    value = table.get(key)
    if not isinstance(value, str) or not value.strip():
        raise UsageError(
            f"`{key}` is missing" if value is None else f"`{key}` must be a string with text in it"
        )
    return value.strip()


def _list(table: Mapping[str, object], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    if not isinstance(value, list | tuple) or not all(isinstance(v, str) and v.strip() for v in value):
        raise UsageError(f"`{key}` must be a list of strings")
    return tuple(value)


def _names(table: Mapping[str, object], key: str) -> tuple[tuple[str, str], ...]:
    value = table.get(key, {})
    if not isinstance(value, Mapping):
        raise UsageError(f'`{key}` must be a table, such as {{ OldName = "NewName" }}')
    for pair in value.items():
        for name in pair:
            if not isinstance(name, str) or not name.isidentifier():
                raise UsageError(f"`{key}` has {name!r}, which is not a name")
    return tuple(value.items())
