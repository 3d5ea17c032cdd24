"""The replacements that a rule proposes at one site, in order."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from inspect import Signature
from typing import NamedTuple

from codemods.matching.arguments import bind
from codemods.matching.catalog import release
from codemods.matching.conditions import UNKNOWN, Conditions, literal_value
from codemods.matching.sites import Matcher, Site
from codemods.rewriting.effects import Effects
from codemods.rewriting.results import Results, ResultUse
from codemods.rewriting.templates import Defaults, Filler, Unfit, renamed_keywords
from codemods.rulebook.patterns import parse_expression, parse_pattern, parse_template
from codemods.rulebook.rules import Replacement, api_of
from codemods.syntax.nodes import built_nodes, full_name

Claim = tuple[ast.expr, ast.expr]


class Candidate(NamedTuple):
    """`new` would replace `node`, and is right if the two sides of each claim are the same.

    `rename` is set where only the name at the head of the site changes. `keep` is the one target that remains
    of an unpacking, and `then` pairs targets with the values that they get in statements after it.
    `sources` are the rule's replacements that it was made from.
    """

    node: ast.AST
    new: ast.expr
    claims: tuple[Claim, ...]
    since: str | None = None
    rename: str | None = None
    keep: ast.expr | None = None
    then: tuple[tuple[ast.Name, ast.expr], ...] = ()
    sources: tuple[Replacement, ...] = ()


class Proposer:
    """Builds the candidates of one site."""

    def __init__(self, matcher: Matcher, effects: Effects, results: Results, site: Site) -> None:
        self._obstacles: list[str] = []
        self._unmet: list[str] = []
        self._matcher = matcher
        self._effects = effects
        self._results = results
        self._site = site
        self._offer = site.offer
        self._rule = site.offer.rule
        self._old = site.old

    @property
    def obstacle(self) -> str | None:
        """Why a replacement could not be used. One that is meant for other calls comes last."""
        return next(filter(None, (*self._obstacles, *self._unmet)), None)

    def candidates(self) -> Iterator[Candidate]:
        site, rule = self._site, self._rule
        if site.misfit:
            if rule.new or rule.results:
                self._obstacles.append(site.misfit)
        else:
            use = self._results.use(site) if rule.fields else None
            if use and len(use.indices) == 1:
                yield from self._for_field(use)
            implied = [Replacement("self.$name" if site.receiver else self._offer.matched)]
            for replacement in rule.new or (implied if rule.keywords or rule.drop else []):
                for candidate in self._whole(replacement):
                    for each in self._with_use(candidate, replacement, use):
                        yield each._replace(sources=(replacement,))
            if use and len(use.indices) > 1:
                yield from self._for_all_fields(use)
            if rule.results and not rule.new and not use:
                self._obstacles.append("the whole result is used, and only its fields have replacements")
        if fallback := self._fallback():
            yield self._renamed(fallback, None)

    def _fallback(self) -> str | None:
        stage, name = self._offer.stage, self._offer.name
        if not (stage.file.fallback and stage.library and stage.new and self._rule.fallback):
            return None
        if (
            self._site.receiver
            or not name.startswith(stage.library.name + ".")
            or name.startswith(stage.file.fallback)
        ):
            return None
        fallback = stage.file.fallback + name.removeprefix(stage.library.name)
        return fallback if stage.new.has(fallback) is not False else None

    def _renamed(self, name: str, since: str | None) -> Candidate:
        call = self._site.call
        new = ast.Call(full_name(name), call.args, call.keywords) if call else full_name(name)
        return Candidate(self._site.node, new, ((self._old, new),), since, name)

    def _whole(self, replacement: Replacement) -> Iterator[Candidate]:
        """The candidates that stand for the site's own node."""
        site = self._site
        try:
            if replacement.when:
                is_bound = site.bound or "(" not in self._offer.old
                holds = self._matcher.conditions(site).holds(replacement.when) if is_bound else None
                if holds is False:
                    self._unmet.append(f"the replacement is for calls where `{replacement.when}` holds")
                    return
                if holds is None:
                    raise Unfit(f"it is not shown that `{replacement.when}` holds here")
            text = replacement.text.replace("$name", self._offer.matched.rpartition(".")[2])
            if self._is_name(text):
                yield self._by_name(text, replacement.since)
            else:
                for new in self._filled(replacement):
                    yield self._by_expression(new, replacement.since)
        except Unfit as unfit:
            self._obstacles += unfit.args

    def _is_name(self, text: str) -> bool:
        """Whether a replacement names the new API, as opposed to reading a parameter or its attribute."""
        if api_of(text) != text or text in ("None", "True", "False"):
            return False
        root, _, rest = text.partition(".")
        if root == "self":
            return bool(self._site.receiver and self._site.call) and rest.isidentifier()
        signature = parse_pattern(self._offer.old).signature
        return not (signature and root in signature.parameters)

    def _by_name(self, name: str, since: str | None) -> Candidate:
        site, rule = self._site, self._rule
        if hasattr(builtins, name):
            name = f"builtins.{name}"
        name += self._offer.name.removeprefix(self._offer.matched)
        call = site.call or site.partial
        passed = {keyword.arg for keyword in call.keywords} if call else set()
        touches_keywords = not passed.isdisjoint((*dict(rule.keywords), *rule.drop))
        if site.partial and touches_keywords:
            raise Unfit("`partial` is given a keyword that has changed")
        if site.call and None in passed and (rule.keywords or rule.drop):
            raise Unfit("`**` may hide a keyword that has changed")
        if not (site.receiver or touches_keywords):
            return self._renamed(name, since)
        if site.call is None:
            if not rule.attribute:
                raise Unfit("the method is not called here")
            return Candidate(site.node, full_name(name), ((self._old, full_name(name)),), since)
        function: ast.expr = full_name(name)
        args = site.call.args
        if site.receiver and name.startswith("self."):
            function = ast.Attribute(site.receiver, name.removeprefix("self."), ast.Load())
        elif site.receiver:
            args = [site.receiver, *args]
        new = ast.Call(function, args, renamed_keywords(site.call.keywords, rule))
        self._check_effects(new)
        return Candidate(site.node, new, ((self._old, new),), since)

    def _by_expression(self, new: ast.expr, since: str | None) -> Candidate:
        site = self._site
        if site.bound is None:
            # The rule gives a value for a name, so whatever is done with the name is done with that.
            if site.call:
                return Candidate(site.head, new, ((full_name(self._offer.name), new),), since)
        elif site.call and not site.receiver and isinstance(new, ast.Call) and isinstance(new.func, ast.Name):
            same_keywords = [(k.arg, k.value) for k in new.keywords] == [
                (k.arg, k.value) for k in site.call.keywords
            ]
            if new.args == site.call.args and same_keywords and "." in new.func.id:
                return self._renamed(new.func.id, since)
        return Candidate(site.node, new, ((self._old, new),), since)

    def _filled(self, replacement: Replacement) -> Iterator[ast.expr]:
        site, pattern = self._site, parse_pattern(self._offer.old)
        if site.is_open:
            raise Unfit("`*` or `**` in the call may hide an argument that matters")
        if site.bound is None and (
            pattern.signature or self._offer.name != self._offer.matched or site.imported
        ):
            raise Unfit("the replacement is an expression, and this is not a call" * (not site.imported))
        template, conditions = parse_template(replacement.text, pattern), self._matcher.conditions(site)
        is_modelled = self._matcher.is_modelled(self._offer)
        seen = set()
        for defaults in Defaults if is_modelled else [Defaults.DIFFERING]:
            filler = Filler(self._rule, conditions, self._effects, self._signature_of, defaults)
            new = filler.fill(template)
            if site.bound:
                self._check_effects(new)
                if not is_modelled:
                    self._check_nothing_vanishes(new, filler.tested, replacement)
            if (size := sum(1 for _ in built_nodes(new)) if filler.had_choice else 0) not in seen:
                seen.add(size)
                yield new
            if not filler.had_choice:
                break

    def _signature_of(self, name: str) -> Signature | None:
        stage = self._matcher.program.catalog.stage(self._offer.stage.file, name)
        return stage.new.signature(name) if stage.new else None

    def _arguments(self) -> Sequence[ast.expr]:
        site = self._site
        if site.call is None:
            return list(site.bound.passed.values()) if site.bound else []
        values = [*site.call.args, *(keyword.value for keyword in site.call.keywords)]
        return [site.receiver, *values] if site.receiver else values

    def _check_effects(self, new: ast.expr) -> None:
        if objection := self._effects.objection(self._arguments(), new):
            raise Unfit(f"the replacement is not safe here: {objection}")

    def _check_nothing_vanishes(self, new: ast.expr, tested: set[str], replacement: Replacement) -> None:
        """With no verifier to show that an argument had no effect, the rule must say so."""
        bound, rule = self._site.bound, self._rule
        assert bound is not None
        for condition in filter(None, (rule.when, replacement.when)):
            tested = tested | {
                node.id for node in ast.walk(parse_expression(condition)) if isinstance(node, ast.Name)
            }
        template = parse_template(replacement.text, parse_pattern(self._offer.old))
        used = {node.id for node in ast.walk(template) if isinstance(node, ast.Name)}
        others = (each.text for _, several in rule.results for each in several if replacement not in rule.new)
        for_other_fields = set(re.findall(r"\w+", " ".join(others)))
        kept = set(built_nodes(new))
        named = [*bound.passed.items(), *((keyword.arg or "**", keyword.value) for keyword in bound.options)]
        for name, argument in (*named, *(("*", each) for each in bound.rest)):
            if name in rule.drop or name in for_other_fields or not kept.isdisjoint(ast.walk(argument)):
                continue
            value = literal_value(argument)
            default = bound.default(name) if name in bound.parameters else None
            is_default = value is not UNKNOWN and default is not None and literal_value(default) == value
            is_fixed = value is not UNKNOWN or self._matcher.program.scopes.qualified(argument)
            if not (is_default or (is_fixed and name in tested | used)):
                raise Unfit(f"the replacement has no place for the argument `{name}`")

    def _for_field(self, use: ResultUse) -> Iterator[Candidate]:
        (index,) = use.indices
        for replacement in dict(self._rule.results).get(self._rule.fields[index], ()):
            for whole in self._whole(replacement):
                claims = ((use.field(self._old, index), whole.new),)
                if not use.targets:
                    yield Candidate(use.node, whole.new, claims, whole.since, sources=(replacement,))
                elif use.can_narrow:
                    yield whole._replace(claims=claims, keep=use.targets[index], sources=(replacement,))

    def _for_all_fields(self, use: ResultUse) -> Iterator[Candidate]:
        """`a, b = f(x)` as `a, b = g(x), h(x)`, with the last replacement of each field."""
        results, last = dict(self._rule.results), []
        for field in self._rule.fields:
            last += [(each, whole.new) for each in results.get(field, ()) for whole in self._whole(each)][-1:]
        sources, values = tuple(each for each, _ in last), [value for _, value in last]
        new = ast.Tuple(values, ast.Load())
        if len(values) == len(self._rule.fields) and not self._effects.objection(self._arguments(), new):
            since = [each.since for several in results.values() for each in several if each.since]
            claims = tuple((use.field(self._old, index), values[index]) for index in use.indices)
            yield Candidate(
                self._site.node, new, claims, max(since, key=release, default=None), sources=sources
            )
        else:
            self._obstacles.append("several fields of the result are used, and no replacement gives them all")

    def _with_use(
        self, whole: Candidate, replacement: Replacement, use: ResultUse | None
    ) -> Iterator[Candidate]:
        """Judge a replacement of the whole result on the fields that are used, each adjusted by `then`."""
        then = {self._rule.fields.index(field): text for field, text in replacement.then}
        if use is None:
            if then:
                self._obstacles.append("the result is used whole, and one of its fields has changed")
            else:
                yield whole
            return
        if not use.targets:
            (index,) = use.indices
            old = use.field(self._old, index)
            if index not in then:
                yield whole._replace(claims=((old, use.field(whole.new, index)),))
            if index in then or isinstance(use.node, ast.Attribute):
                new = self._adjusted(then, index, use.item(whole.new, index))
                yield Candidate(use.node, new, ((old, new),), whole.since)
            return
        if not then:
            yield whole
        adjusted = {index: use.targets[index] for index in use.indices if index in then}
        names = {index: target for index, target in adjusted.items() if isinstance(target, ast.Name)}
        if adjusted and not (use.can_extend and len(names) == len(adjusted)):
            self._obstacles.append("a field has changed, and no statement to adjust it can be added here")
        elif then or len(use.indices) < len(use.targets):
            claims = [
                (use.item(self._old, i), self._adjusted(then, i, use.item(whole.new, i))) for i in use.indices
            ]
            length = full_name("builtins.len")
            claims.append((ast.Call(length, [self._old], []), ast.Call(length, [whole.new], [])))
            steps = tuple(
                (name, self._adjusted(then, i, ast.Name(name.id, ast.Load()))) for i, name in names.items()
            )
            yield whole._replace(claims=tuple(claims), then=steps)

    def _adjusted(self, then: dict[int, str], index: int, value: ast.expr) -> ast.expr:
        if index not in then:
            return value
        signature = parse_pattern(f"then({self._rule.fields[index]})").signature
        bound = signature and bind(signature, [value], [])
        assert bound
        conditions = Conditions(bound, self._matcher.program.scopes, lambda node: None)
        filler = Filler(self._rule, conditions, self._effects, self._signature_of, Defaults.DIFFERING)
        return filler.fill(parse_expression(then[index]))
