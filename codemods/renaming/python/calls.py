"""The parameter that a keyword argument reaches."""

import ast
from collections.abc import Iterator

from codemods.renaming.python.meanings import (
    Class,
    Foreign,
    Function,
    Instance,
    Meanings,
    Target,
    Value,
    Variable,
    last_name,
)
from codemods.renaming.python.modules import Module

# These pass their keywords on to a function or an object that is not theirs.
FORWARDERS = (
    *("partial", "partialmethod", "Partial", "replace", "_replace", "evolve", "raises", "warns", "submit"),
    *(
        "assertRaises",
        "assertRaisesRegex",
        "assertRaisesRegexp",
        "assertWarns",
        "assert_raises",
        "addCleanup",
    ),
    *("assert_called_with", "assert_called_once_with", "assert_any_call", "to_thread", "checkpoint"),
    *("__class__", "apply", "init", "remote", "parameters", "named_parameters", "product", "given"),
)
_DEPTH = 4


def parameter_for(meanings: Meanings, module: Module, call: ast.Call, name: str, depth: int = 0) -> Target:
    """The parameter or field, the library function that takes the keyword, or None if that is not known."""
    callee = meanings.value(module, call.func)
    if isinstance(callee, Foreign):
        for argument in call.args:
            passed = meanings.value(module, argument)
            found = _taken_by(meanings, passed, name, depth) if not isinstance(passed, Foreign) else None
            if found and last_name(call.func) in FORWARDERS:
                return found
            if isinstance(found, Variable):  # The library may pass it on, or may have a keyword of that name.
                return None
        first = meanings.value(module, call.args[0]) if call.args else None
        forwards = last_name(call.func) in FORWARDERS and not isinstance(first, Foreign)
        return None if forwards else callee
    return _taken_by(meanings, callee, name, depth)


def parameters(function: Function) -> list[ast.arg]:
    """Those that can be given by position."""
    return [*function.node.args.posonlyargs, *function.node.args.args]


def loads(variable: Variable) -> Iterator[ast.Name]:
    """Every read of a variable within its module."""
    scopes, stack = variable.module.scopes, [variable.scope]
    while stack:
        scope = scopes.inside(stack.pop().node)
        stack += scope.children
        for node in scope.loads.get(variable.name, ()):
            if (bindings := scopes.bindings(node)) and bindings[0].scope is variable.scope:
                yield node


def splatted_into(module: Module, node: ast.AST) -> ast.Call | None:
    """The call in which a node stands after `**`."""
    holder = module.scopes.parent(node)
    call = module.scopes.parent(holder) if isinstance(holder, ast.keyword) and not holder.arg else None
    return call if isinstance(call, ast.Call) else None


def _taken_by(meanings: Meanings, callee: Value, name: str, depth: int) -> Target:
    match callee:
        case Function():
            return _parameter(meanings, callee, name, depth)
        case Class():
            return _constructor_parameter(meanings, callee, name, depth)
        case Instance():
            methods = (
                meanings.value_of(meanings.attribute(callee, m)) for m in ("forward", "call", "__call__")
            )
            method = next((method for method in methods if isinstance(method, Function)), None)
            return _parameter(meanings, method, name, depth) if method else None
    return None


def _constructor_parameter(meanings: Meanings, cls: Class, name: str, depth: int) -> Target:
    for ancestor in meanings.ancestors(cls):
        if isinstance(ancestor, Class):
            for method in ("__init__", "__new__"):
                if isinstance(found := meanings.value_of(meanings.own_member(ancestor, method)), Function):
                    return _parameter(meanings, found, name, depth)
            if name in ancestor.module.scopes.inside(ancestor.node).names:
                return meanings.own_member(ancestor, name)
    return None


def _parameter(meanings: Meanings, function: Function, name: str, depth: int) -> Target:
    module, arguments = function.module, function.node.args
    scope = module.scopes.inside(function.node)
    if any(parameter.arg == name for parameter in (*arguments.args, *arguments.kwonlyargs)):
        return Variable(module, scope, name)
    if arguments.kwarg is None or depth >= _DEPTH:
        return None
    # `**kwargs` that is only ever passed on leads to whatever takes it there.
    targets: set[Target] = set()
    for node in loads(Variable(module, scope, arguments.kwarg.arg)):
        call = splatted_into(module, node)
        targets.add(parameter_for(meanings, module, call, name, depth + 1) if call else None)
    return targets.pop() if len(targets) == 1 else None
