import sys

import pytest

from codemods.authoring.trials import Tensor, Trial, difference, parse_input, run_trials


def test_inputs():
    assert parse_input("[float32[2, 3], (int64[] below 3, -1), 'same']") == [
        Tensor((2, 3), "float32"),
        (Tensor((), "int64", "below 3"), -1),
        "same",
    ]
    for text in ("float32[n]", "open('x')", "float32[2] odd", "_0"):
        with pytest.raises(ValueError, match="not a tensor"):
            parse_input(text)


def test_a_crash_or_an_error_fails_only_its_own_trial():
    codes = ["1", "os.abort()", "print('noise'); 1 / 0", "os._exit(0)", "a = 2\nb = 3"]
    results = run_trials(sys.executable, None, [Trial(code, observed=("b",)) for code in codes])
    assert [result.error is None for result in results] == [True, False, False, False, True]
    assert results[2].error == "ZeroDivisionError: division by zero"
    assert results[4].leaves[0].values == [3, 0]


def test_differences():
    inputs = {"x": Tensor((3, 3), "float32"), "a": Tensor((3, 3), "float64", "definite")}
    expected = {
        ("x * 3", "x + x + x"): None,
        ("numpy.random.rand(2)", "numpy.random.rand(2)"): None,
        ("numpy.ones(2)", "1 + 1e-12 * numpy.random.rand(2)"): None,
        ("numpy.ones(2)", "2 + 1e-12 * numpy.random.rand(2)"): "element 0 of result 0",
        ("a", "(lambda c: c @ c.T)(numpy.linalg.cholesky(a))"): None,
        ("x", "x.T"): "element 1 of result 0",
        ("x", "x * numpy.nan"): "element 0 of result 0",
        ("x * 1j", "x * -1j"): "element 0 of result 0",
        ("10000", "10001"): "element 0 of result 0",
        ("x", "x[0]"): "old gives float32[3,3]; new gives float32[3]",
        ("x", "x.astype(float)"): "old gives float32[3,3]; new gives float64[3,3]",
        ("x", "x, x"): "old gives float32[3,3]; new gives float32[3,3], float32[3,3]",
        ("x", "x[5]"): "old gives float32[3,3]; new gives IndexError",
        ("numpy.ones(2)", "numpy.random.rand(2)"): "only the new values are random",
    }
    results = run_trials(sys.executable, "numpy", [Trial(code, inputs) for pair in expected for code in pair])
    for (pair, start), old, new in zip(expected.items(), results[::2], results[1::2], strict=True):
        found = difference(old, new)
        assert found is None if start is None else found.startswith(start), pair
