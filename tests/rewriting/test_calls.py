"""Rewrites of calls, on a library with no models, so that the first usable replacement is written."""

import ast
import random

import pytest

from tests.engine import held, rewritten, run

RULES = """
rule = [
    { id = "name", old = "lib.old", new = "lib.new" },
    { id = "sub", old = "lib.sub(a, b)", new = "a - b" },
    { id = "pow", old = "lib.pow(a, b)", new = "a ** b" },
    { id = "neg", old = "lib.neg(a)", new = "-a" },
    { id = "same", old = "lib.wrap(a)", new = "a" },
    { id = "pick", old = "lib.pick(a, b, c)", new = "a if c else b" },
    { id = "ravel", old = "lib.flat(a, **options)", new = "lib.deep(a, **options).ravel()" },
    { id = "real", old = "lib.real_of(a)", new = "a.real" },
    { id = "swap", old = "lib.cat(axis, xs, name=None)", new = "lib.join(xs, axis, name=name)" },
    { id = "loss", old = "lib.loss(p, y)", new = "lib.cost(labels=y, logits=p)" },
    { id = "qr", old = "lib.qr(a, some=True)", new = "lib.factor(a, mode=... if some else 'full')" },
    { id = "eig", old = "lib.eig(a, upper=True)", new = "lib.eigh(a, side='U' if upper else 'L')" },
    { id = "drop", old = "lib.drop(x, keep)", new = "lib.thin(x, rate=1 - keep)" },
    { id = "range", old = "lib.upto(a, b)", new = "lib.below(a, b + 1)" },
    { id = "twice", old = "lib.square(x)", new = "x * x" },
    { id = "lambda", old = "lib.cube(x)", new = ["x * x * x", "(lambda t: t * t * t)(x)"] },
    { id = "lose", old = "lib.lose(x, fast=False)", new = "lib.keep(x)" },
    { id = "gap", old = "lib.gap(x, a=1, b=2)", new = "lib.full(x, a, b)" },
    { id = "always", old = "lib.top(x, axis=0)", new = "lib.peak(x, axis=always(axis))" },
    { id = "rest", old = "lib.chain(*parts)", new = "lib.multi([*parts])" },
    { id = "flags", old = "lib.flip(x, dims)", new = "lib.reverse(x, flagged(dims))" },
    { id = "index", old = "lib.put(x, i, v)", new = ["x.at[subscript(i)].set(v)", "x.at[i].set(v)"] },
    { id = "item", old = "lib.pool(x, size)", new = "lib.pool2(x, size[1], len(size))" },
    { id = "act", old = "lib.dense(x, act)", new = "getattr(lib.acts, act)(x)" },
    { id = "mode", old = "lib.noise(x)", new = "lib.blur(x, eager=file_uses(lib.eager))" },
    { id = "size", old = "lib.Dimension.value", attribute = true, new = "lib.size(self)" },
    { id = "case", old = "lib.case(x, k=0)", new = [{ use = "x", when = "k == 1" }, "x * x"] },
    { id = "value", old = "lib.strings", new = "(str, bytes)" },
    { id = "several", old = ["lib.sin", "lib.cos"], new = "lib.$name_of" },
    { id = "words", old = "lib.total", keywords = { dim = "axis" }, drop = ["check"] },
    { id = "when", old = "lib.array(x, copy=True)", when = "copy is False", new = "lib.asarray(x)" },
    { id = "method", old = "lib.Box.peek(self, n=1)", new = "lib.peek(self, n)", distinctive = true },
    { id = "rename", old = "lib.Box.poke(self, *args)", new = "self.prod" },
    { id = "attribute", old = "lib.Box.size_", attribute = true, new = "len(self)", distinctive = true },
]
"""


