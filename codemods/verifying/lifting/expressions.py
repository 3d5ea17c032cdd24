"""Evaluating expressions."""

import ast
from collections.abc import Callable, Sequence
from functools import partial

from codemods.libraries.arguments import note_role
from codemods.shapes.context import Choice, current
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Many, Named, Unknown, Value
from codemods.verifying.lifting import instances, loops, names, operators, sequences
from codemods.verifying.lifting.branches import fork
from codemods.verifying.lifting.calls import SPREAD, defaults_of
from codemods.verifying.lifting.machine import Frame, Function, Machine, Member
from codemods.verifying.lifting.module import FunctionNode
from codemods.verifying.lifting.operators import condition, negated, operate
from codemods.verifying.lifting.python_library import FUNCTIONS

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "__add__",
    ast.Sub: "__sub__",
    ast.Mult: "__mul__",
    ast.MatMult: "__matmul__",
    ast.Div: "__truediv__",
    ast.FloorDiv: "__floordiv__",
    ast.Mod: "__mod__",
    ast.Pow: "__pow__",
    ast.BitOr: "__or__",
    ast.BitAnd: "__and__",
    ast.BitXor: "__xor__",
    ast.LShift: "__lshift__",
    ast.RShift: "__rshift__",
    ast.USub: "__neg__",
    ast.UAdd: "__pos__",
    ast.Invert: "__invert__",
    ast.Eq: "__eq__",
    ast.NotEq: "__ne__",
    ast.Lt: "__lt__",
    ast.LtE: "__le__",
    ast.Gt: "__gt__",
    ast.GtE: "__ge__",
}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def evaluate(run: Machine, node: ast.expr) -> Value:
    match node:
        case ast.Name():
            return names.load(run, node)
        case ast.Constant(value):
            return value
        case ast.Attribute(value, name):
            return names.attribute(run, run.evaluate(value), name)
        case ast.Call():
            return _call(run, node)
        case ast.BinOp(left, op, right):
            operands = run.evaluate(left), run.evaluate(right)
            return operate(run, OPERATORS[type(op)], *operands)
        case ast.UnaryOp(ast.Not(), operand):
            return negated(condition(run, run.evaluate(operand)))
        case ast.UnaryOp(op, operand):
            return operate(run, OPERATORS[type(op)], run.evaluate(operand))
        case ast.Compare():
            return _comparison(run, run.evaluate(node.left), node.ops, node.comparators)
        case ast.BoolOp(op, values):
            return _short_circuit(run, isinstance(op, ast.And), values)
        case ast.IfExp(test, body, orelse):
            return fork(run, tested(run, test), partial(run.evaluate, body), partial(run.evaluate, orelse))
        case ast.Subscript(value, key):
            return sequences.subscript(run, run.evaluate(value), run.evaluate(key))
        case ast.Slice(lower, upper, step):
            return slice(*(part and run.evaluate(part) for part in (lower, upper, step)))
        case ast.List(elements) | ast.Tuple(elements):
            parts = _elements(run, elements)
            return (
                run.box(parts)
                if isinstance(node, ast.List)
                else parts
                if isinstance(parts, Many)
                else tuple(parts)
            )
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return run.box({run.evaluate(k): run.evaluate(v) for k, v in zip(keys, values, strict=True) if k})
        case ast.Lambda():
            return define(run, node)
        case ast.NamedExpr(target, value):
            result, frame = run.evaluate(value), run.frame
            while isinstance(frame.node, _COMPREHENSIONS) and frame.parent:
                frame = frame.parent
            names.store(run, target.id, result, frame)
            return result
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return _comprehension(run, node)
    hashed = looked_up(node)

    def escaped(part: ast.expr) -> Term:
        value = run.evaluate(part)
        return run.escape(operators.as_key(run, value) if part in hashed else value)

    parts = [
        escaped(part) if isinstance(part, ast.expr) else part
        for _, field in ast.iter_fields(node)
        for part in (field if isinstance(field, list) else [field])
        if not isinstance(part, ast.expr_context)
    ]
    if isinstance(node, ast.Await | ast.Yield | ast.YieldFrom):
        return run.opaque("a value that is awaited or sent", type(node).__name__, *parts)
    return run.read("a string, set or dict", type(node).__name__, *parts)


def looked_up(node: ast.AST) -> Sequence[ast.expr | None]:
    """The parts of an expression that Python hashes or searches for."""
    match node:
        case ast.Dict(keys=parts) | ast.Set(elts=parts):
            return parts
        case ast.Compare(left, [ast.In() | ast.NotIn()]):
            return [left]
    return ()


def tested(run: Machine, node: ast.expr) -> bool | Choice[bool]:
    """An expression as a condition. Only truth matters here, so `and` and `or` join truth values."""
    if not isinstance(node, ast.BoolOp) or node in run.given:
        return condition(run, run.evaluate(node))
    is_and = isinstance(node.op, ast.And)

    def rest(values: Sequence[ast.expr]) -> Value:
        first = tested(run, values[0])
        arms: list[Callable[[], Value]] = [partial(rest, values[1:]), lambda: not is_and]
        return fork(run, first, *(arms if is_and else arms[::-1])) if values[1:] else first

    return condition(run, rest(node.values))


