import ast

import pytest

from codemods.syntax.scopes import Scopes
from codemods.verifying.sites import SiteVerifier


def verifier_and_call(source, name):
    tree = ast.parse("import numpy as np\n" + source.replace("|", "\n"))
    call = next(n for n in ast.walk(tree) if isinstance(n, ast.Call) and getattr(n.func, "attr", "") == name)
    return SiteVerifier(tree, Scopes(tree), "numpy", "1.19", "2.4"), call


def in1d_as_isin(source):
    verifier, site = verifier_and_call(source, "in1d")
    old, new = (ast.Call(ast.Name(name), site.args, []) for name in ("numpy.in1d", "numpy.isin"))
    return verifier.judge(site, old, new)


@pytest.mark.parametrize(
    "source",
    [
        "np.in1d([1, 2], b)",
        "a = np.zeros(3)|np.in1d(a, a)",
        "IDS = np.zeros(3)|def f(b): return np.in1d(IDS, b)",
        "def f(a, b):| assert a.ndim == 1| return np.in1d(a, b)",
        "def f(a, b):| y = np.in1d(a, b)| (n,) = a.shape| return y",
        "def f(a, b):| if a.ndim == 1: return np.in1d(a, b)",
        "def f(a, b, c):| a = np.ravel(a) if c else np.ones(4)| return np.in1d(a, b)",
        "def flat(a): return np.ravel(a)|def f(a, b): return np.in1d(flat(a), b)",
        "def _f(a, b): return np.in1d(a, b)|def g(a): return _f(np.ravel(a), a)",
        "class M:| def __init__(self): self.ids = np.zeros(3)| def f(self, b): return np.in1d(self.ids, b)",
        "def f(xs):| for x in xs: yield np.in1d(np.ravel(x), x)",
    ],
)
def test_facts_show_a_vector(source):
    assert in1d_as_isin(source).verdict == "equivalent"


@pytest.mark.parametrize(
    "source",
    [
        "def f(a, b): return np.in1d(a, b)",
        "def f(a, b, c):| if c: assert a.ndim == 1| return np.in1d(a, b)",
        "def f(a, b, c):| if c: a = np.ravel(a)| return np.in1d(a, b)",
        "def f(xs):| a = np.ones(3)| for x in xs:|  np.in1d(a, x)|  a = x",
        "def f(xs):| a = b = np.ones(3)| for x in xs:|  np.in1d(a, x)|  a, b = b, x",
        "def f(a, b):| try:|  y = np.in1d(a, b)|  (n,) = a.shape| except ValueError: pass| return y",
        "def f(pair):| assert pair[1].ndim == 1| return np.in1d(pair[0], pair[1])",
        "a = np.zeros(3)|def g():| global a| a = h()|g()|np.in1d(a, a)",
        "a = np.zeros(4)|a.shape = (2, 2)|np.in1d(a, a)",
        "a = np.zeros(4)|a.resize(2, 2)|np.in1d(a, a)",
        "xs = [np.zeros(3)]|g(xs)|np.in1d(xs[0], xs)",
        "def f(a, b): return np.in1d(a, b)|def g(a): return f(np.ravel(a), a)",
        "def _f(a, b): return np.in1d(a, b)|def g(a): return _f(np.ravel(a), a), _f(a, a)",
        "def _f(a, b): return np.in1d(a, b)|def g(a): return _f(np.ravel(a), a), h(_f)",
        "def _f(a, b): return np.in1d(a, b)|def g(a): return _f(np.ravel(a), a), h(*_f(*a))",
        "def f(b):| a = np.ones(3)| def g():|  nonlocal a|  a = b| g()| return np.in1d(a, b)",
    ],
)
def test_facts_that_do_not_always_hold_are_not_used(source):
    assert in1d_as_isin(source).verdict in ("different", "undecided")


def test_the_witness_is_over_the_parameters():
    found = in1d_as_isin("def f(ids, other): return np.in1d(np.asarray(ids), [1, 2])")
    assert found.witness.inputs == (("ids", "float32[1,1]"),)


def test_an_opaque_operand_is_named():
    found = in1d_as_isin("from data import load|def f(b): return np.in1d(load(), b)")
    assert (found.verdict, found.reason) == ("undecided", "it depends on the result of `data.load`")


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("np.zeros(3).ptp()", True),
        ("def f(a): np.asarray(a).ptp()", True),
        ("def f(a: np.ndarray): a.ptp()", True),
        ("def f(a): a.ptp()", None),
        ("def f(a): np.ravel(a).ptp()", None),
        ("[1].ptp()", False),
    ],
)
def test_a_receiver_must_be_shown_to_be_a_plain_array(source, answer):
    verifier, site = verifier_and_call(source, "ptp")
    assert verifier.receiver(site.func.value) is answer


@pytest.mark.parametrize(
    ("change", "is_proved"),
    [
        ("self.other, x[self.ids] = v", True),
        ("setattr(self, 'other', v)", True),
        ("setattr(v, k, vars(v))", True),
        ("print(vars(self), self.__dict__.copy())", True),
        ("pass|class Config:| def load(self, k, v): setattr(self, k, v)|class N(M):", True),
        ("pass|class N(M):| def load(this, k, v): builtins.setattr(this, k, v)", False),
        ("[0 for self.ids in v]", False),
        ("self.__setattr__(k, v)", False),
        ("self.__dict__ = v", False),
        ("a, [*self.ids] = v", False),
        ("with v as self.ids: pass", False),
        ("for self.ids in v: pass", False),
        ("setattr(self, 'ids', v)", False),
        ("setattr(self, k, v)", False),
        ("object.__setattr__(self, k, v)", False),
        ("self.__dict__.update(v)", False),
        ("vars(self)[k] = v", False),
    ],
)
def test_an_attribute_keeps_its_facts_only_if_nothing_else_may_set_it(change, is_proved):
    model = "class M:| def __init__(self): self.ids = np.zeros(3)| def load(self, k, v):|  "
    judgement = in1d_as_isin(f"{model}{change}| def f(self, b): return np.in1d(self.ids, b)")
    assert (judgement.verdict == "equivalent") is is_proved
