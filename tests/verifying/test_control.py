"""TensorFlow's scopes, control flow and gradients, and calls whose values changed."""

import ast

import pytest

from codemods.verifying.functions import verify_modules


def verdict(old, new):
    trees = [ast.parse(f"import tensorflow as tf\ndef f(x, y):\n {side}") for side in (old, new)]
    return verify_modules(*trees, "model.py", "tensorflow", "1.15", "2.22")[0].judgement.verdict


COND = "return tf.cond(tf.reduce_sum(x) > 0, lambda: {}, lambda: {})"
ENTROPY = "return tf.nn.softmax_cross_entropy_with_logits(labels={}, logits=y)"
LOOP = "return tf.while_loop(lambda i, *_: i < 3, lambda i, *v: (i + 1, {}), {})"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (COND.format("tf.log(x)", "-x"), COND.format("tf.math.log(x)", "-x")),
        (COND.format("x * y", "-x"), COND.format("x * y", "-x")),
        (COND.format("x * y", "-x"), "return x * y if tf.reduce_sum(x) > 0 else -x"),
        (LOOP.format("tf.ceil(x)", "[0, x]"), LOOP.format("tf.math.ceil(x)", "[0, x]")),
        ("with tf.name_scope('a', values=[x]): return -x", "return -x"),
        (ENTROPY.format("x"), ENTROPY.format("x")),
        (ENTROPY.format("x"), ENTROPY.format("tf.stop_gradient(x)")),
        (ENTROPY.format("tf.exp(x)"), ENTROPY.format("tf.stop_gradient(tf.exp(x))")),
        ("return tf.abs(x) if x == y else tf.abs(y)", "return tf.abs(x) if x is y else tf.abs(y)"),
        ("with tf.variable_scope('a'): return -x", "with tf.compat.v1.variable_scope('a'): return -x"),
    ],
)
def test_is_proved(old, new):
    assert verdict(old, new) == "equivalent"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (COND.format("x * y", "-x"), COND.format("-x", "x * y")),
        (COND.format("1.0", "2.0"), COND.format("1.0", "2.0")),
        (COND.format("(y,)", "(-y,)"), COND.format("(y,)", "(-y,)")),
        (COND.format("(y, 1)", "(-y, 2)"), COND.format("(y, 1)", "(-y, 2)")),
        (LOOP.format("tf.ceil(x)", "[0, x]"), LOOP.format("tf.math.floor(x)", "[0, x]")),
        (LOOP.format("", "[0]"), LOOP.format("", "[0]")),
        ("with tf.name_scope('a', values=[x]): return -x", "with tf.name_scope('a', values=[x]): return -x"),
        ("with tf.variable_scope('a'): return g(x)", "with tf.name_scope('a'): return g(x)"),
        (ENTROPY.format("tf.exp(x)"), ENTROPY.format("tf.exp(x)")),
        ("return tf.math.angle(x)", "return tf.math.angle(x)"),
        ("return tf.truncatediv(x, y)", "return tf.truncatediv(x, y)"),
        ("return tf.stop_gradient(x) * y", "return x * y"),
    ],
)
def test_is_not_proved(old, new):
    assert verdict(old, new) != "equivalent"


def test_equality_of_objects_became_elementwise():
    code = "return tf.cast(x == y, tf.float32)"
    assert verdict(code, code) == "different"
