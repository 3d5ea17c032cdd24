"""What is known about the operands of a site, from the code around it."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from codemods.shapes.context import InferenceContext
from codemods.shapes.values import Value
from codemods.verifying.lifting.entry import Host, Lifter
from codemods.verifying.lifting.machine import OutOfBudget, Visit
from codemods.verifying.lifting.module import FunctionNode, Module
from codemods.verifying.proof import FAILURES
from codemods.verifying.versions import Versions

_STEPS = 10_000
_STEPS_A_LINE = 100
# A second run doubles the cost, and seldom changes an answer.
_STEPS_FOR_TWO_RUNS = 500
_MOST_CALLERS = 8
_MOST_RUNS = 5


@dataclass(frozen=True, eq=False)
class Facts:
    """One run of a function on the old version."""

    host: Host
    context: InferenceContext
    run: Lifter

    def visits(self, node: ast.AST) -> Sequence[Visit]:
        return (self.run.visits or {}).get(node, ())


class Surroundings:
    """Gathers facts for one module, without repeating a run."""

    def __init__(self, module: Module, versions: Versions) -> None:
        self.module, self.versions = module, versions
        self._facts: dict[Host, tuple[list[Facts | None], Iterator[Facts | None]]] = {}

    def host(self, node: ast.AST) -> Host:
        scope = self.module.scopes.scope_of(node)
        while not isinstance(scope.node, Host):
            assert scope.parent
            scope = scope.parent
        return scope.node

    def lifter(self, host: Host, inputs: Mapping[str, Value], failed: set[ast.AST]) -> Lifter:
        last = host.body[-1] if isinstance(host, ast.Module) else host
        lines = (last.end_lineno or 0) - getattr(host, "lineno", 0)
        run = Lifter(self.module, self.versions, self.versions.old, _STEPS + _STEPS_A_LINE * lines)
        run.visits, run.inputs, run.failed = {}, inputs, set(failed)
        return run

    def owner(self, host: Host) -> ast.ClassDef | None:
        parent = self.module.scopes.parent(host)
        return parent if isinstance(parent, ast.ClassDef) else None

    def facts(self, host: Host, runs: int = 2) -> Facts | None:
        """From one run, or from a second, which knows from its start what the code needs later."""
        if host not in self._facts:
            self._facts[host] = [], self._gather(host)
        found, more = self._facts[host]
        while len(found) < runs:
            found.append(next(more, None))
        return found[runs - 1]

    def release(self) -> None:
        """Free the runs, which are cyclic."""
        for found, _ in self._facts.values():
            for facts in filter(None, found):
                vars(facts.run).clear()
        self._facts.clear()

    def _gather(self, host: Host) -> Iterator[Facts | None]:
        """The facts of the first clean run, then those of the second in a row.

        A call that fails may be written for the new version already. What it seemed to need is then wrong, so
        the runs start again with that call as an opaque one.
        """
        context, failed, clean, given = self.versions.context(), set[ast.AST](), 0, 0
        for _ in range(_MOST_RUNS):
            context, run = context.rerun(), self.lifter(host, {}, failed)
            budget = run.budget
            try:
                with context.active():
                    run.lift(host, self.owner(host))
            except (*FAILURES, OutOfBudget):
                return
            if run.failed != failed:
                context, failed, clean = self.versions.context(), run.failed, 0
                continue
            is_worth_another = (
                context.learned or context.roles
            ) and budget - run.budget <= _STEPS_FOR_TWO_RUNS
            clean = clean + 1 if is_worth_another else 2
            for _ in range(given, clean):
                given += 1
                yield Facts(host, context, run) if all(run.arms.values()) else None

    def from_callers(self, host: Host) -> list[Facts | None]:
        """Runs of the functions that call a private one, if they follow every use of it in this module."""
        runs = list(map(self.facts, self._callers(host)))
        name = getattr(host, "name", "")
        return [] if any(facts and name in facts.run.relied_on for facts in runs) else runs

    def _callers(self, host: Host) -> list[Host]:
        scopes = self.module.scopes
        if not isinstance(host, FunctionNode) or host.decorator_list or not host.name.startswith("_"):
            return []
        if scopes.parent(host) is not self.module.tree or len(scopes.lookup(host.name, scopes.module)) != 1:
            return []
        uses = [use for scope in scopes.walk() for use in scope.loads.get(host.name, ())]
        if not all(isinstance(call := scopes.parent(use), ast.Call) and call.func is use for use in uses):
            return []
        found = list(dict.fromkeys(map(self.host, uses)))
        return found if len(found) <= _MOST_CALLERS and host not in found else []
