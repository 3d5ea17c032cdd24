"""Verifying one rewrite, on the expression that it replaces.

The cheapest argument is tried first: one object under two names; then a proof for any operands, which is
shared by all sites of that form; then a proof from the facts around the site.
"""

import ast
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from inspect import Parameter, signature
from operator import attrgetter
from typing import NamedTuple

from codemods.libraries.arguments import PRESUMED
from codemods.libraries.registry import Api, has_models
from codemods.shapes.context import START, InferenceContext, ShapeError, current
from codemods.shapes.terms import Term, reachable, term
from codemods.shapes.values import Fields, Named, Tensor, Unknown, Value, describe, leaves, term_of
from codemods.syntax.nodes import call_shape
from codemods.syntax.scopes import Scopes
from codemods.verdicts import Judgement, Verdict
from codemods.verifying import judging
from codemods.verifying.facts import Facts, Surroundings
from codemods.verifying.lifting.entry import Lifter, Outcome
from codemods.verifying.lifting.machine import Visit
from codemods.verifying.lifting.module import Module
from codemods.verifying.proof import Goal, Program, Proof, prove, same_types, same_values
from codemods.verifying.trials import Trial, applies_python, has_foreign_operand, trial_of, unknown_operands
from codemods.verifying.versions import Versions, load_versions, refuses
from codemods.verifying.witnesses import Found, Search, differ

__all__ = ["SiteVerifier", "has_models"]

_STEPS = 2_000
_MOST_VISITS = 24
_ROUNDS = 30
_STEPS_A_SEARCH = 8_000
_PASSED = attrgetter("arg", "value")
_ONE_OBJECT = Judgement(Verdict.EQUIVALENT, "both names are one op")


class _General(NamedTuple):
    """The outcome for any operands. Facts cannot make up for a missing model."""

    judgement: Judgement | None
    lacks_model: bool
    presumes: bool


_general_proofs: dict[Hashable, _General] = {}


