"""Derive the screen's index from rules and snapshots. Run this module to build those of the packs.

Each answer is a necessary condition for `matching.search` to find a site in `check` or `fix`.
"""

import ast
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from inspect import Parameter, Signature

from codemods.libraries.snapshots import Snapshot, load_snapshot, snapshot_versions
from codemods.matching.arguments import Bound
from codemods.matching.catalog import Catalog, Offer, Stage
from codemods.matching.conditions import Conditions
from codemods.matching.options import Options
from codemods.matching.screen_index import (
    FOLDER,
    NO_POSITION,
    SUSPECT,
    Alarm,
    Index,
    Outline,
    Profile,
    encode_index,
    index_path,
    read_index,
)
from codemods.rulebook.loading import load_rules
from codemods.rulebook.packs import pack_names
from codemods.rulebook.patterns import parse_expression, parse_pattern
from codemods.rulebook.rules import Rule, RuleFile, api_of
from codemods.syntax.nodes import is_under
from codemods.syntax.scopes import Scopes

_ANY_CALL = Alarm("+", "", -1)
_UNHEARD_OF = "no_such_name_exists"
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
# The members of big classes are seldom reached through the class, and would swell the index.
_MAX_CLASS_MEMBERS = 12
_CLASSES_IN_FULL = ("Module", "Tensor", "ndarray", "GraphKeys", "Function")


@cache
def live_index(file: RuleFile) -> Index:
    """An index that works each answer out when it is asked for."""
    return Index(_outline(file), cache(_Profiler(file).profile))


def build_indexes() -> list[str]:
    """Write the index of each pack whose index is missing or out of date, and return their names."""
    os.makedirs(FOLDER, exist_ok=True)
    stale = [pack for pack in pack_names() if read_index(pack) is None]
    for pack in stale:
        file = load_rules(pack)
        profiler = _Profiler(file)
        text = encode_index(pack, _outline(file), {name: profiler.profile(name) for name in profiler.names()})
        staged = f"{index_path(pack)}.{os.getpid()}"
        with open(staged, "wb") as index:
            index.write(text.encode())
        os.replace(staged, index_path(pack))
    return stale


def _outline(file: RuleFile) -> Outline:
    libraries = [library.name for library in file.libraries]
    is_own = not any(map(snapshot_versions, libraries))
    ids = [*(rule.id for rule in file.all_rules()), *(rename.id for rename in file.renames)]
    ids += ["missing-name", "missing-keyword", "private-import"] if libraries else []
    return Outline(
        roots=tuple(sorted(file.roots)),
        libraries=tuple(libraries),
        older=tuple(f"{name}={version}" for name in libraries for version in snapshot_versions(name)[:-1]),
        words=tuple(sorted({part for name in file.names for part in name.split(".")})) if is_own else (),
        members=tuple(sorted(word for word in file.members if _Profiler(file).member(word) != Profile())),
        ids=tuple(f"{file.name}/{rule}" for rule in ids),
    )


class _Profiler:
    def __init__(self, file: RuleFile) -> None:
        self.file = file
        self.catalog = _catalog(file)

    def names(self) -> Iterator[str]:
        """The names that an index lists. Any other is suspect, which costs time but changes no answer."""
        yield from (*self.file.roots, *self.file.names, *(f".{word}" for word in self.file.members))
        yield from (name for name in _parents_of_rules(self.file) if "._" in name)
        for stage in self.catalog.stages:
            for name in _public_names(stage.target) if stage.target else ():
                yield name
                for alias, real in self.file.aliases.items():
                    if is_under(name, real):
                        yield alias + name.removeprefix(real)
        yield from self.file.aliases

    def profile(self, name: str) -> Profile:
        if name.startswith("."):
            return self.member(name[1:])
        entry = self.catalog.entry(name)
        if entry is None:
            return Profile(is_open=self._is_open(name))
        offers = [offer for group in entry.groups for offer in group]
        if entry.missing or (entry.private and entry.private.gone) or any(offer.gone for offer in offers):
            return SUSPECT
        profiles = [_of_offer(offer) for offer in offers]
        if any(profile.always for profile in profiles):
            return SUSPECT
        judged = entry.keywords or (offers[0] if offers else None)
        return Profile(
            is_open=not offers and self._is_open(name),
            is_module=bool(
                judged and judged.stage.target and judged.stage.target.kind(judged.name) == "module"
            ),
            keywords=_keywords_taken(judged.stage, judged.name, bool(offers)) if judged else None,
            gate=profiles[0].gate if len(profiles) == 1 else (),
            alarms=tuple(dict.fromkeys(alarm for profile in profiles for alarm in profile.alarms)),
        )

    def member(self, word: str) -> Profile:
        alarms: list[Alarm] = []
        for rule, old in self.file.members[word]:
            name = api_of(old) or old
            signature = parse_pattern(old).signature
            if self.catalog.stage(self.file, name).lacks(name):
                return SUSPECT
            if rule.changed and not rule.surely_old:
                continue
            if rule.attribute or signature is None or (rule.deprecated and not (rule.when or rule.unless)):
                return SUSPECT
            alarms += (alarm._replace(position=alarm.position - 1) for alarm in _alarms(rule, signature))
        return Profile(alarms=tuple(dict.fromkeys(alarms)))

    def _is_open(self, name: str) -> bool:
        real = self.catalog.unaliased(name)
        if not _parents_of_rules(self.file).isdisjoint((name, real)):
            return False
        stage = self.catalog.home(real)
        if not (stage and stage.target):
            return True
        return stage.target.has(f"{real}.{_UNHEARD_OF}") is None and not stage.target.members(real)


