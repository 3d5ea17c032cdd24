"""Decide whether a rule matches at a place: binding, conditions, changed meanings and "no rewrite"."""

import ast
import builtins
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any

from codemods.matching.ages import sign_in_project
from codemods.matching.arguments import Bound, bind
from codemods.matching.catalog import Entry, Offer, Stage, lack_in
from codemods.matching.conditions import Conditions
from codemods.matching.guards import Guard, Guards
from codemods.matching.placeholders import Placeholders
from codemods.matching.references import Import, Program, Reference
from codemods.matching.tensors import NarrowSources, TensorSources
from codemods.rulebook.patterns import parse_pattern
from codemods.rulebook.rules import Change
from codemods.syntax.nodes import call_shape, children, full_name, is_among, is_from_source
from codemods.verdicts import Verdict

if TYPE_CHECKING:
    from codemods.verifying.sites import SiteVerifier

_RECEIVER = Signature([Parameter("self", Parameter.POSITIONAL_ONLY)])


@dataclass(slots=True, eq=False)
class Site:
    """A place where a rule matches.

    `node` is the call, reference, operator or import. `head` is the part of it that spells the name. `place`
    is `node`, unless that is part of a replacement that is being built; then it is the node being replaced.
    `hold` is why nothing may be written here, and `doubt` why only `--unsafe-fixes` may write.
    """

    offer: Offer
    node: ast.AST
    head: ast.AST
    place: ast.AST
    call: ast.Call | None = None
    partial: ast.Call | None = None
    receiver: ast.expr | None = None
    reference: Reference | None = None
    imported: Import | None = None
    bound: Bound | None = None
    misfit: str | None = None
    is_open: bool = False
    hold: str | None = None
    doubt: str | None = None
    remark: str = ""

    @property
    def old(self) -> ast.expr:
        """The site as the verifier takes it."""
        if isinstance(self.node, ast.BinOp | ast.Compare):
            return self.node
        if isinstance(self.node, ast.AugAssign):
            return ast.BinOp(self.node.target, self.node.op, self.node.value)
        head: ast.expr = full_name(self.offer.name)
        if self.receiver:
            head = ast.Attribute(self.receiver, self.offer.name.rpartition(".")[2], ast.Load())
        return ast.Call(head, self.call.args, self.call.keywords) if self.call else head