class SiteVerifier:
    def __init__(
        self,
        tree: ast.Module,
        scopes: Scopes,
        library: str,
        old_version: str | None,
        new_version: str | None,
        assume_float: bool = False,
    ) -> None:
        self._module = Module(tree, scopes)
        self._versions = load_versions(library, old_version, new_version, assume_float)
        self._surroundings = Surroundings(self._module, self._versions)
        self._judged: dict[Hashable, Judgement | None] = {}

    def release(self) -> None:
        self._judged.clear()
        self._surroundings.release()
        vars(self._module).clear()

    def proves(self, site: ast.AST, old: ast.expr, new: ast.expr, facts: bool = True) -> Judgement | None:
        """The judgement `equivalent`, or None. Without `facts`, it must hold for any operands."""
        if _is_move(self._versions, old, new):
            return _ONE_OBJECT
        # What is refused is asked about again, for the reason.
        if (key := (site, old, new, facts)) not in self._judged:
            self._judged[key] = self._proves(site, old, new, facts)
        return self._judged[key]

    def _proves(self, site: ast.AST, old: ast.expr, new: ast.expr, facts: bool) -> Judgement | None:
        if isinstance(old, ast.Name) and isinstance(new, ast.Name) and self._versions.old.model(old.id):
            return self._as_functions(site, old, new)
        trial = trial_of(self._module.scopes, self._versions, site, old, new)
        general = self._in_general(trial)
        needs_facts = (
            general.presumes
            or applies_python(trial, self._module)
            or has_foreign_operand(trial, self._module.scopes)
        )
        if general.lacks_model or (general.judgement and not needs_facts):
            return general.judgement
        if not ((facts and trial.operands) or general.judgement):
            return None
        local = self._surroundings.facts(host := self._surroundings.host(site))
        proof = self._from_facts(trial, [local], same_values)
        if proof is None or local is None:
            return general.judgement
        if (
            not proof.holds
            and old is not new
            and any(key.op == "parameter" for key in _feeding(trial, local))
        ):
            proof = self._from_facts(trial, self._surroundings.from_callers(host), same_values) or proof
        return judging.equivalent(proof.first) if proof.holds and proof.first else None

    def judge(self, site: ast.AST, old: ast.expr, new: ast.expr) -> Judgement:
        if judgement := self.proves(site, old, new) or _absent(self._versions, new):
            return judgement
        trial = trial_of(self._module.scopes, self._versions, site, old, new)
        facts = self._surroundings.facts(self._surroundings.host(site))

        def proof_of(goal: Goal) -> Proof:
            return self._from_facts(trial, [facts], goal) or self._for_any_operands(trial, goal)

        proof, hidden = proof_of(same_values), None
        if facts and _rows(trial, facts) and not self._in_general(trial).lacks_model:
            feeding = _feeding(trial, facts)
            hidden = [label for key, label in facts.run.labels.items() if key in feeding]
            rounds = 1 if hidden else _ROUNDS
            if proof.first and (found := self._witness(trial, facts, feeding, proof.first.roles, rounds)):
                return judging.different(found)
        return judging.unproved(proof, lambda: proof_of(same_types).holds, hidden)

    def certain_difference(self, site: ast.AST, old: ast.expr) -> tuple[str, str] | None:
        """What unchanged code gave and now gives, if the facts alone show that they differ."""
        trial = trial_of(self._module.scopes, self._versions, site, old, old)
        facts = self._surroundings.facts(self._surroundings.host(site))
        proof = self._from_facts(trial, [facts], lambda _: START)
        if not (proof and (tried := proof.first)):
            return None
        with tried.context.active():
            if tried.new and not differ(tried.old.value, tried.new.value):
                return None
            return describe(tried.old.value), describe(
                tried.new.value
            ) if tried.new else f"an error: {tried.failure}"

    def has_model(self, name: str) -> bool:
        return self._versions.old.model(self._versions.old.spelled(name)) is not None

    def receiver(self, node: ast.expr) -> bool | None:
        """Whether the expression is shown to be one of the library's plain tensors, or shown not to be."""
        facts = self._surroundings.facts(self._surroundings.host(node), runs=1)
        answers = {_is_plain(visit.value) for visit in facts.visits(node)} if facts else set()
        return answers.pop() if len(answers) == 1 else None

    def _program(
        self, node: ast.expr, api: Api, values: Mapping[ast.expr, Value], epoch: Term | None = None
    ) -> Program:
        def run(_: Mapping[str, Value]) -> Outcome:
            lifter = Lifter(self._module, self._versions, api, _STEPS)
            lifter.given = dict(values.items())
            current().epoch = epoch or current().epoch
            return lifter.lift(node)

        return run

    def _prove(
        self,
        trial: Trial,
        values: Mapping[ast.expr, Value],
        context: InferenceContext,
        goal: Goal,
        epoch: Term | None = None,
    ) -> Proof:
        if goal is same_values:
            goal = _in_its_place(list(values.values()), self._versions.old.library.mutable)
        old = self._program(trial.old, self._versions.old, values, epoch)
        return prove(old, self._program(trial.new, self._versions.new, values, epoch), context, goal)

    def _for_any_operands(self, trial: Trial, goal: Goal) -> Proof:
        context = self._versions.context()
        with context.active():
            values = unknown_operands(trial)
        return self._prove(trial, values, context, goal)

    def _in_general(self, trial: Trial) -> _General:
        key = (self._versions, trial.form)
        if key not in _general_proofs:
            proof = self._for_any_operands(trial, same_values)
            first = proof.first
            sides = [first.old, first.new] if first else []
            names = [name for side in sides if side for name in side.run.unmodelled]
            lacks_model = any(
                not (self._versions.old.model(name) or self._versions.new.model(name)) for name in names
            )
            judgement = judging.equivalent(first) if proof.holds and first else None
            presumes = bool(first and any(PRESUMED in roles for roles in first.new_context.roles.values()))
            _general_proofs[key] = _General(judgement, lacks_model and not judgement, presumes)
        return _general_proofs[key]

    def _from_facts(self, trial: Trial, runs: Sequence[Facts | None], goal: Goal) -> Proof | None:
        """The proof for each evaluation of the site, up to the first that fails. None without facts."""
        proof = None
        for facts in runs:
            rows = facts and _rows(trial, facts)
            if not facts or not rows:
                return None
            for row in rows:
                context, last = self._versions.context(), list(row.values())[-1]
                context.known, context.roles = last.known, facts.context.roles
                proof = self._prove(
                    trial, {node: visit.value for node, visit in row.items()}, context, goal, last.epoch
                )
                if not proof.holds:
                    return proof
        return proof

    def _witness(
        self, trial: Trial, facts: Facts, feeding: set[Term], roles: dict[Term, frozenset[str]], rounds: int
    ) -> Found | None:
        """Search over the function's parameters, running it up to the site and then both expressions."""
        surroundings, budget = self._surroundings, _STEPS_A_SEARCH

        def program(node: ast.expr, api: Api) -> Program:
            def run(inputs: Mapping[str, Value]) -> Outcome:
                nonlocal budget
                lifter = surroundings.lifter(facts.host, inputs, facts.run.failed)
                lifter.budget = budget
                try:
                    with current().given():
                        lifter.lift(facts.host, surroundings.owner(facts.host))
                finally:
                    budget = lifter.budget
                rows = _rows(trial, replace(facts, run=lifter))
                if lifter.failed != facts.run.failed or not rows:
                    raise ShapeError("the function fails, or does not reach the site")
                return self._program(node, api, {key: visit.value for key, visit in rows[0].items()})({})

            return run

        with facts.context.active():
            parameters = {
                name: v for name, v in facts.run.parameters.items() if feeding & reachable(term_of(v))
            }
        known = facts.context.rerun()
        known.roles = roles
        old, new = program(trial.old, self._versions.old), program(trial.new, self._versions.new)
        return Search(old, new, known, self._versions.context, parameters).run(rounds, thorough=True)

    def _as_functions(self, site: ast.AST, old: ast.Name, new: ast.Name) -> Judgement | None:
        """A function that is passed on may be called in any way, so each way must be proved."""
        model = self._versions.old.model(old.id)
        assert model
        judgement = None
        for positional, keywords in _ways_to_call(list(signature(model).parameters.values())):
            values = {name: ast.Name(name) for name in (*positional, *keywords)}
            arguments: list[ast.expr] = [values[name] for name in positional]
            named = [ast.keyword(name, values[name]) for name in keywords]
            calls = [ast.Call(function, arguments, named) for function in (old, new)]
            form = (old.id, new.id, positional, keywords)
            if not (
                judgement := self._in_general(
                    Trial(site, calls[0], calls[1], list(values.values()), form)
                ).judgement
            ):
                return None
        return judgement


