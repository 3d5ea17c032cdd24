"""Run pieces of code on a real library, in its own interpreter, and compare what two versions give."""

import ast
import builtins
import cmath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Any

from codemods.authoring.interpreters import run_probe
from codemods.errors import UsageError
from codemods.syntax.nodes import bound_name, dotted

# The names that examples and call templates may use without importing them.
USUAL_IMPORTS = {
    "np": "import numpy as np",
    "tf": "import tensorflow as tf",
    "nn": "from torch import nn",
    "F": "import torch.nn.functional as F",
    "jnp": "import jax.numpy as jnp",
    "K": "from keras import backend as K",
    "fluid": "import paddle.fluid as fluid",
}
FILLS = ("signed", "positive", "unit", "sorted", "definite")
_TENSOR = re.compile(rf"\b(bool|(?:u?int|float|complex)\d+)\[([\d, ]*)\](?: +({'|'.join(FILLS)}|below \d+))?")
_PARSING = Lock()  # `ast.parse` can fail in Python 3.11 if two threads are in it
_TOLERANCES = {"float16": 2e-2, "bfloat16": 5e-2, "float64": 1e-7, "complex128": 1e-7}
_SINGLE_PRECISION = 1e-3


@dataclass(frozen=True, slots=True)
class Tensor:
    """An input with seeded values. `fill` is one of FILLS, or `below N` for integers from 0 up to N."""

    shape: tuple[int, ...]
    dtype: str
    fill: str = "signed"

    def __repr__(self) -> str:
        fill = "" if self.fill == "signed" else f" {self.fill}"
        return f"{self.dtype}[{','.join(map(str, self.shape))}]{fill}"

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True, slots=True)
class Trial:
    """Code and its inputs: tensors, literals, and lists or tuples of them.

    The result is the last statement's value if it is an expression, else the variables in `observed`.
    A free name with attributes is imported, so `numpy.linalg.norm(x)` needs no import statement.
    So is whatever the names in `reached` need.
    """

    code: str
    inputs: Mapping[str, object] = field(default_factory=dict)
    seed: int = 0
    observed: tuple[str, ...] = ()
    reached: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Leaf:
    """One value of a flattened result. `values` holds real and imaginary parts in turn."""

    kind: str
    shape: tuple[int, ...] | None
    dtype: str | None
    values: Sequence[float] | None

    def __str__(self) -> str:
        return self.kind if self.shape is None else repr(Tensor(self.shape, self.dtype or "?"))


@dataclass(frozen=True, slots=True)
class Result:
    error: str | None = None
    leaves: tuple[Leaf, ...] = ()
    is_random: bool = False

    def __str__(self) -> str:
        return self.error or ", ".join(map(str, self.leaves)) or "nothing"


def parse_input(text: str) -> object:
    """Read `float32[2,3]`, `int64[4] below 3`, a Python literal, or a list or tuple of those."""
    tensors: list[Tensor] = []

    def set_aside(match: re.Match[str]) -> str:
        shape = tuple(int(size) for size in match[2].replace(",", " ").split())
        tensors.append(Tensor(shape, match[1], match[3] or "signed"))
        return f"_{len(tensors) - 1}"

    def build(node: ast.expr) -> object:
        match node:
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name) and int(name[1:]) < len(tensors):
                return tensors[int(name[1:])]
            case ast.List(elts=items):
                return [build(item) for item in items]
            case ast.Tuple(elts=items):
                return tuple(build(item) for item in items)
        return ast.literal_eval(node)

    try:
        return build(ast.parse(_TENSOR.sub(set_aside, text.strip()), mode="eval").body)
    except (SyntaxError, ValueError, TypeError) as error:
        raise ValueError(
            f"{text!r} is not a tensor such as float32[2,3], a literal, or a list of them"
        ) from error


def dotted_names(tree: ast.AST) -> Iterator[str]:
    """Each chain of attributes that starts at a name, and its prefixes."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and (parts := dotted(node)):
            yield ".".join(parts)


def bound_names(tree: ast.AST) -> set[str]:
    """The names that the code binds, in any scope."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(ctx=ast.Store()):
                names.add(node.id)
            case ast.alias():
                names.add(bound_name(node))
            case ast.arg():
                names.add(node.arg)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler() if (
                node.name
            ):
                names.add(node.name)
    return names


