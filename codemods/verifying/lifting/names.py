"""Reading and writing variables and attributes."""

import ast
import operator
from collections.abc import Callable
from functools import lru_cache

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.registry import Api
from codemods.shapes import handles
from codemods.shapes.context import START, Choice, ShapeError, current, derive
from codemods.shapes.dimensions import DimensionHandle
from codemods.shapes.dtypes import COMPLEX, FLOATS, INTEGERS
from codemods.shapes.handles import ShapeHandle
from codemods.shapes.terms import term
from codemods.shapes.values import (
    DTypeName,
    Fields,
    Foreign,
    Layer,
    Many,
    Named,
    Tensor,
    Unknown,
    Value,
    term_of,
)
from codemods.verifying.lifting import instances
from codemods.verifying.lifting.machine import (
    EFFECTS,
    Absent,
    Box,
    Frame,
    Function,
    Instance,
    Machine,
    Member,
)
from codemods.verifying.lifting.module import MODULE, FunctionNode
from codemods.verifying.lifting.operators import is_tensor, unmodelled_member
from codemods.verifying.lifting.python_library import CONSTANTS
from codemods.verifying.versions import Versions

_DTYPE_TESTS = {
    "is_complex": COMPLEX,
    "is_floating": FLOATS,
    "is_floating_point": FLOATS,
    "is_integer": INTEGERS,
}
# A member that these have too says nothing about an unknown receiver.
PYTHON_MEMBERS = frozenset(name for kind in (list, dict, str, int) for name in dir(kind))


def named(run: Machine, name: str) -> Value:
    """What a dotted name stands for in this version."""
    return _named(run.versions, run.api, name)


@lru_cache(maxsize=8192)
def _named(versions: Versions, api: Api, name: str) -> Value:
    spelling, name = name, api.spelled(name)
    if name.startswith("numpy.math.") and api.has("numpy.math"):
        spelling = name = name.removeprefix("numpy.")
    if name in CONSTANTS:
        return CONSTANTS[name]
    if api.owns(name):
        if api.has(name) is False:
            raise Absent(f"{api} has no `{name}`")
        if literal := api.literal(name):
            return literal[0]
        identity = api.identity(name)
        if isinstance(identity, str) and identity.startswith("builtins."):
            name = identity
    return Named(name, versions.object_term(api, name), spelling)


def _is_shared(run: Machine, name: str) -> bool:
    return name in run.module.shared_names


def load(run: Machine, node: ast.Name) -> Value:
    if "." in node.id:
        return named(run, node.id)
    if _is_shared(run, node.id):
        run.relied_on.add(MODULE)
        return run.read(f"the shared variable `{node.id}`", node.id)
    frame: Frame | None = run.frame
    while frame:
        if (frame, node.id) in run.variables:
            return run.variables[frame, node.id]
        frame = frame.parent
    if name := run.module.scopes.qualified(node):
        return named(run, name)
    match run.module.scopes.bindings(node):
        case [binding] if isinstance(binding.node, ast.FunctionDef) and not binding.node.decorator_list:
            if binding.scope.node is run.module.tree:
                return Function(binding.node, None)
        case [binding] if isinstance(binding.node, FunctionNode | ast.ClassDef):
            run.relied_on.update((node.id, MODULE) if isinstance(binding.node, ast.ClassDef) else (node.id,))
            return Named(node.id, term("global", node.id))
        case [binding] if isinstance(binding.node, ast.Assign | ast.AnnAssign) and binding.node.value:
            targets = getattr(binding.node, "targets", None) or [getattr(binding.node, "target", None)]
            if binding.target in targets and run.module.scopes.parent(binding.node) is run.module.tree:
                return _constant(run, binding.node.value)
    run.relied_on.update((node.id, MODULE))
    return run.read(f"the variable `{node.id}`", node.id)


def apart(run: Machine, compute: Callable[[], Value]) -> Value:
    """Run code that ran before the function started, leaving the function's own state as it is."""
    saved = run.frame, run.variables, run.guarded, current().line, len(run.writes)
    run.frame, run.variables, run.guarded = Frame(None), {EFFECTS: START}, 0
    try:
        return lasting(run, compute())
    finally:
        run.frame, run.variables, run.guarded, current().line = saved[:4]
        del run.writes[saved[4] :]


def lasting(run: Machine, value: Value) -> Value:
    """What can be said of a value that other code has had time to change: a list is still a list."""
    if type(value) is tuple:
        return tuple(lasting(run, item) for item in value)
    if isinstance(value, dict):
        return {name: lasting(run, item) for name, item in value.items()}
    if _holds_state(value):
        return Unknown(term("once", run.escape(value)))
    if isinstance(value, Box):
        key = term("once", run.escape(value))
        return Many(key) if value.is_list else Unknown(key)
    return value