def _ways_to_call(parameters: list[Parameter]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    def names(*kinds: object, required: bool = False) -> tuple[str, ...]:
        return tuple(p.name for p in parameters if p.kind in kinds and (not required or p.default is p.empty))

    only, either, keyword = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    yield names(only, either, required=True), names(keyword, required=True)
    yield names(only, either), names(keyword)
    yield names(only), names(either, keyword)


def _is_move(versions: Versions, old: ast.expr, new: ast.expr) -> bool:
    if type(old) is ast.Call and type(new) is ast.Call:
        return (
            type(old.func) is ast.Name
            and type(new.func) is ast.Name
            and _is_moved_call(versions, old.func.id, new.func.id, *call_shape(new))
            and old.args == new.args
            and list(map(_PASSED, old.keywords)) == list(map(_PASSED, new.keywords))
            and not versions.may_refuse_iterators(new.args)
        )
    if type(old) is ast.Attribute and type(new) is ast.Attribute and type(old.value) is ast.Name:
        return old.attr == new.attr and "." in old.value.id and _is_move(versions, old.value, new.value)
    return type(old) is ast.Name and type(new) is ast.Name and versions.is_move(old.id, new.id)


@lru_cache(maxsize=4096)
def _is_moved_call(
    versions: Versions, old: str, new: str, count: int, keywords: tuple[str, ...], is_spread: bool
) -> bool:
    if not versions.is_move(old, new) or versions.shifts(old, new, count):
        return False
    return is_spread or not refuses(versions.new, new, count, keywords)


def _absent(versions: Versions, new: ast.expr) -> Judgement | None:
    """A replacement that names something the new version lacks is wrong whatever its operands are."""
    for node in ast.walk(new):
        if isinstance(node, ast.Name) and versions.new.owns(node.id) and versions.new.has(node.id) is False:
            return judging.never_runs(f"{versions.new} has no `{node.id}`")
    return None


def _rows(trial: Trial, facts: Facts) -> list[dict[ast.expr, Visit]]:
    """The operands' values at each evaluation of the site."""
    columns = [facts.visits(node) for node in trial.operands] or [facts.visits(trial.site)]
    if len({len(column) for column in columns}) != 1 or len(columns[0]) > _MOST_VISITS:
        return []
    nodes = trial.operands or [ast.Constant(None)]
    return [dict(zip(nodes, row, strict=True)) for row in zip(*columns, strict=True)]


def _feeding(trial: Trial, facts: Facts) -> set[Term]:
    """The terms that the operands are made from, without the side effects that merely came before."""
    with facts.context.active():
        operands = [term_of(visit.value) for row in _rows(trial, facts) for visit in row.values()]
    return reachable(*operands, stop=("effect",))


def _in_its_place(operands: Sequence[Value], mutable: bool) -> Goal:
    """Other code goes on with a site's result, so its container and the memory that it shares matter too."""
    held = {x.storage for x in leaves(operands) if isinstance(x, Tensor | Unknown)}

    def goal(outcome: Outcome) -> Term:
        value = outcome.value
        shared = [x.storage in held for x in leaves(value) if isinstance(x, Tensor | Unknown)]
        names = value.names if isinstance(value, Fields) else None
        return term("in place", term_of(value), outcome.effects, names, tuple(shared) if mutable else None)

    return goal


def _is_plain(value: Value) -> bool | None:
    if isinstance(value, Tensor):
        return None if value.assumed else True
    return None if isinstance(value, Unknown | Named) else False
