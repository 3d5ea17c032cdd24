"""Rules as typed values. docs/writing-rules.md describes the files that they come from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import Path

from codemods.rulebook.renames import Rename


class Change(StrEnum):
    """How a rule treats code that is valid in both versions and means different things."""

    ALWAYS = "always"
    PROVED = "proved"
    CERTAIN = "certain"


@dataclass(frozen=True, slots=True)
class Library:
    name: str
    old_version: str
    new_version: str


@dataclass(frozen=True, slots=True)
class Replacement:
    """One candidate. `then` adjusts fields of a tuple result, as pairs of field and expression."""

    text: str
    since: str | None = None
    when: str | None = None
    then: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Example:
    """Code and what `migrate` makes of it. With no `after` it stays, and is reported only if `held`."""

    before: str
    after: str | None = None
    held: bool = False
    setup: str = ""
    inputs: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A `[[rule]]` table, or one line of `[moves]`. Patterns stay text until a site needs them."""

    id: str
    old: tuple[str, ...]
    new: tuple[Replacement, ...] = ()
    message: str | None = None
    link: str | None = None
    keywords: tuple[tuple[str, str], ...] = ()
    drop: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    results: tuple[tuple[str, tuple[Replacement, ...]], ...] = ()
    when: str | None = None
    unless: str | None = None
    surely_old: str | None = None
    changed: Change | None = None
    migrate_only: bool = False
    starred: bool = False
    attribute: bool = False
    distinctive: bool = False
    facts: bool = True
    unmodelled: bool = False
    fallback: bool = True
    since: str | None = None
    deprecated: str | None = None
    removed: str | None = None
    examples: tuple[Example, ...] = ()
    is_move: bool = False


@dataclass(frozen=True, slots=True)
class Moves:
    """A `[moves]` table. A `Rule` is made for an entry only when it is asked for."""

    table: Mapping[str, str | list[str]]
    unmodelled: bool = False
    since: str | None = None
    link: str | None = None

    def rule(self, name: str) -> Rule:
        new = self.table[name]
        return Rule(
            id=name.partition(".")[2] or name,
            old=(name,),
            new=tuple(map(Replacement, [new] if isinstance(new, str) else new)),
            link=self.link,
            unmodelled=self.unmodelled,
            since=self.since,
            is_move=True,
        )


@dataclass(frozen=True, slots=True)
class UsageNote:
    """A closing note for projects that use one of these names, or anything under it."""

    text: str
    uses: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RuleFile:
    """A pack, or a user's rule file. `rules` are the `[[rule]]` tables; `all_rules` adds the moves."""

    name: str
    path: Path
    library: str | None = None
    old_version: str | None = None
    new_version: str | None = None
    builtin: bool = False
    rules: tuple[Rule, ...] = ()
    renames: tuple[Rename, ...] = ()
    notes: tuple[str, ...] = ()
    summary: str = ""
    moves: tuple[Moves, ...] = ()
    also: tuple[Library, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    fallback: str | None = None
    imports: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    migrated: tuple[str, ...] = ()
    favoured: tuple[str, ...] = ()
    usage_notes: tuple[UsageNote, ...] = ()

    @cached_property
    def libraries(self) -> tuple[Library, ...]:
        """The main library, then those that the file covers too."""
        if not (self.library and self.old_version and self.new_version):
            return ()
        return (Library(self.library, self.old_version, self.new_version), *self.also)

    @cached_property
    def names(self) -> frozenset[str]:
        """Every dotted name that a rule or move is about, methods and attributes included."""
        return frozenset(self._by_name).union(*(moves.table for moves in self.moves))

    @cached_property
    def roots(self) -> frozenset[str]:
        """The top-level packages whose import makes the file relevant."""
        names = (*self.names, *self.aliases, *(library.name for library in self.libraries))
        return frozenset(name.partition(".")[0] for name in names)

    @cached_property
    def members(self) -> Mapping[str, tuple[tuple[Rule, str], ...]]:
        """The rules for methods and attributes, with their `old`, by the name after the dot."""
        members: dict[str, tuple[tuple[Rule, str], ...]] = {}
        for name, entries in self._by_name.items():
            for rule, old in entries:
                if rule.attribute or is_method(old):
                    last = name.rpartition(".")[2]
                    members[last] = (*members.get(last, ()), (rule, old))
        return members

    @cached_property
    def operators(self) -> tuple[tuple[Rule, str], ...]:
        """The rules whose `old` is an operator, such as `a // b`."""
        return tuple((rule, old) for rule in self.rules for old in rule.old if not api_of(old))

    def rules_for(self, name: str) -> list[tuple[Rule, str]]:
        """The rules about exactly this name, each with the `old` that names it. A move comes last."""
        moved = [(moves.rule(name), name) for moves in self.moves if name in moves.table]
        return [*self._by_name.get(name, ()), *moved]

    def all_rules(self) -> Iterator[Rule]:
        yield from self.rules
        for moves in self.moves:
            yield from map(moves.rule, moves.table)

    def library_of(self, name: str) -> Library | None:
        """The library under whose versions a name is judged."""
        root = name.partition(".")[0]
        own = next((library for library in self.libraries if library.name == root), None)
        return own or (self.libraries[0] if self.builtin and self.libraries else None)

    @cached_property
    def _by_name(self) -> Mapping[str, list[tuple[Rule, str]]]:
        index: dict[str, list[tuple[Rule, str]]] = {}
        for rule in self.rules:
            for old in rule.old:
                if name := api_of(old):
                    index.setdefault(name, []).append((rule, old))
        return index


@lru_cache(maxsize=4096)
def api_of(old: str) -> str | None:
    """The dotted name in a rule's `old`; None for an operator."""
    name = old.partition("(")[0].strip()
    return name if all(part.isidentifier() for part in name.split(".")) else None


def is_method(old: str) -> bool:
    return old.partition("(")[2].replace(")", ",").partition(",")[0].strip() == "self"