def _holds_state(value: Value) -> bool:
    if isinstance(value, Function):
        return any(map(_holds_state, value.receiver))
    return isinstance(value, Instance) and value.state is not None


def _constant(run: Machine, node: ast.expr) -> Value:
    if node not in run.constants:
        run.constants[node] = Unknown(term("defined by itself"))
        run.constants[node] = apart(run, lambda: run.evaluate(node))
    return run.constants[node]


def store(run: Machine, name: str, value: Value, frame: Frame | None = None) -> None:
    frame = frame or run.frame
    if _is_shared(run, name) or name in frame.watched:
        run.effect("store", name, run.escape(value))
    run.write((frame, name), value)


def attribute(run: Machine, receiver: Value, name: str, called: bool = False) -> Value:
    match receiver:
        case Named() if receiver.term.op != "global":
            return named(run, f"{receiver.spelling or receiver.name}.{name}")
        case Instance(state=Box()):
            if found := instances.member(run, receiver, name):
                return found[0]
        case Instance() if name in receiver.members:
            return receiver.members[name]
        case Instance() if method := run.module.method(receiver.owner, name):
            if run.module.is_set_once(receiver.owner, name):
                return Function(method, None, receiver=(receiver,))
        case Fields() if name in receiver.names:
            return receiver[receiver.names.index(name)]
        case Fields() if not hasattr(tuple, name) and not name.startswith("_"):
            raise ShapeError(f"the result has no field `{name}`")
        case Layer() if name in receiver.attributes:
            return receiver.attributes[name]
        case int() | DimensionHandle() if model := run.api.member(f"shape.{name}"):
            return run.caller.call(model, [receiver], {})
        case Choice() | DTypeName() if name == "base_dtype":
            return receiver
        case Choice() | DTypeName() if name in _DTYPE_TESTS:
            return derive(operator.contains, _DTYPE_TESTS[name], receiver)
        case tuple() | ShapeHandle() if name in ("ndims", "rank"):
            return len(receiver) if isinstance(receiver, tuple) else handles.rank_of(receiver)
        case Tensor() | Unknown() if is_member_of_tensor(run, receiver, name):
            return _of_tensor(run, receiver, name, called)
    if isinstance(receiver, Instance):
        run.relied_on.add(name)
    key = (run.identify(receiver), name, run.variables[EFFECTS])
    if key in run.stored:
        return run.stored[key]
    return Member(receiver, name) if called else run.read(f"the attribute `{name}`", *key[:2])


def is_member_of_tensor(run: Machine, receiver: Value, name: str) -> bool:
    """Whether to take `receiver.name` for a tensor's member. An unknown that has one is a tensor."""
    if isinstance(receiver, Foreign):
        return False
    if not isinstance(receiver, Tensor | Unknown) or (name in PYTHON_MEMBERS and not is_tensor(receiver)):
        return False
    old, full = run.versions.old, f"{run.api.library.tensor}.{name}"
    return bool(run.api.member(name) or old.member(name) or (run.visits is None and old.has(full)))


def _of_tensor(run: Machine, receiver: Tensor | Unknown, name: str, called: bool) -> Value:
    api, full = run.api, f"{run.api.library.tensor}.{name}"
    if api.has(full) is False and run.versions.old.has(full):
        raise Absent(f"{api} has no `{full}`")
    model = api.member(name)
    if model and api.is_attribute(model):
        try:
            return run.thawed(run.caller.call(model, [receiver], {}))
        except Unmodelled:
            pass
    return Member(receiver, name) if called else unmodelled_member(run, name, [receiver])


def store_attribute(run: Machine, receiver: Value, name: str, value: Value) -> None:
    if isinstance(receiver, Instance) and instances.store(run, receiver, name, value):
        return
    chain = run.effect("store", run.escape(receiver), name, run.escape(value))
    if isinstance(receiver, Instance):
        run.stored[receiver.term, name, chain] = value
    elif isinstance(receiver, Tensor | Unknown) and name in ("shape", "dtype", "data"):
        forget(run, receiver)


def forget(run: Machine, changed: Tensor | Unknown) -> None:
    """A tensor has changed its shape or dtype in place."""
    after = run.read("a tensor that was changed in place", changed.term)
    for key, value in list(run.variables.items()):
        if isinstance(value, Tensor | Unknown) and term_of(value) is changed.term:
            run.write(key, after)
