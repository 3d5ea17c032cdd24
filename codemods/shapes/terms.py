"""Interned expression trees: two terms with the same structure are one object."""

from collections.abc import Hashable, Iterable
from itertools import count
from weakref import WeakValueDictionary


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
_interned: WeakValueDictionary[tuple[str, tuple[Hashable, ...]], Term] = WeakValueDictionary()


def term(op: str, *args: Hashable) -> Term:
    found = _interned.get((op, args))
    if found is None:
        found = _interned[op, args] = Term(op, args)
    return found


def ordered(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda item: item.serial)


def gathered(op: str, *terms: Term) -> Term:
    """The term of an associative, commutative and idempotent op."""
    parts = {part for item in terms for part in (item.args if item.op == op else (item,))}
    return term(op, *ordered(part for part in parts if isinstance(part, Term)))


def reachable(*roots: Term, stop: tuple[str, ...] = ()) -> set[Term]:
    """The roots and every term below them, but not below the ops in `stop`."""
    seen: set[Term] = set()
    stack: list[object] = list(roots)
    while stack:
        item = stack.pop()
        if isinstance(item, Term):
            if item not in seen:
                seen.add(item)
                if item.op != "table" and item.op not in stop:
                    stack.extend(item.args)
        elif isinstance(item, tuple):
            stack.extend(item)
    return seen
