"""What the verifier answers."""

from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    EQUIVALENT = "equivalent"
    UNMODELLED = "unmodelled"
    SAME_SHAPES = "same-shapes"
    UNDECIDED = "undecided"
    DIFFERENT = "different"

    @property
    def is_written(self) -> bool:
        """Whether a rewrite with this verdict is written without `--unsafe-fixes`."""
        return self in (Verdict.EQUIVALENT, Verdict.UNMODELLED)


class Witness(NamedTuple):
    """Inputs on which the old and the new code part, such as `x: float32[2,3]`, and what each gives."""

    inputs: tuple[tuple[str, str], ...]
    old: str
    new: str


class Step(NamedTuple):
    """One node of an op graph. `inputs` index earlier steps; `shared`: the other graph has it too."""

    label: str
    result: str
    inputs: tuple[int, ...]
    line: int | None
    shared: bool


class Graphs(NamedTuple):
    """The old and the new op graph, in execution order. They part at the first step that is not shared."""

    old: tuple[Step, ...]
    new: tuple[Step, ...]


class Judgement(NamedTuple):
    """A verdict with its grounds. `result` is the shape and dtype that both sides give, where they agree."""

    verdict: Verdict
    reason: str
    result: str | None = None
    witness: Witness | None = None
    graphs: Graphs | None = None
    always_wrong: bool = False


class FunctionResult(NamedTuple):
    """The verdict on one function of a pair of files. `line` is that of its `def` in the new file."""

    path: str
    name: str
    line: int
    judgement: Judgement
