import ast
import inspect
import random

from codemods.syntax import nodes, scopes
from codemods.syntax.source import Source

RARE = """
async def f(a, /, b=1, *c: int, d, e=2, **g) -> None:
    global x
    async with h as (i, *j), k:
        del l[1:], m.n
    try:
        print({**o, 1: f"{p!r:>{q}}"}, [r async for r in s if r], u"")
    except* T as u:
        raise V from u
    match w:
        case {"k": [None, *y], **z} | A(1, b=_) if 1 < z <= 2:
            from . import aa as bb
"""
EMPTY = (ast.expr_context, ast.operator, ast.cmpop, ast.unaryop, ast.boolop)


def test_the_quick_walks_reach_what_the_standard_one_does():
    tree = ast.parse(RARE + inspect.getsource(scopes))
    every = [node for node in ast.walk(tree) if not isinstance(node, EMPTY)]
    assert nodes.walk(tree) == every
    clauses = {node for node in every if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case)}
    assert set(nodes.statements(tree)) == clauses


def test_the_lines_with_a_word_are_counted_in_any_text():
    generator = random.Random(0)
    for _ in range(200):
        text = "".join(generator.choices(["np", "n", "é", "\n", "\f", "\u2028", "λx", " "], k=30))
        expected = [n for n, line in enumerate(text.split("\n"), 1) if "np" in line or "λx" in line]
        assert Source(text).lines_with(["np", "λx"]) == expected
