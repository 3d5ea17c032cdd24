"""What the rule files and the snapshots say about a dotted name, whatever program it stands in."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from codemods.libraries.snapshots import Snapshot, load_snapshot, snapshot_versions
from codemods.matching.options import Options
from codemods.rulebook.rules import Library, Rule, RuleFile, api_of
from codemods.syntax.nodes import call_shape, is_under

MISSING_NAME = Rule("missing-name", ())
MISSING_KEYWORD = Rule("missing-keyword", ())
PRIVATE_IMPORT = Rule("private-import", (), fallback=False)

# Array libraries have these names but keep them out of `import *`.
_NEVER_STARRED = frozenset({"bool", "complex", "float", "int", "object", "str"})


def release(version: str) -> tuple[int, ...]:
    """A version as three or more numbers, so that 2 and 2.0 are equal."""
    numbers = [int(part) for part in version.split(".") if part.isdigit()]
    return (*numbers, *[0] * (3 - len(numbers)))


def lack_in(snapshot: Snapshot, name: str, call: ast.Call | None) -> str | None:
    """What a version is sure to lack for a use of a name, as the end of a sentence."""
    return _lack_in(snapshot, name, call_shape(call) if call else None)


@lru_cache(maxsize=4096)
def _lack_in(snapshot: Snapshot, name: str, shape: tuple[int, tuple[str, ...], bool] | None) -> str | None:
    if snapshot.has(name) is False:
        return f"has no {name}"
    return (
        f"does not take these arguments for {name}"
        if shape and snapshot.binds(name, *shape) is False
        else None
    )


@dataclass(frozen=True, eq=False)
class Stage:
    """One rule file's view of one library. Uses are reported against `ceiling`; None is the newest."""

    file: RuleFile
    library: Library | None
    floor: str | None = None
    ceiling: str | None = None
    migrate: bool = False

    @cached_property
    def old(self) -> Snapshot | None:
        return load_snapshot(self.library.name, self.library.old_version) if self.library else None

    @cached_property
    def new(self) -> Snapshot | None:
        return load_snapshot(self.library.name, self.library.new_version) if self.library else None

    @cached_property
    def target(self) -> Snapshot | None:
        return load_snapshot(self.library.name, self.ceiling) if self.library else None

    def lacks(self, name: str) -> bool:
        return self.target is not None and self.target.has(name) is False

    def has_lost(self, name: str) -> bool:
        """Whether to report a name that the target lacks, though no rule is about it.

        A snapshot shows one build on one platform, and not what a class makes up on demand. So unless the
        code is known to be old, the name must be seen to have been there before.
        """
        is_member = bool(self.target and self.target.kind(name.rpartition(".")[0]) == "class")
        return self.lacks(name) and (
            (self.migrate and not is_member) or any(s.has(name) for s in self._earlier)
        )

    @cached_property
    def _earlier(self) -> list[Snapshot]:
        name = self.library.name if self.library else ""
        snapshots = [load_snapshot(name, version) for version in snapshot_versions(name)]
        before = takewhile(lambda snapshot: snapshot is not self.target, snapshots)
        return [snapshot for snapshot in before if snapshot][::-1]

    def is_new(self, name: str, node: ast.AST) -> bool:
        """Whether only the new version has a name, or takes the keywords of `node`, if that is its call."""
        return self._is_new(name, call_shape(node)[1] if isinstance(node, ast.Call) else ())

    @lru_cache(maxsize=4096)  # noqa: B019 (stages are few)
    def _is_new(self, name: str, keywords: tuple[str, ...]) -> bool:
        if not (self.old and self.new and self.new.has(name)):
            return False
        return self.old.has(name) is False or any(
            _lack_in(self.old, name, (0, (word,), True)) and self.new.binds(name, 0, [word], True)
            for word in keywords
        )

    def refuses(self, name: str, keyword: str) -> bool:
        """Whether the target version of a function does not take a keyword."""
        return bool(
            self.target and not self.lacks(name) and _lack_in(self.target, name, (0, (keyword,), True))
        )

    def has_dropped(self, name: str, keyword: str) -> bool:
        """Whether to report a keyword that the target refuses, on the terms of `has_lost`."""
        if not self.refuses(name, keyword):
            return False
        return self.migrate or any(snapshot.binds(name, 0, [keyword], True) for snapshot in self._earlier)

    def reaches(self, rule: Rule) -> bool:
        """Whether the project allows a version in which the rule's old form is deprecated or gone."""
        if not (self.ceiling and self.library):
            return True
        ceiling = release(self.ceiling)
        if dates := [release(version) for version in (rule.deprecated, rule.removed) if version]:
            return ceiling >= min(*dates, release(self.library.new_version))
        is_next_major = ceiling[0] > release(self.library.old_version)[0]
        return is_next_major or ceiling >= release(rule.since or self.library.new_version)


