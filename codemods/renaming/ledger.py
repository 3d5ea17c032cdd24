"""Which names must change together, and whether they may.

Each place that spells an old name is a `Site` of some symbol. Symbols that must keep one spelling (a
definition and its imports, a parameter and its keywords) are linked, and the linked group is renamed whole or
not at all.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from codemods.findings import Edit
from codemods.renaming.families import Respelling

UNATTRIBUTED = "cannot be attributed to a definition in the project"


@dataclass(frozen=True, slots=True)
class Site:
    """`respelling.old` stands at `start` in a unit's text. Without a symbol it is renamed as prose is."""

    start: int
    respelling: Respelling
    symbol: Hashable | None = None
    article: Edit | None = None
    reason: str | None = None  # If it is held, this is nearer the mark than its group's reason.

    @property
    def end(self) -> int:
        return self.start + len(self.respelling.old)


@dataclass(frozen=True, slots=True)
class Fate:
    """A group is renamed, held with a reason, or neither: then it is another's and is not reported."""

    renamed: bool = False
    reason: str | None = None
    respelling: Respelling | None = None

    def respell(self, use: Respelling) -> Respelling:
        """A use takes the new name of its definition, whose file may be under other rules than its own."""
        return self.respelling if self.respelling and self.respelling.old == use.old else use


@dataclass(slots=True)
class _Group:
    definitions: set[Respelling] = field(default_factory=set)
    owners: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    ignored: bool = False


class Ledger:
    """With `unsafe`, a name is renamed even though it may be a key in data."""

    def __init__(self, unsafe: bool) -> None:
        self.unsafe = unsafe
        self._parents: dict[Hashable, Hashable] = {}
        self._groups: dict[Hashable, _Group] = {}

    def link(self, first: Hashable, second: Hashable) -> None:
        kept, merged = self._root(first), self._root(second)
        if kept != merged:
            self._parents[merged] = kept
            if other := self._groups.pop(merged, None):
                group = self._group(kept)
                group.definitions |= other.definitions
                group.owners += other.owners
                group.holds += other.holds
                group.keys += other.keys
                group.ignored |= other.ignored

    def define(self, symbol: Hashable, respelling: Respelling) -> None:
        """The project defines the symbol, in a place where the rule applies."""
        self._group(symbol).definitions.add(respelling)

    def pin(self, symbol: Hashable, owner: str) -> None:
        """The name is not the rule's to change. `owner` ends the sentence "It belongs to ..."."""
        self._group(symbol).owners.append(owner)

    def hold(self, symbol: Hashable, reason: str) -> None:
        self._group(symbol).holds.append(reason)

    def hold_key(self, symbol: Hashable, reason: str) -> None:
        """Hold a name that may also be spelled in data, which the rename cannot reach."""
        self._group(symbol).keys.append(reason)

    def ignore(self, symbol: Hashable) -> None:
        """A comment keeps the name on one line, and so wherever else it must match."""
        self._group(symbol).ignored = True

    def is_key(self, symbol: Hashable) -> bool:
        return bool(self._group(symbol).keys)

    def fate(self, symbol: Hashable | None) -> Fate:
        if symbol is None:
            return Fate(renamed=True)
        group = self._group(symbol)
        if group.ignored:
            return Fate()
        if group.owners:
            return Fate(reason=f"must match a name of {group.owners[0]}" if group.definitions else None)
        if group.holds or not group.definitions:
            return Fate(reason=next(iter(group.holds or group.keys), UNATTRIBUTED))
        if group.keys and not self.unsafe:
            return Fate(reason=group.keys[0])
        if len({definition.old for definition in group.definitions}) > 1:
            return Fate(renamed=True)
        if len({definition.new for definition in group.definitions}) > 1:
            return Fate(reason="may mean definitions that the rules rename differently")
        return Fate(True, None, min(group.definitions, key=lambda definition: definition.rule.id))

    def _group(self, symbol: Hashable) -> _Group:
        root = self._root(symbol)
        if root not in self._groups:
            self._groups[root] = _Group()
        return self._groups[root]

    def _root(self, symbol: Hashable) -> Hashable:
        root = symbol
        while root in self._parents:
            root = self._parents[root]
        while symbol in self._parents:
            self._parents[symbol], symbol = root, self._parents[symbol]
        return root