def body(code, **options):
    return rewritten(RULES, f"import lib\nlib.used\n{code}\n", **options).split("\n", 2)[2][:-1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("lib.old(1, *a, **k)", "lib.new(1, *a, **k)"),
        ("é = 'é', lib.old.attr", "é = 'é', lib.new.attr"),
        ("lib.old(lib.old(x))", "lib.new(lib.new(x))"),
        ("lib.sub(a, b + c) * lib.neg(b) ** 2", "(a - (b + c)) * (-b) ** 2"),
        ("lib.sub(lib.sub(a, b), lib.sub(c, d))", "a - b - (c - d)"),
        ("(lib.sub(a, b)).T", "(a - b).T"),
        ("lib.wrap(a + b) * lib.wrap(c)", "(a + b) * c"),
        ("lib.real_of(1), lib.real_of(await_ + 1)", "(1).real, (await_ + 1).real"),
        ("lib.flat(x for x in y)", "lib.deep(x for x in y).ravel()"),
        ("lib.drop(keep=0.8, x=v)", "lib.thin(v, rate=1 - 0.8)"),
        ("lib.flat(a, k=1, **more)", "lib.deep(a, k=1, **more).ravel()"),
        ("lib.cat(1, [f(), g()])", "lib.join([f(), g()], 1)"),
        ("lib.cat(1,xs,name = 'n')", "lib.join(xs,1,name = 'n')"),
        ("lib.loss(f(), g())", "lib.cost(logits=f(), labels=g())"),
        ("lib.qr(a), lib.qr(a, False)", 'lib.factor(a), lib.factor(a, mode="full")'),
        ("lib.eig(a), lib.eig(a, up)", 'lib.eigh(a, side="U"), lib.eigh(a, side="U" if up else "L")'),
        ("'a', lib.eig(a, upper=False)", "'a', lib.eigh(a, side='L')"),
        ('f"{lib.eig(a)}", "", ""', 'f"{lib.eigh(a, side=\'U\')}", "", ""'),
        ('f"{lib.pick(a, b, c)!r:>{lib.old}}"', 'f"{(a if c else b)!r:>{lib.new}}"'),
        ('f"""\n {x}\n {lib.old} {\nlib.neg(y)}"""', 'f"""\n {x}\n {lib.new} {\n-y}"""'),
        (
            "lib.upto(0, 7), lib.upto(0, -2), lib.upto(0, n)",
            "lib.below(0, 8), lib.below(0, -1), lib.below(0, n + 1)",
        ),
        ("lib.square(self.x)", "self.x * self.x"),
        ("lib.cube(f())", "(lambda t: t * t * t)(f())"),
        ("lib.lose(x, fast=False)", "lib.keep(x)"),
        ("lib.gap(x), lib.gap(x, b=3)", "lib.full(x), lib.full(x, 1, 3)"),
        ("lib.top(x)", "lib.peak(x, axis=0)"),
        ("lib.chain(a, *b)", "lib.multi([a, *b])"),
        ("lib.flip(x, [False, True])", "lib.reverse(x, [1])"),
        ("lib.put(x, lib.s_[1:, 2], v), lib.put(x, i, v)", "x.at[1:, 2].set(v), x.at[i].set(v)"),
        ("lib.pool(x, [1, k, k, 1])", "lib.pool2(x, k, 4)"),
        ("isinstance(s, lib.strings)", "isinstance(s, (str, bytes))"),
        ("lib.sin(lib.cos)", "lib.sin_of(lib.cos_of)"),
        ("lib.total(x, dim=1, check=True), lib.total(x, 1)", "lib.total(x, axis=1), lib.total(x, 1)"),
        ("lib.array(x, copy=False), lib.array(x)", "lib.asarray(x), lib.array(x)"),
        ("(a + b).peek().peek(2)", "lib.peek(lib.peek(a + b), 2)"),
        ("box = lib.Box(); box.poke(1)", "box = lib.Box(); box.prod(1)"),
        ("box.size_ + 1", "len(box) + 1"),
        ("lib.sub(a +\n  b, c)", "(a +\n  b) - c"),
        (
            "def f(x: 'list[lib.old]', y: Literal['lib.old']): 0",
            "def f(x: 'list[lib.new]', y: Literal['lib.old']): 0",
        ),
        ("def f(): return(a).peek()", "def f(): return lib.peek(a)"),
        ("lib.wrap(a)if b else c", "a if b else c"),
        ('f"{lib.wrap({1} | s)}"', 'f"{({1} | s)}"'),
        ("match x:\n case lib.old | lib.old(): 0", "match x:\n case lib.new | lib.new(): 0"),
        ("lib.noise(x)", "lib.blur(x, eager=False)"),
        ("lib.noise(lib.eager.x)", "lib.blur(lib.eager.x, eager=True)"),
        ("import lib.acts; lib.dense(x, 'relu')", "import lib.acts; lib.acts.relu(x)"),
        ("x.shape[0].value, x.get_shape()[i].value", "lib.size(x.shape[0]), lib.size(x.get_shape()[i])"),
        ("x.value, x[0].value, x.shape[1:].value", "x.value, x[0].value, x.shape[1:].value"),
        ("@lib.old\ndef f(): 0", "@lib.new\ndef f(): 0"),
    ],
)
def test_rewrites(before, after):
    assert body(before) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "lib.qr(  # once\n    a,  # tall\n    # why\n    some=False,  # whole\n)",
            'lib.factor(  # once\n    a,  # tall\n    # why\n    mode="full",  # whole\n)',
        ),
        (
            "lib.cat(\n    1,  # axis\n    xs,  # parts\n)",
            "lib.join(\n    xs,  # parts\n    1,  # axis\n)",
        ),
        ("lib.cat(1,\n        xs)", "lib.join(xs,\n         1)"),
        ("lib.total(x, check=1,\n          dim=2)", "lib.total(x,\n          axis=2)"),
        ("lib.eig(\n    a,\n)", 'lib.eigh(\n    a,\n    side="U",\n)'),
        ("lib.lose(\n    x,  # it\n    fast=False,  # slow\n)", "lib.keep(\n    x,  # it\n    # slow\n)"),
        ("lib.sub(a,  # first\n        b)", "(\n    # first\n    a - b\n)"),
        ("(lib  # here\n .old)", "((\n    # here\n    lib.new\n))"),
    ],
)
def test_layout_and_comments(before, after):
    assert body(before) == after


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("lib.cat(f(), g())", "would evaluate `g()` before `f()`"),
        ("lib.cat(self.n, self.step())", "would evaluate"),
        ("lib.square(f())", "more than once"),
        ("lib.pick(f(), 1, c)", "not always evaluate"),
        ("lib.lose(x, True)", "no place for the argument `fast`"),
        ("lib.cat(*args)", "may hide"),
        ("lib.cat(1, xs, **options)", "may hide"),
        ("lib.total(x, **options)", "may hide"),
        ("functools.partial(lib.total, dim=1); import functools", "`partial` is given"),
        ("lib.qr(a, flag)", "not a literal"),
        ("map(lib.neg, xs)", "not a call"),
        ("lib.array(x, copy=flag)", "no place for"),
        ("thing.poke(1)", "not shown to be a lib.Box"),
        ("match x:\n case lib.strings: 0", "cannot be written here"),
        ("lib.case(f())", "more than once"),
        ("mock.patch('lib.old')", "in a string"),
        ("getattr(lib, 'old')", "in a string"),
        ("class A:\n @property\n def x(self): return next(it)\nlib.square(a.x)", "more than once"),
    ],
)
def test_held(code, reason):
    assert reason in held(RULES, f"import lib\n{code}\n")


