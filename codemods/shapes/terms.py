"""Interned expression trees: two terms with the same structure are one object."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import count
from operator import attrgetter
from typing import Any
from weakref import ref


class Term:
    """A node of a graph. `serial` orders the operands of commutative ops."""

    __slots__ = ("__weakref__", "args", "op", "serial")

    def __init__(self, op: str, args: tuple[Hashable, ...]) -> None:
        self.op = op
        self.args = args
        self.serial = next(_serials)

    def __repr__(self) -> str:
        return f"{self.op}#{self.serial}"


_serials = count()
_by_serial = attrgetter("serial")
# A `WeakValueDictionary` would take a tenth of the verifier's time.
_interned: dict[tuple[str, tuple[Hashable, ...]], ref[Term]] = {}
_forget = _interned.pop


def term(op: str, *args: Hashable) -> Term:
    key = op, args
    if (known := _interned.get(key)) is None or (found := known()) is None:
        found = Term(op, args)
        _interned[key] = ref(found, partial(_forget, key))
    return found


def ordered(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=_by_serial)


def gathered(op: str, *terms: Term) -> Term:
    """The term of an associative, commutative and idempotent op."""
    parts = {part for item in terms for part in (item.args if item.op == op else (item,))}
    return term(op, *ordered(part for part in parts if isinstance(part, Term)))


def reachable(*roots: Term, stop: tuple[str, ...] = ()) -> set[Term]:
    """The roots and every term below them, but not below the ops in `stop`."""
    seen: set[Term] = set()
    items: list[Any] = list(roots)
    for item in items:
        if type(item) is Term:
            if item not in seen:
                seen.add(item)
                if item.op != "table" and item.op not in stop:
                    items += item.args
        elif isinstance(item, tuple):
            items += item
    return seen