class Offer(NamedTuple):
    """A rule that may match a reference.

    `matched` is the name in the rule. `name` is what is judged: the same, or a name inside a matched module.
    The reference goes on with the attributes in `rest`. `route` is the alias by which it reached the library.
    """

    stage: Stage
    rule: Rule
    old: str
    matched: str
    name: str
    rest: tuple[str, ...] = ()
    gone: bool = False
    route: tuple[str, str] | None = None

    @property
    def id(self) -> str:
        return f"{self.stage.file.name}/{self.rule.id}"

    @property
    def keeps_name(self) -> bool:
        """Whether the rule is about how the function is called, and a replacement may call it again."""
        return "(" in self.old and any(f"{self.matched}(" in each.text for each in self.rule.new)

    @property
    def is_retired(self) -> bool:
        """Whether any use of the name is out of date. Where no snapshot can say, the rule is believed."""
        rule = self.rule
        if self.gone or rule.changed or rule.when or rule.unless or self.keeps_name:
            return self.gone
        return bool(rule.deprecated) or self.stage.new is None

    def deeper(self, count: int) -> "Offer":
        """The offer for a reference whose variable already stands for `count` of the further attributes."""
        return self._replace(name=".".join((self.name, *self.rest[:count])), rest=self.rest[count:])


class Entry(NamedTuple):
    """`groups` hold the offers for each matched name, longest first. The others need no rule."""

    groups: tuple[tuple[Offer, ...], ...]
    missing: Offer | None
    keywords: Offer | None
    private: Offer | None

    @property
    def is_site(self) -> bool:
        """False if only an import of the name, or a keyword in a call of it, can be a site."""
        return bool(self.groups or self.missing)


