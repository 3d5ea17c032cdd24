"""Verdicts on Paddle migrations. Each expectation was measured on Paddle 1.8.5 and 3.3.1."""

import ast

import pytest

from codemods.matching.options import Options
from codemods.pipeline.program import migrate_program
from codemods.rulebook.loading import load_rules
from codemods.verdicts import Verdict
from codemods.verifying.functions import verify_modules

OLD = "import paddle.fluid as fluid\nimport paddle.fluid.layers as L\n"
NEW = "import paddle\nimport paddle.nn.functional as F\n"


def verdict(old, new):
    trees = [ast.parse(f"{head}def f(x, y):\n    return {body}") for head, body in ((OLD, old), (NEW, new))]
    (result,) = verify_modules(*trees, "model.py", "paddle", "1.8", "3.3")
    return result.judgement.verdict


def migrate(text):
    return migrate_program(OLD + text, [load_rules("paddle-2")], Options(migrate=True))


@pytest.mark.parametrize(
    ("old", "right", "wrong"),
    [
        ("L.stack(L.tanh(x))", "paddle.stack([paddle.tanh(x)])", "paddle.stack(paddle.tanh(x))"),
        ("L.stack(x)", "paddle.stack(x if isinstance(x, (list, tuple)) else [x])", "paddle.stack(x)"),
        ("L.reduce_mean(x)", "paddle.mean(x).reshape([1])", "paddle.mean(x)"),
        ("L.reduce_max(x, -1)", "paddle.atleast_1d(paddle.max(x, -1))", "paddle.max(x, -1)"),
        ("L.reduce_sum(x, 1)", "paddle.sum(x, 1, dtype=x.dtype)", "paddle.sum(x, 1)"),
        ("L.argmax(x)", "paddle.argmax(x, 0)", "paddle.argmax(x)"),
        ("L.expand(x, [2, 1])", "paddle.tile(x, [2, 1])", "paddle.expand(x, [2, 1])"),
        ("L.flatten(x, 2)", "x.reshape([x.shape[0] * x.shape[1], -1])", "paddle.flatten(x, 2)"),
        ("L.matmul(x, y)", "paddle.atleast_1d(paddle.matmul(x, y))", "paddle.matmul(x, y)"),
        ("L.split(x, 2)", "paddle.split(x, 2, -1)", "paddle.split(x, 2)"),
        ("L.pool2d(x, 2)", "F.max_pool2d(x, 2, 1)", "F.max_pool2d(x, 2)"),
        ("L.shape(x)", "paddle.shape(x).astype('int32')", "paddle.shape(x)"),
    ],
)
def test_a_changed_shape_or_dtype_is_refuted(old, right, wrong):
    assert verdict(old, right) is Verdict.EQUIVALENT
    assert verdict(old, wrong) is Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("old", "right", "wrong"),
    [
        ("L.leaky_relu(x)", "F.leaky_relu(x, 0.02)", "F.leaky_relu(x)"),
        ("L.swish(x, 2.0)", "F.swish(x)", "x * F.sigmoid(2.0 * x)"),
        ("L.dropout(x, 0.3, is_test=True)", "x * 0.7", "F.dropout(x, 0.3, training=False)"),
        (
            "L.cross_entropy(x, y)",
            "F.cross_entropy(x, y, reduction='none', use_softmax=False)",
            "F.cross_entropy(x, y, reduction='none')",
        ),
        (
            "L.elementwise_add(L.reshape(x, [3, 3, 3]), L.reshape(y, [3]), axis=1)",
            "x.reshape([3, 3, 3]) + y.reshape([1, 3, 1])",
            "x.reshape([3, 3, 3]) + y.reshape([3])",
        ),
    ],
)
def test_changed_values_are_not_proved(old, right, wrong):
    assert verdict(old, right) is Verdict.EQUIVALENT
    assert verdict(old, wrong) is Verdict.SAME_SHAPES


def test_stack_of_an_unknown_argument_is_held_and_explained():
    (finding,) = [f for f in migrate("def f(x):\n    return L.stack(x)\n").findings if "stack" in f.rule]
    assert not finding.judgement.verdict.is_written
    assert "[x]" in finding.message


