"""Derive the screen's index from rules and snapshots. Run this module to build those of the packs.

Each answer is a necessary condition for `matching.search` to find a site in `check` or `fix`.
"""

import ast
import os
from collections.abc import Iterator
from functools import cache
from inspect import Parameter, Signature

from codemods.libraries.snapshots import Snapshot, load_snapshot, snapshot_versions
from codemods.matching.arguments import Bound
from codemods.matching.catalog import Catalog, Offer, Stage
from codemods.matching.conditions import Conditions
from codemods.matching.options import Options
from codemods.matching.screen_index import (
    FOLDER,
    INERT,
    NO_POSITION,
    SUSPECT,
    Alarm,
    Clause,
    Index,
    Outline,
    Profile,
    Trigger,
    encode_index,
    index_path,
    read_index,
)
from codemods.rulebook.loading import load_rules
from codemods.rulebook.packs import pack_names
from codemods.rulebook.patterns import parse_expression, parse_pattern
from codemods.rulebook.rules import Rule, RuleFile, api_of
from codemods.syntax.nodes import is_under, prefixes
from codemods.syntax.scopes import Scopes

_ANY_CALL = (Alarm("+", "", -1),)
_UNHEARD_OF = "no_such_name_exists"
# The predicates whose answer for an absent argument does not depend on the rest of the file.
_ABOUT_THE_CALL = ("passed", "by_keyword", "literal", "len", "is_", "made_by")
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
# The members of big classes are seldom reached through the class, and would swell the index.
_MAX_CLASS_MEMBERS = 12
_CLASSES_IN_FULL = (".Module", ".Tensor", ".ndarray", ".GraphKeys", ".Function")
_MAX_CLASS_DEPTH = 2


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
        text = encode_index(pack, _outline(file), _Profiler(file).profiles())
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

    def profiles(self) -> dict[str, Profile]:
        """What an index lists. Any other name is suspect, which costs time but changes no answer."""
        file, owners = self.file, list(self._owners())
        names = [*file.roots, *file.names, *file.aliases, *(f".{word}" for word in file.members)]
        names += _parents_of_rules(file)
        names += [other for name in names for other in self._by_aliases(name)]
        ruled = {name: self.profile(name) for name in names}
        # Outside the libraries, as in `tensorflow` on the way to Keras, only rules make sites.
        owners += ((name, set()) for name in ruled if not (name[0] == "." or self._home(name)))
        profiles = {name: self.profile(name) for name, _ in owners} | ruled
        for owner, members in owners:
            entry = self.catalog.entry(owner)
            is_listed = not (profiles[owner].always or (entry and entry.groups))
            profiles[owner] = profiles[owner]._replace(is_listed=is_listed)
            for name in (f"{owner}.{member}" for member in members):
                if name not in profiles and ((profile := self.profile(name)) != INERT or not is_listed):
                    profiles[name] = profile
        return profiles

    def _owners(self) -> Iterator[tuple[str, set[str]]]:
        """Modules and classes, each with every name that any version has in it."""
        for stage in self.catalog.stages:
            if not (stage.target and stage.library):
                continue
            library = stage.library.name
            versions = [load_snapshot(library, version) for version in snapshot_versions(library)]
            for name in _worth_listing(stage.target):
                members = {
                    member for snapshot in versions if snapshot for member in snapshot.members(name, True)
                }
                yield from ((each, members) for each in (name, *self._by_aliases(name)))

    def _by_aliases(self, name: str) -> list[str]:
        aliases = self.file.aliases.items()
        return [alias + name.removeprefix(real) for alias, real in aliases if is_under(name, real)]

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
        judged = entry.keywords
        triggers = [trigger for profile in profiles for trigger in profile.triggers]
        if judged and _has_dropped_keywords(judged.stage, judged.name):
            triggers.append(((_unknown_keyword(judged.stage, judged.name),),))
        return Profile(
            bare=any(profile.bare for profile in profiles),
            is_open=not offers and self._is_open(name),
            is_module=bool(
                judged and judged.stage.target and judged.stage.target.kind(judged.name) == "module"
            ),
            triggers=tuple(dict.fromkeys(triggers)),
        )

    def member(self, word: str) -> Profile:
        triggers: list[Trigger] = []
        is_bare = False
        for rule, old in self.file.members[word]:
            name = api_of(old) or old
            signature = parse_pattern(old).signature
            if rule.migrate_only:
                continue
            if self.catalog.stage(self.file, name).lacks(name):
                return SUSPECT
            if rule.changed and not rule.surely_old:
                continue
            if rule.attribute or signature is None:
                return SUSPECT
            is_bare |= not (rule.when or rule.unless or rule.changed)
            trigger = (*_fitting(rule, signature), *_condition(rule.surely_old, False, signature))
            triggers.append(tuple(tuple(map(_after_receiver, clause)) for clause in trigger))
        return Profile(bare=is_bare, triggers=tuple(dict.fromkeys(triggers)))

    def _home(self, name: str) -> Stage | None:
        return self.catalog.home(self.catalog.unaliased(name))

    def _is_open(self, name: str) -> bool:
        real = self.catalog.unaliased(name)
        if not _parents_of_rules(self.file).isdisjoint((name, real)):
            return False
        stage = self._home(name)
        if not (stage and stage.target):
            return True
        return stage.target.has(f"{real}.{_UNHEARD_OF}") is None and not stage.target.members(real)


