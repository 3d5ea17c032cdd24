"""Calls: to models, to the module's own functions, and to anything else, which is opaque."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from inspect import signature
from itertools import islice

from codemods.libraries.arguments import Unmodelled
from codemods.libraries.calling import without_defaults
from codemods.libraries.library import Model
from codemods.shapes.context import START, ShapeError, Undetermined, current
from codemods.shapes.terms import Term, term
from codemods.shapes.values import (
    Foreign,
    Layer,
    Named,
    Symbolic,
    Tensor,
    Unknown,
    Value,
    leaves,
    new_memory,
    term_of,
)
from codemods.verifying.lifting import control, instances, names, python_library
from codemods.verifying.lifting.annotations import is_foreign
from codemods.verifying.lifting.branches import never_reached
from codemods.verifying.lifting.joins import join_exits
from codemods.verifying.lifting.machine import (
    EFFECTS,
    Absent,
    Box,
    Escaped,
    Exit,
    Frame,
    Function,
    Instance,
    Left,
    Machine,
    Member,
    Raised,
)
from codemods.verifying.lifting.module import statements
from codemods.verifying.lifting.operators import forced, overwritten, unmodelled_member, write_into
from codemods.verifying.versions import refuses

SPREAD = "*"  # starts the keyword that carries arguments of unknown number
_DEEPEST, _DEEPEST_FOR_FACTS = 4, 2
_MOST_FOR_FACTS = 12
_MOST_STATEMENTS = 20  # a longer helper has a verdict of its own, on which its callers' then depend


def call(run: Machine, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    if not run.api.library.mutable:
        return _call(run, callee, arguments, keywords)
    before = new_memory().serial
    result = _call(run, callee, arguments, keywords)
    memory = result.storage if isinstance(result, Tensor) else None
    is_new = memory is not None and memory.op == "memory" and memory.serial > before
    run.newest = result if is_new and isinstance(callee, Named | Member) else None
    return result


def _call(run: Machine, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    is_spread = any(key.startswith(SPREAD) for key in keywords)
    match callee:
        case Named() if callee.term.op != "global":
            return _call_named(run, callee, arguments, keywords, is_spread)
        case Function() if not is_spread and _can_follow(run, callee):
            values = _bound(run, callee, [*callee.receiver, *arguments], keywords)
            if values is not None:
                return follow(run, callee, values)
        case Instance() if function := instances.as_function(run, callee):
            return call(run, function, arguments, keywords)
        case Layer() if not is_spread:
            with suppress(Unmodelled):
                return _call_model(run, callee.forward, arguments, keywords, callee.term)
        case Member(receiver, name) if names.is_member_of_tensor(run, receiver, name):
            return _call_tensor_method(run, callee, arguments, keywords, is_spread)
        case Member(receiver, name) if not keywords:
            with suppress(Undetermined):
                return python_library.call_method(run, receiver, name, arguments)
    result = _opaque(run, _label(callee), run.escape(callee), arguments, keywords)
    _may_reshape(run, callee)
    return result


def _label(callee: Value) -> str:
    match callee:
        case Named(name=name) | Member(name=name) | Function(node=ast.FunctionDef(name=name)):
            return f"the result of `{name.removeprefix('builtins.')}`"
    return "the result of a call"


def _opaque(
    run: Machine, label: str, callee: Term, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    by_name = ((name, run.escape(keywords[name])) for name in sorted(keywords))
    return run.opaque(label, callee, *map(run.escape, arguments), *by_name)


def _call_model(
    run: Machine,
    model: Model,
    arguments: Sequence[Value],
    keywords: Mapping[str, Value],
    identity: Term | None = None,
) -> Value:
    values, options = [run.frozen(a) for a in arguments], {k: run.frozen(v) for k, v in keywords.items()}
    run.spend(4)
    if run.guarded:  # a failure is caught, so when the call fails matters as much as what it gives
        run.effect(identity or run.versions.new.core(model), term_of(values), term_of(options))
    return run.thawed(run.caller.call(model, values, options, identity))


def _call_named(
    run: Machine, callee: Named, arguments: Sequence[Value], keywords: Mapping[str, Value], is_spread: bool
) -> Value:
    api, name = run.api, callee.name
    if name in python_library.FUNCTIONS and not is_spread and not api.owns(name):
        with suppress(Undetermined):
            return python_library.call_function(run, name, arguments, keywords)
    if not is_spread and api.owns(name) and refuses(api, name, len(arguments), tuple(keywords)):
        raise Absent(f"`{name}` does not take these arguments in {api}")
    if name in control.FUNCTIONS and not is_spread and run.visits is None:
        with suppress(control.Unfollowed):
            return control.call_function(run, name, arguments, keywords)
    model = api.model(name)
    if model and not is_spread:
        with suppress(Unmodelled):
            if "out" in keywords and api.library.mutable and "out" not in signature(model).parameters:
                return _with_out(run, model, arguments, keywords)
            return run.caller.vouched(_call_model(run, model, arguments, keywords))
    if not model and not api.owns(name):
        if name in python_library.FUNCTIONS:  # `sum(tensors)` applies the library's operators
            return _opaque(
                run, _label(callee), term("with", callee.term, api.member("__add__")), arguments, keywords
            )
        result = _opaque(run, _label(callee), callee.term, arguments, keywords)
        return Foreign(result.term) if is_foreign(name) else result
    if model and is_spread:
        keywords = without_defaults(model, keywords)
    run.unmodelled.append(name)
    given = leaves(run.frozen([*arguments, *keywords.values()]))
    run.may_reject_inputs |= any(isinstance(value, Tensor | Symbolic) for value in given)
    identity = run.versions.object_term(api, name, called=True)
    if model and is_spread:
        identity = term("model", run.versions.new.unseen(model))
    run.is_unprovable |= identity.op == "unmodelled"
    declared = api.snapshot.signature(name) if api.snapshot and not is_spread else None
    with suppress(TypeError):
        if declared and identity.op == "kept":
            arguments, keywords = (), declared.bind(*arguments, **keywords).arguments
    return _opaque(
        run, f"`{name}`, which has no model{' for this use' * bool(model)}", identity, arguments, keywords
    )


def _with_out(run: Machine, model: Model, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    result = _call_model(run, model, arguments, {name: v for name, v in keywords.items() if name != "out"})
    if keywords["out"] is None:
        return run.caller.vouched(result)
    return run.opaque("a result written to `out`", "out", run.escape(result), run.escape(keywords["out"]))


def _call_tensor_method(
    run: Machine, member: Member, arguments: Sequence[Value], keywords: Mapping[str, Value], is_spread: bool
) -> Value:
    model, operands = run.api.member(member.name), [member.receiver, *arguments]
    if model and not is_spread:
        with suppress(Unmodelled):
            result = _call_model(run, model, operands, keywords)
            if member.name in run.api.library.own_methods:
                return run.caller.vouched(result)
            if member.name == "requires_grad_":
                return _with_tracking(run, member.receiver, result)
            if member.is_temporary and _is_in_place(run, member):
                return overwritten(member.receiver, result)
            is_written = _is_in_place(run, member) and term_of(result) is not run.identify(member.receiver)
            return write_into(run, member.receiver, result) if is_written else result
    result = unmodelled_member(run, member.name, [*operands, dict(keywords)])
    _may_reshape(run, member)
    return result


def _with_tracking(run: Machine, receiver: Value, result: Value) -> Value:
    """The flag belongs to the object, not to its memory, so only those who hold that object see it change."""
    is_new = isinstance(receiver, Tensor) and receiver.op != "Weight"
    if not is_new or any(value is receiver for value in leaves(run.variables)):
        run.effect("tracking", term_of(result))
        for key in [key for key, value in run.variables.items() if value is receiver]:
            run.write(key, result)
    return result


def _is_in_place(run: Machine, member: Member) -> bool:
    return run.api.library.mutable and member.name.endswith("_") and not member.name.endswith("__")


def _may_reshape(run: Machine, callee: Value) -> None:
    """A method without a model that works in place may change the tensor's shape."""
    is_method = isinstance(callee, Member) and isinstance(callee.receiver, Tensor | Unknown)
    if is_method and (_is_in_place(run, callee) or callee.name == "resize"):
        names.forget(run, callee.receiver)