def _short_circuit(run: Machine, is_and: bool, values: Sequence[ast.expr]) -> Value:
    first = run.evaluate(values[0])
    if len(values) == 1:
        return first
    arms: list[Callable[[], Value]] = [partial(_short_circuit, run, is_and, values[1:]), lambda: first]
    return fork(run, condition(run, first), *(arms if is_and else arms[::-1]))


def _comparison(run: Machine, left: Value, ops: Sequence[ast.cmpop], nodes: Sequence[ast.expr]) -> Value:
    right = run.evaluate(nodes[0])
    match ops[0]:
        case ast.Is() | ast.IsNot():
            result: Value = operators.same_object(run, left, right)
        case ast.In() | ast.NotIn():
            result = operators.contains(run, right, operators.as_key(run, left))
        case op:
            result = operate(run, OPERATORS[type(op)], left, right)
    if isinstance(ops[0], ast.IsNot | ast.NotIn):
        result = negated(result)
    if len(ops) == 1:
        return result
    return fork(
        run, condition(run, result), partial(_comparison, run, right, ops[1:], nodes[1:]), lambda: False
    )


def _elements(run: Machine, nodes: Sequence[ast.expr]) -> list[Value] | Many:
    if ast.Starred not in map(type, nodes):
        return list(map(run.evaluate, nodes))
    groups = [
        sequences.items(run, run.evaluate(node.value))
        if isinstance(node, ast.Starred)
        else [run.evaluate(node)]
        for node in nodes
    ]
    if any(isinstance(group, Many) for group in groups):
        return Many(term("joined", *map(run.escape, groups)))
    return [item for group in groups for item in group]


def _only_tensors_take(call: ast.Call) -> bool:
    """Lists and strings have `sort` and `split` too, but not with these keywords."""
    return any(keyword.arg in ("axis", "dim") for keyword in call.keywords)


def _call(run: Machine, node: ast.Call) -> Value:
    if isinstance(node.func, ast.Attribute) and node.func not in run.given:
        if node.func.attr == "__init__" and instances.is_base_setup(run, node):
            return None
        receiver = run.evaluate(node.func.value)
        if isinstance(receiver, Unknown) and _only_tensors_take(node) and run.api.member(node.func.attr):
            note_role(receiver, "tensor")
        callee = names.attribute(run, receiver, node.func.attr, called=True)
        if receiver is run.newest and isinstance(node.func.value, ast.Call) and isinstance(callee, Member):
            callee = Member(receiver, callee.name, is_temporary=True)
    else:
        callee = instances.plain_class(run, node.func) or run.evaluate(node.func)
    arguments = _elements(run, node.args)
    keywords: dict[str, Value] = {SPREAD: arguments} if isinstance(arguments, Many) else {}
    for keyword in node.keywords:
        value = run.evaluate(keyword.value)
        content = run.content(value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif isinstance(content, dict) and all(isinstance(name, str) for name in content):
            keywords |= content
        else:
            keywords[SPREAD * 2 + str(sum(name.startswith(SPREAD) for name in keywords))] = value
    if (
        isinstance(callee, Named)
        and run.api.owns(callee.name)
        and run.versions.may_refuse_iterators(node.args)
    ):
        keywords[SPREAD + "version"] = run.api.tested
    current().line = getattr(node, "lineno", current().line)
    if isinstance(callee, ast.ClassDef):
        return instances.construct(run, callee, [] if isinstance(arguments, Many) else arguments, keywords)
    return run.call(callee, [] if isinstance(arguments, Many) else arguments, keywords)


def define(run: Machine, node: FunctionNode | ast.Lambda) -> Function:
    frame: Frame | None = run.frame
    while frame:
        frame.has_closures, frame = True, frame.parent
    defaults = {name: run.evaluate(default) for name, default in defaults_of(node.args).items()}
    return Function(node, run.frame, defaults)


def _comprehension(run: Machine, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Value:
    """A loop that appends to a list, and so equal to one."""
    source = run.evaluate(node.generators[0].iter)
    result, outer = run.box([]), run.frame
    seen: list[Value] = []

    def produce() -> None:
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else None
        seen.append(tuple(map(run.evaluate, parts)) if parts else run.evaluate(node.elt))  # type: ignore[union-attr]
        run.call(names.attribute(run, result, "append", called=True), seen[-1:], {})

    def step(depth: int, tests: Sequence[ast.expr]) -> None:
        if tests:
            fork(run, tested(run, tests[0]), partial(step, depth, tests[1:]), lambda: None)
        elif depth == len(node.generators):
            produce()
        else:
            clause = node.generators[depth]

            def body(item: Value) -> None:
                run.assign(clause.target, item)
                step(depth + 1, clause.ifs)

            loops.iterate(run, sequences.items(run, run.evaluate(clause.iter) if depth else source), body)

    run.frame = Frame(node, outer)
    try:
        step(0, ())
    finally:
        run.frame = outer
    content = run.content(result)
    if isinstance(content, Many) and seen:
        run.variables[result] = Many(
            content.term, loops.any_element(run, seen, term("element", content.term))
        )
    consumer = run.module.scopes.parent(node) if isinstance(node, ast.GeneratorExp) else None
    is_used_up = isinstance(consumer, ast.Call) and run.module.scopes.qualified(consumer.func) in FUNCTIONS
    if isinstance(node, ast.ListComp) or is_used_up:
        return result
    return Unknown(term(type(node).__name__, run.escape(result)))
