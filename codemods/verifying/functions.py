"""Verifying two versions of a module, function by function."""

import ast
from collections import defaultdict
from collections.abc import Mapping

from codemods.libraries.registry import Api
from codemods.shapes.values import Value
from codemods.syntax.scopes import Scopes
from codemods.verdicts import FunctionResult, Judgement, Verdict
from codemods.verifying import judging
from codemods.verifying.lifting.calls import parameters_of
from codemods.verifying.lifting.entry import Host, Lifter, Outcome
from codemods.verifying.lifting.machine import Absent, OutOfBudget
from codemods.verifying.lifting.module import MODULE, FunctionNode, Module
from codemods.verifying.outlines import missing_import, outline
from codemods.verifying.proof import FAILURES, Goal, Program, Proof, prove, same_types, same_values
from codemods.verifying.versions import Versions, load_versions
from codemods.verifying.witnesses import Search

__all__ = ["MODULE", "verify_modules"]

_STEPS_A_RUN = 6_000
_STEPS_A_STAGE = 20_000
_STEPS_A_SEARCH = 12_000
_STEPS_IF_OPAQUE = 3_000
_STEPS_IF_OPAQUE_AND_CLOSED = 6_000  # without parameters, as in a test, there are fewer cases but longer runs
_STEPS_A_GLANCE = 600  # with opaque calls, a longer search seldom finds more
_ROUNDS = 80
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_UNCHANGED = Judgement(Verdict.EQUIVALENT, "both make the same calls to the same ops")


class _Side:
    def __init__(self, tree: ast.Module, api: Api) -> None:
        def provides(module: str, name: str) -> bool | None:
            return api.has(f"{module}.{name}") if api.owns(module) else None

        self.api = api
        self.module = Module(tree, Scopes(tree, provides))
        self.hosts: dict[str, tuple[Host, ast.ClassDef | None]] = {
            MODULE: (tree, None),
            **self.module.functions,
        }
        self.broken = next(filter(None, (missing_import(node, api) for node in tree.body)), None)

    def ancestry(self) -> dict[str, list[str]]:
        """The bases of each class. Those of the library count as one."""

        def meaning(base: ast.expr) -> str:
            name = self.module.scopes.qualified(base) or ast.dump(base)
            return self.api.library.name if self.api.owns(self.api.spelled(name)) else name

        classes = (node for node in self.module.tree.body if isinstance(node, ast.ClassDef))
        return {node.name: list(map(meaning, node.bases)) for node in classes}


class _Pair:
    """One function in both versions. Each stage of judging it has a budget that all its runs draw on."""

    def __init__(self, name: str, sides: list[_Side], versions: Versions, shapes: Mapping[str, str]) -> None:
        self.name, self.versions, self.shapes = name, versions, shapes
        self.old, self.new = map(self._program, sides)
        self.budget = 0
        self.relied_on: set[str] = set()

    def _program(self, side: _Side) -> Program:
        def run(inputs: Mapping[str, Value]) -> Outcome:
            allowed = min(_STEPS_A_RUN, self.budget)
            lifter = Lifter(side.module, self.versions, side.api, allowed)
            lifter.inputs, lifter.shapes, lifter.relied_on = inputs, self.shapes, self.relied_on
            try:
                outcome = lifter.lift(*side.hosts[self.name])
                if lifter.labels:
                    most = _STEPS_IF_OPAQUE if lifter.parameters else _STEPS_IF_OPAQUE_AND_CLOSED
                    self.budget = min(self.budget, most)
                return outcome
            finally:
                self.budget -= allowed - lifter.budget

        return run

    def _prove(self, goal: Goal) -> Proof:
        self.budget = _STEPS_A_STAGE
        return prove(self.old, self.new, self.versions.context(), goal)

    def absence(self) -> Judgement | None:
        """The judgement on new code that reaches something absent whatever its inputs are."""
        self.budget = _STEPS_A_STAGE
        with self.versions.context().active() as context:
            try:
                self.new({})
            except Absent as cause:
                return judging.never_runs(str(cause), context.line)
            except (*FAILURES, OutOfBudget):
                pass
        return None

    def judge(self) -> Judgement:
        proof = self._prove(same_values)
        if proof.holds and proof.first:
            return judging.equivalent(proof.first)
        if (first := proof.first) and first.may_show_a_difference:
            self.budget = _STEPS_A_SEARCH if first.is_transparent else _STEPS_A_GLANCE
            known = first.context.rerun()
            known.roles = first.roles
            search = Search(self.old, self.new, known, self.versions.context, first.old.run.parameters)
            if found := search.run(_ROUNDS):
                return judging.different(found)
        return judging.unproved(proof, lambda: self._prove(same_types).holds)


def _signature(host: Host) -> object:
    if isinstance(host, ast.Module):
        return None
    spec = host.args
    required = len(spec.defaults), [default is None for default in spec.kw_defaults]
    return type(host), [parameter.arg for parameter in parameters_of(spec)], len(spec.args), required


def _has_code(tree: ast.Module) -> bool:
    for node in tree.body:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not is_text and not isinstance(node, ast.Import | ast.ImportFrom | FunctionNode):
            return True
    return False


def _words(name: str) -> list[str]:
    """A method is used by whatever names it, and by whatever names its class."""
    return name.partition("#")[0].split(".")


