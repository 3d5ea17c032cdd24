"""Proof by cases: run the old code, then the new, and split on an open question wherever they differ."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from codemods.shapes import handles
from codemods.shapes.context import Choice, InferenceContext, ShapeError, cases, narrow
from codemods.shapes.terms import Term, reachable, term
from codemods.shapes.values import TYPED, Tensor, Value, leaves, term_of
from codemods.verifying.lifting.entry import Outcome
from codemods.verifying.lifting.machine import OutOfBudget, Raised

# One side of a comparison. It runs in the current context, with values for some of its parameters.
Program = Callable[[Mapping[str, Value]], Outcome]
Goal = Callable[[Outcome], Term]

FAILURES = (ShapeError, Raised)
_MOST_PASSES = 4
_DEEPEST = 10
_DEEPEST_IF_OPAQUE = 3
_MOST_CASES = 600


@dataclass
class Attempt:
    """Both sides, run under the same assumptions. `new` is None where it raises."""

    context: InferenceContext
    old: Outcome
    new_context: InferenceContext
    new: Outcome | None
    failure: str = ""

    @property
    def is_transparent(self) -> bool:
        """Whether the old side computes from its parameters alone."""
        return not self.old.run.labels

    @property
    def may_show_a_difference(self) -> bool:
        """Whether other inputs could make the new side fail, or give results whose types are known."""
        if self.new is None or not all(self.new.run.arms.values()):
            return True
        with self.context.active():
            before, after = (
                [_type(leaf) if isinstance(leaf, TYPED) else None for leaf in leaves(side.value)]
                for side in (self.old, self.new)
            )
        return before != after or self.is_transparent or bool(self.new_context.learned and any(before))

    @property
    def roles(self) -> dict[Term, frozenset[str]]:
        """How the old side uses each unknown, or else the new."""
        return self.new_context.roles | {
            key: roles for key, roles in self.context.roles.items() if roles != {"operand"}
        }


@dataclass
class Proof:
    """`first` is the attempt without assumptions. Without one, `obstacle` says why nothing was compared."""

    holds: bool = False
    first: Attempt | None = None
    obstacle: str = ""
    arms: dict[tuple[int | None, bool], bool] = field(default_factory=dict)


def _structured(value: Value, leaf: Callable[[Value], Term]) -> Term:
    if isinstance(value, dict):
        return term("dict", *((term_of(key), _structured(item, leaf)) for key, item in value.items()))
    if isinstance(value, list | tuple):
        return term("sequence", *(_structured(item, leaf) for item in value))
    return leaf(value)


def same_values(outcome: Outcome) -> Term:
    return term("outcome", _structured(outcome.value, term_of), outcome.effects)


def _type(value: Value) -> Term:
    if isinstance(value, Tensor):
        return term("type", handles.shape_key(value.shape), term_of(value.dtype))
    return term_of(value)


def same_types(outcome: Outcome) -> Term:
    return term("outcome", _structured(outcome.value, _type), outcome.effects)


def settle(
    program: Program, context: InferenceContext, inputs: Mapping[str, Value], quick: bool = False
) -> tuple[InferenceContext, Outcome]:
    """Run old code until it teaches nothing new, so that what it needs at its end is known at its start.

    With `quick`, one run is enough for code that has a call without a model, which rules out a proof.
    """
    for _ in range(_MOST_PASSES):
        roles, context = context.roles, context.rerun()
        with context.active():
            outcome = program(inputs)
        is_settled = not context.learned and context.roles == roles
        if is_settled or (quick and outcome.run.is_unprovable):
            break
    return context, outcome


def attempt(old: Program, new: Program, context: InferenceContext, inputs: Mapping[str, Value]) -> Attempt:
    """Raises one of `FAILURES` if the old side does."""
    context, before = settle(old, context, inputs, quick=not inputs)
    check = context.rerun()
    try:
        with check.active():
            return Attempt(context, before, check, new(inputs))
    except FAILURES as failure:
        return Attempt(context, before, check, None, str(failure) or "it runs a `raise` statement")


def prove(old: Program, new: Program, context: InferenceContext, goal: Goal) -> Proof:
    """Show that wherever the old side succeeds, the new one does too and meets the goal."""
    proof, pending, succeeded = Proof(), [(context, 0)], False
    for _ in range(_MOST_CASES):
        if not pending:
            return _concluded(proof, succeeded)
        context, depth = pending.pop()
        try:
            tried = attempt(old, new, context, {})
        except FAILURES as failure:
            proof.obstacle = (
                proof.obstacle or f"the old code can never succeed: {str(failure) or 'it raises'}"
            )
            continue
        except OutOfBudget:
            proof.obstacle = "the code is too large or too intricate to follow"
            return proof
        proof.first = proof.first or tried
        for arm, works in tried.old.run.arms.items():
            proof.arms[arm] = works or proof.arms.get(arm, False)
        with tried.context.active():
            wanted = goal(tried.old)
            given = goal(tried.new) if tried.new else None
            if given is wanted and not tried.new_context.learned:
                succeeded = True
                continue
            deepest = _DEEPEST if tried.is_transparent or not tried.old.run.parameters else _DEEPEST_IF_OPAQUE
            sides = (wanted, given) if depth < deepest else (None, None)
            before, after = (reachable(side) if side else set() for side in sides)
            is_hopeless = depth >= deepest or (depth == 0 and _is_hopeless(before, after))
            questions = _questions(tried, before ^ after if given else set())
            split = not is_hopeless and next(filter(None, map(_cases, questions)), None)
        if not split:
            proof.obstacle = ""
            return proof
        pending += [(branch, depth + 1) for branch in _narrowed(tried.context, *split)]
    if not pending:
        return _concluded(proof, succeeded)
    proof.obstacle = "there are too many cases to go through"
    return proof


def _concluded(proof: Proof, succeeded: bool) -> Proof:
    """Code that always fails, or a branch that does, proves nothing: more likely it was misread."""
    dead = [line for (line, _), works in proof.arms.items() if not works]
    if dead and succeeded:
        proof.obstacle = f"a branch of the old code, at line {dead[0]}, can never succeed"
    elif succeeded:
        proof.holds, proof.obstacle = True, ""
    return proof


def _is_hopeless(before: set[Term], after: set[Term]) -> bool:
    """No case helps if the new side always raises, an op has no model, or a changed operator is unapplied."""
    if not after:
        return True
    terms = before | after
    meanings = {(key.op, key.args[0]) for key in terms if key.op.startswith("__") and callable(key.args[0])}
    return len(meanings) > len(dict(meanings)) or any(key.op == "unmodelled" for key in terms)


def _cases(question: Value) -> tuple[Choice[Value], list[frozenset[Value]]] | None:
    try:
        return cases(question) if isinstance(question, Choice) else None
    except ShapeError:
        return None


def _questions(tried: Attempt, apart: set[Term]) -> Iterator[Value]:
    """Open questions, those first that bear on the terms that only one graph has."""
    doubts = [*tried.context.doubts, *tried.new_context.doubts]
    yield from (doubt.question for doubt in doubts if doubt.subject in apart)
    for question in tried.new_context.learned:
        try:
            yield question()
        except ShapeError:
            continue
    if not tried.is_transparent and tried.old.run.parameters:
        return
    yield from (doubt.question for doubt in reversed(doubts))
    for leaf in leaves([tried.old.value, tried.new and tried.new.value]):
        if isinstance(leaf, Tensor):
            yield from (leaf.declared_dtype, handles.declared_rank(leaf.shape))


def _narrowed(
    context: InferenceContext, choice: Choice[Value], parts: list[frozenset[Value]]
) -> Iterator[InferenceContext]:
    for part in reversed(parts):
        branch = context.rerun()
        try:
            with branch.active():
                narrow(choice, part)
        except ShapeError:
            continue
        yield branch
