"""The attribute and keyword names of the libraries that a project imports."""

import dis
import importlib
import sys
import warnings
from collections.abc import Collection, Iterator
from functools import cache
from types import FunctionType, ModuleType

from codemods.libraries.snapshots import load_snapshot, snapshot_versions

# Importing these does something, or needs a display.
_ACTIVE = frozenset({"antigravity", "idlelib", "this", "turtle", "turtledemo"})
# A library with no snapshot is taken to have the one-word names that these have, as pandas has `stack`.
_TYPICAL = ("numpy", "torch")


def is_described(library: str) -> bool:
    return library in sys.stdlib_module_names or bool(snapshot_versions(library))


class Vocabulary:
    def __init__(self, libraries: Collection[str]) -> None:
        self._described = [*sorted(filter(is_described, libraries), key=_cost), "builtins"]
        self._other = min((library for library in libraries if not is_described(library)), default=None)

    def with_attribute(self, name: str) -> str | None:
        """An imported library that has, or may have, an attribute of this name."""
        return self._find(name, keyword=False)

    def with_keyword(self, name: str) -> str | None:
        return self._find(name, keyword=True)

    def _find(self, name: str, keyword: bool) -> str | None:
        found = next((library for library in self._described if name in _names(library, keyword)), None)
        if not found and self._other and name.isalpha() and name.islower():
            return (
                "another library" if any(name in _names(library, keyword) for library in _TYPICAL) else None
            )
        return found


def has_attribute(dotted: str, name: str) -> bool:
    """Whether a library's class or module is known to have an attribute."""
    library, *rest = dotted.split(".")
    if library in sys.stdlib_module_names:
        owner = _standard_module(library)
        for part in rest:
            owner = getattr(owner, part, None)
        return owner is not None and hasattr(owner, name)
    snapshots = (load_snapshot(library, version) for version in snapshot_versions(library))
    return any(snapshot and snapshot.has(f"{dotted}.{name}") for snapshot in snapshots)


def _cost(library: str) -> tuple[bool, str]:
    return library in sys.stdlib_module_names, library


@cache
def _names(library: str, keyword: bool) -> frozenset[str]:
    if library in sys.stdlib_module_names:
        return frozenset(_standard_names(library, keyword))
    snapshots = filter(None, (load_snapshot(library, version) for version in snapshot_versions(library)))
    return frozenset().union(*(s.parameter_names() if keyword else s.attribute_names() for s in snapshots))


def _standard_module(name: str) -> object:
    if name in _ACTIVE or name.startswith("_"):
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            return importlib.import_module(name)
        except ImportError:  # It is for another platform.
            return None


def _standard_names(library: str, keyword: bool) -> Iterator[str]:
    """From the module's public names, and from its classes with the attributes that they set on creation."""
    module = getattr(_standard_module(library), "__dict__", {})
    public = {name: module.get(name) for name in module.get("__all__", module) if not name.startswith("_")}
    for table in (public, *(vars(value) for value in public.values() if isinstance(value, type))):
        for name, value in list(table.items()):
            code = value.__code__ if isinstance(value, FunctionType) else None
            if keyword and code:
                yield from code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            elif not keyword and not isinstance(value, ModuleType):
                steps = dis.get_instructions(code) if code and name == "__init__" else ()
                yield from (name, *(step.argval for step in steps if step.opname == "STORE_ATTR"))
