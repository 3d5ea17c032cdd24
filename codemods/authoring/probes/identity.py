"""Say which names of a real library are one object. `authoring.identities` is the other end."""

import sys
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from .worker import reach

_ABSENT = object()


def _find(name: str) -> Any:
    scope: dict[str, Any] = {}
    root, *parts = name.split(".")
    try:
        reach(name, scope)
        found = scope[root]
        for length, part in enumerate(parts, 1):
            # A package may delete the attribute for a submodule that can still be imported.
            module = sys.modules.get(".".join([root, *parts[:length]]))
            found = getattr(found, part) if module is None else getattr(found, part, module)
    except Exception:
        return _ABSENT
    return found


def _is_same(first: Any, second: Any) -> "bool | None":
    """Plain values count as one when they are equal. None if a name is absent."""
    if first is _ABSENT or second is _ABSENT:
        return None
    return first is second or (type(first) is type(second) and (first == second) is True)


def main(pairs: "list[list[str]]") -> "Iterator[dict[str, Any]]":
    warnings.simplefilter("ignore")
    for names in pairs:
        old, new = map(_find, names)
        answer: dict[str, Any] = {
            "has_old": old is not _ABSENT,
            "has_new": new is not _ABSENT,
            "is_same": _is_same(old, new),
        }
        if isinstance(old, ModuleType) and not answer["is_same"]:
            public = {name: _find(f"{names[0]}.{name}") for name in dir(old) if not name.startswith("_")}
            answer["members"] = {
                name: _is_same(member, getattr(new, name, _ABSENT))
                for name, member in public.items()
                if member is not _ABSENT
            }
        if isinstance(new, ModuleType):
            answer["new_members"] = dir(new)
        yield answer
