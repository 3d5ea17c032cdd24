"""Objects of the module's own classes, where the compared code makes them itself.

Their attributes live in a box, so each path has its own, and unknown code that gets the object hides them.
"""

import ast
from collections.abc import Mapping, Sequence

from codemods.shapes.terms import term
from codemods.shapes.values import Value
from codemods.verifying.lifting.machine import Function, Instance, Machine
from codemods.verifying.lifting.module import MODULE

# The base classes that leave attributes alone, and the method that a call of the object runs.
_CALLED = {
    "builtins.object": "__call__",
    "tensorflow.Module": "__call__",
    "torch.nn.Module": "forward",
    "paddle.nn.Layer": "forward",
    "paddle.fluid.dygraph.Layer": "forward",
}


def _called(run: Machine, owner: ast.AST | None) -> str | None:
    """The method that a call runs, if the class is nothing but plain methods on a known base."""
    if not isinstance(owner, ast.ClassDef) or owner.decorator_list or owner.keywords or owner.bases[1:]:
        return None
    base = run.module.scopes.qualified(owner.bases[0]) if owner.bases else "builtins.object"
    if base not in _CALLED or (run.api.has(base) is False and run.api.owns(base)):
        return None
    special = run.module.special_methods(owner)
    return _CALLED[base] if special is not None and special <= {"__init__", _CALLED[base]} else None


def plain_class(run: Machine, node: ast.expr) -> ast.ClassDef | None:
    """The class that a callee names, if its objects can be followed. Facts are not worth that work."""
    if run.visits is not None or not isinstance(node, ast.Name):
        return None
    match run.module.scopes.bindings(node):
        case [binding] if binding.scope.node is run.module.tree and isinstance(binding.node, ast.ClassDef):
            return binding.node if _called(run, binding.node) else None
    return None


def construct(
    run: Machine, owner: ast.ClassDef, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Instance:
    made = Instance(term("instance", owner.name), owner, state=run.box({}))
    if setup := run.module.method(owner, "__init__"):
        run.call(Function(setup, None, receiver=(made,)), arguments, keywords)
    elif arguments or keywords:
        run.effect("construct", run.escape(made), run.escape((*arguments, dict(keywords))))
    return made


def is_base_setup(run: Machine, node: ast.Call) -> bool:
    """Whether the call is `super().__init__()` in a plain class, which sets nothing that a model reads."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], []) if run.frame.node:
            return bool(_called(run, run.module.scopes.parent(run.frame.node)))
    return False


def member(run: Machine, instance: Instance, name: str) -> tuple[Value] | None:
    """The attribute or method, while nothing unknown has had the object."""
    state = run.content(instance.state)
    if not isinstance(state, dict):
        return None
    if name in state:
        return (state[name],)
    method = run.module.method(instance.owner, name)
    return (Function(method, None, receiver=(instance,)),) if method else None


def as_function(run: Machine, instance: Instance) -> Value:
    """What a call of the object runs, or None if that is not known."""
    found = instance.state and member(run, instance, _called(run, instance.owner) or "")
    return found[0] if found else None


def store(run: Machine, instance: Instance, name: str, value: Value) -> bool:
    """Set an attribute, and say whether that is all there is to it."""
    state = run.content(instance.state)
    if isinstance(state, dict):
        run.write(instance.state, state | {name: value})
    return isinstance(state, dict)


def escaped(run: Machine, instance: Instance) -> Value:
    """Unknown code may call any method, so the class must be proved too."""
    run.relied_on.update((instance.owner.name, MODULE))
    return term("instance", instance.owner.name, run.escape(instance.state))
