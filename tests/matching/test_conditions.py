import ast

import pytest

from codemods.matching.arguments import bind
from codemods.matching.conditions import Conditions
from codemods.rulebook.patterns import parse_pattern
from codemods.syntax.scopes import Scopes


@pytest.mark.parametrize(
    ("arguments", "condition", "expected"),
    [
        ("1", "passed(a) and not passed(b) and not by_keyword(a)", True),
        ("a=1", "by_keyword(a) and literal(b) and b is None", True),
        ("1, **more", "passed(b)", None),
        ("x", "literal(a)", False),
        ("x", "a == 1", None),
        ("x", "a == 1 and passed(b)", False),
        ("x", "a == 1 or passed(a)", True),
        ("0", "a is False", False),
        ("-1", "is_int(a) and a < 0", True),
        ("True", "is_int(a)", False),
        ("'s'", "a < 1", None),
        ("x + '/w'", "'/' in a", True),
        ("'{}/w'.format(x)", "'/' in a", True),
        ("f'{x}_w'", "'/' in a", None),
        ("'s'", "a in ('s', 't') and is_string(a)", True),
        ("[x, y]", "is_list(a) and len(a) == 2 and a is not None", True),
        ("[*x]", "len(a) == 1", None),
        ("[-1, n]", "a[0] in (None, -1)", True),
        ("[-1, n]", "a[1] == 2 or a[2] == 2", None),
        ("parts", "is_list(a)", True),
        ("len(x) - 1", "is_int(a)", True),
        ("x", "is_list(a)", None),
        ("np.array(x).astype(t)[0]", "made_by(a, numpy)", True),
        ("x.astype(np.float32)", "made_by(a, numpy)", None),
        ("x", "is_iterator(a)", False),
        ("map(f, x)", "is_iterator(a) and not is_list(a)", True),
        ("y for y in x", "is_iterator(a) and is_generator(a)", True),
        ("x[0].values()", "is_iterator(a) and not is_generator(a)", True),
        ("x.values()", "is_list(a)", None),
        ("x.values", "is_iterator(a)", False),
        ("map(f, x)", "is_generator(a)", False),
        ("np.float32", "a == numpy.float32", True),
        ("np.newaxis", "a is None", None),
        ("int", "a == int", True),
    ],
)
def test_conditions(arguments, condition, expected):
    tree = ast.parse(f"import numpy as np\nparts = [1]\nf({arguments})")
    call = tree.body[-1].value
    bound = bind(parse_pattern("m.f(a, b=None)").signature, call.args, call.keywords)
    assert Conditions(bound, Scopes(tree), lambda node: None).holds(condition) is expected


@pytest.mark.parametrize("arguments", ["", "1, 2, 3", "1, a=1", "1, c=1"])
def test_calls_that_python_refuses_do_not_bind(arguments):
    call = ast.parse(f"f({arguments})").body[0].value
    assert bind(parse_pattern("m.f(a, b=None)").signature, call.args, call.keywords) is None


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("return m.f(1) + x", (True, False, False)),
        ("a = m.f(1); b = [a]; return m.stack(b, n=a.shape)", (True, False, False)),
        ("m.f(1)", (True, False, True)),
        ("self.a = m.f(1)", (False, True, False)),
        ("a = m.f(1); m.update(a, 1)", (None, False, False)),
        ("a = m.f(1); a[0] = 1", (None, False, False)),
        ("a = m.f(1); return lambda: other(a)", (None, False, False)),
    ],
)
def test_conditions_on_the_result(code, expected):
    tree = ast.parse(f"import m\ndef g(): {code}")
    call = next(
        node for node in ast.walk(tree) if ast.unparse(node) == "m.f(1)" and isinstance(node, ast.Call)
    )
    conditions = Conditions(bind(parse_pattern("m.f(a)").signature, call.args, []), Scopes(tree), None, call)
    assert (
        tuple(conditions.holds(f"{name}()") for name in ("only_read", "is_stored", "is_discarded"))
        == expected
    )


