"""Executing statements."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial

from codemods.libraries.models.common import INERT
from codemods.shapes.context import current, narrow, truth
from codemods.shapes.terms import term
from codemods.shapes.values import Named, Unknown, Value
from codemods.verifying.lifting import loops, names, sequences
from codemods.verifying.lifting.branches import fork
from codemods.verifying.lifting.expressions import OPERATORS, define, tested
from codemods.verifying.lifting.joins import generalised
from codemods.verifying.lifting.machine import EFFECTS, Box, Escaped, Exit, Frame, Left, Machine, Raised
from codemods.verifying.lifting.module import FunctionNode
from codemods.verifying.lifting.operators import condition, in_place

_SWALLOWS = re.compile(r"raises|suppress", re.IGNORECASE)


def execute(run: Machine, node: ast.stmt) -> None:
    match node:
        case ast.Assign(targets, value):
            result = run.evaluate(value)
            for target in targets:
                run.assign(target, result)
        case ast.AnnAssign(target, _, value) if value:
            run.assign(target, run.evaluate(value))
        case ast.AugAssign(target, op, value):
            before = run.evaluate(target)
            run.assign(target, in_place(run, OPERATORS[type(op)], before, run.evaluate(value)))
        case ast.Expr(value):
            run.evaluate(value)
        case ast.Return(value):
            result = value and run.evaluate(value)
            run.frame.exits.append(Exit(current().path, result, run.variables))
            run.exit_count += 1
            raise Left
        case ast.If(test, body, orelse):
            fork(run, tested(run, test), partial(run.execute, body), partial(run.execute, orelse))
        case ast.For() | ast.AsyncFor() | ast.While():
            _loop(run, node)
        case ast.Break() | ast.Continue():
            loops.leave(run, "break" if isinstance(node, ast.Break) else "continue")
        case ast.Assert(test):
            _assert(run, test)
        case ast.Raise():
            raise Raised
        case ast.Try() | ast.TryStar():
            _try(run, node)
        case ast.With() | ast.AsyncWith():
            _with(run, node)
        case ast.Match(subject, cases):
            _match(run, run.evaluate(subject), cases)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            _definition(run, node)
        case ast.Import() | ast.ImportFrom():
            imports(run, node)
        case ast.Delete(targets):
            for target in targets:
                run.assign(target, Unknown(term("deleted")))


def imports(run: Machine, node: ast.Import | ast.ImportFrom) -> None:
    """The names are resolved statically; here an import can only fail."""
    prefix = "" if isinstance(node, ast.Import) else f"{'.' * node.level}{node.module}."
    for alias in node.names:
        names.named(run, (prefix + alias.name).removesuffix(".*"))


def assign(run: Machine, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            names.store(run, name, value)
        case ast.Tuple(elements) | ast.List(elements):
            star = next((i for i, element in enumerate(elements) if isinstance(element, ast.Starred)), None)
            for element, part in zip(
                elements, sequences.unpacked(run, value, len(elements), star), strict=True
            ):
                run.assign(element.value if isinstance(element, ast.Starred) else element, part)
        case ast.Attribute(receiver, name):
            names.store_attribute(run, run.evaluate(receiver), name, value)
        case ast.Subscript(container, index):
            holder, key = run.evaluate(container), run.evaluate(index)
            content = run.content(holder)
            is_deleted = isinstance(value, Unknown) and value.term.op == "deleted"
            if isinstance(content, dict) and isinstance(key, str | int) and not is_deleted:
                run.write(holder, content | {key: value})
            elif (
                isinstance(content, list)
                and isinstance(key, int)
                and -len(content) <= key < len(content)
                and not is_deleted
            ):
                run.write(
                    holder, [value if i == key % len(content) else item for i, item in enumerate(content)]
                )
            else:
                run.effect("store", run.escape(holder), run.escape(key), run.escape(value))


def _assert(run: Machine, test: ast.expr) -> None:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        for part in test.values:
            _assert(run, part)
        return
    holds = tested(run, test)
    if holds is False:
        raise Raised
    if run.guarded:
        run.effect("assert", run.identify(holds))
    narrow(holds, {True}, "an assertion fails")


def _loop(run: Machine, node: ast.For | ast.AsyncFor | ast.While) -> None:
    if isinstance(node, ast.While):

        def turn() -> None:
            fork(
                run,
                tested(run, node.test),
                partial(run.execute, node.body),
                partial(loops.leave, run, "break"),
            )

        key = current().draw(term("while", run.variables[EFFECTS]))
        loops.repeated(run, key, turn)
        broke: Value = truth(term("broke", key))
    else:

        def body(item: Value) -> None:
            run.assign(node.target, item)
            run.execute(node.body)

        broke = loops.iterate(run, sequences.items(run, run.evaluate(node.iter)), body)
    if node.orelse:
        fork(run, broke, lambda: None, partial(run.execute, node.orelse))


def _caught(
    run: Machine, body: Callable[[], None], rest: Callable[[], None], handle: Callable[[], None]
) -> None:
    """Run a body that may stop anywhere. The handler then sees unknowns in all that the body writes."""
    context, start = current(), len(run.writes)
    # What the body needs holds only from there on, so facts gathered in it must not carry into another run.
    key = context.draw(term("try", run.variables[EFFECTS], None if run.visits is None else id(run)))
    written: list[tuple[Value, Value]] = []

    def succeed() -> None:
        run.guarded += 1
        try:
            body()
        finally:
            run.guarded -= 1
            written.extend((name, value) for name, value in run.writes[start:])
        rest()

    def fail() -> None:
        values = (value.term if isinstance(value, Escaped) else run.identify(value) for _, value in written)
        progress = term("interrupted", key, *values)
        for number, name in enumerate(dict(written)):
            unknown = term("interrupted", progress, number, run.identify(run.variables.get(name)))
            if isinstance(name, Box) and name in run.variables:
                run.write(name, Escaped(unknown))
            elif isinstance(name, tuple):
                run.write(name, generalised(run, unknown, [None]))
        run.effect(progress)
        handle()

    fork(run, truth(key), succeed, fail)


def _try(run: Machine, node: ast.Try | ast.TryStar) -> None:
    def handle(handlers: Sequence[ast.ExceptHandler]) -> None:
        if not handlers:
            raise Raised
        handler = handlers[0]
        error = run.read("an exception", handler.type and run.escape(run.evaluate(handler.type)))

        def body() -> None:
            if handler.name:
                names.store(run, handler.name, error)
            run.execute(handler.body)

        fork(run, truth(error.term), body, partial(handle, handlers[1:]))

    frame, exits = run.frame, run.exit_count
    try:
        if node.handlers:
            _caught(
                run,
                partial(run.execute, node.body),
                partial(run.execute, node.orelse),
                partial(handle, node.handlers),
            )
        else:
            run.execute(node.body)
    except Left:
        _finally_on_exits(run, frame, node.finalbody, run.exit_count - exits)
        raise
    _finally_on_exits(run, frame, node.finalbody, run.exit_count - exits)
    run.execute(node.finalbody)


def _finally_on_exits(run: Machine, frame: Frame, block: Sequence[ast.stmt], count: int) -> None:
    """A `finally` block also runs on each way out that the `try` statement has taken."""
    if not block or not count:
        return
    variables = run.variables
    for exits in (frame.exits, *(frame.loops[-1].values() if frame.loops else ())):
        for place in range(max(0, len(exits) - count), len(exits)):
            run.variables = dict(exits[place].variables)
            run.execute(block)
            exits[place] = exits[place]._replace(variables=run.variables)
    run.variables = variables


def _with(run: Machine, node: ast.With | ast.AsyncWith) -> None:
    is_inert = True
    for item in node.items:
        manager = run.escape(run.evaluate(item.context_expr))
        if manager is INERT and not item.optional_vars:
            continue
        is_inert, entered = False, run.opaque("a context manager", "enter", manager)
        if item.optional_vars:
            run.assign(item.optional_vars, entered)
    callees = (item.context_expr.func for item in node.items if isinstance(item.context_expr, ast.Call))
    if any(_SWALLOWS.search(getattr(callee, "attr", getattr(callee, "id", ""))) for callee in callees):
        _caught(run, partial(run.execute, node.body), lambda: None, lambda: None)
    else:
        run.execute(node.body)
    if not is_inert:
        run.effect("exit")


def _match(run: Machine, subject: Value, cases: Sequence[ast.match_case]) -> None:
    if not cases:
        return
    case = cases[0]
    key = term("matches", run.escape(subject), ast.dump(case.pattern), run.variables[EFFECTS])
    for part in ast.walk(case.pattern):
        if name := getattr(part, "name", None) or getattr(part, "rest", None):
            names.store(run, name, run.read("a part of a match", key, name))
    matched = fork(run, truth(key), lambda: case.guard is None or tested(run, case.guard), lambda: False)
    fork(
        run,
        condition(run, matched),
        partial(run.execute, case.body),
        partial(_match, run, subject, cases[1:]),
    )


def _definition(run: Machine, node: FunctionNode | ast.ClassDef) -> None:
    decorators = [run.evaluate(decorator) for decorator in node.decorator_list]
    is_listed = isinstance(run.frame.node, ast.Module) or (
        isinstance(run.frame.node, ast.ClassDef) and not run.stack
    )
    if isinstance(node, ast.ClassDef):
        bases = [run.escape(run.evaluate(base)) for base in (*node.bases, *(k.value for k in node.keywords))]
        outer = run.frame
        run.frame = body = Frame(node, outer)
        try:
            run.execute(node.body)
        finally:
            run.frame = outer
        own = [
            (key[1], value)
            for key, value in run.variables.items()
            if isinstance(key, tuple) and key[0] is body
        ]
        key = run.effect("class", node.name, *bases, *((name, run.escape(value)) for name, value in own))
        value: Value = Named(node.name, term("global", node.name, key))
    elif is_listed:  # it has a verdict of its own, and is found statically
        return
    else:
        value = define(run, node)
    for decorator in reversed(decorators):
        value = run.call(decorator, [value], {})
    names.store(run, node.name, value)
