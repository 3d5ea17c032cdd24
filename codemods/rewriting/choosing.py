"""A rule proposes, the verifier decides: pick the first candidate that is proved and can be written."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from codemods.libraries.snapshots import load_snapshot, snapshot_versions
from codemods.matching.catalog import Stage, lack_in, release
from codemods.matching.sites import Matcher, Site
from codemods.rewriting.candidates import Candidate, Proposer
from codemods.rewriting.effects import Effects
from codemods.rewriting.results import Results
from codemods.rewriting.templates import Unfit
from codemods.syntax.nodes import built_nodes, is_from_source
from codemods.verdicts import Judgement, Verdict

_LONGEST_CHAIN = 16


@dataclass(slots=True, eq=False)
class Outcome:
    """What becomes of a site. A held site keeps its best candidate, to show."""

    site: Site
    candidate: Candidate | None = None
    judgement: Judgement | None = None
    is_written: bool = False

    def hold(self, reason: str) -> None:
        self.judgement, self.is_written = Judgement(Verdict.UNDECIDED, reason), False


class Chooser:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._catalog = matcher.program.catalog
        self._proposer = partial(Proposer, matcher, Effects(matcher.program), Results(matcher.program))

    def choose(self, site: Site, trail: tuple[Site, ...] = ()) -> Outcome | None:
        """None if the first right candidate is the code as it stands. `trail` has the sites that led here."""
        proposer = self._proposer(site)
        refused: list[Candidate] = []
        blocked: Outcome | None = None
        for candidate in proposer.candidates():
            judgement = self._prove(site, candidate)
            if _changes_nothing(site, candidate):
                if judgement:
                    return None
            elif judgement is None:
                refused.append(candidate)
            elif site.hold or (site.doubt and not self._matcher.options.unsafe):
                return Outcome(site, candidate, Judgement(Verdict.UNDECIDED, site.hold or site.doubt or ""))
            else:
                if site.doubt:
                    judgement = Judgement(Verdict.UNDECIDED, site.doubt)
                try:
                    return self._finish(Outcome(site, candidate, judgement, True), trail)
                except Unfit as unfit:
                    blocked = blocked or Outcome(site, candidate, Judgement(Verdict.UNDECIDED, str(unfit)))
            if outcome := self._in_two_steps(site, candidate, trail):
                return outcome
        if blocked or not refused:
            reason = proposer.obstacle
            return blocked or Outcome(site, None, Judgement(Verdict.UNDECIDED, reason) if reason else None)
        return self._refuse(site, refused[0], trail)

    def _in_two_steps(self, site: Site, candidate: Candidate, trail: tuple[Site, ...]) -> Outcome | None:
        """A move to a name that meant the same in the old version, whose own rule then mends the call."""
        offer, name = site.offer, candidate.rename
        entry = self._catalog.entry(name) if name and name != offer.name and site.call else None
        if not (entry and entry.groups and isinstance(candidate.new, ast.Call)) or site.hold or site.doubt:
            return None
        is_alias = bool(offer.stage.old and offer.stage.old.same_object(offer.name, name or ""))
        if len(trail) >= _LONGEST_CHAIN or (self._matcher.is_modelled(offer) and not is_alias):
            return None
        inner = self._matcher.select(entry, [candidate.new.func], candidate.new, site.place)
        if inner is None or inner.offer.id in (each.offer.id for each in (*trail, site)):
            return None
        result = self.choose(inner, (*trail, site))
        if not (result and result.is_written and result.candidate and result.judgement):
            return None
        if not is_alias and result.judgement.verdict is Verdict.EQUIVALENT:
            result.judgement = _unmodelled(site)
        new = _swapped(candidate.new, {result.candidate.node: result.candidate})
        return replace(
            result, site=site, candidate=candidate._replace(new=new, rename=result.candidate.rename)
        )

    def _refuse(self, site: Site, candidate: Candidate, trail: tuple[Site, ...]) -> Outcome:
        if site.hold:
            return Outcome(site, candidate, Judgement(Verdict.UNDECIDED, site.hold))
        judgement = self._judge(site, candidate)
        if self._matcher.options.unsafe and not judgement.always_wrong:
            try:
                return self._finish(Outcome(site, candidate, judgement, True), trail)
            except Unfit:
                pass
        return Outcome(site, candidate, judgement)

    def _prove(self, site: Site, candidate: Candidate) -> Judgement | None:
        offer = site.offer
        verifier = self._matcher.verifier(offer.stage)
        is_modelled = self._matcher.is_modelled(offer)
        if verifier and (is_modelled or candidate.rename):
            place = candidate.node if site.place is site.node else site.place
            judgements = [verifier.proves(place, old, new) for old, new in candidate.claims]
            if all(judgements) and not self._absence(site, candidate):
                return judgements[0]
        return None if is_modelled or self._absence(site, candidate) else _unmodelled(site)

    def _judge(self, site: Site, candidate: Candidate) -> Judgement:
        if absence := self._absence(site, candidate):
            return Judgement(Verdict.DIFFERENT, absence, always_wrong=True)
        verifier = self._matcher.verifier(site.offer.stage)
        assert verifier is not None
        place = candidate.node if site.place is site.node else site.place
        old, new = next(claim for claim in candidate.claims if not verifier.proves(place, *claim))
        judgement = verifier.judge(place, old, new)
        return judgement._replace(verdict=Verdict.UNDECIDED) if judgement.verdict.is_written else judgement

    def _absence(self, site: Site, candidate: Candidate) -> str | None:
        """What the rule's own new version lacks of a candidate."""
        for name, call in _library_uses(site, candidate):
            stage = self._catalog.stage(site.offer.stage.file, name)
            if stage.new and stage.library and (lack := lack_in(stage.new, name, call)):
                return f"{stage.library.name} {stage.library.new_version} {lack}"
        return None

    def _finish(self, outcome: Outcome, trail: tuple[Site, ...]) -> Outcome:
        """Apply the rules that match the replacement itself, and check it against the project's versions."""
        site, candidate = outcome.site, outcome.candidate
        assert candidate is not None
        followed = self._follow(outcome, (*trail, site))
        if site.offer.stage.floor or not self._matcher.options.migrate:
            remaining = {name for name, _ in _library_uses(site, followed)}
            for name, call in _library_uses(site, candidate):
                if name in remaining and (stage := self._catalog.home(name)):
                    _check_versions(stage, site, candidate, name, call)
            if (
                (since := candidate.since)
                and (floor := site.offer.stage.floor)
                and release(floor) < release(since)
            ):
                raise Unfit(f"the replacement needs version {since}, and the project supports {floor}")
        outcome.candidate = followed
        return outcome

    def _follow(self, outcome: Outcome, trail: tuple[Site, ...]) -> Candidate:
        """What a second run would make of a candidate is made now, or the candidate is given up."""
        site, candidate = outcome.site, outcome.candidate
        assert candidate is not None
        if self._matcher.operator_offers and not candidate.rename:
            for node in built_nodes(candidate.new):
                if not is_from_source(node) and (inner := self._matcher.at_operator(node, site.place)):
                    self._follow_one(inner, trail)
        if candidate.rename and not ((entry := self._catalog.entry(candidate.rename)) and entry.is_site):
            return candidate
        uses = list(_built_names(candidate.new))
        if not any((entry := self._catalog.entry(name.id)) and entry.is_site for name, _ in uses):
            return candidate
        swaps: dict[ast.AST, Candidate] = {}
        for name, call in uses:
            entry = self._catalog.entry(name.id)
            inner = self._matcher.select(entry, [name], call, site.place) if entry else None
            if inner and not self._matcher.is_modelled(site.offer) and _objects(inner, candidate):
                raise Unfit(f"{inner.offer.id} reports the replacement: {inner.offer.rule.message}")
            if inner and (result := self._follow_one(inner, trail)) and result.candidate:
                swaps[result.candidate.node] = result.candidate
                if result.judgement and result.judgement.verdict is not Verdict.EQUIVALENT:
                    outcome.judgement = result.judgement
        if not swaps:
            return candidate
        only = swaps.get(candidate.new)
        rename = only.rename if only and candidate.rename else None
        return candidate._replace(new=_swapped(candidate.new, swaps), rename=rename)

    def _follow_one(self, inner: Site, trail: tuple[Site, ...]) -> Outcome | None:
        last = trail[-1].offer
        is_same_step = inner.offer.stage.library == last.stage.library
        if inner.offer.id == last.id or (inner.offer.rule.changed and is_same_step):
            first = next(self._proposer(inner).candidates(), None)
            if first is None or _changes_nothing(inner, first):
                return None
            raise Unfit(f"a second run could not tell the replacement from old code ({inner.offer.id})")
        names = [site.offer.id for site in trail]
        if inner.offer.id in names or len(trail) >= _LONGEST_CHAIN:
            raise Unfit(f"the rules {', '.join(names)} undo each other, or never come to an end")
        result = self.choose(inner, trail)
        if result is None or result.is_written:
            return result
        is_plain_move = last.rule.is_move and not self._matcher.is_modelled(last)
        if inner.offer.gone or result.candidate or (result.judgement and is_plain_move):
            cause = f": {result.judgement.reason}" if result.judgement else ""
            raise Unfit(f"the replacement needs {inner.offer.id} in turn, which cannot be applied{cause}")
        return None


