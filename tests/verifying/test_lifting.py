"""Python's own semantics: each pair differs in a way that a careless interpreter would miss."""

import pytest

NOW = ("2.4", "2.4")

SCALE = "class S:| def __init__(self, k): self.k = k| def __call__(self, x): return x * self.k|"

NOT_THE_SAME = {
    "an object's setting": (SCALE + "def f(x):| return S(2)(x)", SCALE + "def f(x):| return S(3)(x)"),
    "an attribute set in one arm": (
        SCALE + "def f(x, c):| s = S(2)| if c: s.k = 3| return s(x)",
        SCALE + "def f(x, c):| s = S(2)| return s(x)",
    ),
    "an object that other code has had": (
        SCALE + "def f(x):| s = S(2)| g(s)| return s(x)",
        SCALE + "def f(x):| s = S(2)| g(s)| return x * 2",
    ),
    "a method of an object that is handed on": (
        SCALE + "def f():| return g(S(2))",
        SCALE.replace("*", "+") + "def f():| return g(S(2))",
    ),
    "an object of the module": (
        SCALE + "s = S(2)|def f(x):| return s(x)",
        SCALE + "s = S(3)|def f(x):| return s(x)",
    ),
    "max and min": ("def f(x):| return max(x.sum(), 1.0)", "def f(x):| return min(x.sum(), 1.0)"),
    "one arm": ("def f(x, c):| if c: x = x + 1| return x", "def f(x, c):| if c: x = x + 2| return x"),
    "condition": ("def f(x, a, b):| return x if a else -x", "def f(x, a, b):| return x if b else -x"),
    "early return": (
        "def f(x, c):| if c: return x| return x * 2",
        "def f(x, c):| if not c: return x| return x * 2",
    ),
    "later iterations": (
        "def f(xs):| t = 0| for x in xs: t = t + x| return t",
        "def f(xs):| t = 0| for x in xs: t = 0 + x| return t",
    ),
    "variables that start alike": (
        "def f(xs):| a = b = 0| for x in xs:|  a = x + 0|  b = b + x| return a",
        "def f(xs):| a = b = 0| for x in xs:|  a = x + 0|  b = b + x| return b",
    ),
    "a value from two iterations back": (
        "def f(xs, s):| a = b = c = s| for x in xs: a, b, c = b, c, x| return a",
        "def f(xs, s):| a = b = c = s| for x in xs: a, b, c = b, c, -x| return a",
    ),
    "nested loops over one list": (
        "def f(xs):| return [a - b for a in xs for b in xs]",
        "def f(xs):| return [b - a for a in xs for b in xs]",
    ),
    "break and continue": (
        "def f(xs, t):| for x in xs:|  if g(x): break|  t = t + x| return t",
        "def f(xs, t):| for x in xs:|  if g(x): continue|  t = t + x| return t",
    ),
    "break in an unrolled loop": (
        "def f(x):| for i in range(3):|  if g(i): break|  x = x + 1| return x",
        "def f(x):| for i in range(3):|  if g(i): continue|  x = x + 1| return x",
    ),
    "return inside a loop": (
        "def f(xs, t):| for x in xs:|  if g(): return t|  t = t + x",
        "def f(xs, t):| for x in xs:|  if g(): return t|  t = t - x",
    ),
    "while": (
        "def f(x):| while x.sum() > 1: x = x / 2| return x",
        "def f(x):| while x.sum() > 2: x = x / 2| return x",
    ),
    "loop else": (
        "def f(xs, t):| for x in xs:|  if g(x): break| else: t = -t| return t",
        "def f(xs, t):| for x in xs:|  if g(x): break| t = -t| return t",
    ),
    "filter": (
        "def f(xs):| return [x for x in xs if g(x)]",
        "def f(xs):| return [x for x in xs if not g(x)]",
    ),
    "order of opaque calls": ("def f(x):| g(x)| h(x)", "def f(x):| h(x)| g(x)"),
    "an opaque call twice": ("def f():| return g(), g()", "def f():| a = g()| return a, a"),
    "argument of an opaque call": ("def f(x):| g(np.ravel(x))", "def f(x):| g(x)"),
    "read before a write": (
        "def f(x):| y = x * 2| x[0] = 1| return y",
        "def f(x):| x[0] = 1| y = x * 2| return y",
    ),
    "item before a write": (
        "def f(x, v):| a = x[0]| x[0] = v| return a",
        "def f(x, v):| x[0] = v| return x[0]",
    ),
    "write to a copy": (
        "def f(x):| y = np.array(x)| y[0] = 1| return x",
        "def f(x):| y = np.asarray(x)| y[0] = 1| return x",
    ),
    "equal tensors, one written to": (
        "def f():| a, b = np.zeros(3), np.zeros(3)| a[0] = 1| return a",
        "def f():| a, b = np.zeros(3), np.zeros(3)| a[0] = 1| return b",
    ),
    "equal sums, one written to": (
        "def f(x):| a, b = x + 1, x + 1| a[0] = 1| return a",
        "def f(x):| a, b = x + 1, x + 1| a[0] = 1| return b",
    ),
    "equal lists, handed to different calls": (
        "def f():| a, b = [], []| g(a)| h(b)| return a",
        "def f():| a, b = [], []| g(a)| h(b)| return b",
    ),
    "in place": ("def f(x, y):| x += y| return x", "def f(x, y):| x = x + y| return x"),
    "a constant that is written to": (
        "def f(x):| c = np.array(1.0)| g(c)| return x * c",
        "def f(x):| c = np.array(1.0)| g(c)| return x * np.array(1.0)",
    ),
    "list alias": (
        "def f(x):| a = [x]| b = a| b.append(x)| return a",
        "def f(x):| a = [x]| b = list(a)| b.append(x)| return a",
    ),
    "list that escapes": ("def f(x):| a = [x]| g(a)| return a[0]", "def f(x):| a = [x]| g(a)| return x"),
    "either list": (
        "def f(x, c):| a, b = [], []| (a if c else b).append(x)| return a",
        "def f(x, c):| a, b = [], []| (a if c else b).append(x)| return b",
    ),
    "helper mutates its argument": (
        "def add(a, x): a.append(x)|def f(x):| a = []| add(a, x)| return a",
        "def add(a, x): a.append(-x)|def f(x):| a = []| add(a, x)| return a",
    ),
    "attribute": ("def f(o, x):| o.v = x + 1", "def f(o, x):| o.v = x + 2"),
    "global": ("def f(x):| global v| v = x + 1", "def f(x):| global v| v = x + 2"),
    "module constant": ("A = 0|def f(x):| return x.sum(A)", "A = 1|def f(x):| return x.sum(A)"),
    "module variable": (
        "A = 0|A = 1|def f(x):| return x.sum(A)",
        "A = 1|A = 0|def f(x):| return x.sum(A)",
    ),
    "default": ("def f(x, a=0):| return x.sum(a)", "def f(x, a=1):| return x.sum(a)"),
    "decorated helper": (
        "@d|def g(x): return x + 1|def f(x): return g(x)",
        "@d|def g(x): return x + 2|def f(x): return g(x)",
    ),
    "helper passed on": (
        "def g(x): return x + 1|def f(x): return h(g, x)",
        "def g(x): return x + 2|def f(x): return h(g, x)",
    ),
    "closure": ("def f(x):| return g(lambda y: y + x)", "def f(x):| return g(lambda y: y - x)"),
    "late binding": (
        "def f(x):| g(lambda: x)| x = x + 1| h()",
        "def f(x):| g(lambda: x)| x = x + 2| h()",
    ),
    "generator": ("def f(x):| yield x + 1", "def f(x):| yield x + 2"),
    "handler": (
        "def f(x):| try: return g(x)| except E: return x",
        "def f(x):| try: return g(x)| except E: return -x",
    ),
    "a failure that is caught": (
        "def f(x):| try: np.reshape(x, (2, 3))| except ValueError: return 0| return 1",
        "def f(x):| try: np.reshape(x, (-1,))| except ValueError: return 0| return 1",
    ),
    "finally": (
        "def f(x):| try: return x| finally: g(1)",
        "def f(x):| try: return x| finally: g(2)",
    ),
    "scope of with": ("def f(x):| with g(): h(x)", "def f(x):| with g(): pass| h(x)"),
    "new assertion": ("def f(x):| return x", "def f(x):| assert x.ndim == 2| return x"),
    "new raise": ("def f(x, c):| return x", "def f(x, c):| if c: raise E| return x"),
    "new dead code that can fail": ("def f(x):| return x", "def f(x):| np.reshape(x, (2, 3))| return x"),
    "a new operator whose result is unused": ("def f(x, y):| return x", "def f(x, y):| x + y| return x"),
    "new code that fails on its second iteration": (
        "def f(x, ys):| assert x.ndim == 1| for _ in ys: x = x.sum(0, keepdims=True)",
        "def f(x, ys):| assert x.ndim == 1| for _ in ys: x = x[0]",
    ),
    "a fact from another branch": (
        "def f(x, c):| if c: assert x.ndim == 1| return np.ravel(x)",
        "def f(x, c):| if c: assert x.ndim == 1| return x",
    ),
    "a fact from after a return": (
        "def f(x, c):| if c: return np.ravel(x)| assert x.ndim == 1",
        "def f(x, c):| if c: return x| assert x.ndim == 1",
    ),
    "a fact from a loop that may not run": (
        "def f(x, ys):| for y in ys: assert x.ndim == 1| return np.ravel(x)",
        "def f(x, ys):| for y in ys: assert x.ndim == 1| return x",
    ),
    "None for an axis": (
        "def f(x, a):| return np.sum(x, a)",
        "def f(x, a):| return np.sum(x, 0 if a is None else a)",
    ),
    "f-string": ("def f(x):| return f'{x:3}'", "def f(x):| return f'{x:4}'"),
    "match": (
        "def f(x, k):| match k:|  case 1: return x|  case _: return -x",
        "def f(x, k):| match k:|  case 2: return x|  case _: return -x",
    ),
    "walrus": ("def f(x):| [y := x for _ in (1,)]| return y", "def f(x):| [y := -x for _ in (1,)]| return y"),
}

