"""TensorFlow's functions for control flow, which call what they are given."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature

from codemods.shapes import handles
from codemods.shapes.values import Tensor, Unknown, Value
from codemods.verifying.lifting.branches import fork
from codemods.verifying.lifting.machine import Function, Machine
from codemods.verifying.lifting.operators import condition, forced


class Unfollowed(Exception):
    """The arguments are not understood. Nothing has been done with them yet."""


def _holds(run: Machine, predicate: Value) -> Value:
    predicate = forced(run, predicate)
    if isinstance(predicate, Tensor):
        handles.with_rank(predicate.shape, 0)
    return condition(run, predicate)


def _arm(run: Machine, function: Value) -> Callable[[], Value]:
    if not isinstance(function, Function):
        raise Unfollowed

    def result() -> Value:
        value = run.call(function, (), {})
        parts = run.content(value)
        parts = parts if isinstance(parts, list | tuple) and len(parts) > 1 else [value]
        if all(isinstance(part, Tensor | Unknown) for part in parts):
            return forced(run, value)
        # Only some versions convert numbers, and unwrap a sequence of one.
        return run.opaque("a branch that gives no tensor", run.api.tested, run.escape(value))

    return result


def _cond(
    run: Machine,
    pred: Value,
    true_fn: Value = None,
    false_fn: Value = None,
    *,
    name: Value = None,
    fn1: Value = None,
    fn2: Value = None,
) -> Value:
    arms = _arm(run, true_fn or fn1), _arm(run, false_fn or fn2)
    if isinstance(pred, bool):  # a graph refuses it
        raise Unfollowed
    return fork(run, _holds(run, pred), *arms)


def _while_loop(
    run: Machine, cond: Value, body: Value, loop_vars: Value, *, name: Value = None, **options: Value
) -> Value:
    """The versions agree, unless there is one variable: only some give that back in a list."""
    start = run.content(loop_vars)
    if not isinstance(start, list | tuple) or len(start) < 2:
        raise Unfollowed
    given = map(run.escape, (cond, body, tuple(start), dict(sorted(options.items()))))
    run.may_reject_inputs = True
    return run.opaque("the result of `while_loop`", "while_loop", *given)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "tensorflow.cond": _cond,
    "tensorflow.compat.v1.cond": _cond,
    "tensorflow.while_loop": _while_loop,
    "tensorflow.compat.v1.while_loop": _while_loop,
}


def call_function(
    run: Machine, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    try:
        signature(FUNCTIONS[name]).bind(run, *arguments, **keywords)
    except TypeError as error:
        raise Unfollowed from error
    return FUNCTIONS[name](run, *arguments, **keywords)
