"""Verdicts on unchanged TensorFlow code. Each expectation was measured on both versions."""

import ast

import pytest

from codemods.verifying.functions import verify_modules


def verdict_on(old, new=None, versions=("1.15", "2.22")):
    trees = [
        ast.parse(f"import tensorflow as tf\ndef f(x):\n    return {call}") for call in (old, new or old)
    ]
    (result,) = verify_modules(*trees, "model.py", "tensorflow", *versions)
    return result.judgement.verdict.value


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
    assert verdict_on(call) == verdict
    assert verdict_on(call, call.replace("tf.", "tf.compat.v1.")) == verdict


@pytest.mark.parametrize("call", ["reduce_sum(x, axes, keep_dims=keep)", "count_nonzero(x, **options)"])
def test_compat_v1_is_proved_for_unknown_axes_and_flags(call):
    assert verdict_on(f"tf.{call}", f"tf.compat.v1.{call}") == "equivalent"


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("tf.tanh(x) in [x, others]", "undecided"),
        ("tf.tanh(x) not in others", "undecided"),
        ("{tf.tanh(x): 1}", "undecided"),
        ("{tf.tanh(x)}", "undecided"),
        ("x in others, {x: tf.tanh(x)}", "equivalent"),
    ],
)
def test_a_tensor_is_no_longer_looked_up_by_its_identity(code, verdict):
    assert verdict_on(code) == verdict


@pytest.mark.parametrize("route", ["tf.", "tf.compat.v1."])
@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        ("math.angle(x)", "same-shapes"),
        ("math.angle(tf.complex(x, x))", "equivalent"),
        ("truncatediv(x, 3)", "same-shapes"),
        ("truncatediv(tf.cast(x, tf.int32), 3)", "equivalent"),
        ("cast(x, tf.uint8)", "same-shapes"),
        ("cast(x > 0, tf.uint8)", "equivalent"),
        ("cast(x, tf.int32)", "equivalent"),
        ("constant([1, 2], shape=[3])", "different"),
        ("constant([1, 2], shape=[2, 1])", "equivalent"),
        ("math.reduce_variance(x)", "different"),
        ("math.reduce_std(tf.complex(x, x))", "different"),
        ("math.reduce_std(tf.tanh(tf.cast(x, tf.float64)))", "equivalent"),
        ("image.per_image_standardization(x)", "different"),
        ("image.per_image_standardization(tf.cast(x, tf.float32))", "equivalent"),
    ],
)
def test_some_functions_have_changed_in_compat_v1_too(route, call, verdict):
    assert verdict_on(f"tf.{call}", route + call) == verdict


@pytest.mark.parametrize(
    ("call", "is_proved"),
    [
        ("tf.nn.moments(x, [0, -2])", False),
        ("tf.nn.moments(x, [0, 1])", True),
        ("tf.image.resize_area(x, [2, 2], True)", False),
        ("tf.image.resize_area(x, [2, 2])", True),
        ("tf.image.resize_images(x, [2, 2], 3, True)", False),
        ("tf.image.resize_images(x, [2, 2], 1, True)", True),
    ],
)
def test_corners_in_which_0_12_computed_something_else(call, is_proved):
    assert (verdict_on(call, versions=("0.12", "1.0")) == "equivalent") is is_proved
