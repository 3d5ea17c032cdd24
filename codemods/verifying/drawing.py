"""The two op graphs as steps for a report to draw."""

from codemods.shapes.context import InferenceContext
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.terms import Term
from codemods.shapes.values import Many, Tensor, Value, describe, leaves
from codemods.verdicts import Graphs, Step
from codemods.verifying.lifting.entry import Outcome
from codemods.verifying.proof import Attempt

_MOST_STEPS = 200
_LONGEST_LABEL = 40


def _tensors(outcome: Outcome | None) -> list[Tensor]:
    """The tensors that the results are made from, each after its inputs."""
    results = [*outcome.run.escaped, *leaves(outcome.value)] if outcome else []
    results = [leaf.element if isinstance(leaf, Many) else leaf for leaf in results]
    ordered: dict[Term, Tensor] = {}
    stack = [(tensor, False) for tensor in reversed(results) if isinstance(tensor, Tensor)]
    while stack:
        tensor, is_ready = stack.pop()
        if is_ready:
            ordered.setdefault(tensor.term, tensor)
        elif tensor.term not in ordered:
            stack += [(tensor, True), *((part, False) for part in reversed(tensor.inputs))]
    return list(ordered.values())[:_MOST_STEPS]


def _label(tensor: Tensor, outcome: Outcome) -> str:
    if tensor.op == "Input":
        is_parameter = tensor.term.op == "parameter"
        return str(tensor.term.args[0]) if is_parameter else outcome.run.labels.get(tensor.term, "operand")
    shown: list[Value] = [a for a in tensor.attrs if a is not False and not isinstance(a, ShapeHandle | Term)]
    label = " ".join([tensor.op, *map(describe, shown)])
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 3] + "..."


def _steps(outcome: Outcome | None, other: Outcome | None, context: InferenceContext) -> list[Step]:
    tensors, theirs = _tensors(outcome), {tensor.term for tensor in _tensors(other)}
    places = {tensor.term: place for place, tensor in enumerate(tensors)}
    with context.active():
        return [
            Step(
                _label(x, outcome),
                describe(x),
                tuple(places[i.term] for i in x.inputs),
                x.line,
                x.term in theirs,
            )
            for x in tensors
            if outcome
        ]


def graphs(tried: Attempt) -> Graphs:
    old, new = _steps(tried.old, tried.new, tried.context), _steps(tried.new, tried.old, tried.new_context)
    if tried.new is None:
        new = [Step("raises", tried.failure, (), tried.new_context.line, shared=False)]
    return Graphs(tuple(old), tuple(new))