class Catalog:
    def __init__(self, files: Sequence[RuleFile], options: Options) -> None:
        stages = [
            Stage(file, library, *_bounds(library, options), options.migrate)
            for file in files
            for library in (*file.libraries, None)
        ]
        # Users' rules come first, then the pack nearest to the target: it knows a name's latest history.
        stages.sort(
            key=lambda stage: release(stage.library.new_version if stage.library else "0"), reverse=True
        )
        self.stages = sorted(stages, key=lambda stage: stage.file.builtin)
        self.files = list(dict.fromkeys(stage.file for stage in self.stages))
        self.roots = frozenset().union(*(file.roots for file in files))
        self.aliases = {alias: name for file in files for alias, name in file.aliases.items()}
        self._alias_names = tuple(self.aliases)
        self._stages: dict[tuple[RuleFile, str], Stage] = {}
        builtin_first = sorted(self.stages, key=lambda stage: not stage.file.builtin)
        self._homes = {stage.library.name: stage for stage in reversed(builtin_first) if stage.library}
        self._entries: dict[str, Entry | None] = {}

    def entry(self, name: str) -> Entry | None:
        if name not in self._entries:
            self._entries[name] = self._entry(name) if name.partition(".")[0] in self.roots else None
        return self._entries[name]

    def stage(self, file: RuleFile, name: str) -> Stage:
        if (key := (file, name.partition(".")[0])) not in self._stages:
            library = file.library_of(name)
            self._stages[key] = next(s for s in self.stages if s.file is file and s.library == library)
        return self._stages[key]

    def home(self, name: str) -> Stage | None:
        """The stage whose snapshots speak for the library that a name belongs to."""
        return self._homes.get(name.partition(".")[0])

    def unaliased(self, name: str) -> str:
        route = self._route(name) if name.startswith(self._alias_names) else None
        return route[1] + name.removeprefix(route[0]) if route else name

    def provides(self, module: str, name: str) -> bool | None:
        """Whether `from module import *` binds a name in either version."""
        full = self.unaliased(f"{module}.{name}")
        if (stage := self.home(full)) and name in _NEVER_STARRED:
            return stage.migrate and any(rule.starred for rule, _ in stage.file.rules_for(full))
        if any(full in file.names for file in self.files):
            return True
        answers = (
            {snapshot.has(full) for snapshot in (stage.old, stage.target) if snapshot} if stage else set()
        )
        return True if True in answers else False if answers == {False} else None

    def _route(self, name: str) -> tuple[str, str] | None:
        return next((route for route in self.aliases.items() if is_under(name, route[0])), None)

    def _entry(self, written: str) -> Entry | None:
        route, name = self._route(written), self.unaliased(written)
        groups = [*self._groups(name, route), *(self._groups(written, None) if route else ())]
        missing = keywords = private = None
        if stage := self.home(name):
            if any(_is_private(part) for part in name.split(".")) or any(
                is_under(name, module) for file in self.files for module in file.private
            ):
                private = Offer(stage, PRIVATE_IMPORT, name, name, name, (), stage.has_lost(name), route)
            elif stage.target and (prefix := stage.target.missing_prefix(name)):
                offer = self._offer(stage, MISSING_NAME, prefix, name, route)
                missing = offer if offer.gone and stage.has_lost(prefix) else None
            elif stage.target:
                keywords = Offer(stage, MISSING_KEYWORD, name, name, name, route=route)
        return Entry(tuple(groups), missing, keywords, private) if groups or stage else None

    def _groups(self, name: str, route: tuple[str, str] | None) -> Iterator[tuple[Offer, ...]]:
        prefix = name
        while prefix:
            offers = tuple(
                offer
                for file in self.files
                if prefix in file.names
                for rule, old in file.rules_for(prefix)
                if not rule.attribute and ("(" not in old or prefix == name or self._is_gone(file, prefix))
                if _is_live(offer := self._offer(self.stage(file, prefix), rule, old, name, route))
            )
            if offers:
                yield offers
            prefix = prefix.rpartition(".")[0]

    def _is_gone(self, file: RuleFile, name: str) -> bool:
        return self.stage(file, name).lacks(name)

    def _offer(self, stage: Stage, rule: Rule, old: str, name: str, route: tuple[str, str] | None) -> Offer:
        matched = api_of(old) or old
        rest = name.split(".")[matched.count(".") + 1 :]
        homes = [(stage.old, matched), *((stage.new, replacement.text) for replacement in rule.new)]
        inner = ""
        while rest and any(
            snapshot
            and snapshot.kind(home + inner) == "module"
            and snapshot.has(f"{home}{inner}.{rest[0]}") is not None
            for snapshot, home in homes
        ):
            inner += "." + rest.pop(0)
        for count in range(len(rest), 0, -1):
            # The new home may have a rule of its own for a name inside it.
            further = ".".join((inner, *rest[:count]))
            if any(each.text + further in file.names for each in rule.new for file in self.files):
                inner, rest = further, rest[count:]
                break
        gone = stage.lacks(matched + inner)
        if gone and route and stage.library:
            # An alias can offer more than the library does: `tensorflow.keras` keeps legacy names.
            gone = _route_lacks(route, matched + inner)
        return Offer(stage, rule, old, matched, matched + inner, tuple(rest), gone, route)


def _bounds(library: Library | None, options: Options) -> tuple[str | None, str | None]:
    if library is None:
        return None, None
    if options.migrate:
        return options.floors.get(library.name), library.new_version
    return options.floors.get(library.name), options.ceilings.get(library.name)


def _is_private(part: str) -> bool:
    return part.startswith("_") and not part.endswith("__")


def _route_lacks(route: tuple[str, str], name: str) -> bool:
    host = load_snapshot(route[0].partition(".")[0], None)
    return host is not None and host.has(route[0] + name.removeprefix(route[1])) is False


def _is_live(offer: Offer) -> bool:
    """False for a rule that the project's versions do not reach, or whose name has come back since.

    A name also stays if its alias has it and lacks the new one, as with `tensorflow.keras.losses.mse`.
    """
    stage, route = offer.stage, offer.route
    if route and not (offer.gone or offer.rule.deprecated) and stage.lacks(offer.name):
        names = [each.text for each in offer.rule.new if is_under(api_of(each.text) or "", route[1])]
        if names and all(api_of(name) == name and _route_lacks(route, name) for name in names):
            return False
    if stage.new and stage.target and stage.new.has(offer.name) is False and stage.target.has(offer.name):
        return False
    return stage.reaches(offer.rule)


def catalog_for(files: Sequence[RuleFile], options: Options) -> Catalog:
    """The catalog that the programs of one run share."""
    return _shared(
        tuple(files), options.migrate, tuple(options.floors.items()), tuple(options.ceilings.items())
    )


@lru_cache(maxsize=64)
def _shared(
    files: tuple[RuleFile, ...],
    migrate: bool,
    floors: tuple[tuple[str, str], ...],
    ceilings: tuple[tuple[str, str], ...],
) -> Catalog:
    return Catalog(files, Options(migrate, floors=dict(floors), ceilings=dict(ceilings)))