@cache
def _catalog(file: RuleFile) -> Catalog:
    return Catalog([file], Options())


@cache
def _parents_of_rules(file: RuleFile) -> frozenset[str]:
    return frozenset(parent for name in (*file.names, *file.aliases) for parent in prefixes(name)[:-1])


def _worth_listing(snapshot: Snapshot) -> Iterator[str]:
    names = list(snapshot.names())
    yield from dict.fromkeys(name.rpartition(".")[0] for name in names)
    for name in names:
        if (depth := name.count(".")) <= _MAX_CLASS_DEPTH and snapshot.kind(name) == "class":
            is_small = len(snapshot.members(name)) <= _MAX_CLASS_MEMBERS
            if depth == 1 or is_small or name.endswith(_CLASSES_IN_FULL):
                yield name


def _of_offer(offer: Offer) -> Profile:
    rule, signature = offer.rule, parse_pattern(offer.old).signature
    if signature is None and not rule.new and (rule.keywords or rule.drop):
        passed = tuple(Alarm("+", word) for word in (*dict(rule.keywords), *rule.drop))
        return Profile(triggers=((passed,),))
    fitting = _fitting(rule, signature) if signature else (_ANY_CALL,)
    if rule.changed:
        # Outside a migration, such a call is a site only if it is sure to be old or the target refuses it.
        triggers = [(*fitting, refusals)] if (refusals := tuple(_refusals(offer.stage, offer.name))) else []
        if rule.surely_old and signature:
            triggers.append((*fitting, *_condition(rule.surely_old, False, signature)))
        return Profile(triggers=tuple(triggers))
    if signature is None or offer.stage.new is None:
        return SUSPECT
    return Profile(bare=offer.is_retired, triggers=(fitting,))


def _keywords_known(stage: Stage, name: str) -> set[str]:
    library = stage.library.name if stage.library else ""
    snapshots = filter(None, (load_snapshot(library, version) for version in snapshot_versions(library)))
    return {word for each in snapshots for form in each.signatures(name) for word in form.parameters}


def _has_dropped_keywords(stage: Stage, name: str) -> bool:
    return stage.refuses(name, _UNHEARD_OF) and any(
        stage.has_dropped(name, word) for word in (_UNHEARD_OF, *_keywords_known(stage, name))
    )


def _unknown_keyword(stage: Stage, name: str) -> Alarm:
    return Alarm("!", ",".join(sorted(w for w in _keywords_known(stage, name) if not stage.refuses(name, w))))


def _refusals(stage: Stage, name: str) -> Iterator[Alarm]:
    """The ways in which a call fails to bind in the target version."""
    if not (stage.target and (signature := stage.target.signature(name))):
        return
    if stage.refuses(name, _UNHEARD_OF):
        yield _unknown_keyword(stage, name)
    if (slots := _slots(signature)) is not None:
        yield Alarm("+", "", slots)
    yield from (
        _alarm("&", p.name, signature) for p in signature.parameters.values() if p.kind in _POSITIONAL
    )
    yield from (_alarm("-", required, signature) for required in _required(signature))


