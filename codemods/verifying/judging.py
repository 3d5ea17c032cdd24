"""From a proof, or a failed one, to a verdict with its reason."""

from collections.abc import Callable

from codemods.shapes.terms import reachable
from codemods.shapes.values import describe
from codemods.verdicts import Graphs, Judgement, Step, Verdict, Witness
from codemods.verifying.drawing import graphs
from codemods.verifying.proof import Attempt, Proof, same_values
from codemods.verifying.witnesses import Found


def _result(tried: Attempt) -> str | None:
    with tried.context.active():
        text = describe(tried.old.value)
    return None if text in ("?", "None", "tensor[...]") else text


def equivalent(tried: Attempt) -> Judgement:
    return Judgement(Verdict.EQUIVALENT, "both give the same op graph", _result(tried), graphs=graphs(tried))


def different(found: Found) -> Judgement:
    witness = found.witness
    if found.attempt.new is None:
        reason = f"the new code raises: {found.attempt.failure}"
    else:
        reason = f"the old code gives {witness.old} and the new {witness.new}"
    return Judgement(Verdict.DIFFERENT, reason, None, witness, graphs(found.attempt), found.always)


def never_runs(cause: str, line: int | None = None) -> Judgement:
    witness = Witness((), "a result", f"an error: {cause}")
    where = Graphs((), (Step("raises", cause, (), line, shared=False),)) if line else None
    return Judgement(
        Verdict.DIFFERENT, f"the new code raises: {cause}", None, witness, where, always_wrong=True
    )


def unknowns(tried: Attempt, only_apart: bool) -> list[str]:
    """What the results depend on that the verifier cannot see into."""
    with tried.context.active():
        before = reachable(same_values(tried.old))
        after = reachable(same_values(tried.new)) if tried.new else set()
    labels = tried.old.run.labels | (tried.new.run.labels if tried.new else {})
    keys = before ^ after if only_apart else before | after
    return [label for key, label in labels.items() if key in keys]


def unproved(proof: Proof, shapes_agree: Callable[[], bool], hidden: list[str] | None = None) -> Judgement:
    """The verdict where there is neither a proof nor a witness. `hidden` are unknowns that feed the code."""
    tried = proof.first
    if tried is None or proof.obstacle:
        return Judgement(Verdict.UNDECIDED, proof.obstacle, graphs=graphs(tried) if tried else None)
    unmodelled = [*tried.old.run.unmodelled, *(tried.new.run.unmodelled if tried.new else ())]
    if not unmodelled and tried.new and tried.old.effects is tried.new.effects and shapes_agree():
        reason = "shapes and dtypes agree, but the op graphs differ, so values may"
        return Judgement(Verdict.SAME_SHAPES, reason, _result(tried), graphs=graphs(tried))
    apart = unknowns(tried, only_apart=True)
    causes = (
        [label for label in apart if "no model" in label]
        or hidden
        or apart
        or unknowns(tried, only_apart=False)
    )
    reason = (
        f"it depends on {causes[0]}"
        if causes
        else "the op graphs differ, and no small input shows a difference"
    )
    return Judgement(Verdict.UNDECIDED, reason, graphs=graphs(tried))