def _can_follow(run: Machine, function: Function) -> bool:
    node = function.node
    deepest, most = (
        (_DEEPEST, _MOST_STATEMENTS) if run.visits is None else (_DEEPEST_FOR_FACTS, _MOST_FOR_FACTS)
    )
    if node in run.stack or len(run.stack) > deepest or isinstance(node, ast.AsyncFunctionDef):
        return False
    body = list(islice(statements(node, into_definitions=False), most + 1))
    yields = any(isinstance(getattr(part, "value", None), ast.Yield | ast.YieldFrom) for part in body)
    return len(body) <= most and not yields


def defaults_of(node: ast.arguments) -> dict[str, ast.expr]:
    positional = [*node.posonlyargs, *node.args]
    pairs = [
        *zip(positional[::-1], node.defaults[::-1], strict=False),
        *zip(node.kwonlyargs, node.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}


def parameters_of(node: ast.arguments) -> list[ast.arg]:
    return [
        *node.posonlyargs,
        *node.args,
        *filter(None, [node.vararg]),
        *node.kwonlyargs,
        *filter(None, [node.kwarg]),
    ]


def _bound(
    run: Machine, function: Function, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> dict[str, Value] | None:
    spec = function.node.args
    positional = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
    by_name = [parameter.arg for parameter in (*spec.args, *spec.kwonlyargs)]
    values = dict(zip(positional, arguments, strict=False))
    extra = {name: value for name, value in keywords.items() if name not in by_name}
    if (
        (arguments[len(positional) :] and not spec.vararg)
        or (extra and not spec.kwarg)
        or values.keys() & keywords
    ):
        return None
    values |= {name: value for name, value in keywords.items() if name in by_name}
    for name, default in defaults_of(spec).items():
        if name not in values and function.defaults is not None:
            values[name] = function.defaults[name]
        elif name not in values:
            values[name] = names.apart(run, lambda node=default: run.evaluate(node))  # type: ignore[misc]
    if spec.vararg:
        values[spec.vararg.arg] = tuple(arguments[len(positional) :])
    if spec.kwarg:
        values[spec.kwarg.arg] = run.box(extra)
    return values if len(values) == len(parameters_of(spec)) else None


def follow(run: Machine, function: Function, values: Mapping[str, Value]) -> Value:
    """Run a function's body, and join its ways out."""
    context, node = current(), function.node
    frame, caller, outer, count = Frame(node, function.frame), run.frame, context.mark(), run.exit_count
    line, start = context.line, getattr(node, "lineno", None)
    run.variables.update({(frame, name): value for name, value in values.items()})
    run.frame = frame
    run.stack.append(node)
    try:
        result = run.evaluate(node.body) if isinstance(node, ast.Lambda) else run.execute(node.body)
        frame.exits.append(Exit(context.path, result, run.variables))
    except Left:
        if not frame.exits:
            raise Raised from None
    except (Raised, ShapeError) as failure:
        if not frame.exits:
            raise
        path = context.path
        if isinstance(failure, ShapeError):
            run.arms.setdefault((start, True), False)
        context.restore(outer)
        never_reached(run, path)
    else:
        run.arms[start, True] = True
    finally:
        run.stack.pop()
        run.frame, run.exit_count = caller, count
        context.restore(outer)
    context.line = line
    for taken in frame.exits if not frame.has_closures else ():
        for key in [key for key in taken.variables if isinstance(key, tuple) and key[0] is frame]:
            del taken.variables[key]
    return join_exits(run, frame.exits)


def escape(run: Machine, value: Value) -> Term:
    run.spend()
    match value:
        case Box():
            content = run.variables.get(value)
            if not isinstance(content, Escaped):
                run.write(value, Escaped(term("within itself")))
                run.write(value, Escaped(current().draw(escape(run, content))))
            key: Term = run.variables[value].term
            return key
        case list() | tuple():
            return term("sequence", isinstance(value, list), *(escape(run, item) for item in value))
        case dict():
            return term("dict", *((term_of(key), escape(run, item)) for key, item in value.items()))
        case Member():
            return term("member", escape(run, value.receiver), value.name)
        case Instance():
            return instances.escaped(run, value) if value.state else value.term
        case Function():
            return _behaviour(run, value)
        case Unknown(operation=operation) if operation:
            applied = forced(run, value)
            if applied is value and run.visits is None:
                run.exposed(value)
            return term_of(run.content(value)) if applied is value else escape(run, applied)
        case Tensor():
            run.escaped.append(value)
            if run.api.library.mutable:
                run.exposed(value)
            return term_of(run.content(value))
    return term_of(value)


def _behaviour(run: Machine, function: Function) -> Term:
    """All that unknown code can learn by calling the function."""
    node = function.node
    if function.frame is None and not isinstance(node, ast.Lambda):
        run.relied_on.add(node.name)
        return term("global", node.name, *(escape(run, value) for value in function.receiver))
    if run.visits is not None or node in run.stack:
        return term("function", run.stack.index(node) if node in run.stack else None)
    free = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    frame = function.frame
    while frame:  # it sees later assignments, and can change the lists that it holds
        frame.watched |= free - {parameter.arg for parameter in parameters_of(node.args)}
        for name in sorted(free):
            if isinstance(held := run.variables.get((frame, name)), Box):
                escape(run, held)
        frame = frame.parent
    context = current()
    key = context.draw(term("closure"))
    values = {
        parameter.arg: Unknown(term("argument", key, parameter.arg)) for parameter in parameters_of(node.args)
    }
    defaults = escape(run, dict(function.defaults or {}))
    variables, outer = run.variables, context.mark()
    run.variables = variables | {EFFECTS: term("effect", variables[EFFECTS], key)}
    try:
        context.enter(key)
        result = escape(run, follow(run, function, values))
        return term("function", tuple(values), defaults, result, run.variables[EFFECTS])
    except Raised:
        return term("function", tuple(values), defaults, START)
    finally:
        run.variables = variables
        context.restore(outer)
