import ast
import inspect
import symtable

import pytest

from codemods.syntax.scopes import Scopes


def probe(source, **options):
    """The scopes of `source`, and the argument of its call to `probe`."""
    tree = ast.parse(source)
    call = next(n for n in ast.walk(tree) if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "probe")
    return Scopes(tree, **options), call.args[0]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import numpy as np\nprobe(np.linalg.solve)", "numpy.linalg.solve"),
        ("import numpy.linalg\nprobe(numpy.inf)", "numpy.inf"),
        ("from numpy import linalg as la\ndef f(): probe(la.solve)", "numpy.linalg.solve"),
        ("from . import backend\nprobe(backend.K)", ".backend.K"),
        ("probe(float)", "builtins.float"),
        ("probe(unknown)", None),
        ("import numpy as np\ndef f(np): probe(np.a)", None),
        ("import numpy as np\ndef f(np=probe(np.a)): pass", "numpy.a"),
        ("import numpy as np\ndef f():\n probe(np.a)\n np = 1", None),
        ("import numpy as np\n[probe(np.a) for np in xs]", None),
        ("import numpy as np\n[1 for np in probe(np.a)]", "numpy.a"),
        ("import numpy as np\n[(np := x) for x in xs]\nprobe(np.a)", None),
        ("import numpy as np\nlambda np: probe(np.a)", None),
        ("import numpy as np\ndef f():\n global np\n np = 1\nprobe(np.a)", None),
        ("def f():\n global np\n import numpy as np\ndef g(): probe(np.a)", "numpy.a"),
        ("def f():\n import numpy as np\n def g():\n  nonlocal np\n  np = 1\n probe(np.a)", None),
        ("import numpy as np\nclass A:\n np = 1\n def f(self): probe(np.a)", "numpy.a"),
        ("import numpy as np\nclass A:\n np = 1\n probe(np.a)", None),
        ("import numpy as np\nclass A:\n np = probe(np.a)", "numpy.a"),
        ("try: import numpy as np\nexcept ImportError: np = None\nprobe(np.a)", "numpy.a"),
        ("try: import cupy as np\nexcept ImportError: import numpy as np\nprobe(np.a)", None),
        ("import numpy as np\ntry: pass\nexcept E as np: probe(np.a)", None),
        ("import numpy as np\nmatch x:\n case [*np]: probe(np.a)", None),
        ("import numpy as np\nla = np.linalg\nprobe(la.solve)", "numpy.linalg.solve"),
        ("import numpy as np\nx = None\nif c: x = np.inf\nprobe(x)", None),
        ("import pytest\nnp = pytest.importorskip('numpy')\nprobe(np.a)", "numpy.a"),
        ("a = b\nb = a\nprobe(a)", None),
        ("from pylab import *\nprobe(sum)", None),
    ],
)
def test_qualified(source, expected):
    scopes, node = probe(source)
    assert scopes.qualified(node) == expected


def test_star_imports_are_asked_about():
    scopes, node = probe("from numpy import *\nprobe(sum)", provides=lambda module, name: name == "sum")
    assert scopes.qualified(node) == "numpy.sum"


def test_bodies_are_read_on_demand():
    scopes, node = probe("def f(a): return a\ndef g(b): probe(b)")
    (binding,) = scopes.bindings(node)
    assert (binding.node.arg, binding.scope.node.name) == ("b", "g")
    assert [scope.is_read for scope in scopes.module.children] == [False, True]


def test_locals_agree_with_the_compiler():
    source = inspect.getsource(inspect)
    tables, expected = [symtable.symtable(source, "inspect.py", "exec")], {}
    for table in tables:
        tables += table.get_children()
        if isinstance(table, symtable.Function):
            expected[table.get_name(), table.get_lineno()] = set(table.get_locals())
    functions = [
        scope for scope in Scopes(ast.parse(source)).walk() if isinstance(scope.node, ast.FunctionDef)
    ]
    assert len(functions) > 100
    for scope in functions:
        inlined = {name for child in scope.children for name in child.names}
        assert set(scope.names) <= expected[scope.node.name, scope.node.lineno] <= set(scope.names) | inlined
