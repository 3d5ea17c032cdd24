import pytest

from tests.engine import rules, run

PACK = [
    rules(
        """
        library = "numpy"
        from = "1.19"
        to = "2.4"
        rule = [{ id = "trapz", old = "numpy.trapz" }, { id = "axis", old = "numpy.AxisError" }]
        """
    )
]


def found(code, **options):
    return len(run(PACK, f"import numpy as np\n{code}\n", **options).findings)


@pytest.mark.parametrize(
    "code",
    [
        "f = np.trapezoid if hasattr(np, 'trapezoid') else np.trapz",
        "if hasattr(np, 'trapz'): np.trapz",
        "hasattr(np, 'trapz') and np.trapz",
        "getattr(np, 'trapezoid', None) or np.trapz",
        "getattr(np, 'trapezoid', np.trapz)",
        "with pytest.raises(AttributeError): np.trapz",
        "if 'trapz' in dir(np): np.trapz",
        "if 'trapezoid' not in np.__dict__: np.trapz",
        "if metadata.version('numpy').startswith('1.'): np.trapz",
        "@pytest.mark.skipif(np.__version__ >= '2', reason='gone')\ndef test(): np.trapz",
        "with self.assertRaises(ImportError): from numpy import trapz",
        "with contextlib.suppress(AttributeError): f = np.trapz",
        "if np.__version__ < '2': np.trapz",
        "if Version(np.__version__) >= Version('2.0'): pass\nelse: np.trapz",
        "if np.__version__.startswith('1.'): np.trapz",
        "OLD = np.lib.NumpyVersion(np.__version__) < '2.0.0'\nif OLD: np.trapz",
        "def f():\n if hasattr(np, 'trapezoid'): return np.trapezoid\n return np.trapz",
        "try: f = np.trapezoid\nexcept AttributeError: f = np.trapz",
        "try: f = np.trapz\nexcept AttributeError: f = None",
        "try: y = np.trapz(x)\nexcept AttributeError: y = np.trapezoid(x)",
        "try: from numpy.exceptions import AxisError\nexcept ImportError: from numpy import AxisError",
        "try: from numpy import trapz\nexcept ImportError: from mine import trapz\ntrapz(x)",
        "try: y = np.geterr()\nexcept AttributeError: y = np.trapz(x)",
        "np.trapz = np.trapezoid\nnp.trapz(x)",
        "np.trapz(x)  # codemods: ignore[trapz]",
        "np.trapz(\n x)  # codemods: ignore[other, mine/*]",
        "np.trapz(x)  # codemods: ignore",
    ],
)
def test_left_alone(code):
    assert found(code) == found(code, migrate=False) == 0


@pytest.mark.parametrize(
    "code",
    [
        "if hasattr(x, 'shape'): np.trapz(x)",
        "if np.ndarray.flags.version_2_data: np.trapz(x)",
        "if hasattr(np, 'sum'): np.trapz(x)",
        "if sys.version_info < (3, 12): np.trapz(x)",
        "if np.__version__ >= '1.10': np.trapz(x)",
        "if np.__version__ < '1.4': raise ImportError\nnp.trapz(x)",
        "try: n = np.trapz(x.y)\nexcept AttributeError: n = 1",
        "try: np.sum(x)\nexcept ValueError: np.trapz(x)",
        "try:\n import scipy\n np.trapz(x)\nexcept ImportError: pass",
        "try: from numpy import trapz\nexcept ImportError: raise SystemExit",
        "with pytest.raises(ValueError): np.trapz",
        "if 'trapz' in dir(other): np.trapz",
        "@pytest.mark.skipif(np.__version__ < '1.17', reason='new')\ndef test(): np.trapz",
        "with pytest.raises(AttributeError): f(np.trapz(x))",
        "np.trapz(x)  # codemods: ignore[other]",
        "np.trapz('# codemods: ignore')",
    ],
)
def test_reported(code):
    assert found(code) == found(code, migrate=False) == 1


@pytest.mark.parametrize(
    "code",
    [
        "from .compat import NUMPY_LT_2\nif NUMPY_LT_2: np.trapz",
        "try: from numpy import trapz\nexcept ImportError: trapz = None\ntrapz(x)",
        "match np.__version__[0]:\n    case '1': np.trapz",
        "if gpu: import cupy as np\nnp.trapz(x)",
    ],
)
def test_what_may_be_deliberate_is_mentioned_by_migrate_only(code):
    assert (found(code), found(code, migrate=False)) == (1, 0)


@pytest.mark.parametrize(("error", "count"), [("TypeError", 0), ("ValueError", 1)])
def test_a_keyword_that_is_only_tried(error, count):
    assert found(f"try: y = np.reshape(x, newshape=s)\nexcept {error}: y = slow(x)") == count