def encode_trial(trial: Trial) -> dict[str, Any]:
    """The trial as the worker takes it."""
    tree = ast.parse(trial.code)
    result = "[" + ", ".join(trial.observed) + "]"
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree_before = ast.Module(tree.body[:-1], [])
        statements, result = ast.unparse(tree_before), ast.unparse(last.value)
    else:
        statements = trial.code
    known = bound_names(tree).union(trial.inputs, vars(builtins))
    free = {name for name in dotted_names(tree) if name.partition(".")[0] not in known}
    return {
        "statements": statements,
        "result": result,
        "names": sorted(free.union(trial.reached)),
        "inputs": [(name, _encode_input(value)) for name, value in sorted(trial.inputs.items())],
        "seed": trial.seed,
    }


def _encode_input(value: object) -> dict[str, Any]:
    if isinstance(value, Tensor):
        return {"shape": value.shape, "dtype": value.dtype, "fill": value.fill.removeprefix("below ")}
    if isinstance(value, list | tuple):
        return {"items": [_encode_input(item) for item in value], "tuple": isinstance(value, tuple)}
    return {"literal": repr(value)}


def run_encoded(
    python: Path | str, library: str | None, cases: Sequence[dict[str, Any]], values: bool
) -> list[Any]:
    """The worker's answer to each case. A case that kills the interpreter fails, and a new one goes on."""
    answers: list[Any] = []
    while len(answers) < len(cases):
        request = {"library": library or "", "values": values, "cases": cases[len(answers) :]}
        run = run_probe(python, "worker", request)
        if not run.answers:
            raise UsageError(
                f"{python}: cannot load {library}: {run.failure or 'the interpreter gave no answer'}"
            )
        answers += run.answers[1:]
        if len(answers) < len(cases):
            answers.append({"error": f"the interpreter {run.failure or 'exited'}"})
    return answers


def _decode_leaves(leaves: Sequence[dict[str, Any]]) -> tuple[Leaf, ...]:
    return tuple(
        Leaf(
            leaf["kind"],
            tuple(leaf["shape"]) if "shape" in leaf else None,
            leaf.get("dtype"),
            leaf.get("values"),
        )
        for leaf in leaves
    )


def decode_result(answer: dict[str, Any]) -> Result:
    """A result is random if a second run departs from it by more than rounding."""
    first = Result(answer.get("error"), _decode_leaves(answer.get("leaves", ())))
    if "again" in answer and difference(first, Result(leaves=_decode_leaves(answer["again"]))):
        return replace(first, is_random=True)
    return first


def run_trials(
    python: Path | str, library: str | None, trials: Sequence[Trial], values: bool = True
) -> list[Result]:
    with _PARSING:
        cases = [encode_trial(trial) for trial in trials]
    return [decode_result(answer) for answer in run_encoded(python, library, cases, values)]


def difference(old: Result, new: Result) -> str | None:
    """How the new result departs from an old one that succeeded, beyond rounding."""
    if new.error or [str(leaf) for leaf in old.leaves] != [str(leaf) for leaf in new.leaves]:
        return f"old gives {old}; new gives {new}"
    if old.is_random != new.is_random:
        return f"only the {'old' if old.is_random else 'new'} values are random"
    for number, (before, after) in enumerate(zip(old.leaves, new.leaves, strict=True)):
        if old.is_random or before.values is None or after.values is None:
            continue
        is_exact = before.kind in ("int", "bool") or "int" in (before.dtype or "") or before.dtype == "bool"
        tolerance = 0 if is_exact else _TOLERANCES.get(before.dtype or "", _SINGLE_PRECISION)
        for index, (left, right) in enumerate(zip(before.values, after.values, strict=True)):
            # The claim covers finite values only.
            if cmath.isfinite(left) and not cmath.isclose(left, right, rel_tol=tolerance, abs_tol=tolerance):
                return f"element {index // 2} of result {number} was {left:.6g} and is {right:.6g}"
    return None
