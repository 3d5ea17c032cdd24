"""Propose rules from two snapshots of a package."""

import difflib
import json
import typing
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from inspect import Parameter, Signature

from codemods.libraries.snapshots import Snapshot, snapshot_versions

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
# A name under one of these is a last resort.
_UNSTABLE = frozenset({"compat", "contrib", "experimental", "incubate", "legacy", "raw_ops"})
# Nothing is moved into one of these.
_INTERNAL = frozenset({"compiler", "core", "impl", "internal", "python", "src", "tools"})

Renames = tuple[tuple[str, str], ...]


@dataclass(slots=True)
class Draft:
    """`moves` rest on object identity. `guesses` rest on likeness, and `changes` are left to the author."""

    moves: dict[str, str] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)
    keywords: dict[tuple[Renames, str | None], list[str]] = field(default_factory=lambda: defaultdict(list))
    removed: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


class _Index:
    """A snapshot's names by object and by last part."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.names = list(snapshot.names())
        self.by_object: dict[int | str | None, list[str]] = defaultdict(list)
        self.by_word: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self.by_word[_word(name)].append(name)
            if (identity := snapshot.identity(name)) is not None:
                self.by_object[identity].append(name)


class Drafter:
    """`fallback` is a module of the new version that keeps the old API, such as `tensorflow.compat.v1`."""

    def __init__(self, old: Snapshot, new: Snapshot, fallback: str | None = None) -> None:
        self._old, self._new, self._fallback = old, new, fallback
        self._old_index, self._new_index = _Index(old), _Index(new)

    def draft(self, wanted: Callable[[str], bool] = lambda name: True) -> Draft:
        draft = Draft()
        for name in self._old_index.names:
            if not wanted(name) or self._is_foreign(name) or not self._old.has(name):
                continue
            if self._new.has(name) is not False:
                self._compare_calls(draft, name, name)
                draft.changes += self._changed_members(name)
            elif not self._moved_with_parent(draft, name):
                self._follow(draft, name)
        # A missing module is reported as a whole, unless it holds names that have a better fate.
        kept = {*draft.moves, *draft.guesses, *(name for names in draft.keywords.values() for name in names)}
        parents = {name.rsplit(".", depth)[0] for name in kept for depth in range(1, name.count("."))}
        removed = set(draft.removed) - parents
        draft.removed = sorted(name for name in removed if _parent(name) not in removed)
        return draft

    def _changed_members(self, name: str) -> Iterator[str]:
        """The methods and attributes of a class that are gone or take other calls, under its first name."""
        if self._old.kind(name) != "class":
            return
        if next(iter(self._old_index.by_object[self._old.identity(name)]), name) != name:
            return
        for member in (f"{name}.{word}" for word in self._old.members(name)):
            before, after = self._old.signature(member), self._new.signature(member)
            if self._new.has(member) is False:
                yield f"{member}: it is gone"
            elif before and after and (changes := "; ".join(_incompatibilities(before, after, ()))):
                yield f"{member}: {changes}"

    def _is_foreign(self, name: str) -> bool:
        """Whether the name is only something that its module imported for its own use."""
        identity = self._old.identity(name)
        if self._old.kind(name) == "constant":
            return _word(name) in ("absolute_import", "division", "print_function", "annotations")
        if self._old.kind(name) == "module" and name.count(".") > 1 and not self._old.importable(name):
            return True if isinstance(identity, str) else self._old.importable(_parent(name))
        if _word(name) in typing.__all__ and self._old.kind(name) == "function":
            return True
        is_alias = isinstance(identity, str) and identity.startswith(("builtins.", "math"))
        return isinstance(identity, str) and not (is_alias and _parent(name) == self._old.library)

    def _moved_with_parent(self, draft: Draft, name: str) -> bool:
        for depth in range(1, name.count(".")):
            module = name.rsplit(".", depth)[0]
            if module in draft.moves:
                return bool(self._new.has(draft.moves[module] + name.removeprefix(module)))
        return False

    def _follow(self, draft: Draft, name: str) -> None:
        identity = self._old.identity(name)
        if kept := self._kept(name):
            # The engine falls back by itself, so only a native name for the same object is worth a move.
            if native := self._native(name, kept):
                draft.moves[name] = native
        elif kept := self._kept_alias(name):
            draft.moves[name] = self._native(name, kept) or kept
        elif isinstance(identity, str) and self._old.kind(name) != "constant":
            draft.moves[name] = identity
        elif alias := self._best(name, self._old_index.by_object[identity]):
            if _UNSTABLE.intersection(alias.split(".")).difference(name.split(".")):
                draft.guesses[name] = alias
            elif not self._compare_calls(draft, name, alias):
                draft.moves[name] = alias
        elif guess := self._guess(name):
            draft.guesses[name] = guess
        else:
            draft.removed.append(name)

    def _kept(self, name: str) -> str | None:
        kept = f"{self._fallback}.{name.partition('.')[2]}"
        return kept if self._fallback and self._new.has(kept) else None

    def _kept_alias(self, name: str) -> str | None:
        """Where the fallback keeps another name of the object; outside it, that name may have changed."""
        identity = self._old.identity(name)
        aliases = self._old_index.by_object[identity] if self._fallback and isinstance(identity, int) else ()
        kept = filter(
            None, (self._kept(alias) for alias in aliases if _UNSTABLE.isdisjoint(alias.split(".")[:2]))
        )
        return min(
            kept, key=lambda other: (_word(other) != _word(name), other.count("."), other), default=None
        )

    def _native(self, name: str, kept: str) -> str | None:
        return self._best(name, self._new_index.by_object[self._new.identity(kept)])

    def _best(self, name: str, candidates: list[str]) -> str | None:
        usable = [
            other
            for other in candidates
            if self._new.has(other)
            and not self._new.is_deprecated(other)
            and not (
                self._fallback and _parent(self._fallback).removeprefix(self._new.library) + "." in other
            )
            and _INTERNAL.intersection(other.split(".")).issubset(name.split("."))
            and self._may_stand_for(name, other)
        ]
        return min(
            usable,
            key=lambda other: (
                len(_UNSTABLE.intersection(other.split("."))),
                other.count("."),
                -difflib.SequenceMatcher(None, _word(name), _word(other)).ratio(),
                len(other),
                other,
            ),
            default=None,
        )

    def _may_stand_for(self, name: str, other: str) -> bool:
        """Equal values are one object to a snapshot, so a value also needs a like name: `Inf` for `inf`."""
        if self._old.kind(name) != "constant" or not isinstance(self._old.identity(name), str):
            return True
        return _word(other).lower() in _word(name).lower() and (
            _word(other) == _word(name) or _parent(other) == _parent(name)
        )

    def _guess(self, name: str) -> str | None:
        """A new name of the same kind that takes the same calls: this word elsewhere, or a like word here."""
        siblings = [
            word for word in self._new.members(_parent(name)) if not self._old.has(f"{_parent(name)}.{word}")
        ]
        similar = [f"{_parent(name)}.{word}" for word in difflib.get_close_matches(_word(name), siblings)]
        for candidates in (self._new_index.by_word[_word(name)], similar):
            fitting = [other for other in candidates if self._is_like(name, other)]
            if best := self._best(name, fitting):
                return best
        return None

    def _is_like(self, name: str, other: str) -> bool:
        if self._old.kind(name) != self._new.kind(other):
            return False
        if self._old.kind(name) == "module":
            members = set(self._old.members(name))
            return bool(members) and members <= set(self._new.members(other))
        before, after = self._old.signature(name), self._new.signature(other)
        if before is None or after is None:
            return self._old.kind(name) == "constant" and _word(name) == _word(other)
        return not any(_incompatibilities(before, after, ()))

    def _compare_calls(self, draft: Draft, name: str, successor: str) -> bool:
        """Note how the successor's parameters differ, and say whether they do."""
        before, after = self._old.signature(name), self._new.signature(successor)
        if before is None or after is None:
            return False
        renames = tuple(
            (old, new)
            for old, new in _renamed_keywords(before, after)
            if self._new.binds(successor, 0, [old], partial=True) is False
        )
        changes = list(_incompatibilities(before, after, renames))
        if renames:
            draft.keywords[renames, None if successor == name else successor].append(name)
        if changes:
            draft.changes.append(
                f"{name if successor == name else f'{name} -> {successor}'}: {'; '.join(changes)}"
            )
        return bool(renames or changes)