def ask(code, condition):
    tree = ast.parse(f"import m\n{code}")
    call = next(node for node in ast.walk(tree) if ast.unparse(getattr(node, "func", tree)) == "m.f")
    bound = bind(parse_pattern("m.f(a)").signature, call.args, [])
    return Conditions(bound, Scopes(tree), None, call).holds(condition)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = m.Input(); x = m.Dense()(x); m.f(x + 1)", True),
        ("for x in [m.Input()]: m.f(x)", True),
        ("def g(w, x): m.f(x)\ng(1, x=m.Input())", True),
        ("def g(w, x): m.f(x)\ng(m.Input(), 1)", False),
        ("def g(x): m.f(x)\nm.Lambda(g)(m.Input())", False),
        ("model = m.Model(m.Input()); m.f(model(data))", False),
        ("x = x + 1; m.f(x)", False),
        ("m.f(m.Input().flatten()[0])", True),
    ],
)
def test_stems_from(code, expected):
    assert ask(code, "stems_from(a, m.Input)") is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [("m.f(self.opt.lr)", True), ("x = opt.lr; m.f(x)", True), ("m.f(adopt.lr)", False), ("m.f(x)", False)],
)
def test_ends_with(code, expected):
    assert ask(code, "ends_with(a, opt.lr)") is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("s = m.f(1)\nif s: pass", True),
        ("m.f(1) is not None", True),
        ("isinstance(x, int | m.f(1))", True),
        ("m.f(1)[0] is None", False),
        ("m.f(1) == (2, 3)", False),
        ("s = m.f(1); s = s; len(s)", False),
    ],
)
def test_is_tested(code, expected):
    assert ask(code, "is_tested()") is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("m.f(1)[0]", True),
        ("rows, columns = m.f(1)", True),
        ("s = m.f(1); len(s); s[1:]; g(*s)", True),
        ("s = m.f(1); s[0]; g(s)", False),
        ("table[m.f(1)]", False),
        ("self.shape = m.f(1)", False),
    ],
)
def test_is_taken_apart(code, expected):
    assert ask(code, "is_taken_apart()") is expected


def test_surely_is_never_unknown():
    assert [ask(code, "surely(is_list(a))") for code in ("m.f([x])", "m.f(x)")] == [True, False]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("self.w = self.add_weight(); m.f([self.w, x])", True),
        ("self.ws = [K.variable(v) for v in values]; m.f(self.ws)", True),
        ("self.units = 3; m.f([rows, self.units])", False),
        ("w = self.add_weight(); m.f([w])", True),
        ("m.f([layer.kernel for layer in layers])", True),
        ("m.f([self.w * 2, x, model.output])", False),
        ("def g(parts): m.f(parts)\ng([layer.kernel, x])", True),
        ("parts = []; parts.append(self.add_weight()); m.f(parts)", True),
    ],
)
def test_lists_variables(code, expected):
    assert ask(code, "lists_variables(a)") is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def g(x): m.f(x)", False),
        ("def g(x): m.f(x)\ng([a, b])", True),
        ("def g(*x): m.f(x)", True),
        ("def g(x: list[T]): m.f(x)", True),
        ("def g():\n    return [a, b]\nm.f(g())", True),
        ("m.f(model.outputs)", True),
        ("x = [a, b]\nx = stack(x)\nm.f(x)", False),
        ("x = [a, b]\nif c: x = stack(x)\nm.f(x)", True),
        ("for x in [a, b]: m.f(x)", False),
    ],
)
def test_may_be_list(code, expected):
    assert ask(code, "may_be_list(a)") is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'best.weights.h5'", True),
        ("'best.h5'", False),
        ("name + '.h5'", None),
        ("f'{name}_best.h5'", False),
        ("f'{name}.weights.h5'", True),
        ("'best.%s' % kind", None),
        ("'%03d.ckpt' % epoch", False),
        ("'{}.ckpt'.format(epoch)", False),
        ("folder / 'h5'", False),
        ("path", None),
    ],
)
def test_has_suffix(text, expected):
    assert ask(f"m.f({text})", "has_suffix(a, '.weights.h5')") is expected