def test_a_projects_own_method_is_no_site():
    assert not run(RULES, "import lib\nclass A:\n def peek(self): 0\nA().peek()\n").findings


def test_unsafe_fixes_trust_the_receiver():
    assert body("thing.poke(1)", unsafe=True) == "thing.prod(1)"


def test_random_nestings_keep_their_value_and_comments():
    rng = random.Random(7)
    lib = type("lib", (), {"used": 0, "sub": int.__sub__, "neg": int.__neg__, "wrap": int})
    lib.pick, lib.pow, lib.real_of = (lambda a, b, c: a if c else b), pow, int
    forms = [
        "lib.sub({},{_}{})",
        "lib.neg({_}{})",
        "lib.wrap({}{_})",
        "lib.pick({}, {}, {})",
        "lib.pow({}, 2)",
    ]
    forms += ["lib.real_of({})", "({} * {})", "{} - {}", "-{}", "{} < {}", "({} if {} else {})", "({} or {})"]

    def expression(depth):
        if not depth:
            return rng.choice(["2", "3", "x"])
        gap = rng.choice(["", " ", "\n", f"  # note {rng.random()}\n"])
        return rng.choice(forms).format(*(expression(rng.randrange(depth)) for _ in range(3)), _=gap)

    for _ in range(120):
        code = expression(4)
        new = ast.parse(f"y = {body(code)}").body[0].value
        assert eval(ast.unparse(new), {"x": 5, "lib": lib}) == eval(code, {"x": 5, "lib": lib}), code


@pytest.mark.parametrize("receiver", ["x.dtype", "lib.dtype('f')", "seen", "'text'"])
def test_a_receiver_that_is_plainly_something_else_is_no_site(receiver):
    assert not run(RULES, f"import lib\nseen = set()\n{receiver}.peek()\n").findings


@pytest.mark.parametrize(
    "code",
    [
        'typing.cast("list[lib.old]", "lib.old?")',
        'typing.TypeVar("lib.old?", bound="lib.old")',
        'typing.Optional[dict[str, "lib.old"]], typing.Literal["lib.old?"], table["lib.old?"]',
        'typing.Annotated["lib.old", "lib.old?"], cast("lib.old?", x)',
    ],
)
def test_quoted_types_outside_annotations(code):
    """`?` marks a string that is no type."""
    after = code.replace("old?", "?").replace("old", "new").replace("?", "old")
    head = "import lib, typing\n"
    assert rewritten(RULES, head + code.replace("?", "")) == head + after


def test_what_holds_a_site_in_its_file_is_not_rewritten_away():
    rules = """
    rule = [
        { id = "layer", old = "lib.eager.Layer", new = "lib.Layer" },
        { id = "drop", old = "lib.drop(x)", new = { use = "lib.t(x)", when = "not file_uses(lib.eager)" } },
    ]
    """
    head = "import lib\nlib.eager.Layer\n"
    assert rewritten(rules, head + "lib.eager.Layer, lib.drop(x)") == head + "lib.Layer, lib.drop(x)"
    assert rewritten(rules, head) == "import lib\nlib.Layer\n"
    source = "import lib\nfrom lib.eager import Layer\nLayer, lib.drop(x)"
    assert rewritten(rules, source) == source
