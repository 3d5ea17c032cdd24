"""Tell tensors that hold values from the placeholders out of which a Keras functional model is built.

Keras 2 let backend functions take both. In Keras 3 only layers and `keras.ops` take a placeholder.
"""

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from codemods.matching.origins import Sources, given, given_once, reaching, sources_key, stems_from
from codemods.matching.uses import loads_of
from codemods.syntax.nodes import is_from_source, is_under
from codemods.syntax.scopes import Binding, Scopes

_INPUTS = ("keras.Input", "keras.layers.Input")
_MAKERS = re.compile(r"numpy\..*|keras\.backend\.(constant|variable)|keras\.Variable|tensorflow\.constant")
_OPS = re.compile(
    r"(builtins|math|tensorflow(?!.*keras)|keras\.(activations|ops|random|backend(?!\.placeholder)))\..*"
)
# Keras 3 gives placeholders to `compute_mask` and `build`, so those are not here.
_HOOKS = re.compile(r"call|(train|test|predict|update)_step|compute_loss|update_state|result")
_BUILDERS = re.compile(
    r"keras\.layers\..*|(keras\.(backend|ops)|tensorflow)\.(?!(int_)?shape|ndim|dtype)[a-z_.\d]+"
)
_SHAPE_HOOKS = frozenset({"build", "compute_output_shape"})
_CALLABLES = re.compile(r"keras\.(constraints|initializers|losses|regularizers)\..*")
_CALLBACK = re.compile(r"loss|metrics|(\w+_)?(activation|constraint|initializer|regularizer)")
_Function = ast.FunctionDef | ast.Lambda