def _objects(inner: Site, candidate: Candidate) -> bool:
    """Whether a rule that only reports is about the arguments that a replacement passes on.

    A changed meaning concerns a plain move. An expression was written for the new meaning.
    """
    rule = inner.offer.rule
    if rule.new or rule.results or inner.bound is None or inner.doubt or not rule.message:
        return False
    return bool(candidate.rename) or not rule.changed


def _unmodelled(site: Site) -> Judgement:
    if site.offer.stage.file.builtin:
        return Judgement(Verdict.UNMODELLED, "not a tensor op; the rule is tested on the real libraries")
    return Judgement(Verdict.UNMODELLED, "the verifier has no model of these names")


def _check_versions(stage: Stage, site: Site, candidate: Candidate, name: str, call: ast.Call | None) -> None:
    """Raise `Unfit` if a version that the project supports may lack a name or a keyword."""
    assert stage.library is not None
    library = stage.library.name
    if stage.target and (lack := lack_in(stage.target, name, call)):
        raise Unfit(f"{library} {stage.target.version} {lack}; see --target")
    own = site.offer.stage.library
    if not (stage.floor and own) or candidate.since:
        return
    floor, versions = release(stage.floor), snapshot_versions(library)
    # The last snapshot at or below the floor speaks for it. Below the first one, nothing more is known.
    start = max(sum(release(version) <= floor for version in versions) - 1, 0)
    snapshots = [(version, load_snapshot(library, version)) for version in versions[start:]]
    having = [version for version, snapshot in snapshots if snapshot and not lack_in(snapshot, name, call)]
    if having and having[0] != versions[start]:
        since = min(having[0], site.offer.rule.since or having[0], key=release)
        if floor < release(since):
            raise Unfit(
                f"this use of {name} may need {library} {since}, and the project supports {stage.floor}"
            )


