import sys
import types
import zlib

import pytest

from codemods.authoring.probes.signatures import documented
from codemods.authoring.recording import record_snapshot
from codemods.errors import UsageError

PACKAGE = {
    "__init__.py": """
        import functools, importlib, math, os, warnings
        from os import getcwd as where
        from .tools import scale, scale as resize
        from .hidden import hidden
        from ._gone import solve
        real = float
        PI = math.pi
        HOME = os.path.dirname(__file__)
        STARTED = __import__('time').time()

        def alias(old, new):
            def decorate(function):
                @functools.wraps(function)
                def wrapper(*args, **options):
                    return function(*args, **{new if key == old else key: options[key] for key in options})
                return wrapper
            return decorate

        @alias("dim", "axis")
        def total(x, axis=None, *, like=object(), home=HOME): ...

        def fail(message):
            raise AssertionError(message)

        def sometimes(x):
            if x:
                raise RuntimeError("this form was removed")

        class Base:
            def inherited(self, by=1): ...

        class Array(Base):
            def solve(self, other):
                from shop._gone import solve
                return solve(self, other)

        _served = {"old_scale": scale}

        def __getattr__(name):
            if name == "lazy":
                return importlib.import_module("shop._lazy")
            if name in _served:
                warnings.warn(f"{name} is deprecated")
                return _served[name]
            raise AttributeError(name)
    """,
    "tools.py": "def scale(x, /, by=2.0, *rest, mode=('a', 1)): ...",
    "hidden.py": "def hidden(): ...\nclass Inner: ...",
    "_gone.py": "def solve(a, b):\n    raise RuntimeError('solve was removed')",
    "_lazy.py": "def late(): ...",
    "extra/__init__.py": "",
    "extra/deep.py": "def run(): ...",
    "needs.py": "import a_package_that_is_not_installed",
    "dead.py": "raise ImportError('shop.dead was removed')",
    "script.py": "raise SystemExit(1)",
    "danger.py": "import os; os.abort()",
    "tests/__init__.py": "import os; os.abort()",
}


@pytest.fixture
def shop(record):
    return record("1.0", PACKAGE, skipped=["shop.danger"])


def test_has_agrees_with_getattr_and_import(shop):
    present = (
        "scale old_scale lazy.late extra.deep.run hidden.Inner Array.inherited fail sometimes _gone needs"
    )
    absent = "nothing nothing.more _nothing extra.nothing solve Array.solve Array.nothing dead hidden.nothing"
    unknown = "needs.thing script.thing danger.thing tests.thing _gone.solve PI.real os.path __path__"
    for names, expected in ((present, True), (absent, False), (unknown, None)):
        assert {name: shop.has(f"shop.{name}") for name in names.split()} == dict.fromkeys(
            names.split(), expected
        )
    assert shop.missing_prefix("shop.nothing.more") == "shop.nothing"
    assert shop.is_deprecated("shop.old_scale") and not shop.is_deprecated("shop.scale")


def test_names_that_other_builds_have_are_not_missing(record):
    backends = """
        try:
            from numpy.random.mtrand import OnDevice
        except ImportError:
            pass
        try:
            from json import long_gone
        except ImportError:
            pass

        class Placeholder:
            def __new__(cls):
                raise RuntimeError("built without devices")

        class Stream(Placeholder):
            def __new__(cls):
                return super().__new__(cls)
    """
    shop = record("1.0", {"__init__.py": "from .backends import *", "backends.py": backends})
    names = ["OnDevice", "backends.OnDevice", "OnDevice.Options", "Stream.priority", "long_gone"]
    assert [shop.has(f"shop.{name}") for name in names] == [True, True, None, None, False]


def test_modules(shop):
    assert shop.module_to_import("shop.extra.deep.run") == "shop.extra.deep"
    assert shop.module_to_import("shop.tools.scale") == "shop"
    assert [shop.importable(name) for name in ("shop", "shop.extra.deep", "shop.lazy", "shops")] == [
        1,
        1,
        0,
        0,
    ]


def test_identity(shop):
    for pair in (
        "shop.scale shop.resize",
        "shop.real builtins.float",
        "shop.PI math.pi",
        "shop.math.sqrt math.sqrt",
    ):
        assert shop.same_object(*pair.split())
    for pair in (
        "shop.scale shop.total",
        "shop.nothing shop.nothing",
        "shop.needs shop.script",
        "shop.PI math.e",
    ):
        assert not shop.same_object(*pair.split())


def test_signatures(shop):
    assert str(shop.signature("shop.scale")) == "(x, /, by=2.0, *rest, mode=('a', 1))"
    assert str(shop.signature("shop.Array.inherited")) == "(self, by=1)"
    assert shop.signature("shop.total").parameters["like"].default is ...
    assert [shop.binds("shop.total", 1, [word]) for word in ("axis", "dim", "other")] == [True, None, False]
    assert [shop.binds("shop.total", 0, [], partial=partial) for partial in (True, False)] == [True, False]


def test_recording_is_repeatable_and_holds_nothing_of_the_machine(install, tmp_path):
    python = install("1.0", PACKAGE)
    first, second = (record_snapshot("shop", python, ["shop.danger"]) for _ in range(2))
    assert first == second
    text = zlib.decompress(first[1], wbits=31).decode()
    assert str(tmp_path) not in text and "0x" not in text


def test_stub_files_describe_c_functions(record):
    files = {"__init__.py": "reduce = type('Native', (), {'__call__': max})()"}
    files["__init__.pyi"] = "def reduce(f, xs): ...\ndef reduce(f, xs, start=0): ..."
    shop = record("1.0", files)
    assert list(map(str, shop.signatures("shop.reduce"))) == ["(f, xs)", "(f, xs, start=0)"]
    assert shop.binds("shop.reduce", 2, ["other"]) is None


@pytest.mark.parametrize(
    ("docstring", "expected"),
    [
        ("a.f(axis=None, out=None) -> ndarray", "axis=None out=None"),
        ("f(x, /, *, dtype=None[, signature, extobj])", "x / * dtype=None signature=... extobj=..."),
        ("f(condition, [x, y])", "condition x=... y=..."),
        (
            "\nlinalg.f(A, dim=(-2, -1), pad=[0, 1], dtype=torch.int) -> Tensor",
            "A dim=(-2, -1) pad=[0, 1] dtype=...",
        ),
        ("f((a1, a2, ...), axis=0)", None),
        ("Calls g(x).", None),
    ],
)
def test_docstring_signatures(docstring, expected):
    found = documented(types.SimpleNamespace(__name__="f", __doc__=docstring), is_method=False)
    assert [" ".join(each) for each in found] == ([expected] if expected else [])


def test_errors_give_the_cause(install, tmp_path):
    with pytest.raises(UsageError, match="No module named 'shop'"):
        record_snapshot("shop", sys.executable)
    with pytest.raises(UsageError, match="cannot run this interpreter"):
        record_snapshot("shop", tmp_path / "nothing")
    with pytest.raises(UsageError, match="crashed"):
        record_snapshot("shop", install("1.0", PACKAGE))