class Placeholders:
    """`exports` says whether other modules may use a top-level name of this one.

    `may_use` is False for a library name that the program is known not to refer to.
    """

    def __init__(
        self,
        scopes: Scopes,
        exports: Callable[[str], bool] = lambda name: True,
        may_use: Callable[[str], bool] = lambda name: True,
    ) -> None:
        self._scopes = scopes
        self._exports = exports
        self._may_use = may_use
        self._entered: set[ast.AST] = set()
        self._answers: dict[Binding, bool] = {}  # Within one question, since some are provisional.
        self._shown: dict[Sources, bool] = {}

    def is_concrete(self, node: ast.expr) -> bool:
        """Whether an expression is shown to be no placeholder."""
        self._answers.clear()
        return not self._stems_from_input(node) and self._has_value(node)

    def is_symbolic(self, node: ast.expr) -> bool:
        """Whether an expression may be a placeholder or its shape, by the layers that are built around it."""
        self._answers.clear()
        if self._stems_from_input(node):
            return True
        if not is_from_source(node) or self._has_value(node):
            return False
        around = next(
            (each for each in self._scopes.ancestors(node) if isinstance(each, ast.FunctionDef)), None
        )
        if around and around.name in _SHAPE_HOOKS and isinstance(self._scopes.parent(around), ast.ClassDef):
            return True
        calls = (each for each in ast.walk(around) if isinstance(each, ast.Call)) if around else ()
        return any(is_under(self._scopes.qualified(call.func) or "", "keras.layers") for call in calls)

    def is_placeholder(self, node: ast.expr) -> bool:
        """Whether an expression is shown to be, or to list, an input or what layers and ops make of one."""
        return self._has_inputs and self._leads_to_input([node], None)

    def _is_shown(self, bindings: Sequence[Binding]) -> bool:
        """Kept, since the later sites of a long model lead back through the earlier ones."""
        if (key := sources_key(bindings)) not in self._shown:
            entered: set[Sources] = set()
            self._shown[key] = self._leads_to_input(given_once(bindings, self._scopes, entered), entered)
        return self._shown[key]

    def _leads_to_input(self, pending: list[ast.expr], entered: set[Sources] | None) -> bool:
        """`entered` are the variables that the search for one of them has followed."""
        seen = set()
        while pending:
            if (each := pending.pop()) in seen or not is_from_source(each):
                continue
            seen.add(each)
            match each:
                case ast.Call(function, arguments):
                    name = self._scopes.qualified(getattr(function, "func", function)) or ""
                    if name in _INPUTS:
                        return True
                    pending += arguments[:1] if _BUILDERS.fullmatch(name) else ()
                case ast.Name():
                    bindings = reaching(each, self._scopes)
                    if entered is not None and sources_key(bindings) not in self._shown:
                        pending += given_once(bindings, self._scopes, entered)
                    elif self._is_shown(bindings):
                        return True
                case ast.BinOp(left, _, right):
                    pending += (left, right)
                case ast.Subscript(whole):
                    pending.append(whole)
                case ast.List(items) | ast.Tuple(items):
                    pending += items
        return False

    @cached_property
    def _has_inputs(self) -> bool:
        return any(map(self._may_use, _INPUTS))

    def _stems_from_input(self, node: ast.expr) -> bool:
        return self._has_inputs and any(stems_from(node, maker, self._scopes) for maker in _INPUTS)

    def _has_value(self, node: ast.AST) -> bool:
        if is_from_source(node) and self._is_run_by_keras(node):
            return True
        match node:
            case ast.Call(function, arguments, keywords):
                name = self._scopes.qualified(function) or ""
                operands = (*arguments, *(keyword.value for keyword in keywords))
                return bool(_MAKERS.fullmatch(name) or (_OPS.fullmatch(name) and self._all(operands)))
            case ast.Name() | ast.Attribute() if member := self._scopes.qualified(node):
                return bool(_MAKERS.fullmatch(member) or _OPS.fullmatch(member))
            case ast.Name():
                bindings = self._scopes.bindings(node) if is_from_source(node) else ()
                return bool(bindings) and all(map(self._is_given_values, bindings))
        return self._all(child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))

    def _all(self, nodes: Iterable[ast.AST]) -> bool:
        return all(map(self._has_value, nodes))

    def _is_given_values(self, binding: Binding) -> bool:
        if binding not in self._answers:
            self._answers[binding] = True  # a variable that feeds itself loses nothing by it
            is_known = not isinstance(binding.node, ast.arg) or self._is_only_called_here(binding.scope.node)
            sources = list(given(binding, self._scopes)) if is_known else []
            self._answers[binding] = bool(sources) and self._all(sources)
        return self._answers[binding]

    def _is_only_called_here(self, function: ast.AST) -> bool:
        if not isinstance(function, ast.FunctionDef) or self._is_shared(function):
            return False
        calls = ((self._scopes.parent(use), use) for use in self._uses(function))
        return all(isinstance(call, ast.Call) and call.func is use for call, use in calls)

    def _is_run_by_keras(self, node: ast.AST) -> bool:
        """Whether code runs only when a model does, and not while it is built."""
        functions = (each for each in self._scopes.ancestors(node) if isinstance(each, _Function))
        return any(map(self._is_callback, functions))

    def _is_callback(self, function: _Function) -> bool:
        if isinstance(function, ast.Lambda):
            return self._is_handed_to_keras(function)
        owner = self._scopes.parent(function)
        if isinstance(owner, ast.ClassDef) and self._is_hook(function.name, owner):
            return True
        is_loss = [each.arg for each in function.args.args if each.arg != "self"][:2] == ["y_true", "y_pred"]
        if function in self._entered or (self._is_shared(function) and not is_loss):
            return False
        self._entered.add(function)
        uses = self._uses(function)
        if is_loss:
            calls = ((self._scopes.parent(use), use) for use in uses)
            answer = all(self._all(c.args) for c, use in calls if isinstance(c, ast.Call) and c.func is use)
        else:
            answer = bool(uses) and all(self._is_handed_to_keras(u) or self._is_run_by_keras(u) for u in uses)
        self._entered.remove(function)
        return answer

    def _is_hook(self, method: str, owner: ast.ClassDef) -> bool:
        bases = {self._scopes.qualified(base) or "" for base in owner.bases} - {"builtins.object"}
        if method == "__call__":
            return any(map(_CALLABLES.fullmatch, bases))
        return bool(bases and _HOOKS.fullmatch(method))

    def _is_handed_to_keras(self, function: ast.AST) -> bool:
        match parent := self._scopes.parent(function):
            case ast.Call(layer):
                return self._scopes.qualified(layer) == "keras.layers.Lambda"
            case ast.keyword(str(name)):
                return bool(_CALLBACK.fullmatch(name)) or (
                    name == "function" and self._is_handed_to_keras(parent)
                )
            case ast.List() | ast.Tuple() | ast.Dict():
                return self._is_handed_to_keras(parent)
        return False

    def _is_shared(self, function: ast.FunctionDef) -> bool:
        """Whether code that is not in this file may call a function."""
        if function.name.startswith("_") and not function.name.endswith("__"):
            return False
        owner = self._scopes.parent(function)
        top = owner if isinstance(owner, ast.ClassDef) else function
        return self._scopes.scope_of(top) is self._scopes.module and self._exports(top.name)

    def _uses(self, function: ast.FunctionDef) -> list[ast.expr]:
        if not isinstance(self._scopes.parent(function), ast.ClassDef):
            return list(loads_of(function.name, self._scopes.scope_of(function), self._scopes))
        return [node for node in self._scopes.read().attributes if node.attr == function.name]