def _word(name: str) -> str:
    return name.rpartition(".")[2]


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _positional(signature: Signature) -> list[str]:
    return [name for name, parameter in signature.parameters.items() if parameter.kind in _POSITIONAL]


def _renamed_keywords(before: Signature, after: Signature) -> Iterator[tuple[str, str]]:
    """A parameter that is gone, with one that is spelled alike or is new in its place.

    The place counts only if the two lists are otherwise the same.
    """
    spellings = {name.replace("_", "").lower(): name for name in after.parameters}
    successors = dict(zip(_positional(before), _positional(after), strict=False))
    changed = [old for old, new in successors.items() if old != new]
    if len(changed) > 1 or len(before.parameters) != len(after.parameters):
        successors = {}
    for name, parameter in before.parameters.items():
        if name in after.parameters or parameter.kind in (*_VARIADIC, Parameter.POSITIONAL_ONLY):
            continue
        new = spellings.get(name.replace("_", "").lower())
        if new is None and name in successors and successors[name] not in before.parameters:
            new = (
                successors[name] if after.parameters[successors[name]].default == parameter.default else None
            )
        if new and after.parameters[new].kind not in (*_VARIADIC, Parameter.POSITIONAL_ONLY):
            yield name, new


def _incompatibilities(before: Signature, after: Signature, renames: Renames) -> Iterator[str]:
    """The ways in which an old call may fail or change, once its keywords are renamed."""
    renamed = dict(renames)
    takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in after.parameters.values())
    for name, parameter in before.parameters.items():
        successor = after.parameters.get(renamed.get(name, name))
        if parameter.kind in (*_VARIADIC, Parameter.POSITIONAL_ONLY):
            continue
        if successor is None:
            yield from [] if takes_any else [f"{name} is gone"]
        elif (
            parameter.default not in (Parameter.empty, ..., successor.default)
            and successor.default is not ...
        ):
            now = (
                "is required"
                if successor.default is Parameter.empty
                else f"defaults to {successor.default!r}"
            )
            yield f"{name} defaulted to {parameter.default!r} and {now}"
    old_order = list(dict.fromkeys(renamed.get(name, name) for name in _positional(before)))
    new_order = _positional(after)
    if any(name in new_order and new_order.index(name) != index for index, name in enumerate(old_order)):
        yield f"the order was ({', '.join(old_order)}) and is ({', '.join(new_order)})"
    for name, parameter in after.parameters.items():
        is_required = parameter.default is Parameter.empty and parameter.kind not in _VARIADIC
        is_new = name not in before.parameters and name not in renamed.values()
        if is_required and is_new and parameter.kind is not Parameter.POSITIONAL_ONLY:
            yield f"{name} is new and required"


