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


def _tensors(results: list[Value]) -> list[Tensor]:
    """The tensors that the results are made from, each after its inputs."""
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


def _steps(own: list[Tensor], other: list[Tensor], outcome: Outcome, context: InferenceContext) -> list[Step]:
    theirs, places = {x.term for x in other}, {x.term: place for place, x in enumerate(own)}
    with context.active():
        return [
            Step(
                _label(x, outcome),
                describe(x),
                tuple(places[i.term] for i in x.inputs),
                x.line,
                x.term in theirs,
            )
            for x in own
        ]


def _results(outcome: Outcome) -> list[Value]:
    return [*outcome.run.escaped, *leaves(outcome.value)]


def graphs(tried: Attempt) -> Graphs:
    before = _tensors(_results(tried.old))
    if tried.new is None:
        wanted = {x.term for x in before}
        after = _tensors([x for x in tried.new_context.built if x.term in wanted])
        end = [Step("raises", tried.failure, (), tried.new_context.line, shared=False)]
    else:
        after, end = _tensors(_results(tried.new)), []
    new = _steps(after, before, tried.new or tried.old, tried.new_context)
    return Graphs(tuple(_steps(before, after, tried.old, tried.context)), (*new, *end))