def _fitting(rule: Rule, signature: Signature) -> Trigger:
    """Clauses that hold for every call that fits the rule's signature and conditions."""
    kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
    clauses: list[Clause] = [(_alarm("+", name, signature),) for name in _required(signature)] or [_ANY_CALL]
    if (slots := _slots(signature)) is not None:
        clauses.append((Alarm("-", "", slots),))
    if Parameter.VAR_KEYWORD not in kinds.values():
        clauses.append((Alarm("=", ",".join(kinds)),))
    return (*clauses, *_condition(rule.unless, True, signature), *_condition(rule.when, False, signature))


def _condition(text: str | None, excluding: bool, signature: Signature) -> Iterator[Clause]:
    """What a call must pass or leave out, if the condition is not to have the value that excludes it."""
    if not text:
        return
    parameters = signature.parameters
    named = {node.id for node in ast.walk(parse_expression(text)) if isinstance(node, ast.Name)}
    optional = [name for name, each in parameters.items() if name in named and each.default is not each.empty]
    if _holds(text, Bound(parameters, hidden=set(parameters) - set(optional))) is excluding:
        yield tuple(_alarm("+", name, signature) for name in optional)
    unknown = ast.BinOp(ast.Name("a"), ast.Pow(), ast.Name("b"))
    for name in optional if named.isdisjoint(("by_keyword", "literal")) else ():
        if _holds(text, Bound(parameters, {name: unknown}, hidden=set(parameters) - {name})) is excluding:
            yield (_alarm("-", name, signature),)
    if not excluding:
        yield from _spelling(parse_expression(text), signature)


def _spelling(node: ast.expr, signature: Signature) -> Iterator[Clause]:
    """Clauses for the parts of a condition that are about how an argument is written."""
    match node:
        case ast.BoolOp(ast.And(), parts):
            yield from (clause for part in parts for clause in _spelling(part, signature))
        case ast.BoolOp(ast.Or(), parts):
            clauses = [next(_spelling(part, signature), ()) for part in parts]
            if all(clauses):
                yield tuple(alarm for clause in clauses for alarm in clause)
        case ast.Call(ast.Name("by_keyword"), [ast.Name(name)]):
            yield (Alarm("+", name),)
        case ast.Call(ast.Name("is_iterator" | "is_generator"), [ast.Name(name)]) if name == next(
            iter(signature.parameters)
        ):
            yield (Alarm("~", name, 0),) if name != "self" else _ANY_CALL


def _required(signature: Signature) -> list[str]:
    parameters = signature.parameters.values()
    return [each.name for each in parameters if each.default is each.empty and each.kind not in _VARIADIC]


def _slots(signature: Signature) -> int | None:
    """How many arguments can be passed by position; None for any number."""
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    return None if Parameter.VAR_POSITIONAL in kinds else sum(kind in _POSITIONAL for kind in kinds)


def _after_receiver(alarm: Alarm) -> Alarm:
    return alarm._replace(position=alarm.position - 1)


def _holds(condition: str, bound: Bound) -> bool | None:
    names = {node.id for node in ast.walk(parse_expression(condition)) if isinstance(node, ast.Name)}
    if any(bound.is_variadic(name) for name in names & set(bound.parameters)):
        return None
    calls = (node.func for node in ast.walk(parse_expression(condition)) if isinstance(node, ast.Call))
    if not all(isinstance(call, ast.Name) and call.id.startswith(_ABOUT_THE_CALL) for call in calls):
        return None
    return Conditions(bound, Scopes(ast.Module([], [])), lambda node: None).holds(condition)


def _alarm(sign: str, name: str, signature: Signature) -> Alarm:
    is_positional = signature.parameters[name].kind in _POSITIONAL
    return Alarm(sign, name, list(signature.parameters).index(name) if is_positional else NO_POSITION)


if __name__ == "__main__":
    print("Built the screen's index for:", ", ".join(build_indexes()) or "no pack; all are up to date")