def draft_toml(draft: Draft, old: Snapshot, new: Snapshot, fallback: str | None, part: bool) -> str:
    """The draft as a rule file. A `part` goes beside a pack.toml, so it has no header and no open points."""
    versions = [".".join(snapshot.version.partition("+")[0].split(".")[:3]) for snapshot in (old, new)]
    lines = [f"# Generated by `codemods rules draft` from {old.library} {versions[0]} and {versions[1]}."]
    if not part:
        header = {"library": old.library, "from": versions[0], "to": versions[1], "fallback": fallback}
        lines += [f"{key} = {json.dumps(value)}" for key, value in header.items() if value]
    lines += ["", "[moves]", *_move_lines(draft.moves)]
    if draft.guesses and not part:
        lines += ["", "# Alike in name and parameters, or one object in an unstable place. Check each."]
        lines += ["# " + line for line in _move_lines(draft.guesses)]
    for (renames, successor), names in sorted(draft.keywords.items(), key=lambda item: item[1]):
        label = "-".join(old_keyword for old_keyword, _ in renames)
        lines += ["", "[[rule]]", f'id = "{names[0].partition(".")[2]}-{label}"', _list("old", names)]
        lines += [f'new = "{successor}"'] if successor else []
        lines.append("keywords = { " + ", ".join(f'{before} = "{after}"' for before, after in renames) + " }")
    if part:
        return "\n".join([*lines, ""])
    # Where a snapshot is built in, a missing name is a finding without any rule.
    if draft.removed and not snapshot_versions(old.library):
        lines += ["", "[[rule]]", 'id = "removed"', _list("old", draft.removed)]
        lines.append(f'message = "This was removed by version {versions[1]}."')
    elif draft.removed:
        lines += ["", "# Removed, with no successor found:", *(f"#   {name}" for name in draft.removed)]
    if draft.changes:
        lines += [
            "",
            "# Calls that need a rule with a signature:",
            *(f"#   {line}" for line in sorted(draft.changes)),
        ]
    return "\n".join([*lines, ""])


def _move_lines(moves: dict[str, str]) -> list[str]:
    return [f"'{old}' = '{new}'" for old, new in sorted(moves.items())]


def _list(key: str, names: list[str]) -> str:
    if len(names) == 1:
        return f'{key} = "{names[0]}"'
    return "\n".join([f"{key} = [", *(f'    "{name}",' for name in sorted(names)), "]"])
