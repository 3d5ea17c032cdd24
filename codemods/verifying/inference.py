"""Shape inference for one expression on concrete inputs: what the differential tests compare with reality."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from codemods.shapes import handles
from codemods.shapes.context import Choice
from codemods.shapes.values import SCALARS, Tensor, Value, leaves
from codemods.syntax.scopes import Scopes
from codemods.verifying.lifting.entry import Lifter
from codemods.verifying.lifting.machine import OutOfBudget
from codemods.verifying.lifting.module import Module
from codemods.verifying.proof import FAILURES
from codemods.verifying.versions import load_versions
from codemods.verifying.witnesses import concrete

_STEPS = 20_000


@dataclass(frozen=True)
class TensorSpec:
    shape: tuple[int, ...]
    dtype: str


Spec = TensorSpec | list["Spec"] | object


@dataclass(frozen=True)
class Result:
    """None stands for what depends on values. A Python number has the shape () and no dtype."""

    shape: tuple[int | None, ...] | None
    dtype: str | None


@dataclass(frozen=True)
class Outcome:
    error: str | None
    results: tuple[Result, ...]
    modelled: bool
    apis: frozenset[str]


def _value(name: str, spec: Spec) -> Value:
    if isinstance(spec, list | tuple):
        return type(spec)(_value(f"{name}[{place}]", item) for place, item in enumerate(spec))
    return concrete(name, spec.shape, spec.dtype) if isinstance(spec, TensorSpec) else spec


def _result(value: Value) -> Result:
    if not isinstance(value, Tensor):
        return Result(() if isinstance(value, (*SCALARS, Choice)) else None, None)
    dims = handles.known_dims(value.shape)
    shape = None if dims is None else tuple(dim if isinstance(dim, int) else None for dim in dims)
    return Result(shape, value.dtype if isinstance(value.dtype, str) else None)


def infer(expression: str, inputs: Mapping[str, Spec], library: str, version: str) -> Outcome:
    """The expression uses full dotted names, and the inputs as variables."""
    body = ast.parse(expression, mode="eval").body
    roots = {
        node.value.id
        for node in ast.walk(body)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
    }
    modules = "".join(f"import {root}\n" for root in sorted(roots - inputs.keys()))
    tree = ast.parse(f"{modules}def f({', '.join(inputs)}):\n    return {expression}")
    function = tree.body[-1]
    assert isinstance(function, ast.FunctionDef)
    versions = load_versions(library, version, version)
    run = Lifter(Module(tree, Scopes(tree)), versions, versions.new, _STEPS)
    error, results = None, tuple[Result, ...]()
    with versions.context().active():
        run.inputs = {name: _value(name, spec) for name, spec in inputs.items()}
        try:
            results = tuple(map(_result, leaves(run.lift(function).value)))
        except FAILURES as failure:
            error = str(failure) or "raises"
        except OutOfBudget:
            run.unmodelled.append("")
    models = versions.new.library.models.get(versions.new.tested, {})
    spelled = {node.attr for node in ast.walk(body) if isinstance(node, ast.Attribute)}
    used = {name for name, model in models.items() if model in run.caller.used}
    apis = {name for name in used if name.rpartition(".")[2] in spelled or name.endswith("__")}
    return Outcome(error, results, not run.unmodelled and not run.caller.undetermined, frozenset(apis))
