"""Verdicts on hand migrations, each checked on NumPy 1.19 and 2.4, and the pack's choices."""

import pytest

from codemods import api
from codemods.verifying.inference import TensorSpec, infer

HEAD = "import math\nimport numpy as np\ndef f(x, y):\n    return "
SOLVE = "np.linalg.solve(x, y[..., None])[..., 0]"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("np.in1d(x, y, invert=True)", "~np.isin(x, y).reshape(-1)", "equivalent"),
        ("x.ravel()[np.in1d(x, y)]", "x[np.isin(x, y)]", "equivalent"),
        ("np.in1d(x, y)", "np.isin(y, x).ravel()", "different"),
        ("x.ptp(0)", "x.max(0) - x.min(0)", "equivalent"),
        ("np.msort(x)", "np.sort(x)", "same-shapes"),
        ("np.floor(x)", None, "different"),
        ("np.count_nonzero(x)", None, "undecided"),
        ("np.count_nonzero(x, axis=0)", None, "equivalent"),
        ("np.cross(x.astype('i1').reshape(-1, 3), y.astype('i8').ravel())", None, "same-shapes"),
        ("np.cross(x.astype('i1'), y.astype('i1'))", None, "equivalent"),
        ("np.percentile(x.astype('i2'), 50)", None, "same-shapes"),
        ("np.percentile(x.astype('f8'), 50)", None, "equivalent"),
        ("np.product(x[(m := x > 0)]), y[m].sum()", "x[(m := x > 0)].prod(), y[m].sum()", "equivalent"),
        ("np.concatenate([x.ravel().astype('f4'), np.float64(1)], axis=None)", None, "different"),
        ("np.nanstd(np.rot90(x)), np.linalg.pinv(y)", None, "equivalent"),
        ("x.astype(float) * np.math.sqrt(2)", "x.astype(float) * math.sqrt(2)", "equivalent"),
        ("np.floor(x).astype(int)", None, "equivalent"),
        ("np.linalg.solve(x, y)", SOLVE, "different"),
        (
            "np.linalg.solve(x, y)",
            f"{SOLVE} if y.ndim == x.ndim - 1 else np.linalg.solve(x, y)",
            "equivalent",
        ),
        ("x / np.sqrt(x.shape[-1])", None, "different"),
        ("x / np.sqrt(x.shape[-1])", "x / math.sqrt(x.shape[-1])", "equivalent"),
        ("x.max() + 200", "x.max() + np.int64(200)", "equivalent"),
        ("x / (y > 0).sum()", None, "different"),
        ("(x - x.mean(axis=0)) / (x.std(axis=0) + 1e-8)", None, "equivalent"),
        ("np.array([x, x], copy=False)", None, "different"),
        ("np.uint8(-1)", None, "different"),
        ("np.fft.rfft(x)", None, "different"),
        ("np.nonzero(x)[0]", None, "different"),
    ],
)
def test_verdict(old, new, verdict):
    (result,) = api.verify(HEAD + old, HEAD + (new or old), "numpy-2")
    assert result.judgement.verdict.value == verdict


@pytest.mark.parametrize(
    ("code", "shape", "dtype", "old", "new"),
    [
        ("x * 256", (2,), "uint8", "uint16", None),
        ("x // 300", (2,), "uint8", "int16", None),
        ("x + 100", (2,), "int8", "int8", "int8"),
        ("x * 100000", (2,), "float32", "float64", "float32"),
        ("x * 0.5", (), "float32", "float64", "float32"),
        ("x ** 2", (), "float32", "float32", "float32"),
        ("x * numpy.float64(2)", (2,), "float32", "float32", "float64"),
        ("numpy.clip(x, 0, 300)", (2,), "uint8", "uint16", "uint8"),
    ],
)
def test_promotion(code, shape, dtype, old, new):
    outcomes = [infer(code, {"x": TensorSpec(shape, dtype)}, "numpy", version) for version in ("1.19", "2.4")]
    assert [None if outcome.error else outcome.results[0].dtype for outcome in outcomes] == [old, new]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.array(x, copy=False)", "np.asarray(x)"),
        ("np.array(x, copy=False, subok=True)", "np.asanyarray(x)"),
        ("np.array(x, copy=False, order='F')", "np.asarray(x, order='F')"),
        ("np.array(np.ones(3), copy=False)", "np.array(np.ones(3), copy=False)"),
        ("np.asanyarray(x).ptp()", "np.asanyarray(x).ptp()"),
        ("np.testing.assert_array_equal(*x)", "np.testing.assert_array_equal(*x)"),
    ],
)
def test_rewrite(before, after):
    assert api.migrate(HEAD + before, "numpy-2").source == HEAD + after
