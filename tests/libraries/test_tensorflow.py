"""Verdicts on unchanged TensorFlow code. Each expectation was measured on 1.15 and 2.22."""

import ast

import pytest

from codemods.verifying.functions import verify_modules


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        ("tf.reduce_sum(x, [1, 2])", "equivalent"),
        ("tf.reduce_sum(x, [1, 1])", "different"),
        ("tf.reduce_sum(x, [1, -1])", "different"),
        ("tf.reduce_sum(tf.reshape(x, [2, 3, 4]), [1, -1])", "equivalent"),
        ("tf.nn.l2_normalize(x, [0, -1])", "different"),
        ("tf.nn.l2_normalize(x, -1)", "equivalent"),
    ],
)
def test_version_2_refuses_an_axis_that_is_named_twice(call, verdict):
    trees = [ast.parse(f"import tensorflow as tf\ndef f(x):\n    return {call}") for _ in range(2)]
    (result,) = verify_modules(*trees, "model.py", "tensorflow", "1.15", "2.22")
    assert result.judgement.verdict.value == verdict
