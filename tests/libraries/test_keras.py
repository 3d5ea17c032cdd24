"""Verdicts on hand migrations. Each expectation was checked on Keras 2.13 and 3.16."""

import ast

import pytest

from codemods.verifying.functions import verify_modules

OLD = "import keras\nfrom keras import backend as K\ndef f(x, y):\n    return "
NEW = "import keras\nfrom keras import ops\ndef f(x, y):\n    return "


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("K.argmax(x)", "ops.argmax(x, axis=-1)", "different"),
        ("K.argmax(x)", "ops.cast(ops.argmax(x, axis=-1), 'int64')", "equivalent"),
        (
            "K.equal(K.argmax(x), K.argmax(y))",
            "ops.equal(ops.argmax(x, axis=-1), ops.argmax(y, axis=-1))",
            "equivalent",
        ),
        ("K.sum(x, axis=-1)", "ops.sum(x, axis=-1)", "different"),
        ("K.sum(x, axis=-1)", "ops.cast(ops.sum(x, axis=-1), x.dtype)", "equivalent"),
        ("K.any(x, keepdims=1)", "ops.any(x, keepdims=1)", "different"),
        ("K.permute_dimensions(x, (-1, 0))", "ops.transpose(x, (-1, 0))", "undecided"),
        ("K.conv2d(x, y)", "ops.conv(x, y)", "undecided"),
        ("K.mean(x)", "ops.cast(ops.mean(x), x.dtype)", "different"),
        ("K.sqrt(x)", "ops.sqrt(x)", "same-shapes"),
        ("K.sqrt(K.mean(K.square(x - y)))", "ops.sqrt(ops.mean(ops.square(x - y)))", "equivalent"),
        ("K.hard_sigmoid(x)", "ops.hard_sigmoid(x)", "same-shapes"),
        ("K.hard_sigmoid(x)", "ops.clip(0.2 * x + 0.5, 0, 1)", "equivalent"),
        ("K.batch_dot(x, y)", "ops.matmul(x, y)", "different"),
        ("K.dot(x, y)", "ops.dot(x, y)", "equivalent"),
        ("K.constant(x)", "ops.convert_to_tensor(x)", "different"),
        ("K.constant(x)", "ops.convert_to_tensor(x, 'float32')", "equivalent"),
        ("K.relu(x, alpha=0.1)", "ops.leaky_relu(x, negative_slope=0.1)", "different"),
        ("K.reverse(x, 1)", "ops.flip(x, axis=1)", "different"),
        ("K.pool2d(x, (2, 2))", "ops.max_pool(x, (2, 2))", "different"),
        ("K.pool2d(x, (2, 2), strides=(2, 2))", "ops.max_pool(x, (2, 2))", "equivalent"),
        ("keras.activations.gelu(x)", "ops.gelu(x)", "same-shapes"),
    ],
)
def test_verdict(old, new, verdict):
    results = verify_modules(ast.parse(OLD + old), ast.parse(NEW + new), "model.py", "keras", "2.13", "3.16")
    assert [result.judgement.verdict.value for result in results if result.name == "f"] == [verdict]