def test_dropout_in_a_dygraph_layer_stays_held_in_a_second_run():
    once = migrate(
        "class Net(fluid.dygraph.Layer):\n    def forward(self, x):\n        return L.dropout(x, 0.5)\n"
    ).text
    assert "paddle.nn.Layer" in once
    assert "L.dropout(x, 0.5)" in migrate_program(once, [load_rules("paddle-2")], Options(migrate=True)).text


def test_an_activation_that_crashes_the_new_fc_is_not_passed_to_it():
    assert "activation" not in migrate("y = L.fc(x, 4, act='elu')\n").text
    assert "L.fc(x, 4, act=act)" in migrate("def f(x, act):\n    return L.fc(x, 4, act=act)\n").text


@pytest.mark.parametrize(
    ("old", "new", "shape"),
    [
        ("L.group_norm(X, 2)", "paddle.nn.GroupNorm(2, X.shape[1], dtype=X.dtype)(X)", [2, 4, 3, 3]),
        ("L.maxout(X, 2)", "F.maxout(X, 2)", [2, 4, 3, 3]),
        ("L.shuffle_channel(X, 2)", "F.channel_shuffle(X, 2)", [2, 4, 3, 3]),
        ("L.pad2d(X, [2, 2, 0, 0], 'reflect')", "F.pad(X, [0, 0, 2, 2], 'reflect')", [2, 4, 3, 3]),
        ("L.trace(X, 1, 1, 2)", "paddle.trace(X, 1, 1, 2)", [2, 4, 3, 3]),
        ("L.strided_slice(X, [1], [0], [3], [2])", "paddle.strided_slice(X, [1], [0], [3], [2])", [2, 4]),
        ("L.reduce_max(X, -2, True)", "paddle.max(X, -2, True)", [2, 4]),
        ("L.reduce_max(X, [1, -1], True)", "paddle.max(X, [1, -1], True)", [2, 4, 3]),
        ("L.accuracy(X, y)", "paddle.atleast_1d(paddle.metric.accuracy(X, y))", [2, 4]),
    ],
)
def test_what_the_old_version_does_not_check_must_be_shown(old, new, shape):
    assert verdict(old.replace("X", "x"), new.replace("X", "x")) is not Verdict.EQUIVALENT
    known = old.replace("X", f"L.reshape(x, {shape})"), new.replace("X", f"x.reshape({shape})")
    assert verdict(*known) is Verdict.EQUIVALENT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("L.scale(x, 2.0, 1.0)", "paddle.scale(x, 2.0, True, 1.0)"),
        ("L.reduce_max(x, 0, 1)", "paddle.max(x, 0, 1)"),
        ("L.greater_than(x, y)", "x > y"),
        ("L.reshape(x, L.shape(y))", "paddle.reshape(x, paddle.shape(y))"),
        ("L.fill_constant(L.shape(x), 'int32', 1)", "paddle.full(paddle.shape(x), 1, 'int32')"),
        ("L.logsumexp(x, 0, True)", "paddle.logsumexp(x, 0, True)"),
    ],
)
def test_what_the_new_version_refuses_or_broadcasts_is_refuted(old, new):
    assert verdict(old, new) is Verdict.DIFFERENT


def test_a_variable_is_presumed_ordinary_only_where_the_code_does_not_show_it():
    call = "    return L.reduce_max(x, 0, keep)\n"
    assert "paddle.max" in migrate("def f(x, keep):\n" + call).text
    assert "paddle.max" in migrate("def f(x):\n    keep = True\n" + call).text
    assert "paddle.max" not in migrate("def f(x):\n    keep = 1\n" + call).text


def test_an_overhanging_window_gives_a_result():
    old, new = (
        "L.pool2d(L.reshape(x, [1, 1, 2, 4]), 3, 'avg', 2",
        "F.avg_pool2d(x.reshape([1, 1, 2, 4]), 3, 2",
    )
    assert verdict(old + ")", new + ")") is Verdict.EQUIVALENT
    assert verdict(old + ", exclusive=False)", new + ", exclusive=False)") is Verdict.SAME_SHAPES