THE_SAME = {
    "an object": (SCALE + "def f(x):| s = S(2)| s.k = 3| return s(x)", "def f(x):| return 3 * x"),
    "max": ("def f(x):| return max(x.sum(), 1.0)", "def f(x):| s = x.sum()| return 1.0 if s < 1.0 else s"),
    "renamed temporaries": ("def f(x):| a = x + 1| return a * a", "def f(x):| return (1 + x) * (x + 1)"),
    "helper inlined": (
        "def g(x, k=2): return x * k|def f(x): return g(x)",
        "def g(x): pass|def f(x): return x * 2",
    ),
    "arms swapped": ("def f(x, c):| if c: return x| return -x", "def f(x, c):| return -x if not c else x"),
    "loop and comprehension": (
        "def f(xs):| r = []| for x in xs: r.append(np.ravel(x))| return np.stack(r)",
        "def f(xs):| return np.stack([np.reshape(v, -1) for v in xs])",
    ),
    "temporary in a loop": (
        "def f(xs, t):| for x in xs: t = t + x * 2| return t",
        "def f(xs, t):| for x in xs:|  d = 2 * x|  t = t + d| return t",
    ),
    "unrolled": ("def f(x):| for _ in range(2): x = x * 3| return x", "def f(x):| return x * 3 * 3"),
    "shape arithmetic": (
        "def f(x):| a, b = x.shape| return np.reshape(x, (a * b,))",
        "def f(x):| a, b = x.shape| return np.ravel(x)",
    ),
    "assert": ("def f(x):| assert x.ndim == 1| return np.ravel(x)", "def f(x):| return x"),
    "raise": ("def f(x):| if x.ndim != 1: raise E| return np.ravel(x)", "def f(x):| return x"),
    "a later need": ("def f(x):| y = np.ravel(x)| (n,) = x.shape| return y", "def f(x):| return x"),
    "a fact inside its branch": (
        "def f(x):| if x.ndim == 1: return np.ravel(x)| return g(x)",
        "def f(x):| if x.ndim == 1: return x| return g(x)",
    ),
    "jaxtyping": (
        "from jaxtyping import Float|def f(x: Float[np.ndarray, 'b c']): return x.sum(-1)",
        "from jaxtyping import Float|def f(x: Float[np.ndarray, 'b c']): return x.sum(1)",
    ),
    "opaque call": ("def f(x):| return g(np.ravel(x)) + 1", "def f(x):| return 1 + g(np.reshape(x, -1))"),
    "tuple results": (
        "def g(x): return x, -x|def f(x):| a, b = g(x)| return b",
        "def g(x): return x, -x|def f(x):| return g(x)[1]",
    ),
    "closure": ("def f(x):| return g(lambda y: y + x)", "def f(x):| return g(lambda y: x + y)"),
}