@cache
def _catalog(file: RuleFile) -> Catalog:
    return Catalog([file], Options())


@cache
def _parents_of_rules(file: RuleFile) -> frozenset[str]:
    names = (name.split(".") for name in (*file.names, *file.aliases))
    return frozenset(".".join(parts[:length]) for parts in names for length in range(1, len(parts)))


def _public_names(snapshot: Snapshot) -> Iterator[str]:
    for name in snapshot.names():
        yield name
        if snapshot.kind(name) == "class":
            members = snapshot.members(name)
            if len(members) <= _MAX_CLASS_MEMBERS or name.endswith(_CLASSES_IN_FULL):
                yield from (f"{name}.{member}" for member in members)


def _of_offer(offer: Offer) -> Profile:
    rule, signature = offer.rule, parse_pattern(offer.old).signature
    if signature is None and not rule.new and (rule.keywords or rule.drop):
        return Profile(
            alarms=tuple(Alarm("+", word, NO_POSITION) for word in (*dict(rule.keywords), *rule.drop))
        )
    if rule.changed:
        surely_old = _alarms(rule, signature) if rule.surely_old and signature else []
        # Only a call that fits the rule is asked whether the target refuses it.
        fitting = _alarms(replace(rule, surely_old=None), signature) if signature else []
        is_gated = all(alarm.sign == "+" and alarm.position == NO_POSITION for alarm in fitting)
        gate = tuple(alarm.keyword for alarm in fitting if is_gated)
        return Profile(gate=gate, alarms=(*surely_old, *_refusals(offer.stage, offer.name)))
    if signature is None or offer.is_retired:
        return SUSPECT
    return Profile(alarms=tuple(_alarms(rule, signature)))


def _keywords_taken(stage: Stage, name: str, is_changed: bool) -> frozenset[str] | None:
    """None if no keyword makes a site. A changed call is one if the target refuses it for any reason."""
    if not (stage.target and stage.refuses(name, _UNHEARD_OF)):
        return None
    library = stage.target.library
    snapshots = filter(None, (load_snapshot(library, version) for version in snapshot_versions(library)))
    known = {word for each in snapshots for form in each.signatures(name) for word in form.parameters}
    if not (is_changed or any(stage.has_dropped(name, word) for word in (_UNHEARD_OF, *known))):
        return None
    return frozenset(word for word in known if not stage.refuses(name, word))


def _refusals(stage: Stage, name: str) -> Iterator[Alarm]:
    """The ways in which a call fails to bind, other than by an unknown keyword."""
    signature = stage.target.signature(name) if stage.target else None
    if not (stage.target and signature):
        return
    parameters = signature.parameters.values()
    slots = sum(parameter.kind in _POSITIONAL for parameter in parameters)
    alarms = [] if any(p.kind is Parameter.VAR_POSITIONAL for p in parameters) else [Alarm("+", "", slots)]
    for parameter in parameters:
        if parameter.kind in _POSITIONAL:
            alarms.append(_alarm("&", parameter.name, signature))
        if parameter.default is Parameter.empty and parameter.kind not in _VARIADIC:
            alarms.append(_alarm("-", parameter.name, signature))
    yield from alarms


def _alarms(rule: Rule, signature: Signature) -> list[Alarm]:
    """Alarms of which at least one rings for every call that fits the rule's signature and conditions."""
    parameters = signature.parameters
    required = [n for n, p in parameters.items() if p.default is Parameter.empty and p.kind not in _VARIADIC]
    conditions = [(rule.when, False), (rule.unless, True), (rule.changed and rule.surely_old, False)]
    for text, excluding in conditions:
        if not text:
            continue
        named = {node.id for node in ast.walk(parse_expression(text)) if isinstance(node, ast.Name)}
        optional = [
            n for n, p in parameters.items() if n in named - set(required) and p.kind not in _VARIADIC
        ]
        if _holds(text, Bound(parameters, hidden=set(parameters) - set(optional))) is excluding:
            return [_alarm("+", name, signature) for name in optional]
        for name in optional if named.isdisjoint(("by_keyword", "literal")) else ():
            passed = Bound(parameters, {name: ast.BinOp(ast.Name("a"), ast.Pow(), ast.Name("b"))})
            passed.hidden = set(parameters) - {name}
            if _holds(text, passed) is excluding:
                return [_alarm("-", name, signature)]
    return [_alarm("+", required[-1], signature)] if required else [_ANY_CALL]


def _holds(condition: str, bound: Bound) -> bool | None:
    names = {node.id for node in ast.walk(parse_expression(condition)) if isinstance(node, ast.Name)}
    if any(bound.is_variadic(name) for name in names & set(bound.parameters)):
        return None
    return Conditions(bound, Scopes(ast.Module([], [])), lambda node: None).holds(condition)


def _alarm(sign: str, name: str, signature: Signature) -> Alarm:
    is_positional = signature.parameters[name].kind in _POSITIONAL
    return Alarm(sign, name, list(signature.parameters).index(name) if is_positional else NO_POSITION)


if __name__ == "__main__":
    print("Built the screen's index for:", ", ".join(build_indexes()) or "no pack; all are up to date")