class Matcher:
    """Matches rules in one program, and holds the verifiers that matching and rewriting share.

    `first` is the matcher of the text as the user wrote it, if `program` is what a pass has made of that.
    """

    def __init__(self, program: Program, first: "Matcher | None" = None) -> None:
        self.program = program
        self._first = first or self
        self.options = program.options
        self._placeholders = Placeholders(program.scopes, self.options.project.exports, program.may_use)
        self._tensors: dict[Stage, TensorSources] = {}
        self._verifiers: dict[Stage, SiteVerifier | None] = {}
        self._migrated: dict[Stage, str | None] = {}

    def release(self) -> None:
        """Free the program. Nothing may use either afterwards."""
        for verifier in filter(None, self._verifiers.values()):
            verifier.release()
        self.program.release()
        vars(self).clear()

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.program)

    def verifier(self, stage: Stage) -> "SiteVerifier | None":
        """None for a project's own names and for a library with no models."""
        if stage not in self._verifiers:
            self._verifiers[stage] = None
            if library := stage.library:
                from codemods.verifying.sites import SiteVerifier, has_models

                if has_models(library.name):
                    self._verifiers[stage] = SiteVerifier(
                        self.program.tree,
                        self.program.scopes,
                        library.name,
                        library.old_version,
                        library.new_version,
                        self.options.assume_float,
                    )
        return self._verifiers[stage]

    def is_modelled(self, offer: Offer) -> bool:
        return (
            not (offer.rule.unmodelled and offer.stage.file.builtin)
            and self.verifier(offer.stage) is not None
        )

    def may_be_tensor(self, stage: Stage, node: ast.AST) -> bool:
        """False where `is_tensor` could not answer yes, which takes far longer to ask."""
        if stage not in self._tensors:
            self._tensors[stage] = TensorSources(self.program, partial(self._has_model, stage))
        return self._tensors[stage].may_give(node)

    def _has_model(self, stage: Stage, name: str) -> bool:
        verifier = self.verifier(stage)
        return verifier is None or verifier.has_model(name)

    def is_tensor(self, stage: Stage, node: ast.expr) -> bool | None:
        verifier = self.verifier(stage)
        return verifier.receiver(node) if verifier and is_from_source(node) else None

    def conditions(self, site: Site) -> Conditions:
        return Conditions(
            site.bound or Bound({}),
            self.program.scopes,
            lambda node: self.is_tensor(site.offer.stage, node),
            site.node if site.place is site.node and isinstance(site.node, ast.expr) else None,
            self.program.mentions,
            self._placeholders,
        )

    def select(
        self, entry: Entry, chain: list[ast.expr], parent: ast.AST | None, place: ast.AST | None = None
    ) -> Site | None:
        """The site at a reference, if there is one. With `place`, the reference is part of a replacement."""
        for group in entry.groups:
            for offer in group:
                site = self._at(offer, chain, parent, place)
                if self.matches(site):
                    return site if self.needs_change(site) else self._keywords(entry, chain, parent, place)
            for offer in group:
                site = self._at(offer, chain, parent, place)
                if self._matches_loosely(site):
                    return site if self.needs_change(site) else None
        if entry.missing:
            return self._at(entry.missing, chain, parent, place)
        return self._keywords(entry, chain, parent, place)

    @cached_property
    def operator_offers(self) -> dict[Any, list[Offer]]:
        """By the type of the operator's node."""
        offers: dict[Any, list[Offer]] = {}
        for file in self.program.catalog.files:
            for rule, old in file.operators if file.operators and self.program.uses(file) else ():
                offer = Offer(self.program.catalog.stage(file, file.library or ""), rule, old, old, old)
                offers.setdefault(parse_pattern(old).operator, []).append(offer)
        return offers

    def at_operator(self, node: ast.AST, place: ast.AST) -> Site | None:
        """`node` may be of any kind."""
        at: Any = node
        op = at.ops[0] if type(node) is ast.Compare and len(at.ops) == 1 else getattr(node, "op", None)
        for offer in self.operator_offers.get(type(op), ()):
            # Most operators have no tensor for an operand, which is the quickest thing to see.
            is_cheap = node is place and offer.rule.changed is Change.PROVED and not offer.rule.surely_old
            operands = children(node)
            if is_cheap and not any(self.may_be_tensor(offer.stage, each) for each in operands):
                continue
            site = Site(offer, node, node, place)
            if isinstance(node, ast.AugAssign):
                site.hold = "this form works in place, which no expression can replace"
            if self.matches(site) and self.needs_change(site):
                return site
        return None

    def matches(self, site: Site) -> bool:
        """Whether the rule's `old` and conditions fit. Fills in the site's arguments."""
        rule, call = site.offer.rule, site.call
        if rule.attribute and site.receiver:
            site.bound = bind(_RECEIVER, [site.receiver], [])
            return True
        if rule.starred and not self._is_starred_builtin(site.head):
            return False
        pattern = parse_pattern(site.offer.old)
        if pattern.signature is None:
            return bool(rule.new) or not (rule.keywords or rule.drop) or self._passes_old_keyword(site)
        match site.node:
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                site.bound = bind(pattern.signature, [left, right], [])
            case ast.AugAssign(left, _, right):
                site.bound = bind(pattern.signature, [left, right], [])
            case _ if call:
                args = [site.receiver, *call.args] if site.receiver else call.args
                site.bound = bind(pattern.signature, args, call.keywords)
        if site.bound is None:
            return False
        if site.bound.hidden:
            site.is_open = True
        conditions = self.conditions(site)
        if rule.unless and conditions.holds(rule.unless):
            return False
        applies = conditions.holds(rule.when) if rule.when else True
        if applies is None and site.is_open and not (rule.new or rule.results or site.offer.gone):
            return False  # with nothing to write, a keyword that may or may not be there is no news
        if applies is None or (site.is_open and not site.offer.is_retired):
            if not (self.options.migrate or (site.offer.gone and not site.doubt)):
                return False
            if applies is None and not self.is_modelled(site.offer):
                site.doubt = f"it is not known whether `{rule.when}` holds here"
        return applies is not False

    def needs_change(self, site: Site) -> bool:
        """False for code that is right under the new version already, or may be and must be trusted."""
        offer, rule = site.offer, site.offer.rule
        if offer.gone or self._is_refused(site):
            return True
        if rule.migrate_only and not self.options.migrate:
            return False
        if rule.changed is None:
            return bool(rule.deprecated) or not (offer.keeps_name and self._is_unchanged(site))
        if rule.surely_old and site.bound and self.conditions(site).holds(rule.surely_old):
            return True
        is_built = site.place is not site.node
        if not (self.options.migrate or is_built):
            return False
        if rule.changed is not Change.ALWAYS and not self._is_shown_to_differ(site):
            return False
        if rule.changed is Change.ALWAYS and self._is_unchanged(site):
            return False
        if not is_built and (sign := self._first._sign_of_migration(offer.stage)):
            site.hold = f"this is valid in both versions, and the file seems migrated already: {sign}"
        return True

    def _at(self, offer: Offer, chain: list[ast.expr], parent: ast.AST | None, place: ast.AST | None) -> Site:
        if len(offer.rest) >= len(chain):
            offer = offer.deeper(len(offer.rest) - len(chain) + 1)
        head = chain[-1 - len(offer.rest)]
        site = Site(offer, head, head, place or head)
        if isinstance(parent, ast.Call) and not offer.rest:
            if parent.func is head:
                site.node, site.call, site.place = parent, parent, place or parent
            elif (
                parent.args[:1] == [head]
                and self.program.scopes.qualified(parent.func) == "functools.partial"
            ):
                site.partial = ast.Call(head, parent.args[1:], [*parent.keywords, ast.keyword(None, head)])
        return site

    def _is_starred_builtin(self, node: ast.AST) -> bool:
        """Whether a library's name is reached through a star import, which then hides a builtin."""
        if not (isinstance(node, ast.Name) and is_from_source(node)):
            return False
        return hasattr(builtins, node.id) and not self.program.scopes.bindings(node)

    def _passes_old_keyword(self, site: Site) -> bool:
        rule, call = site.offer.rule, site.call or site.partial
        passed = {keyword.arg for keyword in call.keywords} if call else set()
        if not passed.isdisjoint((*dict(rule.keywords), *rule.drop)):
            return True
        return bool(site.call) and None in passed and self.options.migrate and not site.offer.gone

    def _matches_loosely(self, site: Site) -> bool:
        """A signature rule also speaks for references to its name that are no calls, or that do not fit."""
        offer, rule = site.offer, site.offer.rule
        if "(" not in offer.old:
            return False
        if site.call:
            site.misfit = f"the call does not fit the rule, which is for {offer.old}"
            return offer.gone or (offer.is_retired and offer.stage.new is None)
        if rule.when and not self.is_modelled(offer):
            site.doubt = f"the rule is for calls where `{rule.when}` holds"
        return offer.is_retired or (rule.changed is Change.ALWAYS and not rule.when)

    def _keywords(
        self, entry: Entry, chain: list[ast.expr], parent: ast.AST | None, place: ast.AST | None
    ) -> Site | None:
        """A site for a keyword that the target version does not take."""
        offer = entry.keywords
        if not (offer and isinstance(parent, ast.Call) and parent.keywords):
            return None
        site = self._at(offer, chain, parent, place)
        call = site.call or site.partial
        names = (
            [name for name in call_shape(call)[1] if offer.stage.has_dropped(offer.name, name)]
            if call
            else []
        )
        site.remark = ", ".join(names)
        return site if names else None

    def _is_refused(self, site: Site) -> bool:
        """Whether the target version refuses the call, which must then be of the old version."""
        target, call = site.offer.stage.target, site.call or site.partial
        return bool(call and target and not site.receiver and lack_in(target, site.offer.name, call))

    def _is_unchanged(self, site: Site) -> bool:
        verifier = self.verifier(site.offer.stage) if self.is_modelled(site.offer) else None
        return bool(verifier and verifier.proves(site.place, site.old, site.old, site.offer.rule.facts))

    @cached_property
    def _narrow_tensors(self) -> NarrowSources:
        return NarrowSources(self.program, lambda name: True)

    def _is_shown_to_differ(self, site: Site) -> bool:
        stage = site.offer.stage
        verifier = self.verifier(stage)
        if not (verifier and site.bound):
            return False
        operands = site.bound.passed.values()
        if site.offer.rule.changed is Change.CERTAIN:
            is_narrow = site.place is site.node and any(map(self._narrow_tensors.may_give, operands))
            if results := is_narrow and verifier.certain_difference(site.place, site.old):
                site.remark = "Here it gave {}, and now gives {}.".format(*results)
            return bool(results)
        # What a replacement computes may well be a tensor, and would be seen as one in a second run.
        is_built = any(
            isinstance(each, ast.Call | ast.Subscript) and not is_from_source(each) for each in operands
        )
        known = (self.is_tensor(stage, each) for each in operands if self.may_be_tensor(stage, each))
        if not (is_built or any(known)):
            return False
        old = site.old
        if verifier.proves(site.place, old, old):
            return False
        judgement = verifier.judge(site.place, old, old)
        if witness := judgement.witness:
            site.remark = f"Here it gave {witness.old}, and now gives {witness.new}."
        return judgement.verdict in (Verdict.DIFFERENT, Verdict.SAME_SHAPES)

    def _sign_of_migration(self, stage: Stage) -> str | None:
        """A name or call in the program that only the new version has, or else a sign around it."""
        if stage not in self._migrated:
            self._migrated[stage] = None
            program = self.program
            places: list[tuple[ast.alias | ast.expr, str]] = [
                (each.alias, each.name) for each in program.imports
            ]
            places += [(each.chain[-1], each.name) for each in program.references]
            for node, written in places:
                name, parent = program.catalog.unaliased(written), program.scopes.parent(node)
                call = parent if isinstance(parent, ast.Call) and parent.func is node else node
                is_sign = stage.is_new(name, call) or is_among(name, stage.file.migrated)
                is_sign = is_sign or (call is not node and self._is_surely_new(stage, written, call))
                if (
                    is_sign
                    and not self._is_starred_builtin(node)
                    and self.guards.of(node, written) is Guard.NONE
                ):
                    self._migrated[stage] = f"it uses {written} as on line {node.lineno}"
                    break
            else:
                self._migrated[stage] = sign_in_project(program, stage)
        return self._migrated[stage]

    def _is_surely_new(self, stage: Stage, name: str, call: ast.AST) -> bool:
        """Where a rule can tell an old call by `surely_old`, its `unless` tells a new one."""
        entry = self.program.catalog.entry(name)
        if not (entry and isinstance(call, ast.Call)):
            return False
        for offer in (offer for group in entry.groups for offer in group):
            rule = offer.rule
            if offer.stage is stage and not offer.rest and rule.changed and rule.unless and rule.surely_old:
                site = self._at(offer, [call.func], call, None)
                if not self.matches(site) and site.bound:
                    conditions = self.conditions(site)
                    if conditions.holds(rule.unless) and not conditions.holds(rule.surely_old):
                        return True
        return False