def _built_names(new: ast.expr) -> Iterator[tuple[ast.Name, ast.Call | None]]:
    """The full names in a built expression, each with its call if it is called."""
    calls = {}
    for node in built_nodes(new):
        if isinstance(node, ast.Call):
            calls[node.func] = node
        elif isinstance(node, ast.Name) and not is_from_source(node) and ("." in node.id or node is new):
            yield node, calls.get(node)


def _library_uses(site: Site, candidate: Candidate) -> Iterator[tuple[str, ast.Call | None]]:
    if candidate.rename:
        offer, rest = site.offer, site.offer.rest
        if rest and offer.stage.old and offer.stage.old.has(".".join((offer.name, *rest))) is False:
            rest = ()  # The project has added the attribute, so the new version need not have it.
        yield ".".join((candidate.rename, *rest)), site.call or site.partial
    else:
        yield from ((name.id, call) for name, call in _built_names(candidate.new))


def _swapped(node: Any, swaps: dict[ast.AST, Candidate]) -> Any:
    if isinstance(node, list):
        return [_swapped(item, swaps) for item in node]
    if not isinstance(node, ast.AST) or is_from_source(node):
        return node
    if node in swaps:
        return _swapped(swaps[node].new, {key: value for key, value in swaps.items() if key is not node})
    return type(node)(*(_swapped(getattr(node, field, None), swaps) for field in node._fields))


def _changes_nothing(site: Site, candidate: Candidate) -> bool:
    if candidate.keep or candidate.then or candidate.node is not site.node:
        return False
    if candidate.rename:
        name, route = site.offer.name, site.offer.route
        return candidate.rename in (name, route and route[0] + name.removeprefix(route[1]))
    match site.old, candidate.new:
        case ast.Call(ast.Name(old)), ast.Call(ast.Name(new)) if old != new:
            return False
    return ast.dump(site.old) == ast.dump(candidate.new)
