import operator
import random

import pytest

from codemods.shapes import dimensions as d
from codemods.shapes.context import Choice, ShapeError, Undetermined
from codemods.shapes.terms import term


def test_equal_polynomials_are_one_dimension():
    n, m = d.size("n"), d.size("m")
    assert d.equal(2 * n, n + n) is True
    assert d.equal((n + m) * (n - m), n * n - m * m) is True
    assert d.equal((4 * n + 3) // 2, 2 * n + 1) is True


def test_a_comparison_has_three_answers():
    n, m = d.size("n"), d.size("m")
    assert d.equal(n + 1, n) is False
    assert d.equal(n + m, n) is False
    assert isinstance(d.equal(n, m), Choice)
    with pytest.raises(Undetermined):
        _ = n == m


def test_merging_teaches_the_context(context):
    n, m = d.size("n"), d.size("m")
    d.merge_dims(n, 2 * m)
    d.merge_dims(m, 3)
    assert d.simplified(n) == 6
    assert len(context.learned) == 2


@pytest.mark.parametrize("other", [0, -2])
def test_a_size_is_never_empty(other):
    with pytest.raises(ShapeError):
        d.merge_dims(d.size("n"), other)


def test_even_division_is_a_requirement():
    n = d.size("n")
    assert d.equal(d.divide(n, 4, evenly=True) * 4, n) is True
    with pytest.raises(ShapeError):
        d.merge_dims(n, 6)
    with pytest.raises(ShapeError):
        d.divide(2 * d.size("m") + 1, 2, evenly=True)


def test_extremes():
    n, m = d.size("n"), d.size("m")
    assert d.same(d.minimum(n, n + m), n)
    assert d.same(d.maximum(n, 1), n)
    assert d.same(d.minimum(n, m), d.minimum(m, n))
    assert not d.same(d.maximum(d.integer(term("k")), 0), d.integer(term("k")))


def _expression(rng, depth):
    if not depth or rng.random() < 0.2:
        leaf = rng.choice(["n", "m", "k", 1, 2, 3])
        return lambda values, ops: values.get(leaf, leaf)
    name = rng.choice(["add", "add", "sub", "mul", "min", "max", "floordiv", "mod"])
    left, divisor = _expression(rng, depth - 1), rng.choice([2, 3])
    right = (lambda *_: divisor) if name in ("floordiv", "mod") else _expression(rng, depth - 1)
    return lambda values, ops: (ops.get(name) or getattr(operator, name))(
        left(values, ops), right(values, ops)
    )


def test_symbolic_answers_hold_on_concrete_sizes():
    rng, decided = random.Random(1), 0
    symbols = {"n": d.size("n"), "m": d.size("m"), "k": d.integer(term("k"))}
    for _ in range(1500):
        pair = _expression(rng, 2), _expression(rng, 2)
        a, b = (side(symbols, {"min": d.minimum, "max": d.maximum}) for side in pair)
        for answer, relation in ((d.equal(a, b), operator.eq), (d.at_least(a, b), operator.ge)):
            if isinstance(answer, bool):
                decided += 1
                for _ in range(8):
                    values = {"n": rng.randint(1, 6), "m": rng.randint(1, 6), "k": rng.randint(-6, 6)}
                    assert relation(*(side(values, {"min": min, "max": max}) for side in pair)) == answer
    assert decided > 300