@pytest.mark.parametrize("name", NOT_THE_SAME)
def test_is_not_proved(judge, name):
    assert judge(*NOT_THE_SAME[name], versions=NOW).verdict != "equivalent"


@pytest.mark.parametrize("name", NOT_THE_SAME)
def test_the_same_code_is_proved_by_lifting(judge, name):
    old = NOT_THE_SAME[name][0]
    start = old.index(":", old.index("def f(")) + 1
    new = f"{old[:start]}| pass| {old[start:].lstrip('| ')}"
    judgement = judge(old, new, versions=NOW)
    assert (judgement.verdict, judgement.reason) == ("equivalent", "both give the same op graph")


@pytest.mark.parametrize("name", THE_SAME)
def test_is_proved(judge, name):
    judgement = judge(*THE_SAME[name], versions=NOW)
    assert judgement.verdict == "equivalent", judgement.reason


def test_init_gives_facts_about_self(judge):
    model = "class M:| def __init__(self):|  self.w = np.zeros((3, 4))| def f(self): return self.w.sum({})|{}"
    assert judge(model.format(1, ""), model.format(-1, ""), "M.f").verdict == "equivalent"
    assert judge(model.format(1, ""), model.format(0, ""), "M.f").verdict == "different"
    reset = " def reset(self, w): self.w = w"
    assert judge(model.format(1, reset), model.format(-1, reset), "M.f").verdict == "undecided"


def test_running_out_of_work_is_undecided(judge):
    loops = "".join(f"|{' ' * depth}for i{depth} in range(9):" for depth in range(1, 8))
    judgement = judge(f"def f(x):{loops} g(x)", f"def f(x):{loops} h(x)")
    assert judgement.verdict == "undecided"
    assert "too large" in judgement.reason