class _Modules:
    def __init__(self, sides: list[_Side], versions: Versions, shapes: Mapping[str, str]) -> None:
        self.sides, self.versions, self.shapes = sides, versions, shapes
        self.judgements: dict[str, Judgement] = {}
        self.uses: dict[str, set[str]] = {}

    def judge(self, names: list[str]) -> dict[str, Judgement]:
        unchanged = {name for name in names if self._is_unchanged(name)}
        changed = [name for name in names if name not in unchanged]
        users = self._users()
        for name in changed:
            # What a changed function means for its callers shows only when they are followed into it.
            if name not in self.judgements:
                self._lift(name)
            if self.judgements[name].verdict is not Verdict.EQUIVALENT:
                for caller in (
                    user for word in _words(name) for user in users.pop(word, ()) if user in unchanged
                ):
                    unchanged.remove(caller)
                    changed.append(caller)
                    del self.judgements[caller]
        before, after = (side.ancestry() for side in self.sides)
        if any(before.get(name, bases) != bases for name, bases in after.items()):
            # What `self` leads to may have changed, and only the module's own code shows that.
            for name in self.uses:
                if self.sides[1].hosts[name][1]:
                    self.uses[name].add(MODULE)
        self._spread_doubt()
        return {name: self.judgements[name] for name in names}

    def edited(self, names: list[str]) -> list[str]:
        def code(side: _Side, name: str) -> list[str]:
            host = side.hosts[name][0] if name in side.hosts else None
            parts = host.body if isinstance(host, ast.Module) else [host] if host else []
            return [ast.dump(part) for part in parts if name != MODULE or not isinstance(part, _DEFINITIONS)]

        named = defaultdict(list)
        for name in names:
            for word in _words(name):
                named[word].append(name)
        pending = [name for name in names if code(self.sides[0], name) != code(self.sides[1], name)]
        chosen = set()
        for user in (name for name in pending if name not in chosen):
            chosen.add(user)
            for side in (side for side in self.sides if user in side.hosts):
                uses = outline(side.module, self.versions, side.api, side.hosts[user][0]).uses
                pending += (name for word in uses for name in named.pop(word, ()))
        return [name for name in names if name in chosen]

    def _is_unchanged(self, name: str) -> bool:
        """Judge what needs no lifting, and say whether the function is the same in both."""
        old, new = self.sides
        if name not in old.hosts or name not in new.hosts:
            reason = f"only the {'old' if name in old.hosts else 'new'} code has it"
            self.judgements[name] = Judgement(Verdict.UNDECIDED, reason)
        elif new.broken and not old.broken:
            self.judgements[name] = judging.never_runs(new.broken)
        elif _signature(old.hosts[name][0]) != _signature(new.hosts[name][0]):
            self.judgements[name] = Judgement(Verdict.UNDECIDED, "its parameters have changed")
        else:
            before, after = (outline(s.module, self.versions, s.api, s.hosts[name][0]) for s in self.sides)
            if after.has_absent and not before.has_absent and (found := self._pair(name).absence()):
                self.judgements[name] = found
            elif before.tokens == after.tokens and all(
                o.is_telling and not o.has_absent for o in (before, after)
            ):
                doubt = before.unmodelled and f"it depends on `{before.unmodelled[0]}`, which has no model"
                self.judgements[name] = Judgement(Verdict.UNDECIDED, doubt) if doubt else _UNCHANGED
                self.uses[name] = before.uses | after.uses
                return True
        return False

    def _pair(self, name: str) -> _Pair:
        return _Pair(name, self.sides, self.versions, self.shapes)

    def _lift(self, name: str) -> None:
        pair = self._pair(name)
        self.judgements[name], self.uses[name] = pair.judge(), pair.relied_on

    def _users(self) -> dict[str, list[str]]:
        """The functions that have each word, as far as is known by now."""
        users = defaultdict(list)
        for user, words in self.uses.items():
            for word in words:
                users[word].append(user)
        return users

    def _spread_doubt(self) -> None:
        """A proof that took a part of the module as unchanged stands only if that part is proved too."""
        doubtful = [
            name for name, found in self.judgements.items() if found.verdict is not Verdict.EQUIVALENT
        ]
        users = self._users()
        for cause in doubtful:
            for name in (user for word in _words(cause) for user in users.pop(word, ())):
                if (judgement := self.judgements[name]).verdict is Verdict.EQUIVALENT:
                    reason = f"it depends on `{cause}`, which is not proved"
                    self.judgements[name] = judgement._replace(verdict=Verdict.UNDECIDED, reason=reason)
                    doubtful.append(name)


def verify_modules(
    old_tree: ast.Module,
    new_tree: ast.Module,
    path: str,
    library: str,
    old_version: str | None,
    new_version: str | None,
    assume_float: bool = False,
    shapes: Mapping[str, str] | None = None,
    edited_only: bool = False,
) -> list[FunctionResult]:
    """A verdict for each function and method, matched by qualified name, and for the module's own code.

    `edited_only` keeps to the functions whose code differs, and those that they use.
    """
    versions = load_versions(library, old_version, new_version, assume_float)
    sides = [_Side(old_tree, versions.old), _Side(new_tree, versions.new)]
    has_code = _has_code(old_tree) or _has_code(new_tree)
    names = [name for name in sides[1].hosts | sides[0].hosts if has_code or name != MODULE]
    lines = {name: node.lineno for name, (node, _) in sides[1].module.functions.items()}
    modules = _Modules(sides, versions, shapes or {})
    judgements = modules.judge(modules.edited(names) if edited_only else names)
    for side in sides:
        side.module.scopes.release()
    return [FunctionResult(path, name, lines.get(name, 1), found) for name, found in judgements.items()]
