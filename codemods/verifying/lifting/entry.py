"""The interpreter, assembled, and the ways to start it: on a function, a module or an expression."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from codemods.libraries.arguments import Unmodelled
from codemods.shapes import handles
from codemods.shapes.context import START, ShapeError, Undetermined, current, require, truth, unify
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Fields, Many, Tensor, Unknown, Value, unknown_tensor
from codemods.verifying.lifting import calls, expressions, names, statements
from codemods.verifying.lifting.annotations import annotated
from codemods.verifying.lifting.machine import (
    EFFECTS,
    Frame,
    Function,
    Instance,
    Left,
    Machine,
    Member,
    OutOfBudget,
    Raised,
    Visit,
)
from codemods.verifying.lifting.module import FunctionNode
from codemods.verifying.lifting.operators import forced

_IDLE = frozenset({"indexed", "either", "optional"})  # the uses that leave an operator postponed

_CALLABLES = (Function, Member)

Host = FunctionNode | ast.Lambda | ast.Module


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a run computed: its value, and a term for everything else that it did."""

    value: Value
    effects: Term
    run: Machine


class Lifter(Machine):
    shapes: Mapping[str, str] = {}

    def evaluate(self, node: ast.expr) -> Value:
        if node in self.given:
            return self.thawed(self.given[node])
        self.spend()
        if self.visits is None or type(node) is ast.Constant:
            return expressions.evaluate(self, node)
        try:
            value = (
                self.opaque("a call that fails", id(node))
                if node in self.failed
                else expressions.evaluate(self, node)
            )
        except ShapeError:
            self.failed.add(node)
            value = self.opaque("a call that fails", id(node))
        context = current()
        known = dict(context.known) if self.guarded else context.known
        kept = Unknown(term("function")) if isinstance(value, _CALLABLES) else self.frozen(value)
        self.visits.setdefault(node, []).append(Visit(kept, known, context.epoch))
        return value

    def execute(self, block: Sequence[ast.stmt]) -> None:
        for node in block:
            self.spend()
            current().line = node.lineno
            statements.execute(self, node)

    def assign(self, target: ast.expr, value: Value) -> None:
        statements.assign(self, target, value)

    def call(self, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        return calls.call(self, callee, arguments, keywords)

    def escape(self, value: Value) -> Term:
        return calls.escape(self, value)

    def lift(self, host: Host | ast.expr, owner: ast.ClassDef | None = None) -> Outcome:
        """Run a function on unknown arguments, a module's own code, or an expression."""
        context = current()
        outer = context.mark()
        self.variables = {EFFECTS: context.epoch}
        try:
            if isinstance(host, ast.Module):
                value = self._module(host)
            elif isinstance(host, FunctionNode) or (isinstance(host, ast.Lambda) and self.visits is not None):
                value = self._function(host, owner)
            else:
                value = self.evaluate(host)
            outcome = Outcome(self._result(value), self.variables[EFFECTS], self)
            context.restore(outer)
            for key in self.postponed if self.visits is None else ():
                if context.roles.get(key, frozenset()) <= _IDLE:  # never applied, and yet it may raise
                    require(truth(key), "an operator fails")
            return outcome
        except (RecursionError, Undetermined, Unmodelled) as error:
            raise OutOfBudget from error
        except Left:
            raise Raised from None
        finally:
            context.restore(outer)

    def _result(self, value: Value) -> Value:
        value = self.content(value)
        if isinstance(value, Fields) or self.visits is not None:
            return value
        if isinstance(value, list | tuple):
            return type(value)(map(self._result, value))
        if isinstance(value, dict):
            return {key: self._result(item) for key, item in value.items()}
        return self.frozen(forced(self, value))

    def _module(self, tree: ast.Module) -> Value:
        frame = self.frame = Frame(tree)
        self.execute(tree.body)
        own = {
            key[1]: value
            for key, value in self.variables.items()
            if isinstance(key, tuple) and key[0] is frame
        }
        return {name: own[name] for name in sorted(own)}

    def _function(self, node: FunctionNode | ast.Lambda, owner: ast.ClassDef | None) -> Value:
        receiver = None
        if owner and isinstance(node, FunctionNode) and not any(map(_changes_receiver, node.decorator_list)):
            receiver = self._instance(owner, node)
        if self.visits is None:
            for name in self.module.annotation_names(node):
                names.named(self, name)
            outside = [*calls.defaults_of(node.args).values(), *getattr(node, "decorator_list", ())]
            for part in outside:
                self.effect(names.apart(self, lambda part=part: self.escape(self.evaluate(part))))  # type: ignore[misc]
        return calls.follow(self, Function(node, None), self._arguments(node, receiver, ""))

    def _arguments(self, node: FunctionNode | ast.Lambda, receiver: Value, prefix: str) -> dict[str, Value]:
        values: dict[str, Value] = {}
        for parameter in calls.parameters_of(node.args):
            if receiver and not values and parameter is not node.args.vararg:
                values[parameter.arg] = receiver
                continue
            name = prefix + parameter.arg
            declared = self.parameters[name] = self._declared(node.args, parameter, name)
            value = self.inputs.get(name, declared)
            if self.visits is None:
                current().arguments.add(term("parameter", name))
            if isinstance(value, Tensor) and isinstance(declared, Tensor) and value is not declared:
                with current().given():
                    handles.merge(declared.shape, value.shape)
                    unify(declared.dtype, value.dtype, "the input has another dtype")
            values[parameter.arg] = self.thawed(value)
        return values

    def _declared(self, spec: ast.arguments, parameter: ast.arg, name: str) -> Value:
        key = term("parameter", name)
        if parameter is spec.vararg:
            return Many(key)
        if name in self.shapes:
            value = unknown_tensor(key)
            with current().given():
                handles.merge(value.shape, handles.shape_from_string(self.shapes[name], key))
            return value
        may_be_none = getattr(calls.defaults_of(spec).get(parameter.arg), "value", ...) is None
        return (
            Unknown(key)
            if may_be_none or parameter is spec.kwarg
            else annotated(self, parameter.annotation, key)
        )

    def _instance(self, owner: ast.ClassDef, method: FunctionNode) -> Instance:
        """`self`, with the attributes that `__init__` always sets and that nothing else assigns."""
        instance = Instance(term("self"), owner)
        setup = self.module.method(owner, "__init__")
        if setup is None or setup is method or method.name == "__init__":
            return instance

        def build() -> dict[str, Value]:
            calls.follow(self, Function(setup, None), self._arguments(setup, instance, "__init__."))
            always = {
                t.attr
                for s in setup.body
                if isinstance(s, ast.Assign)
                for t in s.targets
                if isinstance(t, ast.Attribute)
            }
            stored = {name: value for (_, name, _), value in self.stored.items() if name in always}
            return {name: value for name, value in stored.items() if self.module.is_set_once(owner, name)}

        kept = self.unmodelled, self.escaped, self.arms, self.visits
        self.unmodelled, self.escaped, self.arms = [], [], {}
        self.visits = None if self.visits is None else {}
        with current().given(), suppress(ShapeError, Raised):
            instance.members.update(names.apart(self, build))
        self.unmodelled, self.escaped, self.arms, self.visits = kept
        self.variables = {EFFECTS: START}
        return instance


def _changes_receiver(decorator: ast.expr) -> bool:
    return isinstance(decorator, ast.Name) and decorator.id in ("staticmethod", "classmethod")
