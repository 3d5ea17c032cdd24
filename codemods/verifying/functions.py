"""Verifying two versions of a module, function by function."""

import ast
from collections.abc import Mapping
from dataclasses import replace

from codemods.libraries.registry import Api
from codemods.shapes.values import Value
from codemods.syntax.scopes import Scopes
from codemods.verdicts import FunctionResult, Judgement, Verdict
from codemods.verifying import judging
from codemods.verifying.lifting.calls import parameters_of
from codemods.verifying.lifting.entry import Host, Lifter, Outcome
from codemods.verifying.lifting.module import FunctionNode, Module
from codemods.verifying.proof import Program, prove, same_types, same_values
from codemods.verifying.versions import Versions, load_versions
from codemods.verifying.witnesses import Search

MODULE = "<module>"
_STEPS_A_RUN = 20_000
_STEPS_A_FUNCTION = 400_000
_MOST_CASES = 600
_ROUNDS = 80


class _Pair:
    """One function in both versions. All its runs draw on one budget."""

    def __init__(self, versions: Versions, shapes: Mapping[str, str]) -> None:
        self.versions, self.shapes = versions, shapes
        self.budget = _STEPS_A_FUNCTION
        self.relied_on: set[str] = set()

    def program(self, module: Module, api: Api, host: Host, owner: ast.ClassDef | None) -> Program:
        def run(inputs: Mapping[str, Value]) -> Outcome:
            allowed = min(_STEPS_A_RUN, self.budget)
            lifter = Lifter(module, self.versions, api, allowed)
            lifter.inputs, lifter.shapes, lifter.relied_on = inputs, self.shapes, self.relied_on
            try:
                return lifter.lift(host, owner)
            finally:
                self.budget -= allowed - lifter.budget

        return run

    def judge(self, old: Program, new: Program) -> Judgement:
        proof = prove(old, new, self.versions.context(), same_values, _MOST_CASES)
        if proof.holds and proof.first:
            return judging.equivalent(proof.first)
        if first := proof.first:
            self.budget = _STEPS_A_FUNCTION // 2
            search = Search(old, new, first.context, self.versions.context, first.old.run.parameters)
            if found := search.run(_ROUNDS):
                return judging.different(found)
        self.budget = _STEPS_A_FUNCTION // 2
        return judging.unproved(
            proof, lambda: prove(old, new, self.versions.context(), same_types, _MOST_CASES).holds
        )


def _signature(host: Host) -> object:
    if isinstance(host, ast.Module):
        return None
    spec = host.args
    required = len(spec.defaults), [default is None for default in spec.kw_defaults]
    return type(host), [parameter.arg for parameter in parameters_of(spec)], len(spec.args), required


def _has_code(tree: ast.Module) -> bool:
    declarations = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef)
    return any(
        not isinstance(node, declarations)
        and not isinstance(getattr(node, "value", None) if isinstance(node, ast.Expr) else None, ast.Constant)
        for node in tree.body
    )


def _missing_import(tree: ast.Module, api: Api) -> str | None:
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                name = api.spelled(name.removesuffix(".*"))
                if api.owns(name) and api.has(name) is False:
                    return f"{api} has no `{name}`, which line {node.lineno} imports"
    return None


def verify_modules(
    old_tree: ast.Module,
    new_tree: ast.Module,
    path: str,
    library: str,
    old_version: str | None,
    new_version: str | None,
    assume_float: bool = False,
    shapes: Mapping[str, str] | None = None,
) -> list[FunctionResult]:
    """A verdict for each function and method, matched by qualified name, and for the module's own code."""
    versions = load_versions(library, old_version, new_version, assume_float)
    modules = [_module(tree, api) for tree, api in ((old_tree, versions.old), (new_tree, versions.new))]
    hosts: list[dict[str, tuple[Host, ast.ClassDef | None]]] = [dict(module.functions) for module in modules]
    if _has_code(old_tree) or _has_code(new_tree):
        hosts = [{MODULE: (module.tree, None), **found} for module, found in zip(modules, hosts, strict=True)]
    broken = None if _missing_import(old_tree, versions.old) else _missing_import(new_tree, versions.new)
    judgements: dict[str, Judgement] = {}
    reliance: dict[str, set[str]] = {}
    for name in hosts[1] | hosts[0]:
        if name not in hosts[0] or name not in hosts[1]:
            side = "old" if name in hosts[0] else "new"
            judgements[name] = Judgement(Verdict.UNDECIDED, f"only the {side} code has it")
        elif broken:
            judgements[name] = judging.never_runs(broken)
        elif _signature(hosts[0][name][0]) != _signature(hosts[1][name][0]):
            judgements[name] = Judgement(Verdict.UNDECIDED, "its parameters have changed")
        else:
            pair = _Pair(versions, shapes or {})
            old = pair.program(modules[0], versions.old, *hosts[0][name])
            judgements[name] = pair.judge(old, pair.program(modules[1], versions.new, *hosts[1][name]))
            reliance[name] = pair.relied_on
    _spread_doubt(judgements, reliance)
    lines = {name: host.lineno for name, (host, _) in hosts[1].items() if isinstance(host, FunctionNode)}
    return [
        FunctionResult(path, name, lines.get(name, 1), judgement) for name, judgement in judgements.items()
    ]


def _module(tree: ast.Module, api: Api) -> Module:
    def provides(module: str, name: str) -> bool | None:
        return api.has(f"{module}.{name}") if api.owns(module) else None

    return Module(tree, Scopes(tree, provides))


def _spread_doubt(judgements: dict[str, Judgement], reliance: Mapping[str, set[str]]) -> None:
    """A proof that took another part of the module as unchanged stands only if that part is proved too."""
    doubtful = [name for name, judgement in judgements.items() if judgement.verdict is not Verdict.EQUIVALENT]
    for cause in doubtful:
        parts = set(cause.partition("#")[0].split("."))
        for name, relied_on in reliance.items():
            if judgements[name].verdict is Verdict.EQUIVALENT and parts & relied_on:
                reason = f"it depends on `{cause}`, which is not proved"
                judgements[name] = replace(judgements[name], verdict=Verdict.UNDECIDED, reason=reason)
                doubtful.append(name)
